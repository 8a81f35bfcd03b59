"""Options that several commands share, and the reading of points, numbers and sizes."""

import inspect
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Annotated, Any

from typer import CallbackParam, Option

from autograd import FormulaError, parse
from autograd.exercises.marking.answers import typed_number
from autograd.explain.views import MOST_DIGITS
from autograd.formula.in_letters import how_to_get_matrices, in_letters
from autograd.formula.parse import evaluate, value_of
from autograd.formula.read.functions import is_named_like_a_function
from autograd.support.language import language, tr, tr_later
from autograd.support.notation import short
from autograd.value import data_of
from nn.app.cli.help import CommandWithSections

At = Annotated[
    list[str] | None,
    Option(
        metavar="x=1",
        help="The point. Repeat it, or write x=1,y=2. Also x=[1,2], W=[[1,0],[2,3]] and g=tanh.",
    ),
]
ShapeOption = Annotated[
    list[str] | None,
    Option(
        metavar="W=2x3", help="With no point: the sizes of vectors and matrices, as in W=2x3,x=3."
    ),
]
Digits = Annotated[
    int | None, Option(min=1, max=MOST_DIGITS, help="Significant digits to show. By default 4.")
]
Parameters = Annotated[
    list[str] | None,
    Option(metavar="w,b", help="For a formula: the letters that are weights, to be updated."),
]


def _speak(lang: str | None) -> str | None:
    """Before the other options are read, since they may hold a mistake."""
    language(lang)
    return lang


Language = Annotated[
    str | None,
    Option(
        metavar="fr",
        help="The learners' language: en, fr, or a .po file of your own.",
        callback=_speak,
        is_eager=True,
    ),
]


def real(help: str, least: float = -inf, most: float = inf) -> Any:
    """An option that takes one real number, written as in the lab's fields."""

    def read(option: CallbackParam, text: Any) -> float | None:
        if text is None:
            return None
        try:
            if least <= (number := typed_number(str(text))) <= most:
                return number
            problem = tr("Choose a number from {a} to {b}.", a=short(least), b=short(most))
        except ValueError as error:
            problem = str(error)
        raise ValueError(tr("{option}: {problem}", option=option.opts[0], problem=problem))

    return Option(help=help, metavar="NUMBER", parser=str, callback=read)


class CommandWithAFormula(CommandWithSections):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A formula such as -ln(p) would be taken for an option, so it gets a real minus sign."""
        takes_a_value = {
            name: not getattr(option, "is_flag", True)
            for option in self.get_params(ctx)
            for name in option.opts
        }

        def is_a_formula(before: str, word: str) -> bool:
            is_an_option = word in takes_a_value or takes_a_value.get(word[:2], False)
            return bool(re.match("-[^-]", word)) and not (is_an_option or takes_a_value.get(before))

        pairs = pairwise(["", *args])
        return super().parse_args(ctx, [f"−{x[1:]}" if is_a_formula(a, x) else x for a, x in pairs])


def with_language(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command --lang, as its last option, unless it has its own."""
    if "lang" in inspect.signature(command).parameters:
        return command

    @wraps(command)
    def run(lang: str | None = None, **given: Any) -> None:
        command(**given)

    own = inspect.signature(command).parameters.values()
    lang = inspect.Parameter(
        "lang", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Language
    )
    run.__signature__ = inspect.Signature([*own, lang])  # type: ignore[attr-defined]
    run.__annotations__ = {**command.__annotations__, "lang": Language}
    return run


def wrote(path: Path) -> None:
    print(tr("Wrote {file}", file=path))


def assignments(at: list[str] | None, option: str = "--at") -> dict[str, str]:
    """--at x=1,y=2 --at z=3, as names and the text of their values."""
    given = {}
    for entry in at or ():
        for part in re.split(r"[,;\s]+(?=[^\s,;=\]]+\s*=)", entry.strip()):
            name, sign, value = (piece.strip() for piece in part.partition("="))
            if not (name and sign and value):
                raise ValueError(
                    f"{option} takes a name and a value, as in {option} x=2, but got {part!r}."
                )
            if name in given:
                raise ValueError(f"{option} gives {name} twice. Keep one of them.")
            given[name] = value
    return given


def point(at: list[str] | None) -> dict[str, Any]:
    """Numbers, vectors, matrices and functions, by name."""
    return {name: value_of(text) for name, text in assignments(at).items()}


def advise_on_shapes(formula: str, shape: list[str] | None) -> None:
    """Say so, if a formula with no point may have been meant for matrices."""
    with suppress(ValueError):  # the command reports that itself
        for advice in how_to_get_matrices(in_letters(formula, shapes_in(shape))):
            print(advice, file=sys.stderr)


def shapes_in(shape: list[str] | None) -> dict[str, list[int]]:
    given = assignments(shape, "--shape").items()
    return {name: sizes(text.strip("()"), "--shape", "W=2x3") for name, text in given}


def from_formula(formula: str, values: dict[str, Any]) -> Any:
    try:
        return parse(formula, **values)
    except FormulaError as error:
        if not error.missing:
            raise
        name = error.missing
        example = "tanh" if is_named_like_a_function(name) and f"{name}(u)" in error.problem else 1
        problem = tr_later("{name} has no value. Give it one, as in --at {name}={example}.")
        raise ValueError(tr(problem, name=name, example=example)) from None


def listed_in(*texts: str) -> list[str]:
    """The items of a list that is written with commas, semicolons or spaces."""
    return re.findall(r"[^,;\s]+", " ".join(texts))


def numbers(text: str, option: str) -> list[float]:
    try:
        return [data_of(evaluate(item, {})) for item in listed_in(text.strip("[]() "))]
    except FormulaError:
        raise ValueError(
            f"{option} takes numbers, as in {option} 0.1,-0.2, but got {text!r}."
        ) from None


def refuse(reason: str, **options: object) -> None:
    """Object to the first of these options that was given, since it would have no effect."""
    for name, value in options.items():
        if value is not None and value != []:
            raise ValueError(f"--{name} {reason}")


def sizes(text: str, option: str, example: str, fewest: int = 1) -> list[int]:
    parts = re.split(r"[-–,x×\s]+", text.strip())
    if len(parts) < fewest or not all(part.isdecimal() for part in parts):
        raise ValueError(f"{option} takes sizes, as in {option} {example}, but got {text!r}.")
    return list(map(int, parts))
