"""From scored pairs to links: the threshold, and how many partners a record may have."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from kgmend.enrich.linking.vectors import Numbers, Scores

Mask = NDArray[np.bool_]
# Scores are sums of single-precision numbers.
TOLERANCE = 1e-6


def best_of(records: Numbers, scores: Scores) -> Mask:
    """Each record's best pair; the first, if several tie."""
    order = np.lexsort((-scores, records))
    chosen = np.zeros(len(records), bool)
    chosen[order[np.diff(records[order], prepend=-1) != 0]] = True
    return chosen


def highest(records: Numbers, scores: Scores, size: int) -> Scores:
    """Each record's highest score, or 0."""
    found = np.zeros(size)
    np.maximum.at(found, records, scores)
    return found


def assignment(i: Numbers, j: Numbers, gains: Scores) -> Mask:
    """The one-to-one choice of pairs with the greatest total gain."""
    chosen = np.zeros(len(i), bool)
    usable = np.flatnonzero(gains > 0)
    if not len(usable):
        return chosen
    rows, columns = (np.unique(side[usable], return_inverse=True)[1] for side in (i, j))
    height, width = rows.max() + 1, columns.max() + 1
    # Each row may also take a column of its own, for no gain. Whole numbers keep the solver from cycling.
    costs = np.concatenate([np.round((2 - gains[usable]) * 1e4), np.full(height, 2e4 + 1)])
    places = np.concatenate([rows, np.arange(height)]), np.concatenate([columns, width + np.arange(height)])
    _, partners = min_weight_full_bipartite_matching(
        csr_array((costs, (places[0].astype(np.int32), places[1].astype(np.int32))))
    )
    chosen[usable] = partners[rows] == columns
    return chosen


def select(
    i: Numbers, j: Numbers, scores: Scores, matches: str, threshold: float, further: float | None = None
) -> Mask:
    passing: Mask = scores >= threshold - TOLERANCE
    if matches == "many-to-many":
        return passing
    if matches != "one-to-one":
        return passing & best_of(i if matches == "many-to-one" else j, scores)
    # Squaring keeps one sure pair from being given up for two doubtful ones.
    chosen = assignment(i, j, np.where(passing, scores**2 - 0.9 * threshold**2, 0))
    if further is not None:
        left_over = [best_of(side, scores) & ~np.isin(side, side[chosen]) for side in (i, j)]
        chosen |= (left_over[0] | left_over[1]) & (scores >= further - TOLERANCE)
    return chosen
