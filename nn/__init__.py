"""Networks made of `Value`s, and what it takes to train them."""

from nn.comparison import compare
from nn.data.tables import read_table
from nn.grading import grade
from nn.layers import MLP, Layer, Module, Neuron
from nn.learning import learn
from nn.losses import (
    binary_cross_entropy,
    cross_entropy,
    hinge,
    one_hot,
    softmax_cross_entropy,
    squared_error,
)
from nn.optim import SGD, AdaGrad, Adam, DivergenceError, LinearDecay, Optimizer, RMSprop
from nn.predictor import Predictor
from nn.recipe import Recipe
from nn.reference import reference_network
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
    "Predictor",
    "RMSprop",
    "Recipe",
    "binary_cross_entropy",
    "compare",
    "cross_entropy",
    "fit",
    "grade",
    "hinge",
    "learn",
    "one_hot",
    "predict",
    "read_table",
    "reference_network",
    "softmax_cross_entropy",
    "squared_error",
]
