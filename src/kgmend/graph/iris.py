"""Which IRIs are valid. Real dumps hold many that are not, and kgmend keeps and counts those."""

import re

import polars as pl
import pyoxigraph as ox

from kgmend.graph import columns, terms

_CHARACTER = r"(?:[A-Za-z0-9._~!$&'()*+,;=:@/?\u00A0-\uD7FF-]|%[0-9A-Fa-f]{2})"
_REST = rf"//[A-Za-z0-9.-]*(?::[0-9]+)?(?:[/?]{_CHARACTER}*)?|[A-Za-z0-9]{_CHARACTER}*"
# Nearly every valid IRI, and no invalid one. The few others go to pyoxigraph.
SURELY_VALID = rf"<[A-Za-z][A-Za-z0-9+.-]*:(?:{_REST})(?:#{_CHARACTER}*)?>"


def is_valid(text: str) -> bool:
    try:
        ox.NamedNode(text)
    except ValueError:
        return False
    return True


def is_absolute(term: str) -> bool:
    return bool(re.match(r"<[A-Za-z][A-Za-z0-9+.-]*:", term))


def invalid_among(frame: pl.DataFrame) -> list[str]:
    """The distinct invalid or relative IRIs of these quads, datatypes included."""
    term = pl.col("term")
    used = pl.concat([column.alias("term") for column in frame]).drop_nulls().unique(maintain_order=True).to_frame()
    named = used.select(term=pl.coalesce(columns.annotation(term).str.strip_prefix("^^"), term))
    doubtful = named.filter(columns.is_iri(term), ~term.str.contains(f"^{SURELY_VALID}$"))["term"]
    return [
        term for term in doubtful.unique(maintain_order=True) if not (is_absolute(term) and is_valid(terms.plain(term)))
    ]
