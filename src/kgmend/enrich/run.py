"""Run a pipeline. The runner owns order, deduplication and counting; independent branches run side by side."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import polars as pl

from kgmend.enrich.context import Context
from kgmend.enrich.ends import read_source, unnamed
from kgmend.enrich.mismatch import check_numbering, why_idle
from kgmend.enrich.notation import listing
from kgmend.enrich.pipeline import Pipeline, Step
from kgmend.enrich.references import References, is_url
from kgmend.errors import KgmendError
from kgmend.graph import Graph, Source, blanks
from kgmend.graph.columns import QUAD, Triple, first_occurrences, triples_of
from kgmend.graph.options import ReadOptions
from kgmend.progress import SILENT, Progress

_SAMPLES = 3
_MOST_TO_SWAP = 3


@dataclass(frozen=True)
class StepReport:
    name: str
    added: int
    removed: int
    unfit: int
    """Values that the step could not change, and left as they were."""
    some_added: list[Triple]
    some_removed: list[Triple]
    some_unfit: list[Triple]
    remarks: list[str]
    seconds: float


@dataclass(frozen=True)
class Run:
    sources: dict[str, Graph]
    outputs: dict[str, Graph]
    steps: list[StepReport]

    def difference(self, output: str) -> tuple[Graph, Graph]:
        """The quads that an output has and the sources lack, and the reverse."""
        result = self.outputs[output]
        before = pl.concat(graph.frame for graph in self.sources.values()).unique(maintain_order=True)
        added, removed = (
            Graph(ours.join(theirs, QUAD, "anti", nulls_equal=True, maintain_order="left"), result.prefixes)
            for ours, theirs in ((result.frame, before), (before, result.frame))
        )
        return added, removed


class _Table:
    """A frame with its rows' hashes, which serve both to find repeats and to count changes."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame

    @cached_property
    def hashes(self) -> pl.Series:
        return self.frame.hash_rows()

    def distinct(self) -> "_Table":
        kept = first_occurrences(self.frame, self.hashes)
        if kept is None:
            return self
        table = _Table(self.frame.filter(kept))
        table.hashes = self.hashes.filter(kept)
        return table


def bind_sources(
    pipeline: Pipeline, given: Sequence[Source], named: Mapping[str, Source] | None = None
) -> dict[str, Source]:
    """Each source's data: by name, else by an unchanged file name, else by position, else where the pipeline says."""
    bound = dict(named or {})
    free = unnamed("source", pipeline.sources, len(given), bound)
    known = _by_file_name(pipeline, free, given)
    bound |= {name: given[position] for name, position in known.items()}
    others = [source for position, source in enumerate(given) if position not in known.values()]
    bound |= dict(zip([name for name in free if name not in known], others, strict=False))
    for name, default in pipeline.sources.items():
        if bound.setdefault(name, default) is default and not default.locations():
            raise KgmendError(f'the pipeline does not say where its source "{name}" is. Give it as an argument.')
    return {name: bound[name] for name in pipeline.sources}


def _by_file_name(pipeline: Pipeline, free: list[str], given: Sequence[Source]) -> dict[str, int]:
    """The position of each source whose saved file name is given again, and belongs to no other."""
    saved = [Path(pipeline.sources[name].path or "").name for name in free]
    files = [Path(source).name if isinstance(source, str | Path) else None for source in given]
    return {
        name: files.index(file)
        for name, file in zip(free, saved, strict=True)
        if saved.count(file) == files.count(file) == 1
    }


def run_given(
    pipeline: Pipeline,
    given: Sequence[Source],
    named: Mapping[str, Source],
    references: Sequence[Source] = (),
    **settings: Any,
) -> Run:
    """`execute` on sources as a user lists them. It refuses two that fit the steps only the other way round."""
    done = execute(pipeline, bind_sources(pipeline, given, named), references, **settings)
    free = [name for name in pipeline.sources if name not in named]
    by_position = [name for name in free if name not in _by_file_name(pipeline, free, given)] if given else []
    idle = _idle_steps(pipeline, done)
    # A trial must cost no requests.
    if idle and len(by_position) <= _MOST_TO_SWAP and not any(map(is_url, references or pipeline.references)):
        for first, second in combinations(by_position, 2):
            swapped = done.sources | {first: done.sources[second], second: done.sources[first]}
            try:
                trial = execute(pipeline, swapped, references)
            except KgmendError:
                continue
            if not _idle_steps(pipeline, trial):
                raise KgmendError(
                    f'the sources seem to be in the wrong order: step "{idle[0]}" matches nothing, and would with '
                    f"{first} and {second} swapped. Give them in the order {listing(free)}, or as NAME=FILE."
                )
    return done


def _idle_steps(pipeline: Pipeline, done: Run) -> list[str]:
    pairs = zip(pipeline.steps, done.steps, strict=True)
    return [step.name for step, report in pairs if step.operator.op != "merge" and not report.added + report.removed]


def execute(
    pipeline: Pipeline,
    sources: Mapping[str, Source],
    references: Sequence[Source] = (),
    *,
    workers: int = 4,
    progress: Progress = SILENT,
    reading: ReadOptions | None = None,
) -> Run:
    """Run on the sources from `bind_sources`, with up to `workers` steps at a time. Nothing is written."""
    progress.update("Reading", 0)
    looked_up_in = References(references or pipeline.references)
    with ThreadPoolExecutor(workers) as pool:
        graphs = list(pool.map(lambda source: read_source(source, progress, reading), sources.values()))
        if not any(map(len, graphs)) and not all(isinstance(source, Graph) for source in sources.values()):
            raise KgmendError("there is nothing to run on: no source holds any triples.")
        check_numbering([graph.frame for graph in graphs], progress)
        frames = dict(zip(sources, blanks.separate([graph.frame for graph in graphs]), strict=True))
        tables, reports = _run_steps(pipeline, frames, looked_up_in, pool, progress)
    prefixes = {
        **pipeline.prefixes,
        **{name: start for graph in graphs[::-1] for name, start in graph.prefixes.items()},
    }
    ports = pipeline.ports()
    return Run(
        {name: Graph(frames[name], prefixes, graph.skipped) for name, graph in zip(sources, graphs, strict=True)},
        {name: Graph(tables[ports[output.port]].frame, prefixes) for name, output in pipeline.outputs.items()},
        [reports[step.name] for step in pipeline.steps],
    )


def _run_steps(
    pipeline: Pipeline,
    sources: dict[str, pl.DataFrame],
    references: References,
    pool: ThreadPoolExecutor,
    progress: Progress,
) -> tuple[dict[tuple[str, int], _Table], dict[str, StepReport]]:
    ports = pipeline.ports()
    readers = Counter(ports[port] for step in pipeline.steps for port in step.inputs)
    readers.update(ports[output.port] for output in pipeline.outputs.values())
    tables = {(name, 0): _Table(frame) for name, frame in sources.items()}
    reports: dict[str, StepReport] = {}
    waiting = list(pipeline.steps)
    running: dict[Future[tuple[dict[int, _Table], StepReport]], Step] = {}
    while waiting or running:
        for step in [step for step in waiting if all(ports[port] in tables for port in step.inputs)]:
            waiting.remove(step)
            inputs = [tables[ports[port]] for port in step.inputs]
            wanted = sorted(number for node, number in readers if node == step.name)
            running[pool.submit(_run_step, step, inputs, wanted, references)] = step
        progress.update("Running", len(reports), len(pipeline.steps), ", ".join(s.name for s in running.values()))
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            step = running.pop(future)
            results, reports[step.name] = future.result()
            tables |= {(step.name, number): table for number, table in results.items()}
            readers.subtract(ports[port] for port in step.inputs)
            tables = {port: table for port, table in tables.items() if readers[port]}
    return tables, reports


def _run_step(
    step: Step, inputs: list[_Table], wanted: list[int], references: References
) -> tuple[dict[int, _Table], StepReport]:
    start, context = time.perf_counter(), Context(references)
    try:
        context.state = step.operator.prepare([table.frame for table in inputs], context)
        plans = step.operator.apply([table.frame.lazy() for table in inputs], context)
        frames = pl.collect_all(plans[number] for number in wanted)
    except (KgmendError, pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError) as error:
        raise KgmendError(f'step "{step.name}": {error}') from error
    unfit = frames[0].filter("unfit") if "unfit" in frames[0].columns else frames[0].clear()
    results = [_Table(frame.select(QUAD)).distinct() for frame in frames]
    added, some_added = _absent(results, inputs)
    removed, some_removed = _absent(inputs, results)
    if not (added or removed or unfit.height):
        context.remarks += why_idle(step.operator, [table.frame for table in inputs])
    some_unfit, seconds = triples_of(unfit.head(_SAMPLES)), time.perf_counter() - start
    report = StepReport(
        step.name, added, removed, unfit.height, some_added, some_removed, some_unfit, context.remarks, seconds
    )
    return dict(zip(wanted, results, strict=True)), report


def _absent(tables: list[_Table], others: list[_Table]) -> tuple[int, list[Triple]]:
    """How many of the tables' rows the others lack, and the first few."""
    count, samples = 0, []
    for table in tables:
        known = pl.concat(other.hashes for other in others)
        suspects = pl.int_range(table.frame.height, eager=True)
        # Most steps leave most rows where they were, and those need no look-up.
        if shared := min(table.frame.height, known.len()):
            moved = table.hashes.head(shared) != known.head(shared)
            suspects = pl.concat([suspects.head(shared).filter(moved), suspects.slice(shared)])
            if len(tables) == len(others) == 1:
                known = pl.concat([known.head(shared).filter(moved), known.slice(shared)])
        rows = suspects.filter(~table.hashes.gather(suspects).is_in(known.implode())) if suspects.len() else suspects
        count += rows.len()
        samples += [(s, p, o) for s, p, o, _ in map(table.frame.row, rows.head(_SAMPLES))]
    return count, samples[:_SAMPLES]
