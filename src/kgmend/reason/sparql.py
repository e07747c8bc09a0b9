"""Reading the supported subset of SPARQL into a query graph. rdflib supplies the syntax tree."""

import re
from typing import Any
from urllib.parse import quote, unquote, urljoin

from pyparsing import ParseBaseException
from rdflib import BNode, Literal, URIRef, Variable
from rdflib.plugins.sparql.parser import parseQuery

from kgmend.errors import KgmendError, did_you_mean
from kgmend.graph import terms
from kgmend.reason.data.vocabulary import Vocabulary
from kgmend.reason.query import pattern
from kgmend.reason.query.pattern import Atom, Chain, Choice, Condition, Group, Part, Path, Select, Term, Union

MAX_QUERY_LENGTH = 20_000

_CONSTRUCTS = {
    "AskQuery": "ASK",
    "ConstructQuery": "CONSTRUCT",
    "DescribeQuery": "DESCRIBE",
    "SubSelect": "A subquery",
    "OptionalGraphPattern": "OPTIONAL",
    "GraphGraphPattern": "GRAPH",
    "ServiceGraphPattern": "SERVICE",
    "InlineData": "VALUES",
    "Bind": "BIND",
    "PathNegatedPropertySet": "The path operator !",
}
_CLAUSES = {
    "datasetClause": "FROM",
    "groupby": "GROUP BY",
    "having": "HAVING",
    "orderby": "ORDER BY",
    "valuesClause": "VALUES",
}
_TOKENS = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#[^\n]*|<(?![\s=?$])((?:(?!\s[?$&|])[^<>\n])*)>""")


def parse(text: str, vocabulary: Vocabulary) -> Select:
    """The graph's own prefixes and the usual ones need no declaration."""
    if len(text) > MAX_QUERY_LENGTH:
        raise KgmendError(f"The query has {len(text):,} characters; the limit is {MAX_QUERY_LENGTH:,}.")
    try:
        prologue, query = parseQuery(_TOKENS.sub(_quoted, text.removeprefix("\ufeff")))
        return _Reader(prologue, vocabulary).select(query)
    except ParseBaseException as error:
        if update := re.search(r"(?i)\b(INSERT|DELETE|LOAD|CLEAR|DROP)\s", text[error.loc :]):
            raise _unsupported(update[1].upper()) from None
        place = f'near "{unquote(error.line[error.col - 1 :])[:40]}"' if error.loc < len(error.pstr) else "at its end"
        raise KgmendError(
            f"The query has a syntax error in line {error.lineno}, {place}. "
            "A query looks like: SELECT ?x WHERE { <entity> <relation> ?x }"
        ) from None
    except RecursionError:
        raise KgmendError("The query is nested too deeply.") from None
    except (ValueError, TypeError) as error:
        raise KgmendError(f"The query has a syntax error: {error}") from None


def _quoted(token: re.Match[str]) -> str:
    """Percent-encode IRIs, since a table's identifiers may hold characters that the grammar forbids."""
    return token[0] if token[1] is None else f"<{quote(terms.plain(token[0]) if token[1] else '', safe='/:')}>"


def _unsupported(construct: str) -> KgmendError:
    return KgmendError(
        f"{construct} is not supported. A query SELECTs one variable, using triple patterns, UNION, "
        "FILTER NOT EXISTS, MINUS, and paths with /, ^ and |."
    )


class _Reader:
    def __init__(self, prologue: Any, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.prefixes = terms.COMMON_PREFIXES | vocabulary.prefixes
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
        in_scope = sorted(name for name in pattern.mentioned(*group, in_conditions=False) if name.startswith("?"))
        selected = [column.var.n3() for column in query.projection] if query.projection else in_scope
        if len(selected) != 1:
            raise _unsupported(f"SELECT of {len(selected)} variables")
        return Select(selected[0], group, int(query.limitoffset.limit) if query.limitoffset else None)

    def group(self, node: Any) -> Group:
        if node.name in _CONSTRUCTS:
            raise _unsupported(_CONSTRUCTS[node.name])
        return tuple(part for element in node.part or () for part in self.parts(element))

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
                return [self.condition(node.expr, negated=False)]
        raise _unsupported(_CONSTRUCTS.get(node.name, node.name))

    def condition(self, node: Any, negated: bool) -> Condition:
        name = getattr(node, "name", "")
        if name in ("Builtin_EXISTS", "Builtin_NOTEXISTS"):
            holds = (name == "Builtin_EXISTS") != negated
            return Condition("FILTER EXISTS" if holds else "FILTER NOT EXISTS", self.group(node.graph))
        if name == "UnaryNot" or (name.endswith("Expression") and list(node) == ["expr"]):
            return self.condition(node.expr, negated != (name == "UnaryNot"))
        raise _unsupported("A FILTER other than EXISTS or NOT EXISTS")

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
        if isinstance(node, Variable | BNode):
            return node.n3()
        if isinstance(node, Literal):
            return self.vocabulary.entity(terms.literal(str(node), str(node.datatype)))
        if getattr(node, "name", "") == "literal":
            datatype = self.iri(node.datatype) if "datatype" in node else None
            return self.vocabulary.entity(terms.literal(str(node.string), datatype, node.lang))
        return self.vocabulary.entity(terms.iri(self.iri(node)))

    def iri(self, node: Any) -> str:
        if isinstance(node, URIRef):
            text = unquote(str(node))
            return text if ":" in text or not self.base else urljoin(self.base, text)
        prefix = node.prefix or ""
        if prefix not in self.prefixes:
            near = did_you_mean(f"{prefix}:", (f"{name}:" for name in self.prefixes))
            raise KgmendError(f'The query uses the prefix "{prefix}:", which neither it nor the graph declares.{near}')
        return self.prefixes[prefix] + re.sub(r"\\(.)", r"\1", node.localname or "")
