"""Graphs that steps look things up in, and that never reach the output by themselves."""

from collections.abc import Collection, Iterable, Sequence
from typing import Protocol

import polars as pl

from kgmend.errors import KgmendError
from kgmend.graph import Source, read
from kgmend.graph.columns import PREDICATE, SUBJECT, TRIPLE


class Reference(Protocol):
    def describe(self, subjects: Sequence[str], predicates: Collection[str] = ()) -> pl.DataFrame:
        """The triples about these subjects, with these predicates if any are given."""

    def with_predicates(self, predicates: Collection[str]) -> pl.DataFrame:
        """Every triple with one of these predicates."""


def is_url(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


class LocalGraph:
    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame

    def describe(self, subjects: Sequence[str], predicates: Collection[str] = ()) -> pl.DataFrame:
        frame = self.with_predicates(predicates) if predicates else self.frame
        return frame.filter(SUBJECT.is_in(pl.Series(subjects, dtype=pl.String).implode()))

    def with_predicates(self, predicates: Collection[str]) -> pl.DataFrame:
        return self.frame.filter(PREDICATE.is_in(list(predicates)))


def _open(source: Source, position: int) -> Reference:
    if not is_url(source):
        # The label keeps a reference's blank nodes apart from those of the data.
        return LocalGraph(read(source).frame.with_columns(pl.all().str.replace("^_:", f"_:reference{position}_")))
    from kgmend.enrich.remote.documents import LinkedData
    from kgmend.enrich.remote.endpoint import Endpoint

    return LinkedData(source) if source.endswith(("/", "#")) else Endpoint(source)


class References:
    """Several references as one: files, SPARQL endpoints, and URL prefixes (ending in `/`) to fetch IRIs under."""

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self.members = [_open(source, position) for position, source in enumerate(sources, 1)]

    def __bool__(self) -> bool:
        return bool(self.members)

    def are_local(self) -> bool:
        return all(isinstance(member, LocalGraph) for member in self.members)

    def describe(self, subjects: Sequence[str], predicates: Collection[str] = ()) -> pl.DataFrame:
        return self._union([member.describe(subjects, predicates) for member in self.members])

    def with_predicates(self, predicates: Collection[str]) -> pl.DataFrame:
        return self._union([member.with_predicates(predicates) for member in self.members])

    @staticmethod
    def _union(frames: list[pl.DataFrame]) -> pl.DataFrame:
        if not frames:
            raise KgmendError("this step looks things up in a reference. Give one with --reference FILE or URL.")
        return pl.concat(frame.select(TRIPLE) for frame in frames).unique(maintain_order=True)
