"""Turning a query graph into a tree. Whatever a tree cannot say exactly is refused."""

from itertools import islice

from kgmend.errors import KgmendError
from kgmend.reason.query import pattern
from kgmend.reason.query.pattern import Atom, Chain, Choice, Condition, Group, Part, Path, Select, Union
from kgmend.reason.query.tree import Anchor, Anything, Follow, Not, Tree, all_of, any_of, nodes

MAX_OPERATORS = 200


def plan(query: Select) -> Tree:
    if query.variable not in pattern.always_bound(*query.group):
        raise KgmendError(
            f"The selected variable {query.variable} must appear in a triple pattern, and in every branch of a UNION."
        )
    return _solve(query.group, query.variable, {query.variable}, {})


def _solve(group: Group, root: str, outside: set[str], given: dict[str, Tree]) -> Tree:
    """The values of `root`. `outside` holds the variables of enclosing groups, and `given` limits some of them."""
    visible = [
        outside | pattern.mentioned(*group[:index], *group[index + 1 :], in_conditions=False)
        for index in range(len(group))
    ]
    ends = {index: _ends(group, index, visible[index]) for index in range(len(group))}
    reached: set[str] = set()

    def values(variable: str) -> Tree:
        if variable in reached:
            raise _cycle(variable)
        reached.add(variable)
        own = {index: ends.pop(index) - {variable} for index in list(ends) if variable in ends[index]}
        limits = [
            _limit(group[index], variable, visible[index], {other: values(other) for other in others})
            for index, others in own.items()
        ]
        return _bounded(all_of([given.get(variable, Anything()), *limits]))

    tree = values(root)
    if ends or not reached >= given.keys():
        raise KgmendError(f"A part of the query is not connected to {root} by shared variables. Join it or remove it.")
    return tree


def _ends(group: Group, index: int, visible: set[str]) -> set[str]:
    """The variables by which a part hangs in the tree."""
    part = group[index]
    if isinstance(part, Atom):
        if isinstance(part.subject, str) and part.subject == part.object:
            raise _cycle(part.subject)
        return pattern.mentioned(part)
    shared = pattern.mentioned(part) & visible
    names = " and ".join(sorted(shared)) or "no variable"
    if isinstance(part, Union):
        if len(shared) > 2 or not shared <= pattern.always_bound(part):
            raise KgmendError(
                f"A UNION or nested group shares {names} with the rest of the query. It may share one or two "
                "variables, and each branch must have them in a triple pattern."
            )
    elif len(shared) != 1:
        raise KgmendError(f"{part.keyword} must share exactly one variable with the rest of the query, not {names}.")
    elif not shared <= pattern.always_bound(*part.group) & pattern.always_bound(
        *(group[:index] if part.keyword == "MINUS" else group)
    ):
        place = "before it" if part.keyword == "MINUS" else "beside it"
        raise KgmendError(f"{part.keyword} needs {names} in a triple pattern inside it and in one {place}.")
    return shared


def _limit(part: Part, variable: str, visible: set[str], far_end: dict[str, Tree]) -> Tree:
    """The values of `variable` that `part` allows, given the values at its other end."""
    match part:
        case Atom(subject, path, target):
            other, path = (subject, path) if target == variable else (target, pattern.inverse(path))
            return _along(path, far_end[other] if isinstance(other, str) else Anchor(other))
        case Union(branches):
            return any_of([_solve(branch, variable, visible, far_end) for branch in branches])
        case Condition(keyword, group):
            tree = _solve(group, variable, visible, {})
            return tree if keyword == "FILTER EXISTS" else Not(tree)


def _along(path: Path, source: Tree) -> Tree:
    match path:
        case Chain(steps):
            for step in steps:
                source = _bounded(_along(step, source))
            return source
        case Choice(options):
            return any_of([_along(option, source) for option in options])
    return Follow(source, path)


def _bounded(tree: Tree) -> Tree:
    if next(islice(nodes(tree), MAX_OPERATORS, None), None):
        raise KgmendError(f"The query is too large: its tree has more than {MAX_OPERATORS} operators.")
    return tree


def _cycle(variable: str) -> KgmendError:
    return KgmendError(
        f"The query has a cycle through {variable}: its patterns lead from that variable back to it. "
        "Only tree-shaped queries are supported."
    )
