"""ADAGIO's genotype: a table of operator types and their wiring, in which any row may be the output."""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, product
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


@dataclass(slots=True)
class Individual:
    table: Table
    graphs: list[Facts]
    """The sources, and each row's output."""
    best: int
    """The number of the row that gives the effective phenotype."""
    fitness: float
    phenotype: Table | None = None
    """Kept once `Problem.phenotype` has worked it out."""


def _key(row: Row, graphs: Sequence[Facts]) -> tuple[object, ...]:
    """Equal graphs are one object, which the trials keep alive, so its identity stands for its content."""
    gene, inputs = row
    return (gene, id(graphs[inputs[0]])) if len(inputs) == 1 else (gene, *[id(graphs[number]) for number in inputs])


@dataclass
class Problem:
    trials: Trials
    genes: Sequence[Gene]
    fitness: Callable[[Facts], float]
    price: float = 0.0
    """What a unit of length takes off the fitness. The paper has none."""
    _cells: dict[tuple[object, ...], Cell] = field(default_factory=dict)
    _rows: dict[int, tuple[list[Row], list[float]]] = field(default_factory=dict)
    _broadcasts: dict[tuple[object, ...], tuple[list[Row], list[float]]] = field(default_factory=dict)
    _scores: dict[tuple[object, ...], float] = field(default_factory=dict)

    @property
    def sources(self) -> Sequence[Facts]:
        return self.trials.evidence.before

    @property
    def work(self) -> int:
        """How many distinct things have been computed: a measure of effort that does not depend on the machine."""
        return len(self._cells) + len(self._scores) + len(self.trials)

    def cell(self, row: Row, graphs: Sequence[Facts]) -> Cell:
        key = _key(row, graphs)
        found = self._cells.get(key)
        if found is None:
            inputs = tuple(graphs[number] for number in row.inputs)
            operator = row.gene.configure(inputs)
            output = self.trials.apply(operator, inputs) if operator else inputs[0]
            found = self._cells[key] = Cell(operator, output, self.fitness(output))
        return found

    def applicability(self, row: Row, graphs: Sequence[Facts]) -> float:
        key = _key(row, graphs)
        if key not in self._scores:
            self._scores[key] = max(0.0, row.gene.applicability(tuple(graphs[number] for number in row.inputs)))
        return self._scores[key]

    def broadcast(self, wired: tuple[int, ...], graphs: Sequence[Facts]) -> tuple[list[Row], list[float]]:
        """A row of each operator for these inputs, and its applicability. A unary one takes the better input."""
        key = (wired, id(graphs[wired[0]]), id(graphs[wired[-1]]))
        if key not in self._broadcasts:
            ends = (wired[0], wired[-1])
            choices = [[Row(g, (n,)) for n in ends] if g.arity == 1 else [Row(g, ends)] for g in self.genes]
            rows = [max(own, key=lambda row: self.applicability(row, graphs)) for own in choices]
            self._broadcasts[key] = rows, [self.applicability(row, graphs) for row in rows]
        return self._broadcasts[key]

    def evaluate(self, table: Table) -> Individual:
        graphs, lengths = list(self.sources), [0.0] * len(self.sources)
        best, fitness = 0, float("-inf")
        for row in table:
            operator, output, own = self.cell(row, graphs)
            if self.price:
                lengths.append(sum(lengths[n] for n in set(row.inputs)) + (operator.length() if operator else 0))
                own -= self.price * lengths[-1]
            if own > fitness:
                best, fitness = len(graphs), own
            graphs.append(output)
        return Individual(table, graphs, best, fitness)

    def phenotype(self, individual: Individual) -> Table:
        """The rows that the best row depends on, renumbered, with no row whose output equals one of its inputs."""
        if individual.phenotype is None:
            individual.phenotype = self._extract(individual)
        return individual.phenotype

    def _extract(self, individual: Individual) -> Table:
        count, graphs = len(self.sources), individual.graphs
        stands_for = list(range(count))
        for number, row in enumerate(individual.table[: individual.best - count + 1], count):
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
        for row in self.phenotype(individual):
            operator, output, _ = self.cell(row, graphs)
            assert operator, "a row without settings is a no-op, which no phenotype holds"
            steps.append(PlannedStep(operator, row.inputs))
            graphs.append(output)
        return tuple(steps)

    def random_row(self, number: int, rng: Random) -> Row:
        """An in-degree, then an operator of at most that in-degree, then its inputs: each uniformly."""
        if number not in self._rows:
            unary = [gene for gene in self.genes if gene.arity == 1]
            draws = [unary, self.genes] if number > 1 else [unary]
            chances = [
                (Row(gene, inputs), 1 / len(genes) / number**gene.arity)
                for genes in draws
                for gene in genes
                for inputs in product(range(number), repeat=gene.arity)
            ]
            self._rows[number] = [row for row, _ in chances], list(accumulate(chance for _, chance in chances))
        rows, bounds = self._rows[number]
        return rows[bisect(bounds, rng.random() * bounds[-1], hi=len(rows) - 1)]

    def filled(self, rows: Table, size: int, rng: Random) -> Table:
        """The rows, and random ones up to `size` with the sources."""
        return rows + tuple(self.random_row(number, rng) for number in range(len(self.sources) + len(rows), size))


def pinned(plan: Plan) -> Table:
    """Rows that keep the plan's settings, whatever their inputs become."""

    def gene(operator: Operator, arity: int) -> Gene:
        return Gene(operator.op, arity, lambda _: operator, lambda _: 1.0)

    return tuple(Row(gene(operator, len(inputs)), inputs) for operator, inputs in plan)
