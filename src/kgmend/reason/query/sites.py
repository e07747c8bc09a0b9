"""Where each operator stands in its query tree."""

from dataclasses import dataclass

from kgmend.reason.query.shapes import type_name
from kgmend.reason.query.tree import Among, Anchor, And, Compare, Follow, Not, Or, Tree, children

OPERATORS = {
    Anchor: "entity",
    Among: "set",
    Follow: "projection",
    Compare: "comparison",
    And: "intersection",
    Or: "union",
    Not: "negation",
}


@dataclass(frozen=True)
class Site:
    """Distances count projections: the last one of a query is 1 from the root, the first 1 from a leaf."""

    query_type: str
    operator: str
    root_distance: int
    leaf_distance: int
    input: str
    output: str


@dataclass(frozen=True)
class Placed:
    """A subtree with its site. `inputs` are the positions of its children in the list that `place` returns."""

    tree: Tree
    site: Site
    inputs: tuple[int, ...]
    height: int


def place(tree: Tree, named_after: Tree) -> list[Placed]:
    """Every node of `tree`, children first. `named_after` is the query before any rewriting."""
    query_type = type_name(named_after)
    placed: list[Placed] = []

    def visit(node: Tree, consumer: str, projections_above: int) -> int:
        operator, step = OPERATORS[type(node)], int(isinstance(node, Follow))
        inputs = tuple(visit(child, operator, projections_above + step) for child in children(node))
        below = [placed[position] for position in inputs]
        site = Site(
            query_type,
            operator,
            root_distance=projections_above + step,
            leaf_distance=min((child.site.leaf_distance for child in below), default=0) + step,
            input="+".join(sorted({child.site.operator for child in below})),
            output=consumer,
        )
        placed.append(Placed(node, site, inputs, 1 + max((child.height for child in below), default=-1)))
        return len(placed) - 1

    visit(tree, "answer", 0)
    return placed
