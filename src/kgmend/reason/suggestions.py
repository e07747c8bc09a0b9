"""Sample queries that run on a model's own graph."""

from itertools import count

import numpy as np

from kgmend.graph import terms
from kgmend.reason.data.dataset import Dataset
from kgmend.reason.data.vocabulary import Vocabulary
from kgmend.reason.query.sampling import sample_queries
from kgmend.reason.query.sets import sizes
from kgmend.reason.query.shapes import SHAPES
from kgmend.reason.query.tree import Anchor, And, Follow, Not, Or, Tree, nodes, renumber

_FEW_ANSWERS = 4


def sample_sparql(dataset: Dataset) -> list[str]:
    """A one-hop, a two-hop and an intersection query, each with a handful of known answers where possible."""
    vocabulary, graphs, found = dataset.vocabulary, dataset.splits.graphs("train"), []

    for name in ("1p", "2p", "2i"):
        queries = sample_queries(SHAPES[name], 50, *graphs, np.random.default_rng(0))
        for row in np.argsort(np.abs(sizes(queries.hard) - _FEW_ANSWERS), kind="stable"):
            tree = renumber(queries.shape, iter(queries.slots[row].tolist()))
            anchors = [vocabulary.nodes["term"][node.entity] for node in nodes(tree) if isinstance(node, Anchor)]
            if not any(map(terms.is_blank, anchors)):
                found.append(as_sparql(tree, vocabulary))
                break
    return found


def as_sparql(query: Tree, vocabulary: Vocabulary) -> str:
    """The text of a query of any benchmark shape."""
    fresh = count(1)

    def patterns(tree: Tree, variable: str) -> str:
        match tree:
            case And(branches):
                return " . ".join(patterns(branch, variable) for branch in branches)
            case Or(branches):
                return " UNION ".join(f"{{ {patterns(branch, variable)} }}" for branch in branches)
            case Not(source):
                return f"FILTER NOT EXISTS {{ {patterns(source, variable)} }}"
        assert isinstance(tree, Follow)
        if isinstance(tree.source, Anchor):
            start, before = vocabulary.short(vocabulary.nodes["term"][tree.source.entity]), ""
        else:
            start = f"?v{next(fresh)}"
            before = f"{patterns(tree.source, start)} . "
        subject, target = (variable, start) if tree.relation % 2 else (start, variable)
        return f"{before}{subject} {vocabulary.short(vocabulary.predicates['term'][tree.relation // 2])} {target}"

    return f"SELECT ?x WHERE {{ {patterns(query, '?x')} }}"
