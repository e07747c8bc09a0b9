"""A name for each term that a person can read."""

from pathlib import Path

import polars as pl

from kgmend.errors import KgmendError
from kgmend.graph import columns

_NAMING_PREDICATES = ["label", "preflabel", "name", "title"]


def stated_labels(triples: pl.DataFrame) -> pl.DataFrame:
    """(term, label) from the graph's own naming predicates, the best first: English or untagged, and `label` first."""
    local = pl.col("predicate").str.extract(r"([^<#/:]*)>$").str.to_lowercase()
    ranked = triples.filter(pl.col("object").str.starts_with('"')).with_columns(
        rank=local.replace_strict(_NAMING_PREDICATES, range(len(_NAMING_PREDICATES)), default=None),
        foreign=pl.col("object").str.contains(r'"@[a-z0-9-]+$')
        & ~pl.col("object").str.contains(r'"@en(-[a-z0-9-]+)?$'),
    )
    best_first = ranked.drop_nulls("rank").sort("foreign", "rank", maintain_order=True)
    return best_first.select(term="subject", label=columns.plain(pl.col("object")))


def read_labels(path: Path) -> pl.DataFrame:
    """A file of identifier, tab, label."""
    try:
        table = pl.read_csv(
            path, separator="\t", has_header=False, quote_char=None, infer_schema=False, truncate_ragged_lines=True
        ).select(term=pl.nth(0).str.strip_chars(), label=pl.nth(1).str.strip_chars())
    except pl.exceptions.PolarsError as error:
        raise KgmendError(f"{path}: expected UTF-8 lines of an identifier, a tab and a label.") from error
    return table.drop_nulls().with_columns(term=columns.iri(pl.col("term")))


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
