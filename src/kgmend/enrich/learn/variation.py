"""Crossover and mutation of tables."""

from random import Random

from kgmend.enrich.learn.table import Individual, Problem, Row, Table

_MERGING_ROW = 0.25


def compacted(individual: Individual, problem: Problem, rng: Random) -> Table:
    """The effective phenotype, followed by random rows."""
    return problem.filled(problem.phenotype(individual), len(individual.graphs), rng)


def single_point(a: Table, b: Table, rng: Random) -> list[Table]:
    cut = rng.randint(1, max(1, len(a) - 2))
    return [a[:cut] + b[cut:], b[:cut] + a[cut:]]


def subgraph_merging(a: Individual, b: Individual, problem: Problem, rng: Random) -> list[Table]:
    """Both phenotypes side by side, sometimes joined by a binary row. If they do not fit, a single-point cross."""
    sources, size = len(problem.sources), len(a.graphs)
    ours, theirs = problem.phenotype(a), problem.phenotype(b)
    joins = rng.random() < _MERGING_ROW
    if sources + len(ours) + len(theirs) + joins > size:
        return single_point(a.table, b.table, rng)
    shifted = tuple(Row(gene, tuple(n + len(ours) * (n >= sources) for n in inputs)) for gene, inputs in theirs)
    # A parent whose phenotype is empty passes on one of the sources.
    ends = (
        sources + len(ours) - 1 if ours else a.graphs.index(a.graphs[a.best]),
        sources + len(ours) + len(theirs) - 1 if theirs else b.graphs.index(b.graphs[b.best]),
    )
    binary = [gene for gene in problem.genes if gene.arity == 2]
    return [problem.filled(ours + shifted + (Row(rng.choice(binary), ends),) * joins, size, rng) for _ in range(2)]


def broadcast(table: Table, position: int, problem: Problem, rng: Random) -> Row:
    """Both phenotypes side by side, sometimes joined by a binary row; single point if they do not fit."""
    graphs, wired = problem.evaluate(table[:position]).graphs, table[position].inputs
    rows, scores = [], []
    for gene in problem.genes:
        wirings = [(number,) for number in wired] if gene.arity == 1 else [(wired[0], wired[-1])]
        scored = [problem.applicability(gene, tuple([graphs[n] for n in inputs])) for inputs in wirings]
        scores.append(max(scored))
        rows.append(Row(gene, wirings[scored.index(scores[-1])]))
    return rng.choices(rows, scores)[0] if any(scores) else rows[0]


def mutated(table: Table, rate: float, broadcasting: float, problem: Problem, rng: Random) -> Table:
    """One mutator for the whole table, applied to each row with probability `rate`."""
    broadcasts = rng.random() < broadcasting
    for position in range(len(table)):
        if rng.random() < rate:
            row = (
                broadcast(table, position, problem, rng)
                if broadcasts
                else problem.random_row(len(problem.sources) + position, rng)
            )
            table = (*table[:position], row, *table[position + 1 :])
    return table
