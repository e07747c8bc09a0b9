"""A source's files to rows for the parts, with what `read` does for a whole source: order, blank nodes and notes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from kgmend.graph import Graph, blanks, reading
from kgmend.graph.columns import frame_of
from kgmend.graph.options import Reading, Skipped
from kgmend.graph.parts import rows
from kgmend.graph.parts.pieces import pieces
from kgmend.graph.parts.sizes import File
from kgmend.progress import Progress

FILE_SPAN = 2.0**36
"""Each file numbers its rows from a multiple of this, since it cannot know how many those before it have."""


@dataclass
class Findings(Progress):
    """What came up in one file."""

    rows: int = 0
    prefixes: dict[str, str] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def note(self, message: str) -> None:
        self.notes.append(message)


@dataclass(frozen=True)
class Loader:
    source: int
    """The source's number, for the scope of its blank nodes."""
    sources: int
    parts: int
    part_size: int
    limit: int

    def file(self, file: File, number: int) -> Iterator[pl.DataFrame | Findings]:
        found, unlabelled = Findings(), 0
        whole = Reading(reading.origin_of(file.path), file.options, found, found.skipped)
        stem, noted, count = f"_:b{f'{number + 1}_' * bool(number)}", 0, 0
        yield self._rows(frame_of([]), {}, 0)
        for (frame, prefixes), made in pieces(file, whole, self.part_size, self.limit):
            nodes = blanks.blank_nodes(frame)
            # A written label gets out of the way of the numbered ones, whether or not this piece has any.
            labels = {node: f"_:b{node[2:]}" for node in nodes.filter(nodes.str.contains(r"^_:b+\d"))}
            in_order = nodes.filter(nodes.is_in(list(made)))
            labels |= {node: f"{stem}{n}" for n, node in enumerate(in_order, unlabelled + 1)}
            yield self._rows(frame, labels, number * FILE_SPAN + found.rows, nodes)
            found.rows, found.prefixes, unlabelled = found.rows + frame.height, prefixes, unlabelled + len(made)
            noted, count = noted or len(found.notes), count + 1
            del found.notes[noted:]
        if count > 1 and noted:
            found.notes[:noted] = [f"{note.rstrip('.')} (in one piece of the file)" for note in found.notes[:noted]]
        yield found

    def graph(self, graph: Graph) -> Iterator[pl.DataFrame | Findings]:
        yield self._rows(graph.frame, {}, 0, blanks.blank_nodes(graph.frame))
        yield Findings(len(graph), graph.prefixes, graph.skipped)

    def _rows(
        self, frame: pl.DataFrame, labels: dict[str, str], start: float, nodes: pl.Series | None = None
    ) -> pl.DataFrame:
        if nodes is not None and self.sources > 1:
            own = nodes if self.source else nodes.filter(nodes.str.contains(r"^_:s+\d"))
            scope = f"_:s{f'{self.source + 1}_' * bool(self.source)}"
            labels = labels | {node: scope + labels.get(node, node)[2:] for node in own}
        position = pl.int_range(pl.len()).cast(pl.Float64) + start
        return rows.addressed(blanks.relabel(frame, labels).with_columns(position=position), self.parts)


def numbered_through(frame: pl.DataFrame, starts: list[int]) -> pl.DataFrame:
    """With positions that run on from file to file. `starts` are the numbers of the files' first rows."""
    file = (rows.POSITION // FILE_SPAN).cast(pl.Int64)
    return frame.with_columns(rows.POSITION % FILE_SPAN + pl.lit(pl.Series(starts, dtype=pl.Float64)).gather(file))
