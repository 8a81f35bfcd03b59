"""The routines that move examples in and out of the lanes, and go through a program's records."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from types import SimpleNamespace

from autograd.tape.native.ir import FLOAT, Code, Term, Variable, any_set, floats, unsound, words

# The words of a job. The first are set once, the middle ones for each call, and it sets the last.
JOB = (
    *("routine", "records", "records_end", "lanes", "inputs", "shares", "outputs", "output_count"),
    *("spare", "update", "factors", "factor_count"),
    *("X", "x_width", "Y", "y_width", "rows", "count", "table", "batch", "mean"),
    "loss",
)


def train(code: Code, one_lane: bool) -> None:
    """`table` has the factors for each batch. Returns how many rows ran before any trouble."""
    job, total = _job(code), Variable(code.constant(0.0, FLOAT))
    factors = Variable(job.table)
    for first in code.loop(0, job.count, job.batch):
        end = (first + job.batch).at_most(job.count)
        loss, trouble = Variable(code.constant(0.0, FLOAT)), Variable(code.constant(0))
        share = job.mean.differs(0).choose(1.0 / (end - first).cast("sitofp", FLOAT), 1.0)
        for k in code.loop(0, 8 * job.factor_count, 8):
            (job.factors + k).store((factors.value + k).load())
        factors.value += 8 * job.factor_count
        for start in code.loop(first, end, job.lanes):
            count = (end - start).at_most(job.lanes)
            for lane in code.loop(0, job.lanes):
                (job.shares + 8 * lane).store((lane < count).choose(share, 0.0))
            trouble.value |= _run(code, job, start, count, one_lane)
            losses = job.outputs.load()
            for lane in code.loop(0, count):
                loss.value += (losses + 8 * lane).load(FLOAT)
        # The update also clears the gradients, so it is made even after trouble.
        trouble.value |= job.update.load().call(job.update) | unsound(loss.value)
        with code.when(trouble.value.differs(0)):
            code.finish(first)
        total.value += loss.value
        (code.record + 8 * JOB.index("loss")).store(total.value)
    code.finish(job.count)


def fill(code: Code, one_lane: bool) -> None:
    """`table` receives each row's outputs. Returns how many rows ran before any trouble."""
    job = _job(code)
    for start in code.loop(0, job.count, job.lanes):
        count, pitch = (job.count - start).at_most(job.lanes), 8 * job.output_count
        trouble = _run(code, job, start, count, one_lane)
        trouble |= _turn(job.table + start * pitch, pitch, job.outputs, job.output_count, count)
        with code.when(trouble.differs(0)):
            code.finish(start)
    code.finish(job.count)


def _job(code: Code) -> SimpleNamespace:
    return SimpleNamespace(**dict(zip(JOB, words(code.record, len(JOB)), strict=True)))


def _run(code: Code, job: SimpleNamespace, start: Term, count: Term, one_lane: bool) -> Term:
    """Put one example in each lane, and run the records. Spare lanes repeat the last example."""
    pitch, trouble = 8 * job.lanes, Variable(code.constant(0))
    tables = (
        (job.X, job.x_width, job.inputs),
        (job.Y, job.y_width, job.inputs + job.x_width * pitch),
    )
    for table, width, target in tables:

        def example(k: Term, table: Term = table, width: Term = width) -> Term:
            return table + 8 * width * (job.rows + 8 * k).load()

        with code.when(width > 0):
            if one_lane:
                _copy(target, example(start), width)
            else:
                for lane in code.loop(0, job.lanes):
                    (job.spare + 8 * lane).store(example(start + lane.at_most(count - 1)))
                _turn(target, pitch, job.spare, job.lanes, width)
    for entry in code.loop(job.records, job.records_end, 8):
        record = entry.load()
        trouble.value |= record.load().call(record)
    return trouble.value


def _blocks(code: Code, count: Term) -> Iterator[Term]:
    """Where each block of four starts. The last overlaps the one before."""
    for k in code.loop(0, count, 4):
        yield k.at_most(count - 4)


def _copy(target: Term, source: Term, count: Term) -> None:
    code = target.code
    with code.when(count < 4):
        for k in code.loop(0, count):
            (target + 8 * k).store((source + 8 * k).load())
    with code.when(count >= 4):
        for k in _blocks(code, count):
            (target + 8 * k).store((source + 8 * k).load(floats(4)))


def _turn(target: Term, pitch: Term, listed: Term, n: Term, m: Term) -> Term:
    """Write n listed rows of m floats as columns. Gives a word that is 0 if all were finite."""
    code = target.code
    trouble = Variable(code.constant(0))
    with code.when(n.at_most(m) < 4):
        for i in code.loop(0, n):
            source = (listed + 8 * i).load()
            for j in code.loop(0, m):
                number = (source + 8 * j).load(FLOAT)
                (target + j * pitch + 8 * i).store(number)
                trouble.value |= unsound(number)
    with code.when(n.at_most(m) >= 4):
        faults = Variable(code.constant(0.0, floats(4)).as_bits())
        for i in _blocks(code, n):
            sources = words(listed + 8 * i, 4)
            for j in _blocks(code, m):
                columns = _turned([source + 8 * j for source in sources])
                for k, column in enumerate(columns):
                    (target + (j + k) * pitch + 8 * i).store(column)
                faults.value = reduce(or_, map(unsound, columns), faults.value)
        trouble.value = any_set(faults.value)
    return trouble.value


def _turned(rows: list[Term]) -> list[Term]:
    """The columns of the 4 × 4 block whose rows start at these addresses."""
    columns = []
    for offset in (0, 16):
        a, b, c, d = ((row + offset).load(floats(2)) for row in rows)
        even, odd = a.shuffle(c, range(4)), b.shuffle(d, range(4))
        columns += [even.shuffle(odd, [0, 4, 2, 6]), even.shuffle(odd, [1, 5, 3, 7])]
    return columns


def rest(code: Code) -> None:
    """The one record of a program that has nothing to compute."""
