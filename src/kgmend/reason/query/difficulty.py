"""How many held-out edges a hard answer needs. Most need only one, however long the query."""

import numpy as np
from scipy.sparse import csr_array

from kgmend.reason.query.edges import Edges, Ids
from kgmend.reason.query.exact import exact_answers, follow
from kgmend.reason.query.sets import QuerySet, sizes
from kgmend.reason.query.tree import And, Follow, Not, Or, Tree, children

_UNREACHABLE = 1 << 12
_CELLS_AT_ONCE = 1 << 22


def missing_edges(queries: QuerySet, small: Edges, large: Edges) -> Ids:
    """For each hard answer, in `hard`'s order, the fewest edges outside `small` that a derivation in `large` uses."""
    size, found = max(1, _CELLS_AT_ONCE // large.entities), []
    for start in range(0, len(queries), size):
        part = queries.take(slice(start, start + size))
        costs = _costs(part.shape, part.slots, small, large)
        found.append(costs[np.repeat(np.arange(len(part)), sizes(part.hard)), part.hard.indices])
    return np.concatenate(found)


def derivation_length(tree: Tree) -> int:
    """The edges of the shortest derivation. An answer that lacks them all takes *full inference*."""
    if isinstance(tree, Not):
        return 0
    parts = [derivation_length(child) for child in children(tree)]
    return min(parts) if isinstance(tree, Or) else sum(parts) + isinstance(tree, Follow)


def _costs(tree: Tree, slots: Ids, small: Edges, large: Edges) -> Ids:
    """(queries, entities). A negated branch costs nothing; it only removes entities."""
    costs: Ids = np.full((len(slots), large.entities), _UNREACHABLE, np.int16)
    match tree:
        case Follow(source, column):
            before = _costs(source, slots, small, large)
            rows, heads = np.nonzero(before < _UNREACHABLE)
            levels = before[rows, heads]
            # Dearest first, so that cheaper derivations overwrite.
            for level in np.unique(levels)[::-1]:
                at = levels == level
                members = csr_array((at[at], (rows[at], heads[at])), shape=before.shape)
                for edges, cost in ((large, level + 1), (small, level)):
                    costs[follow(members, slots[:, column], edges).nonzero()] = cost
        case And(branches) | Or(branches):
            costs = _costs(branches[0], slots, small, large)
            for branch in branches[1:]:
                other = _costs(branch, slots, small, large)
                costs = np.minimum(costs, other) if isinstance(tree, Or) else np.minimum(costs + other, _UNREACHABLE)
        case Not(source):
            costs[:] = 0
            costs[exact_answers(source, slots, large).nonzero()] = _UNREACHABLE
        case _:
            costs[exact_answers(tree, slots, large).nonzero()] = 0
    return costs
