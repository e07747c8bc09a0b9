"""Giving new entities and relations their vectors, with every other weight left as it is."""

from dataclasses import replace

import numpy as np
from torch import Tensor

from kgmend.progress import Progress
from kgmend.reason.models.search import Search
from kgmend.reason.options import TrainingOptions
from kgmend.reason.query.edges import Splits
from kgmend.reason.training.fitting import initialised
from kgmend.reason.training.links import Bundles, LinkRegime, LinkTrainee
from kgmend.reason.training.mining import mine_rules
from kgmend.reason.training.sizes import link_sizes

_PASSES = 8
_MIN_STEPS = 80
_RATE_SHARE = 0.3


def grown(model: Search, splits: Splits, progress: Progress) -> Search:
    """A model of `splits`, whose first entities and relations are those of `model`."""
    old = model.architecture
    larger = initialised(Search, replace(old, entities=splits.entities, relations=splits.relations), 0).to(model.device)
    weights = larger.state_dict()
    for name, value in model.state_dict().items():
        weights[name][tuple(map(slice, value.shape))] = value
    if larger.architecture != old:
        regime = link_sizes(splits, TrainingOptions(dimension=old.dimension), model.device)[1]
        trainee = _Newcomers(
            larger, replace(regime, rate=regime.rate * _RATE_SHARE), splits, old.entities, old.relations
        )
        for step in range(trainee.steps):
            progress.update("Placing new entities", step, trainee.steps)
            trainee.update(step, 0, step / trainee.steps)
    progress.update("Mining rules", 0)
    larger.rules = mine_rules(splits.graphs("train")[1], np.random.default_rng(0))
    return larger


class _Newcomers(LinkTrainee):
    """Half of a batch is about the newcomers. The other half, weighted up, keeps them from answering every question."""

    def __init__(self, model: Search, regime: LinkRegime, splits: Splits, entities: int, relations: int) -> None:
        super().__init__(model, regime, splits)
        edges = self._edges
        self._first_new = {id(model.predictor.entities): entities, id(model.predictor.relations): relations}
        heads, predicates, tails = edges.triples().T
        new = np.flatnonzero((heads >= entities) | (predicates >= relations) | (tails >= entities))
        strides, pairs = self._bundles[edges.edge_pairs[new]], edges.edge_pairs[new]
        first_bundle = np.cumsum(self._bundles) - self._bundles
        touched = np.unique(first_bundle[pairs] + (new - edges.tails.indptr[pairs]) % strides)
        self._strata = [part for part in (touched, np.delete(np.arange(len(self._pair)), touched)) if len(part)]
        self.steps = max(_MIN_STEPS, 2 * _PASSES * len(touched) // regime.batch)

    def _choose(self, step: int, rng: np.random.Generator) -> Bundles:
        drawn = [rng.choice(part, min(len(part), self.regime.batch // 2), replace=False) for part in self._strata]
        stands_for = [len(part) / len(own) for part, own in zip(self._strata, drawn, strict=True)]
        return Bundles(np.concatenate(drawn), np.repeat(stands_for, [len(own) for own in drawn]))

    def _step(self, table: Tensor, rows: Tensor, gradient: Tensor, rate: float) -> None:
        new = rows >= self._first_new[id(table)]
        super()._step(table, rows[new], gradient[new], rate)
