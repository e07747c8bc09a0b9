"""ADAGIO's genetic search."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from random import Random
from statistics import fmean

from kgmend.enrich.learn import variation
from kgmend.enrich.learn.table import Individual, Problem, Table
from kgmend.progress import SILENT, Progress


@dataclass(frozen=True)
class Settings:
    """The paper's constants. Those that it leaves out are from DEER's source of September 2019."""

    population: int = 30
    rows: int = 10
    tournament: int = 3
    tournament_probability: float = 0.75
    offspring: float = 1.0
    """The paper's alpha."""
    mutation_probability: float = 0.5
    """The paper's sigma, for each table."""
    mutation_rate: float = 0.5
    """The paper's rho, for each row."""
    compaction: float = 0.5
    subgraph_merging: bool = True
    broadcasting: float = 0.5
    """The share of mutations that broadcast preconditions; the others replace whole rows."""
    generations: int = 2000
    window: int = 10
    spread: float = 0.1
    decay: float = 0.8
    detections: int = 5
    work: float = float("inf")
    """Stop once `Problem.work` has grown by this much."""


@dataclass(frozen=True)
class Evolution:
    best: Individual
    history: list[float]
    """The best fitness in each generation, the initial one first."""


def tournament(population: Sequence[Individual], settings: Settings, rng: Random) -> Individual:
    entrants = sorted(rng.choices(population, k=settings.tournament), key=lambda member: -member.fitness)
    return next((member for member in entrants[:-1] if rng.random() < settings.tournament_probability), entrants[-1])


class Convergence:
    """Detects a stalled population, and then raises the mutation settings to 1, from where they decay."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.probability, self.rate = settings.mutation_probability, settings.mutation_rate
        self.best, self.stalled, self.detections = float("-inf"), 0, 0

    def observe(self, fitnesses: Sequence[float]) -> None:
        settings = self.settings
        self.probability = max(settings.mutation_probability, self.probability * settings.decay)
        self.rate = max(settings.mutation_rate, self.rate * settings.decay)
        centre = fmean(fitnesses)
        spread = sqrt(fmean([(fitness - centre) ** 2 for fitness in fitnesses]))
        is_stalled = max(fitnesses) == self.best and spread <= settings.spread
        self.best, self.stalled = max(fitnesses), (self.stalled + 1) * is_stalled
        if self.stalled == settings.window:
            self.probability = self.rate = 1.0
            self.stalled, self.detections = 0, self.detections + 1


def evolve(
    problem: Problem, settings: Settings, seed: int, start: Sequence[Table] = (), progress: Progress = SILENT
) -> Evolution:
    """Search until a row fits exactly, the population has converged too often, or a limit is reached."""
    rng, convergence = Random(seed), Convergence(settings)
    size = max(settings.rows, len(problem.sources) + 3 + max(map(len, start), default=0))
    most_work = problem.work + settings.work
    population: list[Individual] = []
    for rows in [*start, *[()] * (settings.population - len(start))]:
        population.append(problem.evaluate(problem.filled(rows, size, rng)))
        if problem.work > most_work:
            break
    history = []
    while True:
        best = max(population, key=lambda member: member.fitness)
        history.append(best.fitness)
        progress.update("Searching", len(history), None, f"generation {len(history)}")
        convergence.observe([member.fitness for member in population])
        is_exact = problem.fitness(best.graphs[best.best]) == 1
        is_spent = len(history) >= settings.generations or problem.work > most_work
        if is_exact or is_spent or convergence.detections == settings.detections:
            return Evolution(best, history)
        tables = _next_tables(population, problem, settings, rng)
        population = [best]
        for table in tables:
            if rng.random() < convergence.probability:
                table = variation.mutated(table, convergence.rate, settings.broadcasting, problem, rng)
            population.append(problem.evaluate(table))
            if problem.work > most_work:
                break


def _next_tables(population: list[Individual], problem: Problem, settings: Settings, rng: Random) -> list[Table]:
    """Children, and then survivors, for every place but the elite's."""
    places = settings.population - 1
    tables: list[Table] = []
    while 1 + len(tables) < int(settings.offspring * settings.population):
        a, b = (tournament(population, settings, rng) for _ in range(2))
        if settings.subgraph_merging:
            tables += variation.subgraph_merging(a, b, problem, rng)
        else:
            tables += variation.single_point(a.table, b.table, rng)
    tables += [tournament(population, settings, rng).table for _ in range(places - len(tables))]
    return [
        variation.compacted(problem.evaluate(table), problem, rng) if rng.random() < settings.compaction else table
        for table in tables[:places]
    ]
