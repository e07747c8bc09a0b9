"""Predicted triples as a table for people, or as RDF in a graph of their own."""

import hashlib
from collections.abc import Mapping

import polars as pl

from kgmend.graph import Graph, terms
from kgmend.graph.columns import OBJECT, PREDICATE, SUBJECT, TRIPLE

PREDICTED_GRAPH = "<urn:kgmend:predicted>"
PROBABILITY = "<urn:kgmend:probability>"


def as_graph(predictions: pl.DataFrame, prefixes: Mapping[str, str]) -> Graph:
    """Each triple, and an rdf:Statement that gives its probability, which any RDF 1.1 reader can take."""
    names = [hashlib.sha256(" ".join(triple).encode()).hexdigest()[:16] for triple in predictions[TRIPLE].iter_rows()]
    rows = predictions.with_columns(statement="_:prediction" + pl.Series(names, dtype=pl.String)).with_row_index()
    properties = {
        terms.TYPE: pl.lit(f"<{terms.RDF}Statement>"),
        **{f"<{terms.RDF}{name}>": pl.col(name) for name in TRIPLE},
        PROBABILITY: pl.format(f'"{{}}"^^<{terms.XSD}double>', pl.col("probability").round_sig_figs(4)),
    }
    parts = [rows.select("index", SUBJECT, PREDICATE, OBJECT)]
    parts += [
        rows.select("index", subject="statement", predicate=pl.lit(name), object=value)
        for name, value in properties.items()
    ]
    frame = pl.concat(parts).sort("index", maintain_order=True).with_columns(graph=pl.lit(PREDICTED_GRAPH))
    return Graph(frame, {"rdf": terms.RDF, **prefixes})
