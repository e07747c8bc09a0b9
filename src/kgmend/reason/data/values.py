"""The terms' values, as Oxigraph judges them, so that comparisons follow SPARQL's own rules."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import pyoxigraph

from kgmend.graph import columns
from kgmend.reason.query.order import Order

_SORTED_LITERALS = """
SELECT ?node ?doubt {
    ?node <node:is> ?value FILTER(isLiteral(?value))
    BIND(IF(LANG(?value) != "", 0, IF(COALESCE(?value = "" || ?value != "", false), 1, 2)) AS ?doubt)
    BIND(IF(isNumeric(?value), "number", CONCAT(STR(DATATYPE(?value)), LANG(?value))) AS ?type)
    BIND(CONCAT(?type, STR(?value = ?value), STR(?doubt), COALESCE(STR(TZ(?value) = ""), "")) AS ?family)
} ORDER BY ?family ?value"""
_AFTER = "SELECT ?node { ?node <node:is> ?value ; <node:after> ?before FILTER(?before OPERATOR ?value) }"


class TermValues:
    """In its store, `<node:N> <node:is> VALUE` for each term N. The value is its literal, or else `<node:N>` again."""

    def __init__(self, terms: pl.Series) -> None:
        node = pl.format("<node:{}>", pl.int_range(pl.len()))
        value = pl.when(columns.is_literal(pl.col("term"))).then("term").otherwise(node)
        self._table = terms.to_frame("term").select(node=node, value=value)
        self._store = _store(self._table.select(pl.format("{} <node:is> {} .", "node", "value")))

    def passing(self, test: str) -> set[int]:
        """The terms for which a SPARQL expression in ?value is true."""
        return set(_numbers(self._store.query(f"SELECT ?node {{ ?node <node:is> ?value FILTER({test}) }}")))

    @cached_property
    def order(self) -> Order:
        rows: Any = self._store.query(_SORTED_LITERALS)
        rows = list(rows)
        literals = np.array(_numbers(rows), int)
        chain = pl.format("{0} <node:is> {1} .\n{0} <node:after> {2} .", "node", "value", pl.col("value").shift())
        neighbours = _store(self._table[literals].select(chain).drop_nulls())
        new_rank, new_family = (
            ~np.isin(literals, _numbers(neighbours.query(_AFTER.replace("OPERATOR", operator))))
            for operator in ("=", "<=")
        )
        others = np.delete(np.arange(len(self._table)), literals)
        ranks, doubts = np.zeros((2, len(self._table)), np.int64)
        ranks[others], ranks[literals] = np.arange(len(others)), len(others) + np.cumsum(new_rank) - 1
        doubts[literals] = [int(row["doubt"].value) for row in rows]
        starts = np.append(ranks[literals[new_family & new_rank]], ranks.max() + 1)
        return Order(ranks, [slice(*ends) for ends in pairwise(starts.tolist()) if ends[1] - ends[0] > 1], doubts)


def _store(lines: pl.DataFrame) -> pyoxigraph.Store:
    store = pyoxigraph.Store()
    store.load(lines.to_series().str.join("\n").item(), pyoxigraph.RdfFormat.N_TRIPLES, lenient=True)
    return store


def _numbers(rows: Any) -> list[int]:
    return [int(row["node"].value.removeprefix("node:")) for row in rows]
