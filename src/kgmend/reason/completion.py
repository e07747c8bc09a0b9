"""The likeliest missing triples. Only the best so far are kept, so memory does not grow with the graph's square."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from kgmend.progress import Progress
from kgmend.reason.models.search import ALMOST, Search, rows_at_once
from kgmend.reason.query.edges import Ids
from kgmend.reason.query.features import PROFILE
from kgmend.reason.ranking import Floats

_MIN_NEW_HEADS = 150
_SPARE = 3
"""Times as many candidates as were asked for get a second look."""
_SECOND_LOOK_MARGIN = 2.0


def likeliest_triples(
    model: Search, relations: Sequence[int], literal: NDArray[np.bool_], top: int, threshold: float, progress: Progress
) -> tuple[Ids, Floats]:
    """Triples and their probabilities, the likeliest first. No subject is a `literal`.

    Each relation is searched from its smaller side. The candidates are then scored from their other end too, and the
    two log-odds averaged: the best of millions of scores in one direction are too high by chance.
    """
    rows = np.concatenate([_rows_to_search(model, relation) for relation in relations])
    bar = float(torch.tensor(threshold).logit().clamp(min=-25)) - _SECOND_LOOK_MARGIN
    triples, odds = np.zeros((0, 3), np.int64), np.zeros(0, np.float32)
    for start, scores in _scored(model, rows, "Searching", progress):
        owners, tails = np.divmod(np.flatnonzero(scores > bar), scores.shape[1])
        found = np.column_stack([rows[start + owners], tails])
        sound = ~literal[np.where(found[:, 1] % 2, tails, found[:, 0])]
        triples, odds = np.concatenate([triples, found[sound]]), np.concatenate([odds, scores[owners, tails][sound]])
        if len(odds) > 2 * _SPARE * top:
            kept = np.argpartition(-odds, _SPARE * top)[: _SPARE * top]
            triples, odds, bar = triples[kept], odds[kept], float(odds[kept].min())
    kept = np.argsort(-odds, kind="stable")[: _SPARE * top]
    triples, odds = triples[kept], odds[kept]
    chances = ALMOST / (1 + np.exp(-(odds + _from_the_other_end(model, triples, progress)) / 2))
    backwards = triples[:, 1] % 2 == 1
    triples[backwards] = triples[backwards, ::-1] ^ np.array([0, 1, 0])
    order = np.lexsort((*triples.T, -chances))[: min(top, np.count_nonzero(chances >= threshold))]
    return triples[order], chances[order]


def _rows_to_search(model: Search, relation: int) -> Ids:
    """(head, relation) rows: the heads that the relation has, and as many again that are most like them."""
    sides = {side: dict(zip(PROFILE, model.features.profile(side), strict=True)) for side in (relation, relation ^ 1)}
    side, profile = min(sides.items(), key=lambda item: item[1]["present"].sum())
    count = int(profile["present"].sum())
    heads = np.lexsort((-profile["degree"], -profile["affinity"], -profile["present"]))[
        : count + max(count, _MIN_NEW_HEADS)
    ]
    return np.column_stack([heads, np.full(len(heads), side)])


def _from_the_other_end(model: Search, triples: Ids, progress: Progress) -> Floats:
    entities = model.architecture.entities
    keys, positions = np.unique((triples[:, 1] ^ 1) * entities + triples[:, 2], return_inverse=True)
    odds, order = np.zeros(len(triples), np.float32), np.argsort(positions)
    for start, scores in _scored(model, np.column_stack([keys % entities, keys // entities]), "Checking", progress):
        own = order[slice(*np.searchsorted(positions, [start, start + len(scores)], sorter=order))]
        odds[own] = scores[positions[own] - start, triples[own, 0]]
    return odds


def _scored(model: Search, rows: Ids, task: str, progress: Progress) -> Iterator[tuple[int, Floats]]:
    size = rows_at_once(model.architecture.entities)
    for start in range(0, len(rows), size):
        progress.update(task, start, len(rows))
        yield start, model.edge_odds(*rows[start : start + size].T).cpu().numpy()
