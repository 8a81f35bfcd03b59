"""The Network page's data: a built-in set, points drawn by hand, or three columns of a file."""

from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from autograd.formula.algebra.derivative import as_read
from autograd.formula.parse import evaluate
from autograd.formula.read.tokens import FormulaError
from autograd.support.language import tr, tr_later
from autograd.support.notation import pretty, printable, short, whole
from nn.app.lab.fields import FieldError, Fields, Reply, blamed_on
from nn.data.arrays import Array
from nn.data.builtin import arrays
from nn.data.options import OptionError
from nn.data.sources import read_table
from nn.data.tables import DataTable

SETS = ("circles", "xor", "moons", "spirals", "wave")
DRAWN, FILE = "own", "file"
MOST_ROWS, MOST_CLASSES, MOST_FURTHER = 1000, 4, 6
LARGEST = 1e12  # of a number in the data
GOLDEN = 0.618034  # its multiples mix the rows, and one more row leaves the others in their order


@dataclass(frozen=True)
class Source:
    """The fields that make the data. `points` is written x1,x2,target:x1,x2,target:…."""

    data: str
    points: str
    frame: tuple[float, ...]
    noise: float
    test: float  # a share of the rows
    further: str  # formulas, with ; between them
    names: tuple[str, ...]  # of a file's two inputs, its target, and then its classes


class DataSet:
    """`places` are x₁ and x₂, or x alone. `X` is what the network is given at each of them."""

    def __init__(self, source: Source) -> None:
        self.source = source
        is_built_in = source.data in SETS
        self.places, self.y = arrays(source.data) if is_built_in else _points(source)
        self.classes = _count_classes(source, self.places, self.y)  # 0 if the target is a number
        rows = np.arange(len(self.y))
        order = rows if is_built_in else np.argsort(rows * GOLDEN % 1)
        count = max(1, round(len(rows) * (1 - source.test)))
        self.training, self.test = order[:count], order[count:]

        # Noise is in proportion to the spread of what it is added to.
        rng = np.random.default_rng(1)
        if source.noise and len(rows) and self.classes:
            spread = source.noise * self.places.std(0)
            self.places = self.places + spread * rng.normal(size=self.places.shape)
        elif source.noise and len(rows):
            self.y = self.y + source.noise * self.y.std() * rng.normal(size=len(rows))

        self.letters = ["x"] if self.places.shape[1] == 1 else ["x1", "x2"]
        self.formulas = [text.strip() for text in source.further.split(";") if text.strip()]
        self.raw = self.inputs_at(self.places, strictly=True)
        # A file's numbers may be in any unit, so they are standardised by the training rows.
        is_scaled = source.data == FILE
        self.scaling = _scaling(self.raw[self.training]) if is_scaled else (0.0, 1.0)
        self.target_scaling = (
            _scaling(self.y[self.training]) if is_scaled and not self.classes else (0.0, 1.0)
        )
        self.X = self.scaled(self.raw)
        self.targets = (self.y - self.target_scaling[0]) / self.target_scaling[1]
        self.bounds = list(source.frame) or self._bounds()

    def scaled(self, inputs: Array) -> Array:
        standardised: Array = (inputs - self.scaling[0]) / self.scaling[1]
        return standardised

    def inputs_at(self, places: Array, strictly: bool = False) -> Array:
        """Each place, and the further inputs there. Unless `strictly`, one with no value is 0."""
        if len(self.formulas) > MOST_FURTHER:
            problem = tr("The lab takes up to {most} further inputs.", most=MOST_FURTHER)
            raise FieldError(problem, "inputs")
        columns = [[self._value(f, p, strictly) for p in places.tolist()] for f in self.formulas]
        return np.column_stack([places, *columns])

    def _value(self, formula: str, place: list[float], strictly: bool) -> float:
        point = dict(zip(self.letters, place, strict=True))
        try:
            x = evaluate(formula, point)
            if isinstance(x, int | float) and abs(x) < LARGEST:
                return x
            problem = tr("{formula} cannot be an input here.", formula=formula)
        except FormulaError as error:
            problem = error.problem
            if error.missing:
                letters = ", ".join(self.letters)
                problem = tr("Write each input in {letters}, with ; between them.", letters=letters)
        if strictly:
            raise FieldError(problem, "inputs")
        return 0.0

    @property
    def input_names(self) -> list[str]:
        further = (as_read(formula).text for formula in self.formulas)
        return [*map(pretty, self.letters), *further]

    @property
    def class_names(self) -> list[str]:
        given = self.source.names[3:]
        if not self.classes and len(self.letters) == 2:
            return [tr("below the mean"), tr("above the mean")]
        return [given[k] if k < len(given) else tr("class {n}", n=k) for k in range(self.classes)]

    @property
    def dots(self) -> list[list[float]]:
        """Each point as it is drawn: across, up, and in the plane the number of its colour."""
        is_surface = not self.classes and len(self.letters) == 2
        colours = self.targets > 0 if is_surface else self.y
        dots: list[list[float]] = np.column_stack([self.places, colours]).tolist()
        return dots

    @property
    def axes(self) -> list[str]:
        """What runs across the picture, and what runs up it."""
        names = self.source.names or [*map(pretty, self.letters), "y"]
        ranges = zip(names, self.bounds[::2], self.bounds[1::2], strict=False)
        return [
            tr("{name}: {low} to {high}", name=name, low=short(low), high=short(high))
            for name, low, high in ranges
        ]

    def _bounds(self) -> list[float]:
        """Left, right, bottom and top, with a margin. Two inputs share a scale, but in a file."""
        if not len(self.y):
            return [-1.5, 1.5, -1.5, 1.5]
        points = np.column_stack([self.places, self.y])[:, :2]
        middles, reaches = (points.max(0) + points.min(0)) / 2, 0.55 * np.ptp(points, axis=0)
        reaches[reaches == 0] = 1
        if len(self.letters) == 2 and self.source.data != FILE:
            reaches[:] = reaches.max()
        pairs = zip(middles, reaches, strict=True)
        return [float(middle + side * reach) for middle, reach in pairs for side in (-1, 1)]


_made = lru_cache(maxsize=8)(DataSet)


def data_of(fields: Fields) -> DataSet:
    data = fields.choice("data", (*SETS, DRAWN, FILE))
    if data == FILE and not fields.given.get("rows"):
        problem = tr("Open a CSV file. It stays in this browser, so a link does not hold it.")
        raise FieldError(problem, "data")
    frame = fields.numbers("frame", 4, LARGEST) if data == DRAWN and fields.text("frame") else []
    source = Source(
        data,
        fields.given.get({DRAWN: "points", FILE: "rows"}.get(data, ""), ""),
        tuple(frame) if frame and frame[0] < frame[1] and frame[2] < frame[3] else (),
        fields.between("noise", 0, 100, "0") / 100,
        fields.between("test", 0, 90, "37.5") / 100,
        fields.text("inputs"),
        tuple(fields.text("names").split("\n")) if data == FILE and fields.text("names") else (),
    )
    return _made(source)


def _points(source: Source) -> tuple[Array, Array]:
    rows = [row.split(",") for row in source.points.split(":") if row]
    with suppress(ValueError):
        table = np.array(rows, float) if rows else np.empty((0, 3))
        if len(table) <= MOST_ROWS and table.shape[1] in (2, 3) and (abs(table) < LARGEST).all():
            return table[:, :-1], table[:, -1]
    problem = tr(
        "The lab takes up to {most} points, each of two or three numbers. Remove some, or clear "
        "them all.",
        most=whole(MOST_ROWS),
    )
    raise FieldError(problem, "data")


def _count_classes(source: Source, places: Array, y: Array) -> int:
    if places.shape[1] == 1 or len(source.names) == 3:
        return 0
    if not set(y.tolist()) <= set(range(MOST_CLASSES)):
        problem = tr("A point’s class is a whole number from 0 to {last}.", last=MOST_CLASSES - 1)
        raise FieldError(problem, "data")
    return max(2, int(y.max(initial=0)) + 1)


def _scaling(rows: Array) -> tuple[Array, Array]:
    spread = rows.std(0)
    return rows.mean(0), np.where(spread > 0, spread, 1.0)


# ---- A file

# The reader's doubts, by the option that would settle each. The lab has none of those options.
_DOUBTS = {
    "encoding": tr_later("{file} is not text that the lab can read. Save it as CSV, in UTF-8."),
    "header": tr_later(
        "It is not clear which row of {file} names its columns. Start the file with one row that "
        "has a word for each column."
    ),
    "footer": tr_later(
        "A row of {file} may be an example, or may sum up other rows. Delete any totals or means."
    ),
    "decimal": tr_later(
        "A number in {file} may have decimals or thousands. Write the numbers with no mark between "
        "thousands, and one of them with four decimals."
    ),
}


def _worded(error: ValueError, file: str) -> str:
    if isinstance(error, OptionError):
        return tr(_DOUBTS[error.options[0].name], file=file)
    return str(error)


def read(fields: Fields) -> Reply:
    """The file's columns, and as "fields" the points from those chosen, or from the likeliest."""
    file = fields.text("file_name")
    with TemporaryDirectory() as folder, blamed_on("data"):
        path = Path(folder) / "table.csv"
        path.write_bytes(b64decode(fields.given.get("file", "")))
        try:
            table = read_table(path)
            table.source, last = file, len(table.names) - 1
            numeric = [i for i in range(table.unnamed, last) if not table.contents(i).words]
        except ValueError as error:
            raise ValueError(_worded(error, file).replace(str(path), file)) from None
    likeliest = [*[*numeric, 0, min(1, last)][:2], last]
    chosen = {
        role: fields.whole(role, 0, last, str(i))
        for role, i in zip(("across", "up", "target"), likeliest, strict=True)
    }
    reply: Reply = {"columns": [table.title(i) for i in range(last + 1)], "note": ""}
    reply["fields"] = {role: str(i) for role, i in chosen.items()} | {"rows": "", "names": ""}
    try:
        points, classes = _chosen_points(table, *chosen.values())
    except ValueError as error:  # the columns are still offered, so that others can be chosen
        return reply | {"problem": _worded(error, file)}
    names = [*map(table.title, chosen.values()), *classes]
    reply["fields"]["names"] = "\n".join(printable(name)[:60] for name in names)
    reply["fields"]["rows"] = ":".join(",".join(map(repr, row)) for row in points.tolist())
    reply["note"] = tr(
        "Rows in use: {used} of {all}. Any with a gap are left out.",
        used=whole(len(points)),
        all=whole(len(table)),
    )
    return reply


def _chosen_points(table: DataTable, across: int, up: int, target: int) -> tuple[Array, list[str]]:
    """A target of words, or of a few numbers, is a class. Rows with a gap are left out."""
    if len(table) > MOST_ROWS:
        problem = tr(
            "This file has {count} rows, and the lab takes {most}. Use a sample of them, or "
            "'retrograd train'.",
            count=whole(len(table)),
            most=whole(MOST_ROWS),
        )
        raise ValueError(problem)
    if len({across, up, target}) < 3:
        raise ValueError(tr("Choose three different columns: two inputs and a target."))
    (numbers, words), cells = table.contents(target), table.columns[target]
    labels = [
        cell if cell in words else None if np.isnan(x) else x
        for cell, x in zip(cells, numbers.tolist(), strict=True)
    ]
    found = sorted(set(labels) - {None}, key=lambda label: (isinstance(label, str), label))
    if len(found) < 2 or (len(words) > 1 and len(found) > MOST_CLASSES):
        problem = tr(
            "The lab takes 2 to {most} classes, and {name} has {count}. Choose another target.",
            most=MOST_CLASSES,
            name=table.title(target),
            count=whole(len(found)),
        )
        raise ValueError(problem)
    classes = found if len(found) <= MOST_CLASSES else []
    y = [np.nan if label is None else classes.index(label) for label in labels] if classes else None
    points = np.column_stack([*map(table.numbers, (across, up)), y or table.numbers(target)])
    return points[~np.isnan(points).any(1)], [cells[labels.index(label)] for label in classes]
