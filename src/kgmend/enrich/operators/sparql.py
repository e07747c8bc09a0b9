"""Steps written in SPARQL."""

from collections.abc import Sequence

import polars as pl
import pyoxigraph as ox
from pydantic import field_validator

from kgmend.enrich import sparql_text
from kgmend.enrich.context import Context
from kgmend.enrich.notation import Words
from kgmend.enrich.operators.base import Operator, first_graphs
from kgmend.errors import KgmendError
from kgmend.graph import blanks, columns, syntax
from kgmend.graph.columns import GRAPH, OBJECT, PREDICATE, QUAD, SUBJECT


class _Sparql(Operator):
    query: str

    @field_validator("query")
    @classmethod
    def _is_valid_and_local(cls, query: str) -> str:
        sparql_text.check_size(query)
        for word in sorted(sparql_text.keywords(query) & {"SERVICE", "LOAD"}):
            raise ValueError(f"{word} is not allowed in a step. Add the endpoint or file as a source")
        try:
            cls._result(query, ox.Store())
        except (SyntaxError, RuntimeError) as error:
            raise ValueError(f"not valid SPARQL: {error}") from error
        return query.strip()

    @staticmethod
    def _result(query: str, store: ox.Store) -> pl.DataFrame:
        raise NotImplementedError

    def apply(self, inputs: Sequence[pl.LazyFrame], context: Context) -> list[pl.LazyFrame]:
        frame = inputs[0].collect()
        store = ox.Store()
        store.extend(syntax.to_quads(frame.with_columns(graph=pl.lit(None, pl.String))))
        try:
            result = self._result(self.query, store)
        except RuntimeError as error:
            raise KgmendError(f"the SPARQL failed: {error}") from error
        return [_respelled(result, frame).lazy()]


class Construct(_Sparql):
    """Replace the graph by the result of a SPARQL CONSTRUCT query."""

    op = "construct"

    @staticmethod
    def _result(query: str, store: ox.Store) -> pl.DataFrame:
        triples = store.query(query)
        if not isinstance(triples, ox.QueryTriples):
            raise ValueError("expected a CONSTRUCT query")
        return syntax.from_quads(ox.Quad(*triple) for triple in triples)

    def describe(self, say: Words) -> str:
        return "Keep what a SPARQL CONSTRUCT query builds"


class Update(_Sparql):
    """Run a SPARQL update on the graph."""

    op = "update"

    @staticmethod
    def _result(query: str, store: ox.Store) -> pl.DataFrame:
        store.update(query)
        return syntax.from_quads(store)

    def describe(self, say: Words) -> str:
        return "Run a SPARQL update"


def _as_stored(frame: pl.DataFrame) -> pl.Expr:
    """Each object as the store spells it: it holds `"+1"^^xsd:int` as the integer 1."""
    typed = frame.filter(OBJECT.str.contains('"^^<', literal=True))["object"].unique()
    probe = ox.Store()
    probe.extend(syntax.to_quads(columns.frame_of((f"<urn:{n}>", "<urn:p>", term) for n, term in enumerate(typed))))
    stored = syntax.from_quads(probe).sort(SUBJECT.str.extract(r"(\d+)").cast(pl.Int64))
    return OBJECT.replace(typed, stored["object"])


def _respelled(result: pl.DataFrame, source: pl.DataFrame) -> pl.DataFrame:
    """Untouched triples as they were, in their order and graphs; then the new ones, with copied values as they were."""
    source = source.with_columns(stored=_as_stored(source))
    result = result.rename({"object": "stored"})
    key = ["subject", "predicate", "stored"]
    untouched = source.join(result.filter(GRAPH.is_null()), key, "semi", maintain_order="left")
    new = pl.concat([result.filter(GRAPH.is_null()).join(source, key, "anti"), result.filter(GRAPH.is_not_null())])
    own = source.unique(["subject", "stored"], keep="first").select(SUBJECT, "stored", own=OBJECT, own_graph=GRAPH)
    only = source.select("stored", only=OBJECT).unique().filter(pl.col("stored").is_unique())
    homes = first_graphs(source.lazy()).collect().rename({"graph": "home"})
    new = new.join(own, ["subject", "stored"], "left").join(only, "stored", "left").join(homes, "subject", "left")
    graph = pl.coalesce(GRAPH, pl.when(pl.col("own").is_null()).then("home").otherwise("own_graph"))
    new = new.select(SUBJECT, PREDICATE, object=pl.coalesce("own", "only", "stored"), graph=graph)
    for _ in range(3):  # A new blank node lives in the graph of the triple that points to it.
        pointers = new.filter(columns.is_blank(OBJECT)).group_by("object").agg(GRAPH.min())
        inherited = SUBJECT.replace_strict(pointers["object"], pointers["graph"], default=None, return_dtype=pl.String)
        new = new.with_columns(
            graph=pl.coalesce(GRAPH, pl.when(~SUBJECT.is_in(homes["subject"].implode())).then(inherited))
        )
    return pl.concat([untouched.select(QUAD), blanks.name_by_content(new, blanks.blank_nodes(source)).sort(QUAD)])
