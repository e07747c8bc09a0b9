"""Mining path rules: the paths between the ends of sampled edges, set against all the paths of their kind."""

import numpy as np
from numpy.typing import NDArray

from kgmend.reason.query.edges import Edges, Ids, spans
from kgmend.reason.query.rules import END, MAX_LENGTH, Rules, confidence

Weights = NDArray[np.float64]
_EDGES = 40_000
_BRANCHING = ((), (128,), (16, 8))
"""How many edges are tried at each step of a path but the last, by length."""
_RULES = (8, 16, 8)
"""The most that a relation keeps, by length."""
_MAX_PATHS_A_HEAD = (np.inf, 100, 20)
_CANDIDATES = 150
_MIN_WITNESSES = 2
_MIN_CONFIDENCE = (0.003, 0.005, 0.02)
_MATCHES_AT_ONCE = 1 << 22


def mine_rules(edges: Edges, rng: np.random.Generator) -> Rules:
    """`seen` is exact. `confirmed` is estimated where the graph is too large or too dense to try every path."""
    sample, weights = _sample_edges(edges, rng)
    links, tables = _Links(edges), []
    for length in range(1, MAX_LENGTH + 1):
        rules, confirmed, covered = _candidates(edges, links, sample, weights, length, rng)
        popular = _best(rules[:, 0], covered, _CANDIDATES * length)
        rules, confirmed, covered = rules[popular], confirmed[popular], covered[popular]
        seen = _count_paths(edges, rules[:, 1:])
        confirmed = np.minimum(confirmed, seen)
        sure = confidence(confirmed, seen)
        usable = (sure >= _MIN_CONFIDENCE[length - 1]) & (
            seen <= _MAX_PATHS_A_HEAD[length - 1] * edges.head_counts[rules[:, 0]]
        )
        kept = np.flatnonzero(usable)[_best(rules[usable, 0], (sure * covered**0.5)[usable], _RULES[length - 1])]
        padding = np.full((len(rules), MAX_LENGTH - length), END)
        tables.append(np.column_stack([rules, padding, confirmed.round(), seen])[kept].astype(np.int64))
    table = np.concatenate(tables)
    return Rules(table[np.argsort(table[:, 0], kind="stable")])


class _Links:
    """The relations that join two entities."""

    def __init__(self, edges: Edges) -> None:
        heads, relations, tails = edges.triples().T
        keys = heads * edges.entities + tails
        order = np.argsort(keys, kind="stable")
        self._entities, self._relations = edges.entities, relations[order]
        self._keys, self._starts, self._counts = np.unique(keys[order], return_index=True, return_counts=True)
        self.most_likely_count = float(np.mean(self._counts**2) / np.mean(self._counts))

    def between(self, heads: Ids, tails: Ids) -> tuple[Ids, Ids]:
        keys = heads.astype(np.int64) * self._entities + tails
        found = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        owners, positions = spans(self._starts[found], self._counts[found] * (self._keys[found] == keys))
        return owners, self._relations[positions]


def _sample_edges(edges: Edges, rng: np.random.Generator) -> tuple[Ids, Weights]:
    """Triples that start at their less linked end, where paths are fewer, and how many each stands for."""
    triples = edges.triples()
    heads, relations, tails = triples.T
    lighter = edges.degree[heads] - edges.degree[tails]
    outward = (heads != tails) & ((lighter < 0) | ((lighter == 0) & (relations % 2 == 0)))
    triples = triples[outward]
    sizes = np.bincount(triples[:, 1] // 2, minlength=1)
    # Large relations get more of the sample, but not in proportion.
    chances = np.minimum(1, _EDGES / np.sqrt(sizes[triples[:, 1] // 2]) / max(1, np.sqrt(sizes).sum()))
    chosen = rng.random(len(triples)) < chances
    return triples[chosen], 1 / chances[chosen]


def _candidates(
    edges: Edges, links: _Links, sample: Ids, weights: Weights, length: int, rng: np.random.Generator
) -> tuple[Ids, Weights, Weights]:
    """Rules as (relation, body) rows; for each, the paths that confirm it and the edges that they cover."""
    branching = _BRANCHING[length - 1]
    size = max(1, int(_MATCHES_AT_ONCE / (np.prod(branching) * links.most_likely_count)))
    # A dense graph gives enough paths from a part of the sample.
    share = min(1.0, 2 * size / max(1, len(sample)))
    chosen = rng.random(len(sample)) < share
    sample, weights = sample[chosen], weights[chosen] / share
    origins, visited, steps, stands_for = np.arange(len(sample)), [sample[:, 0]], [sample[:, 1]], weights
    for most in branching:
        degrees = edges.degree[visited[-1]]
        counts = np.minimum(degrees, most)
        owners, ordinals = spans(np.zeros_like(counts), counts)
        offsets = ((ordinals + rng.random(len(counts))[owners]) * (degrees / counts)[owners]).astype(np.int64)
        positions = edges.first_edge[visited[-1]][owners] + np.minimum(offsets, degrees[owners] - 1)
        reached = edges.tails.indices[positions]
        fresh = np.logical_and.reduce([reached != past[owners] for past in (*visited, sample[origins, 2])])
        owners, positions = owners[fresh], positions[fresh]
        origins, stands_for = origins[owners], (stands_for * degrees / counts)[owners]
        visited = [*(past[owners] for past in visited), reached[fresh]]
        steps = [*(past[owners] for past in steps), edges.pair_relations[edges.edge_pairs[positions]]]
    owners, closing = links.between(visited[-1], sample[origins, 2])
    rules = np.column_stack([*(past[owners] for past in steps), closing])
    informative = (length > 1) | (rules[:, 0] != rules[:, 1])
    owners = owners[informative]
    return _tallied(rules[informative], origins[owners], stands_for[owners], weights)


def _tallied(rules: Ids, origins: Ids, stands_for: Weights, weights: Weights) -> tuple[Ids, Weights, Weights]:
    """Sum up the paths of each rule. A path read backwards also confirms the rule of the inverse relation."""
    backwards = rules[:, 0] % 2 == 1
    rules[backwards] = _inverted(rules[backwards])
    keys = np.zeros(len(rules), np.int64)
    for column in rules.T:
        # Renumbering keeps the keys within 64 bits, however many relations there are.
        keys = keys if keys.max(initial=0) < 1 << 31 else np.unique(keys, return_inverse=True)[1]
        keys = keys * (column.max(initial=0) + 1) + column
    order = np.argsort(keys, kind="stable")
    new_rule = np.diff(keys[order], prepend=-1) != 0
    new_witness = new_rule | (np.diff(origins[order], prepend=-1) != 0)
    ids = np.cumsum(new_rule) - 1
    kept = np.bincount(ids, new_witness) >= _MIN_WITNESSES
    confirmed, covered = (np.bincount(ids, w)[kept] for w in (stands_for[order], weights[origins[order]] * new_witness))
    distinct = rules[order[new_rule]][kept]
    return np.concatenate([distinct, _inverted(distinct)]), np.tile(confirmed, 2), np.tile(covered, 2)


def _inverted(rules: Ids) -> Ids:
    return np.column_stack([rules[:, 0], rules[:, :0:-1]]) ^ 1


def _count_paths(edges: Edges, bodies: Ids) -> Weights:
    """How many paths follow each body, from the fan-outs at its inner entities."""
    fan_outs = edges.fan_outs.astype(np.float64)
    totals = fan_outs.sum(axis=0)
    if bodies.shape[1] == 1 or not len(bodies):
        return totals[bodies[:, 0]]
    if bodies.shape[1] == 2:
        returning = totals[bodies[:, 0]] * (bodies[:, 0] ^ 1 == bodies[:, 1])
        return (fan_outs.T @ fan_outs).tocsr()[bodies[:, 0] ^ 1, bodies[:, 1]] - returning
    counts = np.zeros(len(bodies))
    for middle in np.unique(bodies[:, 1]):
        own, pairs = np.flatnonzero(bodies[:, 1] == middle), edges.pairs_of(np.array([middle]))[1]
        through = (fan_outs[edges.pair_heads[pairs]].T @ (edges.tails[pairs] @ fan_outs)).tocsr()
        counts[own] = through[bodies[own, 0] ^ 1, bodies[own, 2]]
    return counts


def _best(groups: Ids, merits: Weights, count: int) -> Ids:
    """The positions of each group's `count` best."""
    order = np.lexsort((-merits, groups))
    return order[np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < count]
