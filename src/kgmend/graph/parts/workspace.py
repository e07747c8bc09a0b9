"""Where a job's parts are kept, and whether it needs any."""

import math
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import polars as pl

from kgmend.errors import KgmendError
from kgmend.graph import Graph, Source, formats, read, reading
from kgmend.graph.options import ReadOptions
from kgmend.graph.parts import loading, rows
from kgmend.graph.parts.disk import Disk
from kgmend.graph.parts.model import PartedGraph
from kgmend.graph.parts.sizes import WORKING_COPIES, File, greatest_weight, likely_weight, weight_of
from kgmend.graph.parts.stages import Engine, Stages, Table
from kgmend.memory import check_fits, memory_limit
from kgmend.progress import SILENT, Progress

# Small parts are quick to work on. But each sends a packet to every other, and small packets are slow.
SMALLEST_PART, _PACKET = 24_000_000, 400_000
_PARTS_IN_LIMIT = 24
_PACKET_ENTRY = 64


class Workspace:
    def __init__(self, engine: Engine, size: float, limit: int, progress: Progress = SILENT) -> None:
        """`size` is the sources' weight, and `limit` how much memory the work may take."""
        # The least limit that leaves room to note where the packets are, one from each part to each other.
        check_fits((_PACKET_ENTRY * (_PARTS_IN_LIMIT * size) ** 2) ** (1 / 3), limit, "even in parts, this data")
        self.limit, self.progress = limit, progress
        self.part_size = int(max(1, min(max(SMALLEST_PART, math.sqrt(size * _PACKET)), limit / _PARTS_IN_LIMIT)))
        self.parts = max(1, math.ceil(size / self.part_size))
        self.stages = Stages(engine, self.parts, self._report)

    def _report(self, stage: int) -> None:
        self.progress.update(f"Pass {stage} over {self.parts:,} parts", 0)

    def read(self, sources: Sequence[Source], options: ReadOptions | None = None) -> list[PartedGraph]:
        """Like `kgmend.read` for each source. No two of the graphs share a blank node."""
        options = options or {}
        reading.check_options(options)
        groups: list[list[Callable[[], Iterable[Any]]]] = []
        for number, source in enumerate(sources):
            loader = loading.Loader(number, len(sources), self.parts, self.part_size, self.limit)
            if isinstance(source, str | os.PathLike):
                paths = reading.files_of(source, self.progress)
                groups.append([partial(loader.file, self._file(path, options), n) for n, path in enumerate(paths)])
            else:
                graph = read(source, progress=self.progress, **options)
                groups.append([partial(loader.graph, graph)])
        return [self._graph(table) for table in self.stages.load(groups)]

    def _file(self, path: Path, options: ReadOptions) -> File:
        if isinstance(self.stages.engine, Disk):
            return File(path, options)
        if not path.is_file():
            raise KgmendError(f"{reading.origin_of(path)}: a cluster reads files that every node can open, not pipes.")
        return File(path.absolute(), options)

    def _graph(self, table: Table) -> PartedGraph:
        found: Sequence[loading.Findings] = table.told
        for note in [note for file in found for note in file.notes]:
            self.progress.note(note)
        *starts, extent = accumulate((file.rows for file in found), initial=0)
        prefixes = reading.usable_prefixes([file.prefixes for file in found])
        skipped = [entry for file in found for entry in file.skipped]
        return PartedGraph(self, table, extent, prefixes, skipped, starts)

    def gather(self, table: Table, what: str) -> pl.DataFrame:
        """A table's rows in memory and in order, or a refusal that says `what` needed them."""
        frames, size = [], 0.0
        for frame in self.stages.frames(table):
            frames.append(frame)
            size += weight_of(frame)
            check_fits(WORKING_COPIES * size, self.limit, what)
        return rows.in_order(pl.concat(frames))


@contextmanager
def workspace_for(
    sources: Sequence[Source],
    options: ReadOptions | None = None,
    *,
    memory: str | int | None = None,
    cluster: str | None = None,
    beside: Path | None = None,
    progress: Progress = SILENT,
) -> Iterator[Workspace | None]:
    """A workspace for these sources, or None if they fit in memory and no cluster is given.

    Parts are kept on the disk that is to hold the output `beside`, since the folder for temporary files may be memory.
    """
    limit = memory_limit(memory)
    paths = [path for source in sources if isinstance(source, str | os.PathLike) for path in reading.files_of(source)]
    homes = beside.absolute().parents if beside and beside != formats.STANDARD_STREAM else ()
    folder = next((home for home in homes if home.is_dir()), Path(tempfile.gettempdir()))
    with ExitStack() as stack:
        if formats.STANDARD_STREAM in paths:
            stack.enter_context(_rereadable_input(folder))
        files = [File(path, options or {}) for path in paths]
        held = sum(weight_of(source.frame) for source in sources if isinstance(source, Graph))
        if not cluster and WORKING_COPIES * (held + greatest_weight(files)) <= limit:
            yield None
            return
        size = held + likely_weight(files)
        if not cluster:
            yield None if WORKING_COPIES * size <= limit else Workspace(Disk(folder), size, limit, progress)
            return
        from kgmend.cluster import connected

        stack.enter_context(connected(cluster))
        from kgmend.graph.parts.ray_data import RayData

        yield Workspace(RayData(), size, limit, progress)


@contextmanager
def _rereadable_input(folder: Path) -> Iterator[None]:
    """A pipe has no size to go by, so a copy stands in for standard input."""
    piped = sys.stdin
    with ExitStack() as stack:
        try:
            copy = stack.enter_context(tempfile.TemporaryFile("w+", dir=folder, prefix=".kgmend-"))
            shutil.copyfileobj(piped.buffer, copy.buffer)
            copy.seek(0)
        except OSError as error:
            raise KgmendError(f"{folder}: cannot hold a copy of standard input: {error.strerror}.") from error
        sys.stdin = copy
        stack.callback(setattr, sys, "stdin", piped)
        yield
