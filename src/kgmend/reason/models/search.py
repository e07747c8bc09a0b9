"""Search over a link predictor, after QTO (Bai et al. 2023). A state holds each term's probability of being in the set.

Known edges count 1 and are followed from every term. Predicted edges are followed from a beam of the likeliest
terms, with their rows computed on demand.
"""

import numpy as np
import torch
from torch import Tensor

from kgmend.reason.models.base import Architecture, QueryModel
from kgmend.reason.models.complex import ComplEx
from kgmend.reason.models.context import Context
from kgmend.reason.query.edges import Edges, Ids, spans

BEAM = 16
_NEGATION_SCALE = 3.0
_SCORES_AT_ONCE = 1 << 22


class Search(QueryModel):
    """Call `know` before use. Terms and relations past the architecture's counts have known edges only."""

    name = "search"
    unites = True

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.predictor = ComplEx(architecture.entities, architecture.relations, architecture.dimension)

    def know(self, edges: Edges) -> None:
        self._edges = edges
        self._pairs_by_relation = np.argsort(edges.pair_relations, kind="stable")
        self._pair_counts = np.bincount(edges.pair_relations, minlength=edges.relations)

    def anchor(self, entities: Tensor, at: Context) -> Tensor:
        return torch.zeros(len(entities), self._edges.entities, device=self.device).scatter_(1, entities[:, None], 1)

    def among(self, members: tuple[int, ...], count: int) -> Tensor:
        nobody = torch.zeros(count, self._edges.entities, device=self.device)
        return nobody.index_fill_(1, self._tensor(np.array(members, np.int64)), 1)

    def project(self, states: Tensor, relations: Tensor, at: Context) -> Tensor:
        result = torch.zeros_like(states)
        self._follow_predicted(states, relations, result)
        self._follow_known(states, relations.cpu().numpy(), result)
        return result

    def intersect(self, branches: Tensor, at: Context) -> Tensor:
        return branches.prod(0)

    def unite(self, branches: Tensor, at: Context) -> Tensor:
        # 1 - prod(1 - x), in a form that keeps small probabilities apart.
        return -torch.expm1(torch.log1p(-branches).sum(0))

    def negate(self, states: Tensor, at: Context) -> Tensor:
        return (1 - states) ** _NEGATION_SCALE

    def rank(self, states: Tensor, at: Context) -> Tensor:
        return states

    @torch.no_grad()
    def best_step(self, state: Tensor, relation: int, tail: int) -> tuple[int, float]:
        """The head by which projecting `state` gives `tail` its score, and the probability of that edge."""
        heads = self._tensor(self._edges.tails_of(self._edges.pairs(np.array([tail]), np.array([relation ^ 1])))[1])
        probabilities = state.new_ones(len(heads))
        if tail < self.architecture.entities:
            relations = self._tensor(np.array([relation]))
            beam = self._beam(state[None], relations)[2]
            if len(beam):
                predicted = self._probabilities(beam, relations.expand(len(beam)))[:, tail]
                heads, probabilities = torch.cat([heads, beam]), torch.cat([probabilities, predicted])
        best = (state[heads] * probabilities).argmax()
        return int(heads[best]), float(probabilities[best])

    def _beam(self, states: Tensor, relations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The heads whose edges are predicted: each one's query, its truth, and the entity."""
        learned = self.architecture.entities
        truths, beam = states[:, :learned].topk(min(BEAM, learned), dim=1)
        live = (truths > 0) & (relations < self.architecture.relations)[:, None]
        return live.nonzero()[:, 0], truths[live], beam[live]

    def _follow_predicted(self, states: Tensor, relations: Tensor, result: Tensor) -> None:
        learned = self.architecture.entities
        queries, truths, heads = self._beam(states, relations)
        size = max(1, _SCORES_AT_ONCE // learned)
        for start in range(0, len(queries), size):
            rows = slice(start, start + size)
            reached = self._probabilities(heads[rows], relations[queries[rows]]).mul_(truths[rows, None])
            owners, counts = queries[rows].unique_consecutive(return_counts=True)
            for owner, block in zip(owners.tolist(), reached.split(counts.tolist()), strict=True):
                result[owner, :learned].clamp_(min=block.amax(0))

    def _probabilities(self, heads: Tensor, relations: Tensor) -> Tensor:
        """The predictor's softmax, scaled to the number of known tails, and kept below the 1 of a known edge."""
        known = self._edges.fan_out[self._edges.pairs(heads.cpu().numpy(), relations.cpu().numpy())]
        expected = (
            self.predictor.tail_scores(heads, relations).softmax(1).mul_(self._tensor(known).clamp(min=1)[:, None])
        )
        return expected.neg_().expm1_().mul_(-0.9999)

    def _follow_known(self, states: Tensor, relations: Ids, result: Tensor) -> None:
        edges, counts = self._edges, self._pair_counts
        queries, positions = spans((np.cumsum(counts) - counts)[relations], counts[relations])
        pairs = self._pairs_by_relation[positions]
        truths = states[self._tensor(queries), self._tensor(edges.pair_heads[pairs])]
        live = (truths > 0).cpu().numpy()
        owners, tails = edges.tails_of(pairs[live])
        cells = self._tensor(queries[live][owners] * edges.entities + tails)
        result.view(-1).scatter_reduce_(0, cells, truths[truths > 0][self._tensor(owners)], "amax")

    def _tensor(self, ids: Ids) -> Tensor:
        return torch.as_tensor(ids, dtype=torch.long, device=self.device)
