"""Run one step on a graph in parts, as its operator's declarations allow.

The methods are generators. Each `yield` waits for the stage to end, so that independent steps share their passes.
"""

import time
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import polars as pl

from kgmend.enrich import steps
from kgmend.enrich.context import Context, combined
from kgmend.enrich.mismatch import idle_excerpt, why_idle
from kgmend.enrich.operators import Operator
from kgmend.enrich.pipeline import Step
from kgmend.enrich.references import References
from kgmend.enrich.steps import Counted, Hashed, StepReport
from kgmend.graph.columns import QUAD, SUBJECT, frame_of
from kgmend.graph.parts import rows
from kgmend.graph.parts.stages import Table
from kgmend.graph.parts.workspace import Workspace


class Port(NamedTuple):
    table: Table
    """Settled rows."""
    extent: float
    """Their positions lie below this."""


class StepInParts:
    def __init__(self, step: Step, wanted: list[int], references: References, workspace: Workspace) -> None:
        self.step, self.operator, self.wanted = step, step.operator, wanted
        self.workspace, self.stages, self.parts = workspace, workspace.stages, workspace.parts
        self.context, self.start, self.seconds = Context(references), time.perf_counter(), 0.0
        self.remarks: list[Table] = []
        self.unfit: list[Counted] | Table = []

    def run(self, ports: list[Port]) -> Generator[None, None, list[Port]]:
        """A port for each wanted out-port."""
        inputs = [port.table for port in ports]
        *offsets, extent = accumulate((port.extent for port in ports), initial=0.0)
        if self.operator.partitioning() == "graph":
            results = yield from self._whole(inputs, offsets)
        else:
            results = yield from self._part_by_part(inputs, offsets)
        self.changes = self.stages.add("tell", partial(_changes, self.operator, len(inputs)), *inputs, *results)
        self.seconds = time.perf_counter() - self.start
        return [Port(table, extent) for table in results]

    def report(self) -> StepReport:
        """Once the last stage has run."""
        additions, removals, excerpts = zip(*self.changes.told, strict=True)
        (added, some_added), (removed, some_removed) = _total(additions), _total(removals)
        unfit, some_unfit = _total(self.unfit.told if isinstance(self.unfit, Table) else self.unfit)
        remarks = self.context.remarks + [remark for table in self.remarks for remark in combined(table.told)]
        if not (added or removed or unfit):
            remarks += why_idle(self.operator, excerpts)
        samples = some_added, some_removed, some_unfit
        return StepReport(self.step.name, added, removed, unfit, *samples, remarks, self.seconds)

    def _gathered(self, inputs: list[Table], relevant: pl.Expr) -> Generator[None, None, list[pl.DataFrame]]:
        excerpts = [self.stages.add("stay", partial(_filtered, relevant), table) for table in inputs]
        yield
        what = f'step "{self.step.name}": holding the triples that it compares'
        frames = [self.workspace.gather(table, what) for table in excerpts]
        steps.prepare(self.step, frames, self.context)
        return frames

    def _whole(self, inputs: list[Table], offsets: list[float]) -> Generator[None, None, list[Table]]:
        """The step runs here on the relevant rows, and the others pass by."""
        relevant = self.operator.relevant()
        relevant = pl.lit(True) if relevant is None else relevant
        frames = yield from self._gathered(inputs, relevant)
        results, unfit, _ = _applied(self.step, self.wanted, offsets, self.context, *frames)
        self.unfit = [unfit]
        sent = self.stages.load([[partial(_scattered, frame, self.parts)] for frame in results])
        return [self.stages.add("stay", partial(_with_others, relevant, offsets), table, *inputs) for table in sent]

    def _part_by_part(self, inputs: list[Table], offsets: list[float]) -> Generator[None, None, list[Table]]:
        add, relevant, shares = self.stages.add, self.operator.relevant(), None
        if relevant is not None and self.operator.subject_keys(frame_of([])) is not None:
            keyed = [add("send", partial(_by_key, self.operator, relevant, self.parts), table) for table in inputs]
            yield
            shares = self._prepared_by_key(keyed)
            del keyed
            yield
        elif relevant is not None:
            yield from self._gathered(inputs, relevant)
        homes = self.operator.homes(self.context.state)
        if homes is not None:
            inputs = [add("send", partial(_by_home, homes, self.parts), table) for table in inputs]
            yield
            inputs = [add("scratch", rows.settled, table) for table in inputs]
        state, self.context.state = self.context.state, None
        if shares:
            applied = add("scratch", partial(_with_state, self.step, self.wanted, offsets), shares, *inputs)
        else:
            applied = add("scratch", partial(_with_state, self.step, self.wanted, offsets, state), *inputs)
        self.unfit = add("tell", lambda done: done[1], applied)
        self.remarks.append(add("tell", lambda done: done[2], applied))
        results = [add("scratch", partial(_result, number), applied) for number in range(len(self.wanted))]
        if homes is None and self.operator.stays_in_part():
            return [add("stay", rows.distinct, table) for table in results]
        results = [add("send", partial(rows.addressed, parts=self.parts), table) for table in results]
        del inputs, shares
        yield
        return [add("stay", rows.settled, table) for table in results]

    def _prepared_by_key(self, keyed: list[Table]) -> Table:
        prepared = self.stages.add("scratch", partial(_prepared, self.step, self.parts), *keyed)
        self.remarks.append(self.stages.add("tell", lambda done: done[1], prepared))
        return self.stages.add("send", lambda done: done[0], prepared)


def _total(counted: Sequence[Counted]) -> Counted:
    return sum(count for count, _ in counted), [triple for _, some in counted for triple in some][: steps.SAMPLES]


# What follows runs on each part, perhaps on another machine.
Applied = tuple[list[pl.DataFrame], Counted, list[str]]


def shifted(offsets: Sequence[float], frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The frames' rows, with the positions of each after those of the one before."""
    return pl.concat(frame.with_columns(rows.POSITION + by) for frame, by in zip(frames, offsets, strict=True))


def _filtered(relevant: pl.Expr, frame: pl.DataFrame) -> pl.DataFrame:
    return frame.filter(relevant)


def _applied(step: Step, wanted: list[int], offsets: list[float], context: Context, *frames: pl.DataFrame) -> Applied:
    results, unfit = steps.apply(step, frames, wanted, context)
    inputs = shifted(offsets, frames)
    return [rows.placed(result, inputs) for result in results], unfit, context.remarks


def _with_state(step: Step, wanted: list[int], offsets: list[float], state: Any, *frames: pl.DataFrame) -> Applied:
    return _applied(step, wanted, offsets, Context(state=state), *frames)


def _result(number: int, applied: Applied) -> pl.DataFrame:
    return applied[0][number]


def _scattered(frame: pl.DataFrame, parts: int) -> Iterator[pl.DataFrame]:
    yield rows.addressed(frame, parts)


def _with_others(relevant: pl.Expr, offsets: list[float], result: pl.DataFrame, *inputs: pl.DataFrame) -> pl.DataFrame:
    others = shifted(offsets, [frame.filter(~relevant) for frame in inputs])
    return rows.settled(pl.concat([others.select(rows.COLUMNS), result]))


def _by_key(operator: Operator, relevant: pl.Expr, parts: int, frame: pl.DataFrame) -> pl.DataFrame:
    frame = frame.filter(relevant)
    keys = operator.subject_keys(frame.select(QUAD))
    assert keys is not None
    places = keys.select(SUBJECT, part=pl.col("key").hash() % parts).unique(maintain_order=True)
    return frame.select(rows.COLUMNS).join(places, "subject", maintain_order="left_right")


def _prepared(step: Step, parts: int, *frames: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    context = Context()
    steps.prepare(step, list(map(rows.in_order, frames)), context)
    return context.state.with_columns(part=SUBJECT.hash() % parts), context.remarks


def _by_home(homes: pl.DataFrame, parts: int, frame: pl.DataFrame) -> pl.DataFrame:
    return rows.addressed(
        frame.join(homes, "subject", "left", maintain_order="left"), parts, pl.coalesce("home", SUBJECT)
    )


def _changes(operator: Operator, count: int, *frames: pl.DataFrame) -> tuple[Counted, Counted, pl.DataFrame | None]:
    """Of `count` inputs and then the results: what was added and removed, and an excerpt if nothing was."""
    inputs, results = list(map(Hashed, frames[:count])), list(map(Hashed, frames[count:]))
    added, removed = steps.absent(results, inputs), steps.absent(inputs, results)
    return added, removed, None if added[0] or removed[0] else idle_excerpt(operator, [table.frame for table in inputs])
