"""The training loss of embedding models: one answer against sampled negatives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from kgmend.reason.executor import Batch, execute, scoring
from kgmend.reason.models.base import EmbeddingModel
from kgmend.reason.models.context import Context
from kgmend.reason.query.edges import Ids
from kgmend.reason.query.sets import QuerySet

Selection = Sequence[tuple[QuerySet, Ids]]
"""Some rows of each of some query sets."""


@dataclass(frozen=True)
class Examples:
    """Queries with one answer and a weight each. Each row of `negatives` serves an equal run of the queries."""

    batches: list[Batch]
    answers: Tensor
    weights: Tensor
    negatives: Tensor


def draw_examples(
    model: EmbeddingModel, selection: Selection, negatives: int, sharing: int, rng: np.random.Generator
) -> Examples:
    """About `sharing` queries get the same `negatives` entities, drawn uniformly and not filtered."""
    batches, answers, counts = [], [], []
    for queries, rows in selection:
        first, end = queries.hard.indptr[rows], queries.hard.indptr[rows + 1]
        batches.append(Batch(queries.shape, queries.slots[rows]))
        answers.append(queries.hard.indices[rng.integers(first, end)])
        counts.append(end - first)
    weights = 1 / np.sqrt(4 + np.concatenate(counts))
    groups = max(1, round(len(weights) / sharing))
    return Examples(
        batches,
        torch.as_tensor(np.concatenate(answers), dtype=torch.long, device=model.device),
        torch.as_tensor(weights).to(next(model.parameters())),
        torch.as_tensor(rng.integers(model.architecture.entities, size=(groups, negatives)), device=model.device),
    )


def weighted_losses(model: EmbeddingModel, examples: Examples, context: Context) -> Tensor:
    states = execute(model, examples.batches, context)
    at = scoring(context, examples.batches)
    count, options, width = states.shape
    groups = len(examples.negatives)
    positive = model.score(states, model.candidates(examples.answers[:, None], at), at)[..., 0]
    grouped = states if count % groups == 0 else pad(states, (0, 0, 0, 0, 0, -count % groups), value=1.0)
    negative = model.score(grouped.reshape(groups, -1, width), model.candidates(examples.negatives, at), at)
    negative = negative.reshape(-1, options, negative.shape[-1])[:count]
    if options > 1:
        positive, negative = positive.amax(1, keepdim=True), negative.amax(1, keepdim=True)
    return examples.weights * model.loss(positive.squeeze(1), negative.squeeze(1))


def mean_loss(model: EmbeddingModel, examples: Examples, context: Context) -> Tensor:
    return weighted_losses(model, examples, context).sum() / examples.weights.sum()
