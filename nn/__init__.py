"""Networks made of `Value`s, and what it takes to train them."""

from nn.app.homework.grading import grade
from nn.data.sources import read_table
from nn.layers import MLP, Layer, Module, Neuron
from nn.losses import (
    binary_cross_entropy,
    cross_entropy,
    hinge,
    one_hot,
    softmax_cross_entropy,
    squared_error,
)
from nn.optim import SGD, AdaGrad, Adam, LinearDecay, Optimizer, RMSprop
from nn.reference import reference_network
from nn.support.updates import DivergenceError
from nn.tabular.compare import compare
from nn.tabular.learn import learn
from nn.tabular.predictor import Predictor
from nn.tabular.recipe import Recipe
from nn.training.engines import predict
from nn.training.fit import History, fit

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
