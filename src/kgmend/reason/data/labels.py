"""A name for each term that a person can read."""

from pathlib import Path

import polars as pl

from kgmend.errors import KgmendError
from kgmend.graph import columns, formats, tables

_NAMING_PREDICATES = ["label", "preflabel", "name", "title"]


def stated_labels(triples: pl.DataFrame) -> pl.DataFrame:
    """(term, label) from the graph's own naming predicates, the best first: English or untagged, and `label` first."""
    local = pl.col("predicate").str.extract(r"([^<#/:]*)>$").str.to_lowercase()
    ranked = triples.filter(columns.is_literal(columns.OBJECT)).with_columns(
        rank=local.replace_strict(_NAMING_PREDICATES, range(len(_NAMING_PREDICATES)), default=None),
        foreign=pl.col("object").str.contains(r'"@[a-z0-9-]+$')
        & ~pl.col("object").str.contains(r'"@en(-[a-z0-9-]+)?$'),
    )
    best_first = ranked.drop_nulls("rank").sort("foreign", "rank", maintain_order=True)
    return best_first.select(term="subject", label=columns.plain(pl.col("object")))


def read_labels(path: Path, known: pl.Series) -> pl.DataFrame:
    """(term, label) from a table of identifiers and labels, in either order. Rows about no `known` term are ignored."""
    if formats.extension(path) not in formats.TABLES:
        raise KgmendError(f"{path}: labels must be a table of identifiers and labels, such as labels.tsv.")
    rows = tables.read_rows(path, 2)
    first, second = (pl.col("cells").list.get(position, null_on_oob=True) for position in (0, 1))
    usable = pl.col("term").is_in(known.implode()) & (pl.col("label") != "")
    readings = (
        rows.select(term=tables.to_term(term), label=label).filter(usable)
        for term, label in ((first, second), (second, first))
    )
    labels = max(readings, key=len)
    if labels.is_empty() and len(rows):
        raise KgmendError(f"{path}: no row has an identifier of the graph and a label beside it.")
    return labels


def with_labels(terms: pl.Series, labels: pl.DataFrame | None = None) -> pl.DataFrame:
    """(term, label). Without a label, a web address shows its last part and any other term its own text."""
    text = columns.plain(pl.col("term"))
    last_part = text.str.extract(r"^https?://.*[/#]([^/#]+)/?$")
    fallback = pl.when(pl.col("term").str.starts_with("<")).then(last_part).fill_null(text)
    table = terms.to_frame("term")
    if labels is None:
        return table.with_columns(label=fallback)
    table = table.join(labels.unique("term", keep="first"), on="term", how="left", maintain_order="left")
    return table.with_columns(pl.col("label").fill_null(fallback))
