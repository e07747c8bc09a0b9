"""Bring each part a copy of what its rows point to in other parts: a join in which neither side has to fit."""

from collections.abc import Generator
from functools import partial

import polars as pl

from kgmend.graph.columns import OBJECT, SUBJECT, is_literal
from kgmend.graph.parts import rows
from kgmend.graph.parts.stages import Stages, Table

_ASKER = pl.col("asker")


def fetch(stages: Stages, table: Table, relevant: pl.Expr, links: int) -> Generator[None, None, list[Table]]:
    """For each link that is followed from the relevant rows, the relevant rows of the subjects that it reaches.

    Each `yield` waits for the stage to end.
    """
    own = stages.add("stay", partial(_own, relevant, stages.parts), table)
    found = [own]
    for _ in range(links):
        requests = stages.add("send", partial(_requests, stages.parts), found[-1])
        yield
        found.append(stages.add("send", _answers, requests, own))
        yield
    return found[1:]


def joined(*found: pl.DataFrame) -> pl.DataFrame:
    """Of the tables from `fetch`."""
    return rows.settled(pl.concat(found))


def _own(relevant: pl.Expr, parts: int, frame: pl.DataFrame) -> pl.DataFrame:
    return rows.addressed(frame.filter(relevant), parts).rename({"part": "asker"})


def _requests(parts: int, frame: pl.DataFrame) -> pl.DataFrame:
    wanted = frame.filter(~is_literal(OBJECT)).select(_ASKER, subject=OBJECT).unique(maintain_order=True)
    return wanted.with_columns(part=rows.part_of(SUBJECT, parts)).filter(pl.col("part") != _ASKER)


def _answers(requests: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    return own.drop("asker").join(requests, "subject", maintain_order="left_right").with_columns(part=_ASKER)
