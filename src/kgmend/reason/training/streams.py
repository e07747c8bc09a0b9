"""Which training queries each update sees. It follows from the seed and the update's number alone."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from kgmend.reason.query.edges import Ids
from kgmend.reason.query.sets import QuerySet
from kgmend.reason.query.tree import Anchor, Follow, nodes
from kgmend.reason.training.loss import Selection


class Shuffled:
    """The numbers below `count`, in a new order on every pass."""

    def __init__(self, count: int, *seed: int) -> None:
        self.count, self._seed = count, seed
        self._pass, self._order = -1, np.arange(0)

    def chunk(self, index: int, size: int) -> Ids:
        """The last chunk of a pass is cut short."""
        this_pass, position = divmod(index, ceil(self.count / size))
        if this_pass != self._pass:
            self._pass, self._order = this_pass, np.random.default_rng([*self._seed, this_pass]).permutation(self.count)
        return self._order[position * size : (position + 1) * size]


class Stream:
    """Query types that are trained together, each in proportion to its number of queries."""

    def __init__(self, sets: Sequence[QuerySet], *seed: int) -> None:
        self.sets = sets
        self._orders = [Shuffled(len(queries), *seed, index) for index, queries in enumerate(sets)]
        self._total = sum(map(len, sets))

    def draw(self, turn: int, support: int, target: int, evenly: bool = False) -> tuple[Selection, Selection]:
        """The support and target queries of this stream's `turn`-th update. `evenly` gives each type the full sizes."""
        supports, targets = [], []
        for queries, order in zip(self.sets, self._orders, strict=True):
            share = 1 if evenly else len(queries) / self._total
            support_size = ceil(support * share)
            rows = order.chunk(turn, support_size + ceil(target * share))
            if evenly:
                support_size = ceil(len(rows) * support / (support + target))
            support_size = min(support_size, ceil(len(rows) / 2))
            supports.append((queries, rows[:support_size]))
            # A lone query has to serve as both.
            targets.append((queries, rows[support_size:] if len(rows) > 1 else rows))
        return supports, targets


class Streams:
    """BetaE's rota: path queries, the other types, path queries again."""

    def __init__(self, sets: Sequence[QuerySet], seed: int) -> None:
        paths = [queries for queries in sets if is_path(queries)]
        others = [queries for queries in sets if not is_path(queries)]
        self.all = [Stream(part, seed, index) for index, part in enumerate([paths, others]) if part]

    def turn(self, update: int) -> tuple[Stream, int]:
        """The stream of this update, and how many turns it has had before."""
        if len(self.all) == 1:
            return self.all[0], update
        rounds, position = divmod(update, 3)
        return (self.all[1], rounds) if position == 1 else (self.all[0], 2 * rounds + position // 2)


def is_path(queries: QuerySet) -> bool:
    return all(isinstance(node, Anchor | Follow) for node in nodes(queries.shape))
