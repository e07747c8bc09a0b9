"""The best derivation of an answer, found by walking back through the query's tree."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import polars as pl
import torch
from torch import Tensor

from kgmend.reason.data.dataset import Dataset
from kgmend.reason.executor import Batch, score_entities
from kgmend.reason.models.context import Context
from kgmend.reason.models.search import Search
from kgmend.reason.query.exact import exact_answers
from kgmend.reason.query.paths import Support, supporting_paths
from kgmend.reason.query.tree import And, Follow, Not, Or, Tree

_EDGE = dict.fromkeys(("subject", "predicate", "object"), pl.String)
_PATH = pl.Struct({"path": pl.List(pl.Struct(_EDGE)), "confirmed": pl.Int64, "seen": pl.Int64})
EVIDENCE = pl.List(
    pl.Struct(
        _EDGE | {"known": pl.Boolean, "probability": pl.Float64, "negated": pl.Boolean, "because": pl.List(_PATH)}
    )
)


class Explainer:
    """For one query, whose subtrees' scores it keeps."""

    def __init__(self, dataset: Dataset, model: Search) -> None:
        self.dataset, self.model = dataset, model
        self._truth = cache(self._compute_truth)

    def derivation(self, tree: Tree, entity: int, known: bool, negated: bool = False) -> Iterator[dict[str, Any]]:
        """The edges that lead to `entity`, anchors first. A `known` answer is derived from stated facts alone.

        For a negated branch these are the edges that come closest to ruling the answer out.
        """
        match tree:
            case Follow(source, relation):
                head, probability = self.model.best_step(self._truth(source, known), relation, entity)
                yield from self.derivation(source, head, known, negated)
                because = supporting_paths(self.dataset.known, head, relation, entity) if probability < 1 else []
                yield self._labelled(head, relation, entity) | {
                    "known": probability == 1,
                    "probability": probability,
                    "negated": negated,
                    "because": [self._described(path) for path in because],
                }
            case And(branches):
                for branch in branches:
                    yield from self.derivation(branch, entity, known, negated)
            case Or(branches):
                best = max(branches, key=lambda branch: float(self._truth(branch, known)[entity]))
                yield from self.derivation(best, entity, known, negated)
            case Not(source) if self._truth(source, known)[entity] > 0:
                yield from self.derivation(source, entity, known, not negated)

    def _compute_truth(self, tree: Tree, known: bool) -> Tensor:
        if known:
            stated = exact_answers(*Batch.of(tree), self.dataset.known).toarray()[0]
            return torch.as_tensor(stated, dtype=torch.float32, device=self.model.device)
        return score_entities(self.model, Batch.of(tree), Context())[0]

    def _labelled(self, head: int, relation: int, tail: int) -> dict[str, Any]:
        vocabulary = self.dataset.vocabulary
        subject, target = (tail, head) if relation % 2 else (head, tail)
        names = [label or term for term, label in vocabulary.nodes[[subject, target]].iter_rows()]
        return {"subject": names[0], "predicate": vocabulary.predicates["label"][relation // 2], "object": names[1]}

    def _described(self, support: Support) -> dict[str, Any]:
        path = [self._labelled(*step) for step in support.steps]
        return {"path": path, "confirmed": support.confirmed, "seen": support.seen}
