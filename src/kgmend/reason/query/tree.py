"""A query as a tree of set operations over entity and relation numbers.

Relation 2k+1 is the inverse of relation 2k. In a *shape* the numbers are columns of a table that holds one query a row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from kgmend.errors import KgmendError
from kgmend.reason.query.order import Test

MAX_ALTERNATIVES = 64


@dataclass(frozen=True)
class Anchor:
    entity: int


@dataclass(frozen=True)
class Among:
    """A fixed set of entities, the same for every query of a shape."""

    members: tuple[int, ...]


@dataclass(frozen=True)
class Follow:
    source: "Tree"
    relation: int


@dataclass(frozen=True)
class Compare:
    """The terms against which some member of `source` passes the test. Nothing about it is predicted."""

    source: "Tree"
    test: Test


@dataclass(frozen=True)
class And:
    branches: tuple["Tree", ...]


@dataclass(frozen=True)
class Or:
    branches: tuple["Tree", ...]


@dataclass(frozen=True)
class Not:
    source: "Tree"


Tree = Anchor | Among | Follow | Compare | And | Or | Not
ANYTHING = Not(Among(()))


def children(tree: Tree) -> tuple[Tree, ...]:
    match tree:
        case Follow(source) | Compare(source) | Not(source):
            return (source,)
        case And(branches) | Or(branches):
            return branches
    return ()


def with_children(tree: Tree, new: Sequence[Tree]) -> Tree:
    match tree:
        case Follow(_, relation):
            return Follow(new[0], relation)
        case Compare(_, test):
            return Compare(new[0], test)
        case Not():
            return Not(new[0])
        case And() | Or():
            return type(tree)(tuple(new))
    return tree


def nodes(tree: Tree) -> Iterator[Tree]:
    """Every subtree, children before their parent."""
    for child in children(tree):
        yield from nodes(child)
    yield tree


def contains(tree: Tree, kind: type[Tree]) -> bool:
    return any(isinstance(node, kind) for node in nodes(tree))


def numbers(tree: Tree) -> list[int]:
    """The entities and relations of a query, or the columns of a shape, in the order of `nodes`."""
    return [n.entity if isinstance(n, Anchor) else n.relation for n in nodes(tree) if isinstance(n, Anchor | Follow)]


def anchor_columns(tree: Tree) -> list[bool]:
    """Which of the `numbers` are entities."""
    return [isinstance(node, Anchor) for node in nodes(tree) if isinstance(node, Anchor | Follow)]


def renumber(tree: Tree, new: Iterator[int]) -> Tree:
    """The same tree with its `numbers` taken from `new`."""
    tree = with_children(tree, [renumber(child, new) for child in children(tree)])
    match tree:
        case Anchor():
            return Anchor(next(new))
        case Follow(source):
            return Follow(source, next(new))
    return tree


def all_of(branches: Sequence[Tree]) -> Tree:
    """An intersection with no nested intersection, no repeated branch and no branch that says nothing."""
    parts = _flat([branch for branch in branches if branch != ANYTHING], And)
    return And(parts) if len(parts) > 1 else parts[0] if parts else ANYTHING


def any_of(branches: Sequence[Tree]) -> Tree:
    parts = _flat(branches, Or)
    return Or(parts) if len(parts) > 1 else parts[0]


def _flat(branches: Sequence[Tree], kind: type[And | Or]) -> tuple[Tree, ...]:
    return tuple(dict.fromkeys(part for b in branches for part in (b.branches if isinstance(b, kind) else (b,))))


def alternatives(tree: Tree) -> list[Tree]:
    """Disjunctive normal form: union-free trees whose answers, together, are those of `tree`."""
    parts = [alternatives(child) for child in children(tree)]
    if isinstance(tree, Not):
        return [all_of([Not(part) for part in parts[0]])]
    choices = ([part] for branch in parts for part in branch) if isinstance(tree, Or) else product(*parts)
    found: list[Tree] = []
    for choice in choices:
        found.append(choice[0] if isinstance(tree, Or) else with_children(tree, choice))
        if len(found) > MAX_ALTERNATIVES:
            raise KgmendError(
                f"The query's unions multiply out to more than {MAX_ALTERNATIVES} alternatives, "
                "which is the limit for this model. The search model has no such limit."
            )
    return found
