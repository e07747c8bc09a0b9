"""ADAGIO's genotype: a table of operator types and their wiring, in which any row may be the output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from kgmend.enrich.example.facts import Facts
from kgmend.enrich.learn.plan import Plan, PlannedStep
from kgmend.enrich.learn.trials import Trials
from kgmend.enrich.operators import Operator

Inputs = tuple[Facts, ...]


@dataclass(frozen=True, eq=False)
class Gene:
    """A type of operator with a number of inputs."""

    name: str
    arity: int
    configure: Callable[[Inputs], Operator | None]
    """Its settings for these inputs and the target; None if it has nothing to do."""
    applicability: Callable[[Inputs], float]


class Row(NamedTuple):
    gene: Gene
    inputs: tuple[int, ...]
    """Sources count from 0, and the rows follow them."""


# Only the rows after the sources, which never change.
Table = tuple[Row, ...]


class Cell(NamedTuple):
    operator: Operator | None
    output: Facts
    fitness: float


class Individual(NamedTuple):
    table: Table
    graphs: list[Facts]
    """The sources, and each row's output."""
    best: int
    """The number of the row that gives the effective phenotype."""
    fitness: float


@dataclass
class Problem:
    trials: Trials
    genes: Sequence[Gene]
    fitness: Callable[[Facts], float]
    price: float = 0.0
    """What a unit of length takes off the fitness. The paper has none."""
    _cells: dict[tuple[Gene, Inputs], Cell] = field(default_factory=dict)
    _scores: dict[tuple[Gene, Inputs], float] = field(default_factory=dict)

    @property
    def sources(self) -> Sequence[Facts]:
        return self.trials.evidence.before

    @property
    def work(self) -> int:
        """How many distinct things have been computed: a measure of effort that does not depend on the machine."""
        return len(self._cells) + len(self._scores) + len(self.trials)

    def cell(self, gene: Gene, inputs: Inputs) -> Cell:
        found = self._cells.get((gene, inputs))
        if found is None:
            operator = gene.configure(inputs)
            output = self.trials.apply(operator, inputs) if operator else inputs[0]
            found = self._cells[gene, inputs] = Cell(operator, output, self.fitness(output))
        return found

    def applicability(self, gene: Gene, inputs: Inputs) -> float:
        if (gene, inputs) not in self._scores:
            self._scores[gene, inputs] = max(0.0, gene.applicability(inputs))
        return self._scores[gene, inputs]

    def evaluate(self, table: Table) -> Individual:
        graphs, lengths = list(self.sources), [0.0] * len(self.sources)
        best, fitness = 0, float("-inf")
        for gene, inputs in table:
            operator, output, own = self.cell(gene, tuple([graphs[number] for number in inputs]))
            if self.price:
                lengths.append(sum(lengths[n] for n in set(inputs)) + (operator.length() if operator else 0))
                own -= self.price * lengths[-1]
            if own > fitness:
                best, fitness = len(graphs), own
            graphs.append(output)
        return Individual(table, graphs, best, fitness)

    def phenotype(self, individual: Individual) -> Table:
        """The rows that the best row depends on, renumbered, with no row whose output equals one of its inputs."""
        count, graphs = len(self.sources), individual.graphs
        stands_for = list(range(count))
        for number, row in enumerate(individual.table, count):
            same = [n for n in row.inputs if graphs[n] is graphs[number]]
            stands_for.append(stands_for[same[0]] if same else number)
        needed = {stands_for[individual.best]}
        for number in reversed(range(count, individual.best + 1)):
            if number in needed:
                needed.update(stands_for[n] for n in individual.table[number - count].inputs)
        places = {old: new for new, old in enumerate(sorted(needed | set(range(count))))}
        rows = [individual.table[number - count] for number in places if number >= count]
        return tuple(Row(gene, tuple(places[stands_for[n]] for n in inputs)) for gene, inputs in rows)

    def plan(self, individual: Individual) -> Plan:
        graphs, steps = list(self.sources), []
        for gene, inputs in self.phenotype(individual):
            operator, output, _ = self.cell(gene, tuple(graphs[number] for number in inputs))
            assert operator, "a row without settings is a no-op, which no phenotype holds"
            steps.append(PlannedStep(operator, inputs))
            graphs.append(output)
        return tuple(steps)

    def random_row(self, number: int, rng: Random) -> Row:
        arity = rng.randint(1, min(number, 2))
        gene = rng.choice([gene for gene in self.genes if gene.arity <= arity])
        return Row(gene, tuple(rng.randrange(number) for _ in range(gene.arity)))

    def filled(self, rows: Table, size: int, rng: Random) -> Table:
        """The rows, and random ones up to `size` with the sources."""
        return rows + tuple(self.random_row(number, rng) for number in range(len(self.sources) + len(rows), size))


def pinned(plan: Plan) -> Table:
    """Rows that keep the plan's settings, whatever their inputs become."""

    def gene(operator: Operator, arity: int) -> Gene:
        return Gene(operator.op, arity, lambda _: operator, lambda _: 1.0)

    return tuple(Row(gene(operator, len(inputs)), inputs) for operator, inputs in plan)
