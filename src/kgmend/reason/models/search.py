"""Search over a link predictor, after QTO (Bai et al. 2023). A state holds each term's probability of being in the set.

Known edges are followed from every term. Predicted edges are followed from a beam of the likeliest terms, with their
rows computed on demand. The few numbers that calibrate each operator are the weights that MAMO adapts.
"""

from functools import cached_property, reduce
from operator import mul

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from kgmend.reason.models.base import Architecture, QueryModel
from kgmend.reason.models.complex import ComplEx
from kgmend.reason.models.context import Context
from kgmend.reason.models.layers import Scalars
from kgmend.reason.models.scorer import Rows, Scorer
from kgmend.reason.query.edges import Edges, Ids
from kgmend.reason.query.features import Features
from kgmend.reason.query.order import Test
from kgmend.reason.query.rules import NO_RULES, Rules

BEAM = 16
BEAM_FLOOR = 0.1
"""A head less likely than this share of the likeliest one is left out of the beam."""
CALIBRATED = ("projection", "negation", "answer")
ALMOST = 0.9999
"""Only what the graph states is certain."""
UNCORRECTED = (0.0, 1.0, 0.0)
"""A shift of the answers' log-odds, and their slope above a knee."""
_TINY = 1e-20
_LOG_FLOOR = -30.0
_MAX_LOG_SCALE = 4.0
_TYPICAL_LOG = -3.0
_SCORES_AT_ONCE = 1 << 21
_MIN_ROWS = 16


def rows_at_once(entities: int) -> int:
    """Few enough to bound memory, and enough that reading the entities' vectors is not all of the work."""
    return int(np.clip(_SCORES_AT_ONCE // entities, _MIN_ROWS, 512))


def chance_of_missing(held_out_odds: Tensor) -> Tensor:
    """From the log-odds of being held out, supposing that the graph also lacks as much as was held out.

    What is held out with chance p is then missing with chance p too. So once the held-out edges are ruled out, it is
    missing with chance p / (1 - p). That is rounded off below 1, in a way that leaves no ties.
    """
    capped = (logsigmoid(4 * held_out_odds) / 4).exp()
    return ALMOST * torch.lerp(capped, held_out_odds.sigmoid(), 0.02)


class Search(QueryModel):
    """Call `know` before use. Terms and relations past the architecture's counts have known edges only."""

    name = "search"
    unites = True

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.predictor = ComplEx(architecture.entities, architecture.relations, architecture.dimension)
        self.scorer = Scorer(architecture.relations)
        self.rules = NO_RULES
        # With all of them 0, nothing is calibrated.
        self.projection, self.negation, self.answer = Scalars(0.0, 0.0, 0.0, 0.0), Scalars(0.0), Scalars(0.0, 0.0)
        self.correction: Tensor
        self.register_buffer("correction", torch.tensor(UNCORRECTED))

    @property
    def device(self) -> torch.device:
        return self.projection.weight.device

    def know(self, edges: Edges, rules: Rules | None = None) -> None:
        self.edges, self.rules = edges, rules or self.rules
        self.__dict__.pop("features", None)

    @cached_property
    def features(self) -> Features:
        return Features(self.edges.within(self.architecture.entities, self.architecture.relations), self.rules)

    def rows(self, heads: Ids, relations: Ids) -> Rows:
        return Rows(self.predictor, self.features, heads, relations)

    @torch.no_grad()
    def edge_odds(self, heads: Ids, relations: Ids) -> Tensor:
        """(rows, entities): the log-odds that each absent edge is a held-out one."""
        rows = self.rows(heads, relations)
        return rows.weighted(self.scorer(rows.relations, rows.inputs))

    def anchor(self, entities: Tensor, at: Context) -> Tensor:
        return torch.zeros(len(entities), self.edges.entities, device=self.device).scatter_(1, entities[:, None], 1)

    def among(self, members: tuple[int, ...], count: int) -> Tensor:
        nobody = torch.zeros(count, self.edges.entities, device=self.device)
        return nobody.index_fill_(1, self._tensor(np.array(members, np.int64)), 1)

    def project(self, states: Tensor, relations: Tensor, at: Context) -> Tensor:
        """Each edge adds to the rate at which its tail is reached, and it is reached with chance 1 - exp(-rate)."""
        scale, temperature, known_weight, known_temperature = self.projection(states, at)
        ids = relations.cpu().numpy()
        expected = self._follow_predicted(states, ids)
        rates = _tilted((expected + _TINY).log(), scale, temperature).exp() * (expected > 0)
        rates = pad(rates, (0, states.shape[1] - rates.shape[1]))
        cells, sums, stated = self._follow_known(states, ids)
        rows = cells // states.shape[1]
        known = _tilted(sums.log(), known_weight[rows, 0], known_temperature[rows, 0]).exp()
        reached = torch.expm1(-rates.view(-1).index_add(0, cells, known)) * -ALMOST
        return reached.index_fill(0, cells[stated], 1).view_as(states)

    def compare(self, states: Tensor, test: Test) -> Tensor:
        return torch.as_tensor(test.reached(states.cpu().numpy()), device=self.device)

    def intersect(self, branches: Tensor, at: Context) -> Tensor:
        return reduce(mul, branches)

    def unite(self, branches: Tensor, at: Context) -> Tensor:
        # 1 - prod(1 - x), in a form that keeps small probabilities apart.
        return reduce(lambda one, other: torch.lerp(one, one.new_ones(()), other), branches)

    def negate(self, states: Tensor, at: Context) -> Tensor:
        (scale,) = self.negation(states, at)
        power = (_MAX_LOG_SCALE * scale.tanh()).exp()
        return (torch.log1p(-ALMOST * states) * power).clamp(min=_LOG_FLOOR).exp() * (states < 1)

    def rank(self, states: Tensor, at: Context) -> Tensor:
        shift, slope, knee = self.correction.tolist()
        odds = self.answer_odds(states, at)
        corrected = odds.add(odds.clamp(min=knee), alpha=slope - 1).add_(shift)
        chances = ALMOST * corrected.sigmoid() if at.validating else chance_of_missing(corrected)
        return torch.where((states == 0) | (states == 1), states, chances)

    def answer_odds(self, states: Tensor, at: Context) -> Tensor:
        return _tilted((ALMOST * states + _TINY).logit(), *self.answer(states, at))

    def beam(self, states: Tensor, relations: Ids) -> tuple[Ids, Ids]:
        """The heads whose edges are predicted: each one's query, and the entity."""
        learned = self.architecture.entities
        truths, heads = states.detach()[:, :learned].topk(min(BEAM, learned), dim=1)
        live = (truths > BEAM_FLOOR * truths[:, :1]).cpu().numpy() & (relations < self.architecture.relations)[:, None]
        return live.nonzero()[0], heads.cpu().numpy()[live]

    def _follow_predicted(self, states: Tensor, relations: Ids) -> Tensor:
        """The expected number of predicted edges from the beam to each entity. Queries share the rows they can."""
        learned = self.architecture.entities
        queries, heads = self.beam(states, relations)
        truths = states[self._tensor(queries), self._tensor(heads)]
        keys, positions = np.unique(relations[queries] * learned + heads, return_inverse=True)
        expected, size = states.new_zeros(len(states), learned), rows_at_once(learned)
        for start in range(0, len(keys), size):
            part = keys[start : start + size]
            chances = self.edge_odds(part % learned, part // learned).sigmoid_()
            own = np.flatnonzero((positions >= start) & (positions < start + size))
            owners, compact = np.unique(queries[own], return_inverse=True)
            cells = self._tensor(compact), self._tensor(positions[own] - start)
            shares = truths.new_zeros(len(owners), len(part)).index_put(cells, truths[self._tensor(own)])
            expected.index_add_(0, self._tensor(owners), shares @ chances)
        return expected

    def _follow_known(self, states: Tensor, relations: Ids) -> tuple[Tensor, Tensor, Tensor]:
        """The cells that known edges reach, the sum of their heads' rates, and whether one of the heads is certain."""
        edges = self.edges
        # Walking the inverse relation's pairs groups the edges by tail.
        queries, pairs = edges.pairs_of(relations ^ 1)
        owners, heads = edges.tails_of(pairs)
        truths = states.take(self._tensor(queries[owners] * edges.entities + heads))
        groups, zeros = self._tensor(owners), truths.new_zeros(len(pairs))
        sums = zeros.index_add(0, groups, -torch.log1p(-ALMOST * truths))
        best = zeros.scatter_reduce(0, groups, truths.detach(), "amax")
        live = (sums > _TINY).nonzero()[:, 0]
        return self._tensor(queries * edges.entities + edges.pair_heads[pairs])[live], sums[live], best[live] == 1

    def _tensor(self, ids: Ids) -> Tensor:
        return torch.as_tensor(ids, dtype=torch.long, device=self.device)


def _tilted(logs: Tensor, scale: Tensor, temperature: Tensor) -> Tensor:
    """Logarithms shifted, and stretched about a typical one. Both changes are bounded, so no step can overflow."""
    slope = (temperature.tanh() / 2).exp()
    return torch.addcmul(_MAX_LOG_SCALE * scale.tanh() + _TYPICAL_LOG * (1 - slope), logs, slope)
