"""The log-odds of an edge: the link predictor's score and the graph's features, in a weighted sum."""

import numpy as np
import torch
from torch import Tensor, nn

from kgmend.reason.models.complex import ComplEx
from kgmend.reason.query.edges import Ids
from kgmend.reason.query.features import MARKS, PROFILE, ROW_FACTS, Features, Mark, runs

TERMS = ("bias", "predictor", *PROFILE, *MARKS)
ROW_INPUTS = ROW_FACTS + 2
_PRIOR = {"bias": -1.0, "predictor": 1.0, "rules1": 1.0, "rules2": 0.5, "rules3": 0.25}
"""The weights of a graph too small to validate on."""
_HIDDEN = 32
_NEVER = -60.0


class Rows:
    """All tails of some heads and relations, with every term of their scores. Equal relations should be adjacent."""

    def __init__(self, predictor: ComplEx, features: Features, heads: Ids, relations: Ids) -> None:
        self._features, self._device = features, predictor.entities.device
        self._runs = runs(relations)
        self.relations = self._tensor(relations).long()
        scores = predictor.tail_scores(self._tensor(heads).long(), self.relations)
        first = scores[:, 0].clone()
        self._predicted = torch.log_softmax(scores, 1, out=scores)
        self.marks = features.marks(heads, relations)
        owners, tails = features.edges.tails_of(features.edges.pairs(heads, relations))
        self._known = self._tensor(owners), self._tensor(tails).long()
        known_share = torch.zeros_like(first).index_add_(0, self._known[0], self._predicted[self._known].exp())
        facts = self._tensor(features.row_facts(heads, relations))
        log_total = first - self._predicted[:, 0]
        self.inputs = torch.column_stack([facts, log_total / 4 - 2, (1.001 - known_share).log() / 2])
        """(rows, ROW_INPUTS): what the weights may depend on."""

    def weighted(self, weights: Tensor) -> Tensor:
        """(rows, entities), for (rows, TERMS) weights. Known edges get no chance: they are not predicted."""
        total = torch.addcmul(weights[:, :1], self._predicted, weights[:, 1:2])
        for relation, rows in self._runs:
            total[rows].addmm_(weights[rows, 2 : -len(MARKS)], self._tensor(self._features.profile(relation ^ 1)))
        for mark, weight in zip(self.marks, weights[:, -len(MARKS) :].T.contiguous().cpu().numpy(), strict=True):
            if len(mark.cells):
                cells = self._tensor(mark.cells)
                total.put_(cells, total.take(cells).add_(self._tensor(mark.values * weight[mark.rows])))
        return total.clamp_(min=_NEVER / 2).index_put_(self._known, total.new_tensor(_NEVER))

    def terms(self, tails: Tensor) -> Tensor:
        """(rows, tails, TERMS): what `weighted` sums, for a few tails of each row."""
        profiles = [self._tensor(self._features.profile(r ^ 1)).T[tails[rows]] for r, rows in self._runs]
        predicted, scratch = self._predicted.gather(1, tails), torch.zeros_like(self._predicted)

        def at_tails(mark: Mark) -> Tensor:
            cells = self._tensor(mark.cells)
            found = scratch.put_(cells, self._tensor(mark.values)).gather(1, tails)
            scratch.view(-1).index_fill_(0, cells, 0)
            return found

        marks = torch.stack([at_tails(mark) for mark in self.marks], 2)
        return torch.cat([torch.stack([torch.ones_like(predicted), predicted], 2), torch.cat(profiles), marks], 2)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self._device)


class Scorer(nn.Module):
    """A row's weights are the graph's, plus its relation's, plus a small network's reading of its head."""

    def __init__(self, relations: int) -> None:
        super().__init__()
        self.shared = nn.Parameter(torch.zeros(len(TERMS)))
        self.by_relation = nn.Parameter(torch.zeros(relations, len(TERMS)))
        self.reader = nn.Linear(ROW_INPUTS, _HIDDEN)
        self.by_reading = nn.Parameter(torch.zeros(_HIDDEN, len(TERMS)))
        self.register_buffer("prior", torch.tensor([_PRIOR.get(term, 0.0) for term in TERMS]))
        self.prior: Tensor

    def forward(self, relations: Tensor, inputs: Tensor) -> Tensor:
        """(rows, TERMS)"""
        reading = self.reader(inputs).tanh() @ self.by_reading
        changes = self.shared + self.by_relation[relations] + reading
        # The predictor's term is far from 0. Turning it about a usual value keeps its weight apart from the bias.
        bias, predictor, others = changes.split([1, 1, len(TERMS) - 2], dim=1)
        return self.prior + torch.cat([3 * bias + 2.5 * predictor, predictor / 2, 2 * others], dim=1)
