"""Networks made of `Value`s, and what it takes to train them."""

from nn.grading import grade
from nn.layers import MLP, Layer, Module, Neuron
from nn.losses import (
    binary_cross_entropy,
    cross_entropy,
    hinge,
    one_hot,
    softmax_cross_entropy,
    squared_error,
)
from nn.optim import SGD, AdaGrad, Adam, DivergenceError, LinearDecay, Optimizer, RMSprop
from nn.train import History, fit, predict

__all__ = [
    "MLP",
    "SGD",
    "AdaGrad",
    "Adam",
    "DivergenceError",
    "History",
    "Layer",
    "LinearDecay",
    "Module",
    "Neuron",
    "Optimizer",
    "RMSprop",
    "binary_cross_entropy",
    "cross_entropy",
    "fit",
    "grade",
    "hinge",
    "one_hot",
    "predict",
    "softmax_cross_entropy",
    "squared_error",
]
