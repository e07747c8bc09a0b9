"""Runs batches of query trees on any model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import torch
from torch import Tensor

from kgmend.reason.models.base import QueryModel
from kgmend.reason.models.context import Context
from kgmend.reason.query.sets import Batch
from kgmend.reason.query.sites import Placed, Site, place
from kgmend.reason.query.tree import Among, Anchor, And, Compare, Follow, Not, Or, Tree, alternatives, any_of, numbers


def execute(model: QueryModel, batches: Sequence[Batch], context: Context) -> Tensor:
    """The queries' states, batch after batch: (queries, alternatives, width).

    A model that cannot unite gets each query as several alternatives, of which an entity's best score counts.
    """
    placed, stages = _schedule(tuple(batch.shape for batch in batches), model.unites)
    slots = [torch.as_tensor(batch.slots, dtype=torch.long, device=model.device) for batch in batches]
    states: dict[tuple[int, int], Tensor] = {}
    for stage in stages:
        members = [(index, placed[index][position]) for index, position in stage]
        counts = [len(slots[index]) for index, _ in members]
        at = replace(context, sites=tuple(node.site for _, node in members), counts=tuple(counts))
        first = members[0][1]
        inputs = [
            _cat([states.pop((index, node.inputs[branch])) for index, node in members])
            for branch in range(len(first.inputs))
        ]
        match first.tree:
            case Anchor():
                result = model.anchor(_own_column(members, slots), at)
            case Among():
                sets = [node.tree.members for _, node in members if isinstance(node.tree, Among)]
                result = _cat([model.among(entities, count) for entities, count in zip(sets, counts, strict=True)])
            case Follow():
                result = model.project(inputs[0], _own_column(members, slots), at)
            case Compare():
                tests = [node.tree.test for _, node in members if isinstance(node.tree, Compare)]
                result = _cat(list(map(model.compare, inputs[0].split(counts), tests)))
            case And():
                result = model.intersect(torch.stack(inputs), at)
            case Or():
                result = model.unite(torch.stack(inputs), at)
            case Not():
                result = model.negate(inputs[0], at)
        states.update(zip(stage, result.split(counts) if len(counts) > 1 else [result], strict=True))
    roots = [[state for (owner, _), state in states.items() if owner == index] for index in range(len(batches))]
    most = max(map(len, roots))
    if most == 1:
        return _cat([options[0] for options in roots])[:, None]
    return _cat([torch.stack(options + options[:1] * (most - len(options)), dim=1) for options in roots])


def scoring(context: Context, batches: Sequence[Batch]) -> Context:
    """The context in which the states of `batches` are scored."""
    placed, _ = _schedule(tuple(batch.shape for batch in batches), True)
    return replace(
        context, sites=tuple(nodes[-1].site for nodes in placed), counts=tuple(len(b.slots) for b in batches)
    )


def sites_of(model: QueryModel, shape: Tree) -> list[Site]:
    placed, _ = _schedule((shape,), model.unites)
    return [node.site for node in placed[0]]


@torch.no_grad()
def score_entities(model: QueryModel, batch: Batch, context: Context) -> Tensor:
    """(queries, entities); higher is likelier."""
    states = execute(model, [batch], context)
    scores = model.rank(states.flatten(0, 1), scoring(context, [batch]))
    return scores if states.shape[1] == 1 else scores.unflatten(0, states.shape[:2]).amax(1)


@lru_cache(maxsize=1024)
def _schedule(shapes: tuple[Tree, ...], unites: bool) -> tuple[list[list[Placed]], list[list[tuple[int, int]]]]:
    """Each shape's nodes, and the stages that compute them.

    Like operators at one height share a call, across branches and shapes: on a few rows a call costs as much as
    reading its weights, however few the rows.
    """
    placed = [place(shape if unites else any_of(alternatives(shape)), shape) for shape in shapes]
    stages: dict[tuple[int, str, int], list[tuple[int, int]]] = defaultdict(list)
    for index, nodes in enumerate(placed):
        for position, node in enumerate(nodes):
            if unites or not isinstance(node.tree, Or):
                stages[node.height, node.site.operator, len(node.inputs)].append((index, position))
    return placed, [stages[key] for key in sorted(stages)]


def _own_column(members: list[tuple[int, Placed]], slots: list[Tensor]) -> Tensor:
    return _cat([slots[index][:, numbers(node.tree)[-1]] for index, node in members])


def _cat(parts: list[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(parts)
