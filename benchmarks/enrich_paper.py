"""Rerun the ADAGIO paper's experiments with its published algorithm, and plot fitness against generations.

Usage: python benchmarks/enrich_paper.py DATA [--seeds 50] [--grid-seeds 3] [--plot FILE.svg]   (needs matplotlib)

The seeds of a task share memoised operator results, which changes no result; so no times are given here.
"""

import argparse
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from statistics import mean, median

import numpy as np
from enrich_common import change_f1
from enrich_paper_tasks import LINK, fuzzy, operator_tasks, table_3
from matplotlib.figure import Figure
from scipy import stats

from kgmend.enrich.learn import plan as plans
from kgmend.enrich.learn.api import prepare
from kgmend.enrich.learn.baseline import best_first
from kgmend.enrich.learn.evolution import Settings, evolve
from kgmend.enrich.learn.paper import paper_problem
from kgmend.enrich.learn.search import search
from kgmend.enrich.references import References
from kgmend.graph import Graph
from kgmend.graph.columns import QUAD, distinct

ABLATIONS = {
    "as published": {},
    "no compaction": {"compaction": 0.0},
    "single-point crossover only": {"subgraph_merging": False},
    "no broadcasting": {"broadcasting": 0.0},
}


class Experiment:
    def __init__(self, task):
        self.task, self.link = task, LINK if len(task.sources) > 1 else None
        self.problem = paper_problem(self.trials(), self.link)
        self.whole_f1 = cache(self._whole_f1)

    def trials(self):
        return prepare(
            self.task.sources, self.task.after, self.task.before, references=References(self.task.references)
        )

    def _whole_f1(self, plan):
        frames, runner = [source.frame for source in self.task.sources], self.trials()
        for operator, inputs in plan:
            frames.append(distinct(runner.frame(operator, [frames[n] for n in inputs]).select(QUAD)))
        return change_f1(self.task.sources, Graph(frames[-1]), self.task.wanted)

    def runs(self, seeds, **changes):
        return [evolve(self.problem, replace(Settings(), **changes), seed) for seed in range(seeds)]

    def row(self, name, runs):
        ends = [len(run.history) - 1 for run in runs]
        settled = max(run.history.index(run.history[-1]) for run in runs)
        whole = mean(self.whole_f1(self.problem.plan(run.best)) for run in runs)
        exact, fitness = sum(run.best.fitness == 1 for run in runs), [run.best.fitness for run in runs]
        return (
            f"| {name} | {exact} of {len(runs)} | {mean(fitness):.3f} ± {half_width(fitness):.3f} "
            f"| {settled} | {median(ends):.0f} | {max(ends)} | {whole:.3f} |"
        )

    def other_learners(self):
        greedy = best_first(self.problem, self.link)
        fitness = self.problem.fitness(plans.outputs(greedy, self.problem.sources, self.problem.trials)[-1])
        return (
            f" {fitness:.3f} | {self.whole_f1(greedy):.3f} | "
            f"{self.whole_f1(search(self.trials(), 'default', 0).plan):.3f} |"
        )


def half_width(samples):
    """Of the 95% Student-t interval, along the first axis."""
    return stats.t.ppf(0.975, len(samples) - 1) * np.std(samples, axis=0, ddof=1) / np.sqrt(len(samples))


def plot(histories, path):
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, kind in zip(figure.subplots(1, 2, sharey=True), ("clean", "fuzzy"), strict=True):
        for name, runs in histories.items():
            if name.endswith(kind):
                longest = max(len(history) for history in runs)
                table = np.array([history + history[-1:] * (longest - len(history)) for history in runs])
                shown = np.unique(np.geomspace(1, longest, 60).astype(int)) - 1
                centre, width = table.mean(axis=0)[shown], half_width(table)[shown]
                axes.plot(shown + 1, centre, label=name.partition(",")[0])
                axes.fill_between(shown + 1, centre - width, centre + width, alpha=0.25)
        axes.set(title=kind, xlabel="generation", ylabel="best fitness", xscale="log")
        axes.legend(loc="lower right")
    figure.savefig(path, metadata={"Date": None})


def grid(experiment, seeds):
    levels, alphas = [0.1, 0.3, 0.5, 0.7, 0.9], [0.0, 0.2, 0.4, 0.6, 0.8, 1.0]
    cells = {}
    for alpha, sigma, rho in product(alphas, levels, levels):
        cells[alpha, sigma, rho] = experiment.runs(
            seeds, offspring=alpha, mutation_probability=sigma, mutation_rate=rho
        )
    print("\n| setting | value | exact | mean generations |\n|---|---:|---:|---:|")
    for axis, (name, values) in enumerate((("alpha", alphas), ("sigma", levels), ("rho", levels))):
        for value in values:
            runs = [run for key, found in cells.items() if key[axis] == value for run in found]
            print(
                f"| {name} | {value} | {mean(run.best.fitness == 1 for run in runs):.0%} "
                f"| {mean(len(run.history) - 1 for run in runs):.1f} |"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--grid-seeds", type=int, default=3)
    parser.add_argument("--plot", type=Path, default=Path("adagio-fitness.svg"))
    options = parser.parse_args()
    harder = operator_tasks(options.data)
    tasks = table_3(options.data) | {f"{name}, clean": task for name, task in harder.items()}
    tasks |= {f"{name}, fuzzy": fuzzy(task) for name, task in harder.items()}
    head = "| exact | fitness | last gain | stops: median | latest | change F1 |"
    print(f"| task {head} greedy: fitness | change F1 | default: change F1 |\n|---|{'---:|' * 9}")
    experiments, runs = {name: Experiment(task) for name, task in tasks.items()}, {}
    for name, experiment in experiments.items():
        runs[name] = experiment.runs(options.seeds)
        print(experiment.row(name, runs[name]) + experiment.other_learners(), flush=True)
    plot({name: [run.history for run in found] for name, found in runs.items()}, options.plot)
    print(f"\n| 6 operators, up to 500 generations {head}\n|---|{'---:|' * 6}")
    hardest = experiments["6 operators, clean"]
    for name, changes in ABLATIONS.items():
        print(
            hardest.row(name, hardest.runs(options.seeds, generations=500, **changes)),
            flush=True,
        )
    grid(experiments["4 operators, clean"], options.grid_seeds)


if __name__ == "__main__":
    main()
