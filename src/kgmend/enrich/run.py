"""Run a pipeline. The runner owns order, deduplication and counting; independent branches run side by side."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from kgmend.enrich import steps
from kgmend.enrich.context import Context
from kgmend.enrich.ends import read_source, unnamed
from kgmend.enrich.mismatch import check_numbering, why_idle
from kgmend.enrich.notation import listing
from kgmend.enrich.pipeline import Pipeline, Step
from kgmend.enrich.references import References, is_url
from kgmend.enrich.steps import Hashed
from kgmend.enrich.steps import StepReport as StepReport
from kgmend.errors import KgmendError
from kgmend.graph import Graph, Source, blanks
from kgmend.graph.columns import without
from kgmend.graph.model import Writable
from kgmend.graph.options import ReadOptions
from kgmend.progress import SILENT, Progress

_MOST_TO_SWAP = 3
NOTHING_TO_RUN_ON = "there is nothing to run on: no source holds any triples."


@dataclass(frozen=True)
class Run:
    sources: dict[str, Graph]
    outputs: dict[str, Graph]
    steps: list[StepReport]

    def difference(self, output: str) -> tuple[Graph, Graph]:
        """The quads that an output has and the sources lack, and the reverse."""
        result = self.outputs[output]
        before = pl.concat(graph.frame for graph in self.sources.values()).unique(maintain_order=True)
        added, removed = without(result.frame, before), without(before, result.frame)
        return Graph(added, result.prefixes), Graph(removed, result.prefixes)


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
    check_order(pipeline, given, named, references, done, lambda swapped: execute(pipeline, swapped, references))
    return done


class Outcome(Protocol):
    """A run, in memory or in parts."""

    @property
    def sources(self) -> Mapping[str, Writable]: ...

    @property
    def outputs(self) -> Mapping[str, Writable]: ...

    @property
    def steps(self) -> list[StepReport]: ...

    def difference(self, output: str) -> tuple[Writable, Writable]: ...


def check_order(
    pipeline: Pipeline,
    given: Sequence[Source],
    named: Mapping[str, Source],
    references: Sequence[Source],
    done: Outcome,
    run_again: Callable[[dict[str, Any]], Outcome],
) -> None:
    free = [name for name in pipeline.sources if name not in named]
    by_position = [name for name in free if name not in _by_file_name(pipeline, free, given)] if given else []
    idle = _idle_steps(pipeline, done)
    # A trial must cost no requests.
    if idle and len(by_position) <= _MOST_TO_SWAP and not any(map(is_url, references or pipeline.references)):
        for first, second in combinations(by_position, 2):
            swapped = {**done.sources, first: done.sources[second], second: done.sources[first]}
            try:
                trial = run_again(swapped)
            except KgmendError:
                continue
            if not _idle_steps(pipeline, trial):
                raise KgmendError(
                    f'the sources seem to be in the wrong order: step "{idle[0]}" matches nothing, and would with '
                    f"{first} and {second} swapped. Give them in the order {listing(free)}, or as NAME=FILE."
                )


def _idle_steps(pipeline: Pipeline, done: Outcome) -> list[str]:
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
            raise KgmendError(NOTHING_TO_RUN_ON)
        check_numbering([graph.frame for graph in graphs], progress)
        frames = dict(zip(sources, blanks.separate([graph.frame for graph in graphs]), strict=True))
        tables, reports = _run_steps(pipeline, frames, looked_up_in, pool, progress)
    prefixes = output_prefixes(pipeline, graphs)
    ports = pipeline.ports()
    return Run(
        {name: Graph(frames[name], prefixes, graph.skipped) for name, graph in zip(sources, graphs, strict=True)},
        {name: Graph(tables[ports[output.port]].frame, prefixes) for name, output in pipeline.outputs.items()},
        [reports[step.name] for step in pipeline.steps],
    )


def output_prefixes(pipeline: Pipeline, sources: Sequence[Writable]) -> dict[str, str]:
    return {**pipeline.prefixes, **{name: start for graph in sources[::-1] for name, start in graph.prefixes.items()}}


def port_readers(pipeline: Pipeline) -> Counter[tuple[str, int]]:
    """How many steps and outputs read each out-port."""
    ports = pipeline.ports()
    readers = Counter(ports[port] for step in pipeline.steps for port in step.inputs)
    readers.update(ports[output.port] for output in pipeline.outputs.values())
    return readers


def _run_steps(
    pipeline: Pipeline,
    sources: dict[str, pl.DataFrame],
    references: References,
    pool: ThreadPoolExecutor,
    progress: Progress,
) -> tuple[dict[tuple[str, int], Hashed], dict[str, StepReport]]:
    ports, readers = pipeline.ports(), port_readers(pipeline)
    tables = {(name, 0): Hashed(frame) for name, frame in sources.items()}
    reports: dict[str, StepReport] = {}
    waiting = list(pipeline.steps)
    running: dict[Future[tuple[dict[int, Hashed], StepReport]], Step] = {}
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
    step: Step, inputs: list[Hashed], wanted: list[int], references: References
) -> tuple[dict[int, Hashed], StepReport]:
    start, context = time.perf_counter(), Context(references)
    frames = [table.frame for table in inputs]
    steps.prepare(step, frames, context)
    outputs, (unfit, some_unfit) = steps.apply(step, frames, wanted, context)
    results = [Hashed(frame).distinct() for frame in outputs]
    added, some_added = steps.absent(results, inputs)
    removed, some_removed = steps.absent(inputs, results)
    if not (added or removed or unfit):
        context.remarks += why_idle(step.operator, frames)
    samples = some_added, some_removed, some_unfit
    report = StepReport(step.name, added, removed, unfit, *samples, context.remarks, time.perf_counter() - start)
    return dict(zip(wanted, results, strict=True)), report
