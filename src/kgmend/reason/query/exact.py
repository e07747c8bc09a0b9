"""The answers that a graph states, for many queries of one shape at once."""

from functools import reduce
from operator import add, mul

import numpy as np
from scipy.sparse import csr_array

from kgmend.reason.query.edges import Edges, Ids
from kgmend.reason.query.tree import Anchor, And, Anything, Follow, Not, Or, Tree


def exact_answers(shape: Tree, slots: Ids, edges: Edges) -> csr_array:
    """A boolean (queries, entities) matrix. `slots` has a row a query, and the columns that `shape` names."""
    count = len(slots)

    def listed(tree: Tree) -> csr_array:
        members, complemented = solve(tree)
        return csr_array(~members.toarray()) if complemented else members

    def solve(tree: Tree) -> tuple[csr_array, bool]:
        """A set, and whether its complement is meant. Complements are dense, so they are listed last."""
        match tree:
            case Anchor(column):
                return _rows(slots[:, column], np.arange(count + 1), edges.entities), False
            case Anything():
                return csr_array((count, edges.entities), dtype=bool), True
            case Not(source):
                members, complemented = solve(source)
                return members, not complemented
            case Follow(Anchor(anchor), column):
                return edges.tails[edges.pairs(slots[:, anchor], slots[:, column])], False
            case Follow(source, column):
                heads = listed(source)
                pairs = edges.pairs(heads.indices, np.repeat(slots[:, column], np.diff(heads.indptr)))
                return _rows(pairs, heads.indptr, edges.tails.shape[0]) @ edges.tails, False
            case And(branches):
                return _intersect([solve(branch) for branch in branches])
            case Or(branches):
                members, complemented = _intersect([solve(Not(branch)) for branch in branches])
                return members, not complemented

    return listed(shape)


def _intersect(sets: list[tuple[csr_array, bool]]) -> tuple[csr_array, bool]:
    required = [members for members, complemented in sets if not complemented]
    excluded = [members for members, complemented in sets if complemented]
    if not required:
        return reduce(add, excluded), True
    return reduce(without, excluded, reduce(mul, required)), False


def without(members: csr_array, others: csr_array) -> csr_array:
    return members > others


def _rows(columns: Ids, starts: Ids, width: int) -> csr_array:
    return csr_array(
        (np.ones(len(columns), bool), columns.astype(np.int32, copy=False), starts.astype(np.int32, copy=False)),
        shape=(len(starts) - 1, width),
    )
