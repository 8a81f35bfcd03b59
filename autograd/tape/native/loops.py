"""The routines for everything but matrices. Each returns 1 if a number was not finite.

With one lane, a register holds neighbouring rows. With many, it holds neighbouring lanes.
"""

from collections.abc import Callable
from functools import reduce
from itertools import product
from operator import add, or_

from autograd.tape.calculations import TRANSPARENT, Procedure
from autograd.tape.expressions import evaluate, expression_of
from autograd.tape.native.elementary import part, sharpened
from autograd.tape.native.ir import FLOAT, Code, Term, Variable, any_set, floats, unsound, words
from autograd.tape.program import PADDING


def elementwise(
    code: Code,
    procedure: Procedure,
    scalar: tuple[bool, ...],
    width: int,
    gradients: int = 0,
    clears: bool = False,
) -> None:
    """The record lists runs: a length in bytes, then where each operand and result starts.

    Operands that are one `scalar` for every run come first, once. `mask` says how much of a run's
    last register counts. An update has its results checked. Its second operand is the sum of so
    many `gradients`, which it `clears`; any beyond the first are listed last.
    """
    type, vectors, results = floats(width), scalar.count(False), len(procedure.results)
    listed = vectors + results + max(gradients - 1, 0)
    runs, end, mask, *places = code.fields(3 + sum(scalar))
    scalars = [place.load(FLOAT).broadcast(width) for place in places]
    faults = Variable(code.constant(0.0, type).as_bits())
    hidden = {i for op, operands in procedure.steps if op not in TRANSPARENT for i in operands}
    watched = sorted(procedure.results if gradients else hidden)

    def apply(name: str, *operands: Term | float) -> Term:
        return part(name, *(code.constant(x, type) for x in operands))

    for run in code.loop(runs, end, 8 * (1 + listed)):
        length, *starts = words(run, 1 + listed)
        for offset in code.loop(0, length, 8 * width):
            here = [start + offset for start in starts]
            fixed, sources = iter(scalars), iter(here)
            known = [next(fixed) if flag else next(sources).load(type) for flag in scalar]
            if gradients:
                parts = [here[1], *here[vectors + results :]]
                known[1] = reduce(add, [place.load(type) for place in parts])
                for place in parts if clears else ():
                    place.store(code.constant(0.0, type))
            for op, operands in procedure.steps:
                result = evaluate(sharpened(expression_of(op)), [known[i] for i in operands], apply)
                known.append(code.constant(result, type))
            for i, target in zip(procedure.results, here[vectors:], strict=False):
                target.store(known[i])
            before = faults.value
            faults.value = reduce(or_, [unsound(known[i]) for i in watched], before)
        faults.value = before | (faults.value & mask.load(before.type))
    code.finish(any_set(faults.value))


def _combination(largest: bool) -> Callable[[Term, Term], Term]:
    return Term.at_least if largest else add


def sums_by_lanes(
    code: Code, products: bool, largest: bool, height: int, registers: int, width: int
) -> None:
    """Sums go `height` at a time. Their list starts with where they go, and its length in bytes.

    Each entry has the address of any factor, which they share, and then of a term for each.
    """
    pitch, listed, end = code.fields(3)
    cursor, size, type = Variable(listed), products + height, floats(width)
    start, offsets = float("-inf") if largest else 0.0, range(0, 8 * width * registers, 8 * width)
    for _ in code.until(lambda: cursor.value >= end):
        (out, length), first = words(cursor.value, 2), cursor.value + 16
        cursor.value = last = first + length
        for lane in code.loop(0, pitch, 8 * width * registers):
            places = product(range(height), offsets)
            totals = {place: Variable(code.constant(start, type)) for place in places}
            for entry in code.loop(first, last, 8 * size):
                rows = [address + lane for address in words(entry, size)]
                for offset in offsets:
                    terms = [(row + offset).load(type) for row in rows]
                    terms = [terms[0] * x for x in terms[1:]] if products else terms
                    for i, term in enumerate(terms):
                        totals[i, offset].value = _combination(largest)(
                            totals[i, offset].value, term
                        )
            for (i, offset), total in totals.items():
                (out + i * pitch + lane + offset).store(total.value)


def sums_by_rows(code: Code, manners: tuple[str, ...], largest: bool) -> None:
    """With one lane, four sums go together: their first terms, then their second, and so on.

    Their list starts with where they go, and its own length in bytes. There is a manner for the
    terms, and one for any factors. Four numbers are listed by four addresses if they lie "apart",
    and by one if they are "together" or all the "same".
    """
    listed, end = code.fields(2)
    cursor, sizes = Variable(listed), [8 * PADDING if x == "apart" else 8 for x in manners]

    def read(manner: str, entry: Term) -> Term:
        if manner == "together":
            return entry.load().load(floats(PADDING))
        if manner == "same":
            return entry.load().load(FLOAT).broadcast(PADDING)
        return code.vector([address.load(FLOAT) for address in words(entry, PADDING)])

    for _ in code.until(lambda: cursor.value >= end):
        (row, length), first = words(cursor.value, 2), cursor.value + 16
        cursor.value = last = first + length
        total = Variable(code.constant(float("-inf") if largest else -0.0, floats(PADDING)))
        for entry in code.loop(first, last, sum(sizes)):
            term = read(manners[0], entry)
            if len(manners) == 2:
                term *= read(manners[1], entry + sizes[0])
            total.value = _combination(largest)(total.value, term)
        row.store(total.value)


def spread(code: Code, width: int) -> None:
    out, pitch, listed, end = code.fields(4)
    row = Variable(out)
    for entry in code.loop(listed, end, 8):
        weight = entry.load().load(FLOAT).broadcast(width)
        for place in code.loop(row.value, row.value + pitch, 8 * width):
            place.store(weight)
        row.value += pitch


def collect(code: Code, width: int) -> None:
    """The list holds pairs: a row, and the gradient to add it to."""
    pitch, listed, end = code.fields(3)
    for entry in code.loop(listed, end, 16):
        row, gradient = words(entry, 2)
        total = Variable(code.constant(-0.0, floats(width)))
        for place in code.loop(row, row + pitch, 8 * width):
            total.value += place.load(floats(width))
        gradient.store(gradient.load(FLOAT) + halved(total.value, 1).element(0))


def halved(x: Term, width: int) -> Term:
    """The register's halves added together, again and again until it is this narrow."""
    while (half := x.type.width // 2) >= width:
        x = x.shuffle(x, range(half)) + x.shuffle(x, range(half, 2 * half))
    return x
