"""What modules offer beyond the lesson: predicting, pictures, files, and helpful errors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from autograd import Picture
from autograd.support.writing import PathLike
from nn import checkpoint
from nn.data.arrays import Array
from nn.diagram import diagram
from nn.support.checks import Guarded
from nn.training.engines import predict


class ModuleConveniences(Guarded):
    fitted_columns: Sequence[str] = ()  # the names of its inputs, if `fit` was given a data frame

    def predict(self: Any, X: Any, *, engine: str = "auto") -> Array:
        """The output for each row of X as a plain number, or a row of them if there are several."""
        return predict(self, X, engine=engine)


class NetworkConveniences:
    def diagram(self, digits: int = 3) -> Picture:
        """Circles and wires, with each weight shown by its wire's colour and width."""
        return diagram(self, digits)

    def save(self, path: PathLike) -> Path:
        return checkpoint.save(path, self)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return checkpoint.load(path, cls)[0]

    def _repr_html_(self) -> str:
        return self.diagram()._repr_html_()
