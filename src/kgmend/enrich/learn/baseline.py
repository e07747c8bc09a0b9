"""The baseline: a best-first search over linear pipelines of the paper's operators, as in DEER 2015."""

from dataclasses import dataclass

from kgmend.enrich.example.facts import Facts
from kgmend.enrich.learn.fitness import f1
from kgmend.enrich.learn.plan import Plan, PlannedStep
from kgmend.enrich.learn.table import Problem
from kgmend.enrich.operators.link import Link
from kgmend.enrich.operators.merge import Merge

_MOST_NODES = 50
_PRICE_OF_A_STEP = 0.01


@dataclass(frozen=True)
class _Node:
    plan: Plan
    output: Facts
    score: float
    """The F1 of the triples alone, which gives no credit for a half-finished rewrite."""


def best_first(problem: Problem, link: Link | None = None) -> Plan:
    """Several sources are merged first, since a linear pipeline has one input."""
    sources, target = problem.sources, problem.trials.target
    start = (PlannedStep(Merge(), tuple(range(len(sources)))),) if len(sources) > 1 else ()
    union = Facts.union(sources)
    nodes = [_Node(start, union, f1(union.set, target.set))]
    leaves = list(nodes)

    def promise(node: _Node) -> float:
        return node.score - _PRICE_OF_A_STEP * len(node.plan)

    while leaves and len(nodes) <= _MOST_NODES and max(node.score for node in nodes) < 1:
        parent = max(leaves, key=promise)
        leaves.remove(parent)
        operators = [gene.configure((parent.output,)) for gene in problem.genes if gene.arity == 1]
        for operator in filter(None, [*operators, link]):
            output = problem.trials.apply(operator, (parent.output,))
            if all(output != node.output for node in nodes):
                step = PlannedStep(operator, (len(sources) + len(parent.plan) - 1,))
                nodes.append(_Node((*parent.plan, step), output, f1(output.set, target.set)))
                leaves.append(nodes[-1])
    return max(nodes, key=lambda node: (node.score, -len(node.plan))).plan
