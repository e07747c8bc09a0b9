"""Terms that Oxigraph would change or refuse pass through it in disguise.

Its store holds `"+1"^^xsd:int` as the integer 1, and its parser refuses a table's identifier, such as `<New York>`.
So such a datatype or IRI is replaced by a stand-in IRI, which is turned back in the serialised result.
"""

import re
import secrets
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote, unquote

import pyoxigraph as ox

from kgmend.graph import terms

# Random, so that no data holds it.
MARK = f"urn:kgmend:{secrets.token_hex(8)}:"
_STAND_IN = re.compile(rf"{MARK}([\w.~/:%-]*)")


def stand_in(iri: str) -> str:
    return MARK + quote(iri, safe="/:")


def usable(iri: str) -> str:
    """The IRI itself if it is valid and absolute."""
    try:
        return ox.NamedNode(iri).value
    except ValueError:
        return stand_in(iri)


def reveal(text: str, escape: Callable[[str], str] = str) -> str:
    return _STAND_IN.sub(lambda found: escape(unquote(found[1])), text)


def parsed(spellings: Iterable[str]) -> list[Any]:
    """pyoxigraph's terms for these, which are in Turtle with full IRIs."""
    document = "".join(f"<a:s> <a:p> {spelling} .\n" for spelling in spellings)
    return [quad.object for quad in ox.parse(document, ox.RdfFormat.TURTLE, lenient=True)]


def disguised(term: Any, probe: ox.Store) -> Any:
    """The term itself wherever it can be. `probe` is an empty store."""
    if isinstance(term, ox.NamedNode):
        return ox.NamedNode(usable(term.value))
    if isinstance(term, ox.Triple):
        return ox.Triple(*(disguised(part, probe) for part in term))
    if isinstance(term, ox.Literal) and not term.language and term.datatype.value != f"{terms.XSD}string":
        datatype = term.datatype.value
        if usable(datatype) != datatype or _as_stored(term, probe) != term:
            return ox.Literal(term.value, datatype=ox.NamedNode(stand_in(datatype)))
    return term


def disguise_all(spellings: Iterable[str]) -> list[Any]:
    probe = ox.Store()
    return [disguised(term, probe) for term in parsed(spellings)]


def is_disguised_literal(term: Any) -> bool:
    return isinstance(term, ox.Literal) and term.datatype.value.startswith(MARK)


def _as_stored(literal: ox.Literal, probe: ox.Store) -> Any:
    node = ox.BlankNode()
    probe.add(ox.Quad(node, literal.datatype, literal))
    return next(probe.quads_for_pattern(node, None, None)).object


def _value(term: Any) -> Any:
    """A disguised literal with its own datatype again, to compare or compute with."""
    if is_disguised_literal(term):
        return ox.Literal(term.value, datatype=_datatype(term))
    return term


def _text(term: Any) -> ox.Literal | None:
    if isinstance(term, ox.NamedNode):
        return ox.Literal(reveal(term.value))
    return ox.Literal(term.value) if isinstance(term, ox.Literal) else None


def _datatype(term: Any) -> ox.NamedNode | None:
    return ox.NamedNode(usable(reveal(term.datatype.value))) if isinstance(term, ox.Literal) else None


class _Extreme:
    """MIN or MAX, which compare values but give a term."""

    def __init__(self, direction: str) -> None:
        self.query = f"SELECT ?o {{ ?s ?p ?o }} ORDER BY {direction}({function('VALUE')}(?o)) LIMIT 1"
        self.seen = ox.Store()

    def accumulate(self, term: Any) -> None:
        self.seen.add(ox.Quad(function("VALUE"), function("VALUE"), term))

    def finish(self) -> Any:
        rows: Any = self.seen.query(self.query, **EXTENSIONS)
        return next((row["o"] for row in rows), None)


def function(name: str) -> ox.NamedNode:
    """The function that takes the place of SPARQL's own."""
    return ox.NamedNode(f"urn:kgmend:{name}")


EXTENSIONS: dict[str, Any] = {
    "custom_functions": {function("VALUE"): _value, function("STR"): _text, function("DATATYPE"): _datatype},
    "custom_aggregate_functions": {function("MIN"): lambda: _Extreme("ASC"), function("MAX"): lambda: _Extreme("DESC")},
}
