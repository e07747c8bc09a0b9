"""Values reached by a path, and several of them joined into one text."""

from collections.abc import Sequence

import polars as pl

from kgmend.enrich.notation import Path, Setting, Words
from kgmend.enrich.text import edits
from kgmend.enrich.text.edits import Edits
from kgmend.graph import columns
from kgmend.graph.columns import GRAPH, OBJECT, PREDICATE, SUBJECT


def follow(frame: pl.LazyFrame, path: Sequence[str], start: pl.Expr | None = None) -> pl.LazyFrame:
    """A quad from each subject to each end of the path. An empty path ends at the subject itself."""
    rows = frame if start is None else frame.filter(start)
    if not path:
        return rows.unique("subject", keep="first", maintain_order=True).with_columns(object=SUBJECT)
    reached = rows.filter(path[0] == PREDICATE)
    for predicate in path[1:]:
        onward = frame.filter(PREDICATE.eq(predicate)).select(object=SUBJECT, onward=OBJECT)
        reached = reached.join(onward, on="object", maintain_order="left_right")
        reached = reached.select(SUBJECT, PREDICATE, pl.col("onward").alias("object"), GRAPH)
        reached = reached.unique(keep="first", maintain_order=True)
    return reached


class Part(Setting):
    separator: str = ""
    """What stands between the earlier parts and this one, if both are there."""
    path: Path = ()
    edits: Edits = ()

    def describe(self, say: Words) -> str:
        changes = f" ({edits.describe(self.edits, say)})" if self.edits else ""
        separator = f'"{self.separator}" + ' if self.separator else ""
        return f"{separator}{say.path(self.path)}{changes}"


def describe(parts: Sequence[Part], say: Words) -> str:
    return " + ".join(part.describe(say) for part in parts)


def joined(
    frame: pl.LazyFrame, parts: Sequence[Part], start: pl.Expr | None, *, need_all: bool = False
) -> pl.LazyFrame:
    """Subject, graph, and the parts joined into a plain literal as `object`; a row for each combination of values."""
    texts = []
    for part in parts:
        rows = follow(frame, part.path, start)
        rows = edits.edited(rows, part.edits) if part.edits else rows
        text = pl.col("part").str.strip_chars()
        texts.append(rows.select(SUBJECT, GRAPH, part=columns.plain(OBJECT)).filter(text != ""))
    result = pl.concat(texts).unique("subject", keep="first", maintain_order=True)
    result = result.select(SUBJECT, GRAPH, text=pl.lit(None, pl.String))
    for part, rows in zip(parts, texts, strict=True):
        result = result.join(
            rows.drop("graph"), "subject", "inner" if need_all else "left", maintain_order="left_right"
        )
        both = pl.concat_str("text", "part", separator=part.separator)
        result = result.select(SUBJECT, GRAPH, text=pl.coalesce(both, "text", "part"))
    return result.select(SUBJECT, GRAPH, object=columns.literal(edits.TEXT, pl.lit("")))
