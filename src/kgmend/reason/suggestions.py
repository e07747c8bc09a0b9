"""Sample queries that run on a model's own graph."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from kgmend.graph import terms
from kgmend.reason.data.dataset import Dataset
from kgmend.reason.query.sampling import sample_queries
from kgmend.reason.query.sets import sizes
from kgmend.reason.query.shapes import SHAPES
from kgmend.reason.query.tree import Anchor, And, Follow, Tree, nodes, renumber

_FEW_ANSWERS = 4


def sample_sparql(dataset: Dataset) -> list[str]:
    """A one-hop, a two-hop and an intersection query, each with a handful of known answers where possible."""
    vocabulary, graphs, found = dataset.vocabulary, dataset.splits.graphs("train"), []

    def patterns(tree: Tree, variable: str, fresh: Iterator[int]) -> list[str]:
        if isinstance(tree, And):
            return [line for branch in tree.branches for line in patterns(branch, variable, fresh)]
        assert isinstance(tree, Follow)
        if isinstance(tree.source, Anchor):
            start, before = vocabulary.short(vocabulary.nodes["term"][tree.source.entity]), []
        else:
            start = f"?v{next(fresh)}"
            before = patterns(tree.source, start, fresh)
        subject, target = (variable, start) if tree.relation % 2 else (start, variable)
        return [*before, f"{subject} {vocabulary.short(vocabulary.predicates['term'][tree.relation // 2])} {target}"]

    for name in ("1p", "2p", "2i"):
        queries = sample_queries(SHAPES[name], 50, *graphs, np.random.default_rng(0))
        for row in np.argsort(np.abs(sizes(queries.hard) - _FEW_ANSWERS), kind="stable"):
            tree = renumber(queries.shape, iter(queries.slots[row].tolist()))
            anchors = [vocabulary.nodes["term"][node.entity] for node in nodes(tree) if isinstance(node, Anchor)]
            if not any(map(terms.is_blank, anchors)):
                found.append(f"SELECT ?x WHERE {{ {' . '.join(patterns(tree, '?x', count(1)))} }}")
                break
    return found
