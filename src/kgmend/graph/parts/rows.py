"""The rows of a part: quads, each with its `position` in the whole graph's order.

A part is *settled* when it holds all quads of its subjects, once each and in order, and has their `hash` too.
"""

import polars as pl

from kgmend.graph.columns import OBJECT, QUAD, SUBJECT, first_occurrences

POSITION = pl.col("position")
COLUMNS = [*QUAD, "position"]


def part_of(key: pl.Expr, parts: int) -> pl.Expr:
    return key.hash() % parts


def addressed(frame: pl.DataFrame, parts: int, key: pl.Expr = SUBJECT) -> pl.DataFrame:
    """The rows with the `part` that their key belongs to."""
    return frame.select(*COLUMNS, part=part_of(key, parts))


def in_order(frame: pl.DataFrame) -> pl.DataFrame:
    return frame if frame["position"].is_sorted() else frame.sort("position", maintain_order=True)


def distinct(frame: pl.DataFrame) -> pl.DataFrame:
    hashes = frame["hash"] if "hash" in frame.columns else frame.select(QUAD).hash_rows()
    kept = first_occurrences(frame.select(QUAD), hashes)
    hashed = frame.select(*COLUMNS, hash=hashes)
    return hashed if kept is None else hashed.filter(kept)


def settled(frame: pl.DataFrame) -> pl.DataFrame:
    """Of the rows that were sent to a part by their subject."""
    return distinct(in_order(frame))


def placed(result: pl.DataFrame, inputs: pl.DataFrame) -> pl.DataFrame:
    """What a step made of the inputs, with `hash` and `position`. A new row stands with the node that it is about."""
    result = result.select(QUAD).with_columns(hash=result.select(QUAD).hash_rows())
    shared = min(result.height, inputs.height)
    is_still = result["hash"].head(shared) == inputs["hash"].head(shared)
    others = pl.concat([result.head(shared).filter(~is_still), result.slice(shared)])
    known = pl.concat([inputs.head(shared).filter(~is_still), inputs.slice(shared)])
    found = _looked_up(others["hash"], known, pl.col("hash"))
    if result.height == inputs.height and not found.count():  # Rows were changed where they stood.
        return result.with_columns(inputs["position"])
    for key, column in (("subject", SUBJECT), ("subject", OBJECT), ("object", SUBJECT)):
        if found.has_nulls():
            found = found.fill_null(_looked_up(others[key], inputs, column))
    if found.has_nulls():
        found = found.fill_null(_looked_up(others["subject"], others.with_columns(found), OBJECT))
    positions = inputs["position"].head(shared).extend_constant(None, result.height - shared)
    rows = pl.concat([(~is_still).arg_true(), pl.int_range(shared, result.height, dtype=pl.UInt32, eager=True)])
    return result.with_columns(positions.scatter(rows, found).fill_null(strategy="forward").fill_null(0))


def _looked_up(keys: pl.Series, rows: pl.DataFrame, column: pl.Expr) -> pl.Series:
    """For each key, the position of the last row that has it in that column."""
    last = rows.select(POSITION, key=column).filter(pl.col("key").is_in(keys.implode())).group_by("key").max()
    return keys.to_frame("key").join(last, "key", "left", maintain_order="left")["position"]
