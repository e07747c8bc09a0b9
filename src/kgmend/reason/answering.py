"""One query's known and predicted answers."""

import numpy as np
import polars as pl

from kgmend.errors import KgmendError
from kgmend.graph import columns
from kgmend.reason.data.dataset import Dataset
from kgmend.reason.executor import Batch, score_entities
from kgmend.reason.models.context import Context
from kgmend.reason.models.search import Search
from kgmend.reason.query.edges import Ids
from kgmend.reason.query.exact import exact_answers
from kgmend.reason.query.shapes import shape_of
from kgmend.reason.query.tree import Anchor, Follow, Tree, any_of, children, numbers, with_children
from kgmend.reason.training.fitting import Fitted

_MAX_MATCHES = 16


def answer(tree: Tree, dataset: Dataset, fitted: Fitted, top: int | None) -> pl.DataFrame:
    """Every known answer, then the `top` likeliest others."""
    searching = isinstance(fitted.model, Search)
    known = _known(tree, dataset)
    batch = _batch(tree if searching else _with_matches_as_anchors(tree, dataset))
    found = score_entities(fitted.model, batch, Context(adapter=fitted.adaptation))[0].cpu().numpy()
    scores = np.pad(found, (0, len(dataset.vocabulary.nodes) - len(found)), constant_values=np.nan)
    eligible = scores > (0 if searching else -np.inf)
    if top is None:
        eligible[: dataset.splits.entities] = True
    eligible[known] = False
    if searching:
        scores[known] = 1
    predicted: Ids = np.flatnonzero(eligible)
    if top and top < len(predicted):
        predicted = predicted[scores[predicted] >= np.partition(scores[predicted], -top)[-top]]
    known, predicted = (ids[np.lexsort((ids, -scores[ids]))] for ids in (known, predicted))
    rows = np.concatenate([known, predicted[:top]])
    return dataset.vocabulary.nodes[rows].select(
        answer=columns.plain(pl.col("term")).fill_null(pl.col("term")),
        label="label",
        score=pl.Series(scores[rows], dtype=pl.Float64, nan_to_null=True),
        known=pl.Series(np.arange(len(rows)) < len(known)),
    )


def _batch(tree: Tree) -> Batch:
    return Batch(shape_of(tree), np.array([numbers(tree)]))


def _known(tree: Tree, dataset: Dataset) -> Ids:
    return exact_answers(*_batch(tree), dataset.known).indices


def _with_matches_as_anchors(tree: Tree, dataset: Dataset) -> Tree:
    """An embedding model has no vectors for literal values, so start it from the entities that they match."""
    if dataset.learnable(tree):
        return tree
    if not isinstance(tree, Anchor | Follow) or (
        isinstance(tree, Follow) and tree.relation < dataset.splits.relations and not isinstance(tree.source, Anchor)
    ):
        return with_children(tree, [_with_matches_as_anchors(child, dataset) for child in children(tree)])
    matches = _known(tree, dataset)
    if not 0 < len(matches) <= _MAX_MATCHES or matches.max() >= dataset.splits.entities:
        raise KgmendError(
            "An embedding model knows only entities that are linked to others, and can use a literal value only to "
            f"pick out 1 to {_MAX_MATCHES} of them. The search model has no such limit."
        )
    return any_of([Anchor(entity) for entity in matches.tolist()])
