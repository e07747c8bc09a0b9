"""FILTERs that compare one variable with constants, or two variables with each other."""

from collections.abc import Callable
from typing import Any

from rdflib import Variable

from kgmend.graph import terms
from kgmend.reason.data.vocabulary import Vocabulary
from kgmend.reason.query.order import Test
from kgmend.reason.query.pattern import Atom, Values

_CONNECTIVES = {"ConditionalOrExpression": " || ", "ConditionalAndExpression": " && "}


class Unsupported(Exception):
    pass


def unwrapped(node: Any) -> Any:
    """rdflib's tree has a node for each level of precedence, used or not."""
    while getattr(node, "name", "").endswith("Expression") and list(node) == ["expr"]:
        node = node.expr
    return node


def conjuncts(node: Any) -> list[Any]:
    node = unwrapped(node)
    if getattr(node, "name", "") == "ConditionalAndExpression":
        return [part for inner in (node.expr, *node.other) for part in conjuncts(inner)]
    return [node]


def comparison(expression: Any, vocabulary: Vocabulary, constant: Callable[[Any], str]) -> Values | Atom:
    """Raises Unsupported for another kind of FILTER. `constant` spells a constant of rdflib's syntax tree."""
    if getattr(expression, "name", "") == "RelationalExpression" and not expression.op.endswith("IN"):
        left, right = unwrapped(expression.expr), unwrapped(expression.other)
        if isinstance(left, Variable) and isinstance(right, Variable):
            return Atom(left.n3(), Test(expression.op, vocabulary.values.order), right.n3())
    variables = set()

    def text(node: Any) -> str:
        node = unwrapped(node)
        name = getattr(node, "name", "literal")
        if isinstance(node, Variable):
            variables.add(node.n3())
            return "?value"
        if name in ("literal", "pname"):
            term = constant(node)
            return term if terms.is_literal(term) else f"<node:{vocabulary.entity(term)}>"
        if name in ("UnaryNot", "UnaryMinus"):
            return f"({'!' if name == 'UnaryNot' else '-'}({text(node.expr)}))"
        if name in _CONNECTIVES:
            return f"({_CONNECTIVES[name].join(map(text, [node.expr, *node.other]))})"
        if name == "RelationalExpression":
            right = f"({', '.join(map(text, node.other))})" if node.op.endswith("IN") else text(node.other)
            return f"({text(node.expr)} {node.op} {right})"
        raise Unsupported

    test = text(expression)
    if len(variables) != 1:
        raise Unsupported
    passing = vocabulary.values.passing(test)
    complemented = 2 * len(passing) > len(vocabulary.nodes)
    listed = set(range(len(vocabulary.nodes))) - passing if complemented else passing
    return Values(variables.pop(), tuple(sorted(listed)), binds=False, complemented=complemented)
