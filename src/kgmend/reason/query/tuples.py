"""BetaE's nested tuples. A chain is (start, (step, ...)); any other tuple intersects its members or unites them."""

from collections.abc import Iterator, Sequence
from typing import Any

from kgmend.reason.query.shapes import shape_of
from kgmend.reason.query.tree import Anchor, And, Follow, Not, Or, Tree

_NEGATION, _UNION = -2, -1


def read_structure(structure: Any) -> Tree:
    """The shape of a structure such as ('e', ('r', 'n')). Raises ValueError for anything else."""

    def build(part: Any) -> Tree:
        match part:
            case "e":
                return Anchor(0)
            case (start, (_, *_) as steps) if all(step in ("r", "n") for step in steps):
                tree = build(start)
                for step in steps:
                    tree = Follow(tree, 0) if step == "r" else Not(tree)
                return tree
            case (*branches, ("u",)) if len(branches) > 1:
                return Or(tuple(map(build, branches)))
            case (_, _, *_):
                return And(tuple(map(build, part)))
        raise ValueError(f"{structure!r} is not a query structure")

    return shape_of(build(structure))


def slots_of(query: Any) -> Iterator[int]:
    for part in query:
        if isinstance(part, tuple):
            yield from slots_of(part)
        elif part not in (_NEGATION, _UNION):
            yield part


def as_tuple(shape: Tree, slots: Sequence[int] | None = None) -> Any:
    """The query with these numbers or, without any, the shape's structure."""
    steps: list[Any] = []
    while isinstance(shape, Follow | Not):
        if isinstance(shape, Follow):
            steps.insert(0, "r" if slots is None else slots[shape.relation])
        else:
            steps.insert(0, "n" if slots is None else _NEGATION)
        shape = shape.source
    if isinstance(shape, And | Or):
        start: Any = tuple(as_tuple(branch, slots) for branch in shape.branches)
        if isinstance(shape, Or):
            start += (("u" if slots is None else _UNION,),)
    else:
        assert isinstance(shape, Anchor)
        start = "e" if slots is None else slots[shape.entity]
    return (start, tuple(steps)) if steps else start
