"""Queries of one shape, with their answers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from kgmend.reason.query.edges import Edges, Ids
from kgmend.reason.query.exact import exact_answers, without
from kgmend.reason.query.shapes import shape_of, type_name
from kgmend.reason.query.tree import Tree, anchor_columns, numbers


class Batch(NamedTuple):
    """Queries of one shape, a row each."""

    shape: Tree
    slots: Ids

    @classmethod
    def of(cls, query: Tree) -> "Batch":
        return cls(shape_of(query), np.array([numbers(query)], np.int64))


@dataclass(frozen=True)
class QuerySet:
    """`easy` and `hard` are boolean (queries, entities) matrices. All answers of a training query are hard."""

    shape: Tree
    slots: Ids
    easy: csr_array
    hard: csr_array

    @property
    def name(self) -> str:
        return type_name(self.shape)

    def __len__(self) -> int:
        return len(self.slots)

    def take(self, rows: Ids | slice) -> "QuerySet":
        return QuerySet(self.shape, self.slots[rows], self.easy[rows], self.hard[rows])

    def with_hard_answers(self) -> "QuerySet":
        return self.take(np.flatnonzero(sizes(self.hard)))


def answered(shape: Tree, slots: Ids, small: Edges, large: Edges) -> QuerySet:
    easy = exact_answers(shape, slots, small)
    return QuerySet(shape, slots, easy, without(exact_answers(shape, slots, large), easy))


def joined(sets: Sequence[QuerySet]) -> QuerySet:
    easy, hard = (vstack(part, format="csr") for part in ([s.easy for s in sets], [s.hard for s in sets]))
    return QuerySet(sets[0].shape, np.concatenate([s.slots for s in sets]), easy, hard)


def renumbered(queries: QuerySet, entity_ids: Ids, relation_ids: Ids, entities: int) -> QuerySet:
    """The same queries in another vocabulary, which has `entities` entities."""
    columns = zip(anchor_columns(queries.shape), queries.slots.T, strict=True)
    slots = np.column_stack([(entity_ids if anchor else relation_ids)[column] for anchor, column in columns])
    easy, hard = (
        csr_array((part.data, entity_ids[part.indices], part.indptr), shape=(len(queries), entities))
        for part in (queries.easy, queries.hard)
    )
    return QuerySet(queries.shape, slots, easy, hard)


def answer_matrix(answers: Sequence[Collection[int]], entities: int) -> csr_array:
    """Raises ValueError for an answer that is not an entity."""
    columns = np.fromiter(chain.from_iterable(answers), np.int32)
    rows = np.repeat(np.arange(len(answers), dtype=np.int32), [len(row) for row in answers])
    return csr_array((np.ones(len(columns), bool), (rows, columns)), shape=(len(answers), entities))


def sizes(answers: csr_array) -> Ids:
    return np.diff(answers.indptr)
