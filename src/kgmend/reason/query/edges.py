"""Integer triples, indexed for following edges in bulk."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kgmend.errors import KgmendError

Ids = NDArray[np.integer[Any]]
_MAX_LOOKUP_CELLS = 1 << 25


def spans(starts: Ids, lengths: Ids) -> tuple[Ids, Ids]:
    """Lay the ranges [start, start + length) end to end. Returns each element's range and its value."""
    owners = np.arange(len(starts)).repeat(lengths)
    return owners, np.arange(len(owners)) + (starts + lengths - lengths.cumsum())[owners]


def with_inverses(triples: Ids) -> Ids:
    """Each (head, relation, tail) followed by (tail, inverse relation, head)."""
    inverses = triples[:, ::-1] ^ np.array([0, 1, 0])
    return np.stack([triples, inverses], axis=1).reshape(-1, 3)


def in_range(triples: Ids, entities: int, relations: int) -> NDArray[np.bool_]:
    return np.all((triples >= 0) & (triples < [entities, relations, entities]), axis=1)


class Edges:
    """A graph in both directions, grouped into *pairs*: a head and a relation that have at least one tail."""

    def __init__(self, triples: Ids, entities: int, relations: int) -> None:
        self.entities, self.relations = entities, relations
        if entities * relations * entities >= 1 << 63:
            raise KgmendError(
                f"A graph of {entities:,} entities and {relations // 2:,} relations is too large to index."
            )
        heads, predicates, tails = triples.astype(np.int64, copy=False).T
        # One number an edge, because sorting numbers is many times as fast as sorting by them.
        ends = ((heads, predicates, tails), (tails, predicates ^ 1, heads))
        codes = np.concatenate([(head * relations + relation) * entities + tail for head, relation, tail in ends])
        codes.sort()
        keys, tails = np.divmod(codes[np.diff(codes, prepend=-1) != 0], entities)
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        self.keys = keys[starts]
        self.pair_heads, self.pair_relations = np.divmod(self.keys, relations)
        # One row a pair, and an empty last row that stands for every other head and relation.
        self.tails = csr_array(
            (np.ones(len(tails), bool), tails.astype(np.int32), np.append(starts, [len(tails)] * 2).astype(np.int32)),
            shape=(len(self.keys) + 1, entities),
        )
        self.fan_out: Ids = np.diff(self.tails.indptr)

    def pairs(self, heads: Ids, relations: Ids) -> Ids:
        """Rows of `tails`."""
        keys = heads.astype(np.int64) * self.relations + relations
        if self.entities * self.relations <= _MAX_LOOKUP_CELLS:
            return self._lookup[keys]
        found = np.searchsorted(self.keys, keys)
        if not len(self.keys):
            return found
        return np.where(self.keys.take(found, mode="clip") == keys, found, len(self.keys))

    def tails_of(self, pairs: Ids) -> tuple[Ids, Ids]:
        """Every tail of the given pairs: its pair's position in `pairs`, and the entity."""
        owners, positions = spans(self.tails.indptr[pairs], self.fan_out[pairs])
        return owners, self.tails.indices[positions]

    def holds(self, triples: Ids) -> NDArray[np.bool_]:
        if not len(triples):
            return np.zeros(0, bool)
        return np.asarray(self.tails[self.pairs(triples[:, 0], triples[:, 1]), triples[:, 2]])

    @cached_property
    def first_pair(self) -> Ids:
        """The pairs of head h are first_pair[h] up to first_pair[h + 1]."""
        return np.searchsorted(self.pair_heads, np.arange(self.entities + 1))

    @cached_property
    def first_edge(self) -> Ids:
        """The edges of head h are first_edge[h] up to first_edge[h + 1], in `tails.indices` and `edge_pairs`."""
        return self.tails.indptr[self.first_pair]

    @cached_property
    def degree(self) -> Ids:
        return np.diff(self.first_edge)

    @cached_property
    def head_counts(self) -> Ids:
        """For each relation, how many heads have it."""
        return np.bincount(self.pair_relations, minlength=self.relations)

    @cached_property
    def edge_pairs(self) -> Ids:
        return np.repeat(np.arange(len(self.fan_out), dtype=np.int32), self.fan_out)

    @cached_property
    def fan_outs(self) -> csr_array:
        """(entities, relations)"""
        counts = self.fan_out[:-1].astype(np.float32)
        return csr_array((counts, self.pair_relations, self.first_pair), shape=(self.entities, self.relations))

    def pairs_from(self, heads: Ids) -> tuple[Ids, Ids]:
        """Every pair of the given heads: its head's position in `heads`, and its row of `tails`."""
        return spans(self.first_pair[heads], self.first_pair[heads + 1] - self.first_pair[heads])

    def neighbours(self, heads: Ids) -> tuple[Ids, Ids]:
        """Every edge of the given heads: its head's position in `heads`, and its tail."""
        owners, positions = spans(self.first_edge[heads], self.degree[heads])
        return owners, self.tails.indices[positions]

    def triples(self) -> Ids:
        """Every edge, inverses included."""
        pairs = self.edge_pairs
        return np.column_stack([self.pair_heads[pairs], self.pair_relations[pairs], self.tails.indices])

    def within(self, entities: int, relations: int) -> "Edges":
        """The graph of the first entities and relations."""
        if (entities, relations) == (self.entities, self.relations):
            return self
        triples = self.triples()
        return Edges(triples[in_range(triples, entities, relations) & (triples[:, 1] % 2 == 0)], entities, relations)

    def pairs_of(self, relations: Ids) -> tuple[Ids, Ids]:
        """Every pair of the given relations: its relation's position in `relations`, and its row of `tails`."""
        order, starts = self._by_relation
        owners, positions = spans(starts[relations], starts[relations + 1] - starts[relations])
        return owners, order[positions]

    @cached_property
    def _by_relation(self) -> tuple[Ids, Ids]:
        order = np.argsort(self.pair_relations.astype(np.min_scalar_type(self.relations)), kind="stable")
        return order, np.searchsorted(self.pair_relations[order], np.arange(self.relations + 1))

    @cached_property
    def _lookup(self) -> Ids:
        table = np.full(self.entities * self.relations, len(self.keys), np.int32)
        table[self.keys] = np.arange(len(self.keys))
        return table


@dataclass(frozen=True)
class Splits:
    """A graph's triples as (head, relation, tail) rows without inverses. `relations` counts the inverses too."""

    entities: int
    relations: int
    train: Ids
    valid: Ids
    test: Ids

    def covers(self, triples: Ids) -> NDArray[np.bool_]:
        return in_range(triples, self.entities, self.relations)

    def index(self, *parts: Ids) -> Edges:
        return Edges(np.concatenate([self.train[:0], *parts]), self.entities, self.relations)

    def graphs(self, split: str) -> tuple[Edges, Edges]:
        """The small and the large graph of a split. Easy answers hold on the first, hard ones only on the second."""
        count = ("train", "valid", "test").index(split)
        return self._first(count), self._first(count + 1)

    def _first(self, count: int) -> Edges:
        if count not in self._indexes:
            self._indexes[count] = self.index(*(self.train, self.valid, self.test)[:count])
        return self._indexes[count]

    @cached_property
    def _indexes(self) -> dict[int, Edges]:
        return {}
