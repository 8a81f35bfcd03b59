"""The routines that move examples in and out of the lanes, and go through a program's records."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from types import SimpleNamespace
from typing import Any

from autograd.tape.native.ir import FLOAT, Code, Term, Variable, any_set, floats, unsound, words

# What Python sets for each call, and what `train` sets for each batch.
CALL = ("X", "x_width", "Y", "y_width", "rows", "count", "table", "batch", "mean")
BATCH = ("first", "end", "share")
# A worker's record. It takes `most` rows of each batch, after the first `skip`.
WORKER = (
    *("routine", "job", "records", "forward_end", "records_end", "lanes", "inputs", "shares"),
    *("outputs", "output_count", "spare", "skip", "most", "loss"),
)


def train(code: Code) -> None:
    """The job's `table` has the factors for each batch. Returns how many rows ran before trouble.

    Their summed loss goes to `total`. Two workers leave theirs at `losses`.
    """
    address, work, update, factors, factor_count, total, *losses = code.fields(8)
    job = _named(address, CALL)
    source = Variable(job.table)
    total.store(code.constant(0.0, FLOAT))
    for first in code.loop(0, job.count, job.batch):
        end = (first + job.batch).at_most(job.count)
        share = job.mean.differs(0).choose(1.0 / (end - first).cast("sitofp", FLOAT), 1.0)
        for i, term in enumerate((first, end, share), len(CALL)):
            (address + 8 * i).store(term)
        for k in code.loop(0, 8 * factor_count, 8):
            (factors + k).store((source.value + k).load())
        source.value += 8 * factor_count
        trouble = work.run()
        loss = losses[0].load(FLOAT) + losses[1].load(FLOAT)
        # The update also clears the gradients, so it is made even after trouble.
        with code.when((trouble | update.run() | unsound(loss)).differs(0)):
            code.finish(first)
        total.store(total.load(FLOAT) + loss)
    code.finish(job.count)


def accumulate(code: Code, one_lane: bool) -> None:
    """Add the gradients of a worker's part of the batch."""
    worker = _named(code.record, WORKER)
    job = _named(worker.job, CALL + BATCH)
    first, loss = job.first + worker.skip, Variable(code.constant(0.0, FLOAT))
    end, trouble = (first + worker.most).at_most(job.end), Variable(code.constant(0))
    with code.when(first < end):
        for start in code.loop(first, end, worker.lanes):
            count = (end - start).at_most(worker.lanes)
            for lane in code.loop(0, worker.lanes):
                (worker.shares + 8 * lane).store((lane < count).choose(job.share, 0))
            coming = (start + count < end).choose(start + count, first + job.batch)
            _load(worker, job, start, count, coming, one_lane)
            trouble.value |= _run(worker.records, worker.records_end)
            losses = worker.outputs.load()
            for lane in code.loop(0, count):
                loss.value += (losses + 8 * lane).load(FLOAT)
    worker.loss.store(loss.value)
    code.finish(trouble.value)


def fill(code: Code, one_lane: bool) -> None:
    """The job's `table` receives each row's outputs. Returns how many rows ran before trouble."""
    worker = _named(code.record, WORKER)
    job, n = _named(worker.job, CALL), worker.output_count
    for start in code.loop(0, job.count, worker.lanes):
        count = (job.count - start).at_most(worker.lanes)
        _load(worker, job, start, count, start + count, one_lane)
        trouble = _run(worker.records, worker.forward_end)
        trouble |= _turn(job.table + start * 8 * n, 8 * n, worker.outputs, n, count, is_input=False)
        with code.when(trouble.differs(0)):
            code.finish(start)
    code.finish(job.count)


def _named(address: Term, names: tuple[str, ...]) -> Any:
    return SimpleNamespace(**dict(zip(names, words(address, len(names)), strict=True)))


def _run(records: Term, end: Term) -> Term:
    code = records.code
    trouble = Variable(code.constant(0))
    with code.when(records < end):
        for entry in code.loop(records, end, 8):
            trouble.value |= entry.load().run()
    return trouble.value


def _load(worker: Any, job: Any, start: Term, count: Term, coming: Term, one_lane: bool) -> None:
    """Put one example in each lane. Spare lanes repeat the last."""
    code, pitch = start.code, 8 * worker.lanes
    targets = worker.inputs + job.x_width * pitch
    for table, width, place in ((job.X, job.x_width, worker.inputs), (job.Y, job.y_width, targets)):

        def example(k: Term, table: Term = table, width: Term = width) -> Any:
            return table + 8 * width * (job.rows + 8 * k.at_most(job.count - 1)).load()

        with code.when(width > 0):
            if one_lane:
                _copy(place, example(start), width, example(coming + 2))
            else:
                for lane in code.loop(0, worker.lanes):
                    (worker.spare + 8 * lane).store(example(start + lane.at_most(count - 1)))
                    (worker.spare + pitch + 8 * lane).store(example(coming + lane))
                _turn(place, pitch, worker.spare, worker.lanes, width, is_input=True)


def _blocks(code: Code, count: Term) -> Iterator[Term]:
    """Where each block of four starts. The last overlaps the one before."""
    for k in code.loop(0, count, 4):
        yield k.at_most(count - 4)


def _copy(target: Term, source: Term, count: Term, coming: Term) -> None:
    code = target.code
    with code.when(count < 4):
        for k in code.loop(0, count):
            (target + 8 * k).store((source + 8 * k).load())
    with code.when(count >= 4):
        for k in _blocks(code, count):
            (target + 8 * k).store((source + 8 * k).load(floats(4)))
            (coming + 8 * k).prefetch()


def _turn(target: Term, pitch: Term, listed: Term, n: Term, m: Term, is_input: bool) -> Term:
    """Write n listed rows of m floats as columns. For outputs, gives 0 if all were finite.

    Meanwhile the next examples are sent for: the next n in the list, or the next m of the target.
    """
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
            coming = words(listed + 8 * (n + i), 4) if is_input else []
            for j in _blocks(code, m):
                columns = _turned([source + 8 * j for source in sources])
                for k, column in enumerate(columns):
                    place = target + (j + k) * pitch + 8 * i
                    place.store(column)
                    (coming[k] + 8 * j if is_input else place + m * pitch).prefetch()
                if not is_input:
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
