"""Reading the supported subset of SPARQL into a query graph. rdflib supplies the syntax tree."""

import re
import threading
from functools import lru_cache
from typing import Any
from urllib.parse import urljoin

from pyparsing import ParseBaseException, ParseResults
from rdflib import BNode, Literal, URIRef, Variable
from rdflib.plugins.sparql.parser import parseQuery

from kgmend.errors import KgmendError, did_you_mean
from kgmend.graph import terms
from kgmend.reason.comparisons import Unsupported, comparison, conjuncts, unwrapped
from kgmend.reason.data.vocabulary import Vocabulary
from kgmend.reason.query import pattern
from kgmend.reason.query.order import Test
from kgmend.reason.query.pattern import Atom, Chain, Choice, Condition, Group, Part, Path, Select, Term, Union, Values
from kgmend.reason.query_text import Names

MAX_QUERY_LENGTH = 20_000

_PARSER = threading.Lock()
_CONSTRUCTS = {
    "AskQuery": "ASK",
    "ConstructQuery": "CONSTRUCT",
    "DescribeQuery": "DESCRIBE",
    "SubSelect": "A subquery",
    "OptionalGraphPattern": "OPTIONAL",
    "GraphGraphPattern": "GRAPH",
    "ServiceGraphPattern": "SERVICE",
    "Bind": "BIND",
    "PathNegatedPropertySet": "The path operator !",
}
_CLAUSES = {
    "datasetClause": "FROM",
    "groupby": "GROUP BY",
    "having": "HAVING",
    "orderby": "ORDER BY",
}


def parse(text: str, vocabulary: Vocabulary) -> Select:
    """The graph's own prefixes and the usual ones need no declaration."""
    if len(text) > MAX_QUERY_LENGTH:
        raise KgmendError(f"The query has {len(text):,} characters; the limit is {MAX_QUERY_LENGTH:,}.")
    names = Names()
    try:
        prologue, query = _syntax_tree(names.hidden(text.removeprefix("\ufeff")))
        return _Reader(prologue, names, vocabulary).select(query)
    except ParseBaseException as error:
        if update := re.search(r"(?i)\b(INSERT|DELETE|LOAD|CLEAR|DROP)\s", error.pstr[error.loc :]):
            raise _unsupported(update[1].upper()) from None
        rest = names.restored(error.line[error.col - 1 :])
        place = f'near "{rest[:40]}"' if error.loc < len(error.pstr) else "at its end"
        raise KgmendError(
            f"The query has a syntax error in line {error.lineno}, {place}. "
            "A query looks like: SELECT ?x WHERE { <entity> <relation> ?x }"
        ) from None
    except RecursionError:
        raise KgmendError("The query is nested too deeply.") from None
    except (ValueError, TypeError) as error:
        raise KgmendError(f"The query has a syntax error: {error}") from None


@lru_cache(maxsize=256)
def _syntax_tree(text: str) -> Any:
    # pyparsing works out how to call its actions on first use, which two threads cannot do at once.
    with _PARSER:
        return parseQuery(text)


def _unsupported(construct: str) -> KgmendError:
    return KgmendError(
        f"{construct} is not supported. A query SELECTs one variable, using triple patterns, UNION, "
        "FILTER NOT EXISTS, MINUS, VALUES, comparisons, and paths with /, ^ and |."
    )


class _Reader:
    def __init__(self, prologue: Any, names: Names, vocabulary: Vocabulary) -> None:
        self.names, self.vocabulary = names, vocabulary
        self.prefixes = dict(vocabulary.usable_prefixes)
        self.base = ""
        for declaration in prologue:
            if declaration.name == "Base":
                self.base = self.iri(declaration.iri)
            else:
                self.prefixes[declaration.prefix or ""] = self.iri(declaration.iri)

    def select(self, query: Any) -> Select:
        if query.name != "SelectQuery":
            raise _unsupported(_CONSTRUCTS[query.name])
        for clause, keyword in _CLAUSES.items():
            if clause in query:
                raise _unsupported(keyword)
        if query.limitoffset and "offset" in query.limitoffset:
            raise _unsupported("OFFSET")
        if any("expr" in column for column in query.projection or ()):
            raise _unsupported("An expression or aggregate in SELECT")
        group = self.group(query.where)
        if query.valuesClause:
            group = (Union((group,)), self.values(query.valuesClause))
        in_scope = sorted(name for name in pattern.mentioned(*group, in_conditions=False) if name.startswith("?"))
        selected = [column.var.n3() for column in query.projection] if query.projection else in_scope
        if len(selected) != 1:
            raise _unsupported(f"SELECT of {len(selected)} variables")
        return Select(selected[0], group, int(query.limitoffset.limit) if query.limitoffset else None)

    def group(self, node: Any) -> Group:
        if node.name in _CONSTRUCTS:
            raise _unsupported(_CONSTRUCTS[node.name])
        parts = [part for element in node.part or () for part in self.parts(element)]
        tests = [part for part in parts if isinstance(part, Atom) and isinstance(part.path, Test)]
        others = [part for part in parts if part not in tests]
        # A comparison is planned like an edge, but must not bind its variables as an edge would.
        if unbound := pattern.mentioned(*tests) - pattern.always_bound(*others):
            raise KgmendError(f"FILTER needs {' and '.join(sorted(unbound))} in a triple pattern beside it.")
        return (*others, *tests)

    def parts(self, node: Any) -> list[Part]:
        match node.name:
            case "TriplesBlock":
                flat = [item for statement in node.triples for item in statement]
                triples = dict.fromkeys(
                    Atom(self.term(subject), self.path(path), self.term(target))
                    for subject, path, target in zip(flat[::3], flat[1::3], flat[2::3], strict=True)
                )
                return list(triples)
            case "GroupOrUnionGraphPattern":
                return [Union(tuple(map(self.group, node.graph)))]
            case "MinusGraphPattern":
                return [Condition("MINUS", self.group(node.graph))]
            case "Filter":
                try:
                    tests = conjuncts(node.expr)
                    return [self.condition(t, False) or comparison(t, self.vocabulary, self.constant) for t in tests]
                except Unsupported:
                    raise _unsupported("A FILTER that neither tests EXISTS nor compares values") from None
            case "InlineData":
                return [self.values(node)]
        raise _unsupported(_CONSTRUCTS.get(node.name, node.name))

    def values(self, node: Any) -> Values:
        cells = [cell for row in node.value or () for cell in (row if isinstance(row, ParseResults) else [row])]
        if len(node.var or ()) != 1 or any(type(cell) is str for cell in cells):
            raise _unsupported("VALUES with several variables or with UNDEF")
        entities = {self.vocabulary.entity(self.constant(cell)) for cell in cells}
        return Values(node.var[0].n3(), tuple(sorted(entities)), binds=True)

    def condition(self, node: Any, negated: bool) -> Condition | None:
        name = getattr(node, "name", "")
        if name in ("Builtin_EXISTS", "Builtin_NOTEXISTS"):
            holds = (name == "Builtin_EXISTS") != negated
            return Condition("FILTER EXISTS" if holds else "FILTER NOT EXISTS", self.group(node.graph))
        return self.condition(unwrapped(node.expr), not negated) if name == "UnaryNot" else None

    def path(self, node: Any) -> Path:
        if isinstance(node, Variable):
            raise _unsupported(f"A variable as a predicate ({node.n3()})")
        match getattr(node, "name", "pname"):
            case "pname":
                return self.vocabulary.relation(terms.iri(self.iri(node)))
            case "PathAlternative" | "PathSequence" as name:
                members = tuple(map(self.path, node.part))
                return members[0] if len(members) == 1 else (Chain if name == "PathSequence" else Choice)(members)
            case "PathEltOrInverse":
                return pattern.inverse(self.path(node.part))
            case "PathElt" if node.mod:
                raise _unsupported(f"The path operator {node.mod}")
            case "PathElt":
                return self.path(node.part)
        raise _unsupported(_CONSTRUCTS.get(node.name, node.name))

    def term(self, node: Any) -> Term:
        return node.n3() if isinstance(node, Variable | BNode) else self.vocabulary.entity(self.constant(node))

    def constant(self, node: Any) -> str:
        if isinstance(node, Literal):
            return terms.literal(str(node), str(node.datatype))
        if getattr(node, "name", "") == "literal":
            datatype = self.iri(node.datatype) if "datatype" in node else None
            return terms.literal(str(node.string), datatype, node.lang)
        return terms.iri(self.iri(node))

    def iri(self, node: Any) -> str:
        if isinstance(node, URIRef):
            text = terms.plain(f"<{written}>") if (written := self.names.restored(str(node))) else ""
            return text if ":" in text or not self.base else urljoin(self.base, text)
        prefix = node.prefix or ""
        if prefix not in self.prefixes:
            near = did_you_mean(f"{prefix}:", (f"{name}:" for name in self.prefixes))
            raise KgmendError(f'The query uses the prefix "{prefix}:", which neither it nor the graph declares.{near}')
        return self.prefixes[prefix] + re.sub(r"\\(.)", r"\1", self.names.restored(node.localname or ""))
