"""Frames to compact bytes and back. Most of a pass over the parts is spent here."""

from collections.abc import Iterable

import polars as pl

from kgmend.graph.columns import SUBJECT

_PART, _PREDICATE = pl.col("part"), pl.col("^predicate$")


def whole(frame: pl.DataFrame) -> bytes:
    return _bytes(_shortened(frame, pl.lit(False)))


def by_part(frame: pl.DataFrame) -> dict[int, bytes]:
    short = _shortened(frame, _PART.shift() != _PART)
    return {part: _bytes(rows) for (part,), rows in short.partition_by("part", as_dict=True, include_key=False).items()}


def _shortened(frame: pl.DataFrame, starts_anew: pl.Expr) -> pl.DataFrame:
    """A subject is left out where it is that of the row before."""
    subject = pl.when(SUBJECT.ne_missing(SUBJECT.shift()) | starts_anew).then(SUBJECT)
    return frame.with_columns(subject, _PREDICATE.cast(pl.Categorical)).rechunk()


def _bytes(frame: pl.DataFrame) -> bytes:
    # The oldest layout has an offset for each string, and the newest a view of twice that size.
    return frame.write_ipc_stream(None, compression="lz4", compat_level=pl.CompatLevel.oldest()).getvalue()


def unpacked(pieces: Iterable[bytes]) -> pl.DataFrame:
    frame = pl.concat([pl.read_ipc_stream(data) for data in pieces], rechunk=True)
    return frame.with_columns(SUBJECT.forward_fill(), _PREDICATE.cast(pl.String))
