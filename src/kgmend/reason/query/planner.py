"""Turning a query graph into a tree. Whatever a tree cannot say exactly is refused."""

from itertools import islice

from kgmend.errors import KgmendError
from kgmend.reason.query import pattern
from kgmend.reason.query.order import Test
from kgmend.reason.query.pattern import Atom, Chain, Choice, Condition, Group, Part, Path, Select, Union, Values
from kgmend.reason.query.tree import ANYTHING, Among, Anchor, Compare, Follow, Not, Tree, all_of, any_of, nodes

MAX_OPERATORS = 200


class NotATree(KgmendError):
    def __init__(self, variables: set[str]) -> None:
        super().__init__(
            f"The query has a cycle or a detached group at {' and '.join(sorted(variables))}. Only a search model can "
            "answer such a query, and only if that part is not inside a FILTER or MINUS group."
        )


def plan(query: Select) -> Tree:
    if query.variable not in pattern.always_bound(*query.group):
        raise KgmendError(
            f"The selected variable {query.variable} must appear in a triple pattern, and in every branch of a UNION."
        )
    return _solve(query.group, query.variable, {query.variable}, {})


def _solve(group: Group, root: str, outside: set[str], given: dict[str, Tree]) -> Tree:
    """The values of `root`. `outside` holds the variables of enclosing groups, and `given` limits some of them."""
    visible = [visible_from(group, index, outside) for index in range(len(group))]
    ends = {index: _ends(group, index, visible[index]) for index in range(len(group))}
    reached: set[str] = set()

    def values(variable: str) -> Tree:
        if variable in reached:
            raise NotATree({variable})
        reached.add(variable)
        own = {index: ends.pop(index) - {variable} for index in list(ends) if variable in ends[index]}
        limits = [
            _limit(group[index], variable, visible[index], {other: values(other) for other in others})
            for index, others in own.items()
        ]
        return _bounded(all_of([given.get(variable, ANYTHING), *limits]))

    tree = values(root)
    if not reached >= given.keys():
        raise NotATree({root, *given})
    while ends:
        # A part that no variable joins to the root only has to hold somewhere.
        index, part = next((index, group[index]) for index in sorted(ends, key=lambda index: not ends[index]))
        if ends[index]:
            somewhere = values(min(ends[index]))
        elif isinstance(part, Atom) and isinstance(part.subject, int) and isinstance(part.object, int):
            somewhere = all_of([_along(part.path, Anchor(part.subject)), Anchor(part.object)])
            del ends[index]
        else:
            raise NotATree(pattern.mentioned(part))
        tree = _bounded(all_of([tree, Compare(somewhere, Test())]))
    return tree


def visible_from(group: Group, index: int, outside: set[str]) -> set[str]:
    return outside | pattern.mentioned(*group[:index], *group[index + 1 :], in_conditions=False)


def shared_variables(group: Group, index: int, visible: set[str]) -> set[str]:
    """The variables that a part shares with the rest. Refuses a filter whose meaning turns on an unbound one."""
    part = group[index]
    shared = pattern.mentioned(part) & visible if isinstance(part, Union | Condition) else pattern.mentioned(part)
    names = " and ".join(sorted(shared))
    if isinstance(part, Values) and not shared <= pattern.always_bound(*group):
        raise KgmendError(f"FILTER needs {names} in a triple pattern beside it.")
    if isinstance(part, Condition):
        if not shared:
            raise KgmendError(f"{part.keyword} must share a variable with the rest of the query.")
        around, place = (group[:index], "before") if part.keyword == "MINUS" else (group, "beside")
        if not shared <= pattern.always_bound(*part.group) & pattern.always_bound(*around):
            raise KgmendError(f"{part.keyword} needs {names} in a triple pattern inside it and in one {place} it.")
    return shared


def _ends(group: Group, index: int, visible: set[str]) -> set[str]:
    """The variables by which a part hangs in the tree."""
    part, shared = group[index], shared_variables(group, index, visible)
    match part:
        case Atom(str(subject), _, target) if subject == target:
            raise NotATree(shared)
        case Union() if len(shared) > 2 or not shared <= pattern.always_bound(part):
            raise NotATree(shared)
        case Condition() if len(shared) > 1:
            raise NotATree(shared)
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
        case Values(_, entities, _, complemented):
            listed = Anchor(entities[0]) if len(entities) == 1 else Among(entities)
            return Not(listed) if complemented else listed


def _along(path: Path, source: Tree) -> Tree:
    match path:
        case Chain(steps):
            for step in steps:
                source = _bounded(_along(step, source))
            return source
        case Choice(options):
            return any_of([_along(option, source) for option in options])
        case Test():
            return Compare(source, path)
    return Follow(source, path)


def _bounded(tree: Tree) -> Tree:
    if next(islice(nodes(tree), MAX_OPERATORS, None), None):
        raise KgmendError(f"The query is too large: its tree has more than {MAX_OPERATORS} operators.")
    return tree
