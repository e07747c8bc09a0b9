"""What a graph holds."""

from dataclasses import dataclass

import polars as pl

from kgmend.graph import terms
from kgmend.graph.columns import OBJECT, PREDICATE, SUBJECT
from kgmend.graph.model import Graph


@dataclass(frozen=True)
class Summary:
    triples: int
    subjects: int
    named_graphs: int
    classes: pl.DataFrame
    """class, instances; the largest first."""
    predicates: pl.DataFrame
    """predicate, triples, subjects, example; the most used first."""


def summarise(graph: Graph) -> Summary:
    frame = graph.frame
    classes = frame.filter(PREDICATE == terms.TYPE).group_by(OBJECT.alias("class")).agg(instances=SUBJECT.n_unique())
    predicates = frame.group_by(PREDICATE).agg(triples=pl.len(), subjects=SUBJECT.n_unique(), example=OBJECT.first())
    return Summary(
        triples=len(graph),
        subjects=frame["subject"].n_unique(),
        named_graphs=frame["graph"].drop_nulls().n_unique(),
        classes=classes.sort("instances", "class", descending=[True, False]),
        predicates=predicates.sort("triples", "predicate", descending=[True, False]),
    )
