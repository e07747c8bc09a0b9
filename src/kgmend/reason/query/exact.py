"""The answers that a graph states, for many queries of one shape at once."""

from functools import reduce
from operator import add, mul

import numpy as np
from scipy.sparse import csr_array

from kgmend.reason.query.edges import Edges, Ids
from kgmend.reason.query.tree import Among, Anchor, And, Compare, Follow, Not, Or, Tree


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
            case Among(members):
                columns = np.tile(np.array(members, np.int32), count)
                return _rows(columns, np.arange(count + 1) * len(members), edges.entities), False
            case Not(source):
                found, complemented = solve(source)
                return found, not complemented
            case Follow(Anchor(anchor), column):
                pairs = edges.pairs(slots[:, anchor], slots[:, column])
                if count != 1:
                    return edges.tails[pairs], False
                # For one row, SciPy's checks cost several times the work.
                start, end = edges.tails.indptr[pairs[0] : pairs[0] + 2]
                return _rows(edges.tails.indices[start:end].copy(), np.array([0, end - start]), edges.entities), False
            case Follow(source, column):
                return follow(listed(source), slots[:, column], edges), False
            case Compare(source, test):
                return csr_array(test.reached(listed(source).toarray().astype(np.float32)) > 0), False
            case And(branches):
                return _intersect([solve(branch) for branch in branches])
            case Or(branches):
                found, complemented = _intersect([solve(Not(branch)) for branch in branches])
                return found, not complemented

    return listed(shape)


def follow(heads: csr_array, relations: Ids, edges: Edges) -> csr_array:
    """The tails of each row's heads under that row's relation."""
    pairs = edges.pairs(heads.indices, np.repeat(relations, np.diff(heads.indptr)))
    return _rows(pairs, heads.indptr, edges.tails.shape[0]) @ edges.tails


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
