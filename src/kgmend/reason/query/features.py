"""What the known graph says about an edge that it lacks."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kgmend.reason.query.edges import Edges, Ids
from kgmend.reason.query.rules import Rules

Values = NDArray[np.float32]
PROFILE = ("count", "present", "degree", "affinity")
MARKS = ("linked", "same", "neighbours", "rules1", "rules2", "rules3")
ROW_FACTS = len(PROFILE) + 2
_PROFILE_BYTES = 1 << 27
_HUB_DEGREE = 100
_MAX_NEIGHBOURS = 512


class Mark(NamedTuple):
    """A feature that is 0 for most tails. Cell r * entities + t is tail t of row r; a repeated cell counts once."""

    rows: Ids
    cells: Ids
    values: Values


class Features:
    def __init__(self, edges: Edges, rules: Rules) -> None:
        self.edges, self.rules = edges, rules
        self.profile = lru_cache(max(2, _PROFILE_BYTES // (4 * len(PROFILE) * edges.entities)))(self._profile)
        self._company = lru_cache(_PROFILE_BYTES // (4 * edges.relations))(self._find_company)
        self._present = csr_array(
            (np.ones_like(edges.fan_outs.data), edges.fan_outs.indices, edges.first_pair), shape=edges.fan_outs.shape
        )
        self._heads_of = edges.head_counts.astype(np.float32)
        self._relations_of = np.maximum(1, np.diff(edges.first_pair)).astype(np.float32)
        self._usual_count = np.log1p(edges.fan_outs.sum(axis=0) / np.maximum(1, self._heads_of), dtype=np.float32)
        self._half_log_degree = np.log1p(edges.degree, dtype=np.float32) / 2
        light = edges.degree <= _HUB_DEGREE
        self._through = csr_array(
            (
                np.repeat(1 / np.log(2 + edges.degree[light], dtype=np.float32), edges.degree[light]),
                edges.tails.indices[np.repeat(light, edges.degree)],
                np.concatenate([[0], np.cumsum(edges.degree * light)]).astype(np.int32),
            ),
            shape=(edges.entities, edges.entities),
        )

    def _profile(self, relation: int) -> Values:
        """(PROFILE, entities): how each entity does as a head of the relation."""
        pairs, counts = self.edges.pairs_of(np.array([relation]))[1], np.zeros(self.edges.entities, np.float32)
        counts[self.edges.pair_heads[pairs]] = self.edges.fan_out[pairs]
        return self._described(slice(None), counts, self._present @ self._company(relation))

    def row_facts(self, heads: Ids, relations: Ids) -> Values:
        """(rows, ROW_FACTS): the head's profile, and the relation's usual number of tails and of heads."""
        edges, company = self.edges, np.zeros(len(heads), np.float32)
        for relation, rows in runs(relations):
            owners, pairs = edges.pairs_from(heads[rows])
            np.add.at(company[rows], owners, self._company(relation)[edges.pair_relations[pairs]])
        profile = self._described(heads, edges.fan_out[edges.pairs(heads, relations)].astype(np.float32), company)
        return np.column_stack([profile.T, self._usual_count[relations], self._usual_count[relations ^ 1]])

    def _described(self, entities: Ids | slice, counts: Values, company: Values) -> Values:
        """An entity's affinity is how often its other relations come with this one, which stands in for a type."""
        affinity = np.log(company / self._relations_of[entities] + 1e-4) / 4
        return np.stack([np.log1p(counts), counts > 0, self._half_log_degree[entities], affinity], dtype=np.float32)

    def _find_company(self, relation: int) -> Values:
        """For each other relation, the share of its heads that also have this one."""
        edges = self.edges
        pairs = edges.pairs_from(edges.pair_heads[edges.pairs_of(np.array([relation]))[1]])[1]
        together = np.bincount(edges.pair_relations[pairs], minlength=edges.relations)
        together[relation] = 0
        return (together / (self._heads_of + 2)).astype(np.float32)

    def marks(self, heads: Ids, relations: Ids) -> list[Mark]:
        """In the order of MARKS."""
        edges, width = self.edges, self.edges.entities
        rows, neighbours = edges.neighbours(heads)
        # A hub shares neighbours with everything.
        near = (edges.degree[heads] <= _MAX_NEIGHBOURS)[rows]
        starts = np.concatenate([[0], np.cumsum(np.bincount(rows[near], minlength=len(heads)))]).astype(np.int32)
        shared = csr_array((np.ones(starts[-1], np.float32), neighbours[near], starts), shape=(len(heads), width))
        shared = shared @ self._through
        found = [
            (rows, neighbours, np.ones(len(rows), np.float32)),
            (np.arange(len(heads)), heads, np.ones(len(heads), np.float32)),
            (np.repeat(np.arange(len(heads)), np.diff(shared.indptr)), shared.indices, np.log1p(shared.data)),
        ]
        marks = [Mark(rows, rows * width + tails, values) for rows, tails, values in found]
        totals = np.zeros(len(heads) * width, np.float32)
        for walks, owners, tails in self.rules.paths(edges, heads, relations):
            rows = walks.rows[owners]
            cells = rows * width + tails
            np.add.at(totals, cells, self.rules.confidence[walks.rules][owners])
            marks.append(Mark(rows, cells, np.log1p(30 * totals[cells]) / 2))
            totals[cells] = 0
        return marks


def runs(relations: Ids) -> list[tuple[int, slice]]:
    """Each stretch of equal relations."""
    starts = [0, *((relations[1:] != relations[:-1]).nonzero()[0] + 1).tolist()]
    return [(int(relations[a]), slice(a, b)) for a, b in zip(starts, [*starts[1:], len(relations)], strict=False)]
