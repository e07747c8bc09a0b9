"""Comparing two variables, without listing the pairs of values that pass."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kgmend.reason.query.edges import Ids

Truths = NDArray[np.float32]
_CONVERSE = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


@dataclass(frozen=True, eq=False)
class Order:
    """Equal terms share a rank. A family is a stretch of ranks whose values rise; other ranks have no order."""

    ranks: Ids
    families: list[slice]
    doubts: Ids
    """For each term: 1 for a literal of a known type, 2 of an unknown one. Terms that sum to 3 may be equal or not."""


@dataclass(frozen=True)
class Test:
    """What a head must be to a tail: `head operator tail`. With no operator, every head is related to every tail."""

    operator: str | None = None
    order: Order | None = None

    def converse(self) -> "Test":
        return Test(_CONVERSE.get(self.operator or "", self.operator), self.order)

    def reached(self, truths: Truths) -> Truths:
        """For each row and term, the truth of the likeliest head that passes the test against it."""
        if self.order is None:
            return np.repeat(truths.max(axis=1, keepdims=True), truths.shape[1], axis=1)
        order, operator = self.order, self.operator or ""
        if operator == "!=":
            others = [_best_other(_by_rank(truths * (order.doubts + doubt < 3), order)) for doubt in range(3)]
            return np.stack(others, axis=1)[:, order.doubts, order.ranks]
        best = _by_rank(truths, order)
        passing = best.copy() if "=" in operator else np.zeros_like(best)
        for family in order.families if operator != "=" else ():
            members = np.arange(family.start, family.stop)[:: 1 if "<" in operator else -1]
            before = np.maximum.accumulate(best[:, members[:-1]], axis=1)
            passing[:, members[1:]] = np.maximum(passing[:, members[1:]], before)
        return passing[:, order.ranks]


def _by_rank(truths: Truths, order: Order) -> Truths:
    best, (rows, terms) = np.zeros((len(truths), order.ranks.max() + 1), np.float32), truths.nonzero()
    np.maximum.at(best, (rows, order.ranks[terms]), truths[rows, terms])
    return best


def _best_other(best: Truths) -> Truths:
    rows, first = np.arange(len(best)), best.argmax(axis=1)
    others = np.repeat(best[rows, first, None], best.shape[1], axis=1)
    best[rows, first] = 0
    others[rows, first] = best.max(axis=1)
    return others
