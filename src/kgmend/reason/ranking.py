"""Filtered ranks of hard answers, and the metrics made from them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kgmend.progress import SILENT, Progress
from kgmend.reason.executor import Batch, score_entities
from kgmend.reason.models.base import QueryModel
from kgmend.reason.models.context import Context
from kgmend.reason.query.sets import QuerySet, sizes

Floats = NDArray[np.floating]
_SCORES_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Metrics:
    """Means over a type's queries of the means over each query's hard answers, from 0 to 1."""

    type: str
    queries: int
    mrr: float
    hits1: float
    hits3: float
    hits10: float


def filtered_ranks(scores: Floats, easy: csr_array, hard: csr_array) -> Floats:
    """Rank each hard answer, in `hard`'s order, among the entities that are no answer. Overwrites `scores`."""
    rows = np.repeat(np.arange(len(scores)), sizes(hard))
    answer_scores = scores[rows, hard.indices]
    scores[rows, hard.indices] = scores[easy.nonzero()] = -np.inf
    scores.sort(axis=1)
    ranks = np.empty(len(rows))
    for row, start, end in zip(scores, hard.indptr, hard.indptr[1:], strict=False):
        own = answer_scores[start:end]
        # Ties take their expected rank; otherwise a model with constant scores looks perfect.
        ranks[start:end] = 1 + len(row) - (row.searchsorted(own, "left") + row.searchsorted(own, "right")) / 2
    return ranks


def measure(
    model: QueryModel, sets: Iterable[QuerySet], context: Context, progress: Progress = SILENT
) -> list[Metrics]:
    results = []
    for queries in sets:
        size = int(np.clip(_SCORES_AT_ONCE // queries.hard.shape[1], 1, 512))
        ranks = []
        for start in range(0, len(queries), size):
            progress.update(f"Ranking {queries.name}", start, len(queries))
            part = queries.take(slice(start, start + size))
            scores = score_entities(model, Batch(part.shape, part.slots), context)
            ranks.append(filtered_ranks(scores.cpu().numpy(), part.easy, part.hard))
        rank, counts = np.concatenate(ranks), sizes(queries.hard)
        weights = np.repeat(1 / counts, counts) / len(queries)
        means = [float(weights @ values) for values in (1 / rank, rank <= 1, rank <= 3, rank <= 10)]
        results.append(Metrics(queries.name, len(queries), *means))
    return results
