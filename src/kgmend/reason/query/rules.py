"""Path rules, such as "born in, then part of, means nationality", and following them from many heads at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgmend.reason.query.edges import Edges, Ids, spans

MAX_LENGTH = 3
END = -1
COLUMNS = ("relation", "first", "second", "third", "confirmed", "seen")
_MAX_PATHS = 2048
"""For one head and one rule. It bounds the work of a row, whatever hubs the graph has."""
_UNSEEN_FAILURES = 5


class Walks(NamedTuple):
    """Paths so far: each one's row and rule, a column for each entity met, and the number of its siblings."""

    rows: Ids
    rules: Ids
    visited: tuple[Ids, ...]
    widths: Ids

    def take(self, chosen: Ids) -> "Walks":
        visited = tuple(past[chosen] for past in self.visited)
        return Walks(self.rows[chosen], self.rules[chosen], visited, self.widths[chosen])


class Paths(NamedTuple):
    """Path n is walk `owners[n]` and one more step, to `tails[n]`."""

    walks: Walks
    owners: Ids
    tails: Ids


@dataclass(frozen=True)
class Rules:
    """A row of COLUMNS for each rule, sorted by relation. A short body is padded with END.

    Of `seen` paths that follow the body, `confirmed` join two entities that the relation also joins.
    """

    table: Ids

    @property
    def bodies(self) -> Ids:
        return self.table[:, 1 : 1 + MAX_LENGTH]

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        return confidence(self.table[:, -2], self.table[:, -1])

    def paths(self, edges: Edges, heads: Ids, relations: Ids) -> Iterator[Paths]:
        """Length by length, the paths that lead from a head by a rule of its relation and meet no entity twice."""
        first, end = (np.searchsorted(self._relations, relations, side) for side in ("left", "right"))
        rows, rules = spans(first, end - first)
        walks = Walks(rows, rules, (heads[rows].astype(np.int32),), np.ones(len(rows), np.int32))
        for length in range(1, MAX_LENGTH):
            ending = self._lengths[walks.rules] == length
            yield self._extended(walks.take(ending.nonzero()[0]), edges)
            walks, owners, tails = self._extended(walks.take((~ending).nonzero()[0]), edges)
            walks = walks.take(owners)
            walks = walks._replace(visited=(*walks.visited, tails))
        yield self._extended(walks, edges)

    def _extended(self, walks: Walks, edges: Edges) -> Paths:
        if not len(walks.rows):
            return Paths(walks, walks.rows, walks.visited[0])
        pairs = edges.pairs(walks.visited[-1], self.bodies[walks.rules, len(walks.visited) - 1])
        counts = np.minimum(edges.fan_out[pairs], _MAX_PATHS // walks.widths)
        owners, positions = spans(edges.tails.indptr[pairs], counts)
        tails = edges.tails.indices[positions]
        fresh = reduce(and_, (tails != past[owners] for past in walks.visited))
        return Paths(walks._replace(widths=walks.widths * counts), owners[fresh], tails[fresh])

    @cached_property
    def _relations(self) -> Ids:
        return np.ascontiguousarray(self.table[:, 0])

    @cached_property
    def _lengths(self) -> Ids:
        return (self.bodies != END).sum(axis=1)


NO_RULES = Rules(np.zeros((0, len(COLUMNS)), np.int64))


def confidence(confirmed: NDArray[np.number], seen: NDArray[np.number]) -> NDArray[np.float32]:
    """The added failures keep a rule that held twice below one that nearly always holds."""
    return (confirmed / (seen + _UNSEEN_FAILURES)).astype(np.float32)
