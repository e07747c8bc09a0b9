"""The sources as evidence for an example: whole if they fit in memory, and otherwise a sample of whole records."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kgmend.enrich.ends import places_of, read_in_parts, read_source
from kgmend.graph import Graph, Source, terms
from kgmend.graph.columns import OBJECT, PREDICATE, SUBJECT, is_blank, is_iri, is_literal
from kgmend.graph.parts import rows
from kgmend.graph.parts.model import PartedGraph
from kgmend.graph.parts.workspace import Workspace, workspace_for
from kgmend.progress import SILENT, Progress

_MOST_TRIPLES = 200_000
"""That are drawn. Each round of neighbours adds as many again, at most."""
_BYTES_FOR_A_TRIPLE = 5_000
_LINKS_FOLLOWED, _BLANK_NODES_FOLLOWED = 3, 10


class _Wanted(NamedTuple):
    """What the next round looks for."""

    needed: pl.Series
    """Subjects that are taken whatever their size: the example's, and the blank nodes of any record."""
    near: pl.Series
    """Subjects that the example's records point to, and those records' values."""
    further: pl.Series
    """The same for the other records."""


def read_evidence(
    sources: Sequence[Source],
    focus: Callable[[Mapping[str, str]], Collection[str]],
    memory: str | int | None = None,
    progress: Progress = SILENT,
    beside: Path | None = None,
) -> list[Graph]:
    """`focus` is given the sources' prefixes, and names the records that a sample has to hold."""
    with workspace_for(places_of(sources), memory=memory, beside=beside, progress=progress) as workspace:
        if workspace is None:
            return [read_source(source, progress) for source in sources]
        graphs = read_in_parts(sources, workspace)
        prefixes = {name: start for graph in graphs for name, start in graph.prefixes.items()}
        samples = _samples(graphs, pl.Series(list(focus(prefixes)), dtype=pl.String), workspace)
    total = sum(graph.extent for graph in graphs)
    progress.note(f"Using a sample of {sum(map(len, samples)):,} of the sources' {total:,.0f} triples as evidence.")
    return samples


def _samples(graphs: Sequence[PartedGraph], focus: pl.Series, workspace: Workspace) -> list[Graph]:
    """Records drawn evenly, then those that they point to or share a value with, which keys and links are told by."""
    stages, tables = workspace.stages, [graph.settled() for graph in graphs]
    most = min(_MOST_TRIPLES, workspace.limit // _BYTES_FOR_A_TRIPLE) / len(graphs)
    choices = [partial(_drawn, most / max(1, graph.extent), focus) for graph in graphs]
    found: list[list[pl.DataFrame]] = [[] for _ in graphs]
    for depth in range(_BLANK_NODES_FOLLOWED):
        chosen = [stages.add("stay", choose, table) for choose, table in zip(choices, tables, strict=True)]
        for frames, table in zip(found, chosen, strict=True):
            frames.append(workspace.gather(table, "the sample of records"))
        wanted = _next(pl.concat(frames[-1] for frames in found), focus, depth)
        if not any(map(len, wanted)):
            break
        focus, taken = wanted.near, [pl.concat(frames)["subject"].unique() for frames in found]
        choices = [partial(_neighbours, wanted, subjects, most / workspace.parts) for subjects in taken]
    return [Graph(rows.in_order(pl.concat(own)), graph.prefixes) for own, graph in zip(found, graphs, strict=True)]


def _drawn(share: float, focus: pl.Series, frame: pl.DataFrame) -> pl.DataFrame:
    # By the subject's hash, so that sources which describe the same resources keep the same ones.
    return frame.filter((SUBJECT.hash(1) / 2.0**64 < share) | SUBJECT.is_in(focus.implode()))


def _next(latest: pl.DataFrame, focus: pl.Series, depth: int) -> _Wanted:
    is_link = is_iri(OBJECT) & (PREDICATE != terms.TYPE) & (depth < _LINKS_FOLLOWED)
    onward = latest.filter(is_link | (is_literal(OBJECT) & (depth == 0)))
    near = onward.filter(SUBJECT.is_in(focus.implode()))
    return _Wanted(*(frame["object"].unique() for frame in (latest.filter(is_blank(OBJECT)), near, onward)))


def _neighbours(wanted: _Wanted, taken: pl.Series, most: float, frame: pl.DataFrame) -> pl.DataFrame:
    """The needed records, and about `most` triples of others: the example's neighbours and rare values first."""

    def among(terms: pl.Series) -> pl.Expr:
        return SUBJECT.is_in(terms.implode()) | (is_literal(OBJECT) & OBJECT.is_in(terms.implode()))

    is_needed = SUBJECT.is_in(wanted.needed.implode())
    hits = frame.filter(~SUBJECT.is_in(taken.implode()), is_needed | among(wanted.further))
    commonness = pl.when(SUBJECT.is_in(wanted.further.implode())).then(1).otherwise(pl.len().over("object"))
    distance = pl.when(is_needed).then(0).otherwise(2 * commonness + 5 * ~among(wanted.near))
    records = (
        hits.select(SUBJECT, distance=distance)
        .group_by("subject")
        .min()
        .join(frame["subject"].value_counts(), "subject")
    )
    before = pl.col("count").cum_sum() - pl.col("count")
    kept = records.sort("distance", "subject").filter((pl.col("distance") == 0) | (before < most))
    return frame.filter(SUBJECT.is_in(kept["subject"].implode()))
