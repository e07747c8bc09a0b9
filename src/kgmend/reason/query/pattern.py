"""A query graph: what a SPARQL query says, before it is planned as a tree."""

from dataclasses import dataclass

from kgmend.reason.query.order import Test

Term = str | int
"""A variable's name, or an entity."""


@dataclass(frozen=True)
class Chain:
    steps: tuple["Path", ...]


@dataclass(frozen=True)
class Choice:
    options: tuple["Path", ...]


Path = int | Chain | Choice | Test


@dataclass(frozen=True)
class Atom:
    subject: Term
    path: Path
    object: Term


@dataclass(frozen=True)
class Union:
    """A nested group is a union of one branch."""

    branches: tuple["Group", ...]


@dataclass(frozen=True)
class Condition:
    """FILTER EXISTS, FILTER NOT EXISTS or MINUS. It binds no variable."""

    keyword: str
    group: "Group"


@dataclass(frozen=True)
class Values:
    """A variable is among `entities` or, if complemented, is not. VALUES binds the variable; a FILTER does not."""

    variable: str
    entities: tuple[int, ...]
    binds: bool
    complemented: bool = False


Part = Atom | Union | Condition | Values
Group = tuple[Part, ...]


@dataclass(frozen=True)
class Select:
    variable: str
    group: Group
    limit: int | None = None


def inverse(path: Path) -> Path:
    match path:
        case Chain(steps):
            return Chain(tuple(inverse(step) for step in reversed(steps)))
        case Choice(options):
            return Choice(tuple(map(inverse, options)))
        case Test():
            return path.converse()
    return path ^ 1


def mentioned(*parts: Part, in_conditions: bool = True) -> set[str]:
    found: set[str] = set()
    for part in parts:
        match part:
            case Atom(subject, _, target):
                found |= {end for end in (subject, target) if isinstance(end, str)}
            case Union(branches):
                found |= mentioned(*(inner for branch in branches for inner in branch), in_conditions=in_conditions)
            case Condition(_, group) if in_conditions:
                found |= mentioned(*group)
            case Values(variable, _, binds) if binds or in_conditions:
                found.add(variable)
    return found


def substituted(part: Part, anchors: dict[str, int]) -> Part:
    match part:
        case Atom(subject, path, target):
            subject, target = (anchors.get(end, end) if isinstance(end, str) else end for end in (subject, target))
            return Atom(subject, path, target)
        case Union(branches):
            return Union(tuple(tuple(substituted(inner, anchors) for inner in branch) for branch in branches))
        case Condition(keyword, group):
            return Condition(keyword, tuple(substituted(inner, anchors) for inner in group))
    return part


def always_bound(*parts: Part) -> set[str]:
    found = mentioned(*(part for part in parts if not isinstance(part, Union)), in_conditions=False)
    for union in (part for part in parts if isinstance(part, Union)):
        found |= set.intersection(*(always_bound(*branch) for branch in union.branches))
    return found
