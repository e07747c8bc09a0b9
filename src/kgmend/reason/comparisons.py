"""FILTERs that compare one variable with constants. Oxigraph judges each term, so the rules are SPARQL's own."""

from collections.abc import Callable
from typing import Any

from rdflib import Variable

from kgmend.graph import terms
from kgmend.reason.data.vocabulary import Vocabulary
from kgmend.reason.query.pattern import Values

_CONNECTIVES = {"ConditionalOrExpression": " || ", "ConditionalAndExpression": " && "}


class _Unsupported(Exception):
    pass


def comparison(expression: Any, vocabulary: Vocabulary, constant: Callable[[Any], str]) -> Values | None:
    """The terms that pass, or None for another kind of FILTER. `constant` spells a constant of rdflib's syntax tree."""
    variables = set()

    def text(node: Any) -> str:
        name = getattr(node, "name", "literal")
        if isinstance(node, Variable):
            variables.add(node.n3())
            return "?value"
        if name in ("literal", "pname"):
            term = constant(node)
            return term if terms.is_literal(term) else f"<node:{vocabulary.entity(term)}>"
        if name.endswith("Expression") and list(node) == ["expr"]:
            return text(node.expr)
        if name in ("UnaryNot", "UnaryMinus"):
            return f"({'!' if name == 'UnaryNot' else '-'}({text(node.expr)}))"
        if name in _CONNECTIVES:
            return f"({_CONNECTIVES[name].join(map(text, [node.expr, *node.other]))})"
        if name == "RelationalExpression":
            right = f"({', '.join(map(text, node.other))})" if node.op.endswith("IN") else text(node.other)
            return f"({text(node.expr)} {node.op} {right})"
        raise _Unsupported

    try:
        test = text(expression)
    except _Unsupported:
        return None
    if len(variables) != 1:
        return None
    rows: Any = vocabulary.store.query(f"SELECT ?node {{ ?node <node:is> ?value FILTER({test}) }}")
    passing = {int(row[0].value.removeprefix("node:")) for row in rows}
    complemented = 2 * len(passing) > len(vocabulary.nodes)
    listed = set(range(len(vocabulary.nodes))) - passing if complemented else passing
    return Values(variables.pop(), tuple(sorted(listed)), binds=False, complemented=complemented)
