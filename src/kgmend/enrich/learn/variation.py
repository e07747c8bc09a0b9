"""Crossover and mutation of tables."""

from random import Random

from kgmend.enrich.example.facts import Facts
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


def broadcast(wired: tuple[int, ...], graphs: list[Facts], problem: Problem, rng: Random) -> Row:
    """Precondition broadcasting: a roulette over how applicable each operator says it is to the row's inputs."""
    rows, scores = problem.broadcast(wired, graphs)
    return rng.choices(rows, scores)[0] if any(scores) else rows[0]


def mutated(table: Table, rate: float, broadcasting: float, problem: Problem, rng: Random) -> Table:
    """One mutator for the whole table, applied to each row with probability `rate`."""
    if rng.random() >= broadcasting:
        numbered = enumerate(table, len(problem.sources))
        return tuple([problem.random_row(number, rng) if rng.random() < rate else row for number, row in numbered])
    graphs, rows = list(problem.sources), []
    for row in table:
        rows.append(broadcast(row.inputs, graphs, problem, rng) if rng.random() < rate else row)
        graphs.append(problem.cell(rows[-1], graphs).output)
    return tuple(rows)
