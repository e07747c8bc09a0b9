"""Query shapes in a short notation, and the benchmark types and training settings named after them."""

import ast
from itertools import count

from kgmend.errors import KgmendError, did_you_mean
from kgmend.reason.query.tree import Among, Anchor, And, Compare, Follow, Not, Or, Tree, children, renumber

MAX_SHAPE_LENGTH = 200
_LETTERS = {Anchor: "e", Among: "s", Follow: "p", Compare: "c", And: "i", Or: "u", Not: "n"}


def shape_of(tree: Tree) -> Tree:
    return renumber(tree, count())


def notation(tree: Tree) -> str:
    """The shape as `parse_shape` reads it. Branches are sorted, so equivalent shapes get the same text."""
    inner = ",".join(sorted(notation(child) for child in children(tree)))
    return _LETTERS[type(tree)] + (f"({inner})" if inner else "")


def parse_shape(text: str) -> Tree:
    """Read a shape such as `p(i(p(e), n(p(e))))`: entity, projection, intersection, union, negation."""

    def build(node: ast.expr) -> Tree:
        match node:
            case ast.Name("e"):
                return Anchor(0)
            case ast.Call(ast.Name("p"), [source], []):
                return Follow(build(source), 0)
            case ast.Call(ast.Name("n"), [source], []):
                return Not(build(source))
            case ast.Call(ast.Name("i" | "u" as letter), [_, _, *_] as branches, []):
                return (And if letter == "i" else Or)(tuple(map(build, branches)))
        raise SyntaxError

    if len(text) > MAX_SHAPE_LENGTH:
        raise KgmendError(f"A query shape may have at most {MAX_SHAPE_LENGTH} characters.")
    try:
        return shape_of(build(ast.parse(text.strip().lower(), mode="eval").body))
    except (SyntaxError, ValueError):
        raise KgmendError(
            f'"{text}" is neither a query type nor a shape.{did_you_mean(text, _NOTATIONS)} '
            f"The types are {', '.join(_NOTATIONS)}. A shape is written like p(i(p(e),n(p(e)))), with e an entity, "
            "p a projection, n a negation, and i and u an intersection and a union of two or more branches."
        ) from None


_NOTATIONS = {
    "1p": "p(e)",
    "2p": "p(p(e))",
    "3p": "p(p(p(e)))",
    "2i": "i(p(e),p(e))",
    "3i": "i(p(e),p(e),p(e))",
    "ip": "p(i(p(e),p(e)))",
    "pi": "i(p(p(e)),p(e))",
    "2u": "u(p(e),p(e))",
    "up": "p(u(p(e),p(e)))",
    "2in": "i(p(e),n(p(e)))",
    "3in": "i(p(e),p(e),n(p(e)))",
    "inp": "p(i(p(e),n(p(e))))",
    "pin": "i(p(p(e)),n(p(e)))",
    "pni": "i(n(p(p(e))),p(e))",
    "4p": "p(p(p(p(e))))",
    "5p": "p(p(p(p(p(e)))))",
    "6p": "p(p(p(p(p(p(e))))))",
}
SHAPES = {name: parse_shape(text) for name, text in _NOTATIONS.items()}
_NAMES = {notation(shape): name for name, shape in SHAPES.items()}

POSITIVE_TYPES = ("1p", "2p", "3p", "2i", "3i", "ip", "pi", "2u", "up")
NEGATION_TYPES = ("2in", "3in", "inp", "pin", "pni")
STANDARD_TYPES = POSITIVE_TYPES + NEGATION_TYPES
TRAINING_TYPES = {
    "multi-hop": ("1p", "2p", "3p"),
    "epfo": ("1p", "2p", "3p", "2i", "3i"),
    "efo1": ("1p", "2p", "3p", "2i", "3i", *NEGATION_TYPES),
}
TEST_TYPES = {"multi-hop": ("1p", "2p", "3p", "4p", "5p", "6p"), "epfo": POSITIVE_TYPES, "efo1": STANDARD_TYPES}


def shape_named(name_or_notation: str) -> Tree:
    return SHAPES.get(name_or_notation.strip().lower()) or parse_shape(name_or_notation)


def type_name(shape: Tree) -> str:
    """The benchmark's name for a shape, or its notation when it has none."""
    text = notation(shape)
    return _NAMES.get(text, text)
