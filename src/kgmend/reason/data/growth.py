"""A dataset with more facts. Learned entities and relations keep their numbers."""

from dataclasses import replace

import numpy as np
import polars as pl

from kgmend.graph import Graph, blanks
from kgmend.graph.columns import TRIPLE
from kgmend.reason.data.dataset import Dataset, learnable, stated
from kgmend.reason.data.labels import stated_labels, with_labels
from kgmend.reason.data.vocabulary import Vocabulary
from kgmend.reason.query.edges import Ids, Splits


def with_facts(dataset: Dataset, graph: Graph) -> Dataset:
    """The graph's blank nodes are its own. A validation edge that becomes known is no longer held out."""
    old, splits = dataset.vocabulary, dataset.splits
    before = old.decode(dataset.facts).with_columns(graph=pl.lit(None, pl.String))
    added = stated(blanks.separate([before, graph.frame])[1]).join(before, TRIPLE, "anti", maintain_order="left")
    links = added.filter(learnable(dataset.categorical))
    labels = stated_labels(added)

    def grown(table: pl.DataFrame, learned: int, columns: list[str]) -> tuple[pl.DataFrame, int]:
        first = pl.concat([table["term"][:learned], *(links[name] for name in columns)]).unique(maintain_order=True)
        terms = pl.concat([first, table["term"], *(added[name] for name in columns)]).unique(maintain_order=True)
        # A stated label stays; one that was only derived from the term gives way.
        own = table.join(with_labels(table["term"]), ["term", "label"], "anti")
        return with_labels(terms, pl.concat([own, labels])), len(first)

    nodes, entities = grown(old.nodes, splits.entities, ["subject", "object"])
    predicates, relations = grown(old.predicates, splits.relations // 2, ["predicate"])
    vocabulary = Vocabulary(nodes, predicates, graph.prefixes | old.prefixes)
    facts = vocabulary.encode(pl.concat([before.select(TRIPLE), added]))
    larger = Splits(entities, 2 * relations, splits.train, splits.valid, splits.test)
    new: Ids = vocabulary.encode(links)
    valid = splits.valid[~larger.index(new).holds(splits.valid)]
    larger = replace(larger, train=np.concatenate([splits.train, new]), valid=valid)
    return Dataset(vocabulary, larger, facts, dataset.categorical)
