"""Queries that are no tree. Fixing a variable cuts the cycles through it, so each of its values is tried in turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from kgmend.errors import KgmendError
from kgmend.reason.query import pattern
from kgmend.reason.query.edges import Edges, Ids
from kgmend.reason.query.exact import exact_answers
from kgmend.reason.query.pattern import Atom, Condition, Group, Part, Select, Union, Values
from kgmend.reason.query.planner import NotATree, plan, shared_variables, visible_from
from kgmend.reason.query.sets import Batch
from kgmend.reason.query.shapes import shape_of
from kgmend.reason.query.tree import MAX_ALTERNATIVES, Tree, numbers, renumber

MAX_ASSIGNMENTS = 1_000_000
_CELLS_AT_ONCE = 1 << 24


@dataclass(frozen=True)
class Cut:
    """A tree whose anchor -1-k stands for the k-th fixed variable. `candidates[k]` covers its values."""

    tree: Tree
    candidates: tuple[Tree, ...] = ()

    def slots(self, values: Sequence[Ids]) -> Ids:
        """A row for each combination of the fixed variables' values."""
        if (count := prod(map(len, values))) > MAX_ASSIGNMENTS:
            raise KgmendError(
                f"The query's cycles need {count:,} combinations of values tried; the limit is {MAX_ASSIGNMENTS:,}. "
                "Narrow down the variables on them."
            )
        template = np.array(numbers(self.tree), np.int64)
        rows = np.tile(template, (count, 1))
        for index, column in enumerate(np.meshgrid(*values, indexing="ij") if values else ()):
            rows[:, template == -1 - index] = column.reshape(-1, 1)
        return rows

    def grounded(self, row: Ids) -> Tree:
        return renumber(self.tree, iter(row.tolist()))


def cut(query: Select) -> list[Cut]:
    """Alternatives whose answers, together, are the query's. A tree-shaped query is its own only one."""
    try:
        return [Cut(plan(query))]
    except NotATree:
        return [_cut(group, query.variable) for group in _conjunctions(query.group, {query.variable})]


def stated_answers(cuts: Sequence[Cut], edges: Edges) -> dict[int, tuple[Cut, Ids]]:
    """Each answer that the graph states, with an alternative and a row of its slots that give it."""
    found: dict[int, tuple[Cut, Ids]] = {}
    size = max(1, _CELLS_AT_ONCE // edges.entities)
    for option in cuts:
        values = [exact_answers(*Batch.of(tree), edges).indices for tree in option.candidates]
        slots = option.slots(values)
        for start in range(0, len(slots), size):
            answers = exact_answers(shape_of(option.tree), slots[start : start + size], edges)
            entities, first = np.unique(answers.indices, return_index=True)
            rows = (np.searchsorted(answers.indptr, first, "right") - 1).tolist()
            witnesses = {row: (option, slots[start + row]) for row in set(rows)}
            found.update(zip(entities.tolist(), map(witnesses.__getitem__, rows), strict=True))
    return found


def _conjunctions(group: Group, outside: set[str]) -> list[Group]:
    """The group with its unions multiplied out."""
    choices: list[list[Group]] = []
    for index, part in enumerate(group):
        visible = visible_from(group, index, outside)
        if isinstance(part, Union):
            choices.append([flat for branch in part.branches for flat in _conjunctions(branch, visible)])
        else:
            # Its scope is lost below, so check now that nothing depends on it.
            shared_variables(group, index, visible)
            choices.append([(part,)])
    if prod(map(len, choices)) > MAX_ALTERNATIVES:
        raise KgmendError(f"The query is no tree, and its unions multiply out to more than {MAX_ALTERNATIVES} cases.")
    return [tuple(part for parts in choice for part in parts) for choice in product(*choices)]


def _cut(group: Group, root: str) -> Cut:
    bound = pattern.always_bound(*group)
    component = {variable: {variable} for variable in bound}
    fixed: dict[str, int] = {}
    spanning: list[Part] = []
    closing: list[Part] = []
    for part in sorted(group, key=lambda part: not isinstance(part, Atom | Values)):
        # Keep free the root if possible, and otherwise a variable that is not fixed yet.
        ends = sorted(
            pattern.mentioned(part) & bound, key=lambda variable: (variable != root, variable in fixed, variable)
        )
        if isinstance(part, Atom) and isinstance(part.subject, str) and part.subject == part.object:
            closing.append(Atom(fixed.setdefault(part.subject, -1 - len(fixed)), part.path, part.object))
        elif len(ends) < 2:
            spanning.append(part)
        elif isinstance(part, Condition) or component[ends[0]] is component[ends[1]]:
            closing.append(pattern.substituted(part, {end: fixed.setdefault(end, -1 - len(fixed)) for end in ends[1:]}))
        else:
            joined = component[ends[0]] | component[ends[1]]
            component |= dict.fromkeys(joined, joined)
            spanning.append(part)
    pins = [Values(variable, (anchor,), binds=True) for variable, anchor in fixed.items()]
    anything = [Values(variable, (), binds=True, complemented=True) for variable in bound]
    candidates = tuple(plan(Select(variable, (*anything, *spanning))) for variable in fixed)
    return Cut(plan(Select(root, (*pins, *spanning, *closing))), candidates)
