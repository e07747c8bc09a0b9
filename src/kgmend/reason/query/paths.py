"""Known paths between the ends of a predicted edge, and how often such a path means such an edge."""

from dataclasses import dataclass

import numpy as np

from kgmend.reason.query.edges import Edges, Ids
from kgmend.reason.query.exact import exact_answers
from kgmend.reason.query.shapes import SHAPES

_MAX_RULES = 50
_MAX_HEADS = 200
_MIN_CONFIRMED = 2


@dataclass(frozen=True)
class Support:
    """Known (head, relation, tail) steps. Of `seen` pairs that such a path joins, `confirmed` have the edge."""

    steps: tuple[tuple[int, int, int], ...]
    confirmed: int
    seen: int


def supporting_paths(edges: Edges, head: int, relation: int, tail: int, count: int = 2) -> list[Support]:
    """The paths of one or two steps whose rules hold most often, judged on a sample of the relation's heads."""
    heads = edges.pair_heads[edges.pair_relations == relation]
    heads = heads[:: len(heads) // _MAX_HEADS + 1]
    stated = edges.tails[edges.pairs(heads, np.full(len(heads), relation))]
    found = []
    for body, steps in list(_paths(edges, head, tail).items())[:_MAX_RULES]:
        slots = np.column_stack([heads, np.tile(body, (len(heads), 1))])
        reached = exact_answers(SHAPES[f"{len(body)}p"], slots, edges)
        found.append(Support(steps, (reached * stated).nnz, reached.nnz))
    # The added 2 keeps a rule seen twice below one that is nearly always right.
    found.sort(key=lambda path: -path.confirmed / (path.seen + 2))
    return [path for path in found if path.confirmed >= _MIN_CONFIRMED][:count]


def _paths(edges: Edges, head: int, tail: int) -> dict[tuple[int, ...], tuple[tuple[int, int, int], ...]]:
    """One path for each sequence of relations: single steps first, then those through the least linked entities."""
    (first, near), (last, far) = _neighbours(edges, head), _neighbours(edges, tail)
    paths: dict[tuple[int, ...], tuple[tuple[int, int, int], ...]] = {}
    paths |= {(relation,): ((head, relation, tail),) for relation in first[near == tail].tolist()}
    shared = np.setdiff1d(np.intersect1d(near, far), [head, tail])
    degrees = np.diff(edges.tails.indptr[edges.first_pair])[shared]
    for middle in shared[np.argsort(degrees, kind="stable")][:_MAX_RULES].tolist():
        for out in first[near == middle].tolist():
            for back in last[far == middle].tolist():
                paths.setdefault((out, back ^ 1), ((head, out, middle), (middle, back ^ 1, tail)))
    return paths


def _neighbours(edges: Edges, entity: int) -> tuple[Ids, Ids]:
    pairs = np.arange(edges.first_pair[entity], edges.first_pair[entity + 1])
    owners, tails = edges.tails_of(pairs)
    return edges.pair_relations[pairs][owners], tails
