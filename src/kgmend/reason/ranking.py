"""Filtered ranks of hard answers, and the metrics made from them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from kgmend.progress import SILENT, Progress
from kgmend.reason.executor import Batch, score_entities
from kgmend.reason.models.base import QueryModel
from kgmend.reason.models.context import Context
from kgmend.reason.models.search import Search
from kgmend.reason.query.edges import Edges, Ids
from kgmend.reason.query.sets import QuerySet, answer_matrix, sizes
from kgmend.reason.query.shapes import SHAPES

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
    def score(part: QuerySet) -> Tensor:
        return score_entities(model, Batch(part.shape, part.slots), context)

    return [_metrics(queries.name, queries, score, progress) for queries in sets]


@torch.no_grad()
def link_metrics(model: Search, triples: Ids, true_edges: Edges) -> Metrics:
    """Ordinary link prediction: each triple is one query for its tail, with the other true tails filtered out."""

    def score(part: QuerySet) -> Tensor:
        return model.predictor.tail_scores(*torch.as_tensor(part.slots, dtype=torch.long, device=model.device).T)

    others = true_edges.tails[true_edges.pairs(triples[:, 0], triples[:, 1])]
    tails = answer_matrix(triples[:, 2:].tolist(), true_edges.entities)
    return _metrics("link", QuerySet(SHAPES["1p"], triples[:, :2], others, tails), score, SILENT)


def _metrics(name: str, queries: QuerySet, score: Callable[[QuerySet], Tensor], progress: Progress) -> Metrics:
    size = int(np.clip(_SCORES_AT_ONCE // queries.hard.shape[1], 1, 512))
    ranks = []
    for start in range(0, len(queries), size):
        progress.update(f"Ranking {name}", start, len(queries))
        part = queries.take(slice(start, start + size))
        ranks.append(filtered_ranks(score(part).cpu().numpy(), part.easy, part.hard))
    rank, counts = np.concatenate(ranks), sizes(queries.hard)
    weights = np.repeat(1 / counts, counts) / len(queries)
    means = [float(weights @ values) for values in (1 / rank, rank <= 1, rank <= 3, rank <= 10)]
    return Metrics(name, len(queries), *means)
