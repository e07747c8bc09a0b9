"""ADAGIO's hardest task with each learner, every seed in a fresh process so that nothing is cached.

Usage: python benchmarks/enrich_six_operators.py DATA [--seeds N] [--presets default paper greedy evolution]
"""

import argparse
import multiprocessing
from pathlib import Path
from statistics import mean

from enrich_common import birthplace_link, change_f1, shared_task

import kgmend


def attempt(data, preset, seed):
    task = shared_task(data, "six-operators")
    link = birthplace_link("<https://data.example.com/birthPlace>") if preset in ("paper", "greedy") else None
    pipeline = kgmend.learn(
        task.sources,
        before=task.before,
        after=task.after,
        references=task.references,
        preset=preset,
        seed=seed,
        link=link,
    )
    result = pipeline.run(*task.sources, references=task.references)
    return (
        pipeline.report.fitness,
        pipeline.report.generations,
        pipeline.report.seconds,
        change_f1(task.sources, result, task.wanted),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--presets", nargs="+", default=["default", "paper", "greedy"])
    options = parser.parse_args()
    print(
        "| learner | seeds with fitness 1 | mean fitness | generations "
        "| learning, s | change F1 |\n|---|---:|---:|---:|---:|---:|"
    )
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for preset in options.presets:
            seeds = 1 if preset == "greedy" else options.seeds  # The baseline draws no random numbers.
            runs = pool.starmap(attempt, [(options.data, preset, seed) for seed in range(seeds)], chunksize=1)
            fitness, generations, seconds, f1 = map(mean, zip(*runs, strict=True))
            exact = sum(run[0] == 1 for run in runs)
            print(
                f"| {preset} | {exact} of {seeds} | {fitness:.3f} | {generations:.0f} | {seconds:.2f} | {f1:.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
