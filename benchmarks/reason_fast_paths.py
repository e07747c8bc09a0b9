"""Do the fast paths cost accuracy? Train the same model both ways over several seeds, and compare validation MRR."""

import argparse
from pathlib import Path
from statistics import fmean, stdev

from kgmend.reason.data.dataset import load_dataset
from kgmend.reason.options import TrainingOptions
from kgmend.reason.query.sampling import sample_split
from kgmend.reason.query.shapes import TEST_TYPES
from kgmend.reason.training.fitting import GivenQueries, fit_model

PATHS = {
    "float32, own negatives, no compiler": {"precision": "float32", "sharing": 1, "compile": False},
    "bfloat16, shared negatives, compiled": {"precision": "bfloat16", "sharing": 32, "compile": True},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path)
    parser.add_argument("--models", nargs="+", default=["logice"])
    parser.add_argument("--meta", default="none")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--dimension", type=int, default=32)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    splits = load_dataset(arguments.graph).splits
    given = GivenQueries(validation=sample_split(splits, "valid", TEST_TYPES["epfo"], 500, 0))
    fixed = {"setting": "epfo", "few_shot": 0.01, "batch": 512, "negatives": 128, "meta": arguments.meta}
    for model in arguments.models:
        for name, path in PATHS.items():
            options = {"model": model, "steps": arguments.steps, "dimension": arguments.dimension, **fixed, **path}
            runs = [fit_model(splits, TrainingOptions(seed=seed, **options), given) for seed in range(arguments.seeds)]
            mrrs = [100 * run.history.best_mrr for run in runs]
            print(f"| {model} | {name} | {fmean(mrrs):.2f} ± {stdev(mrrs):.2f} |", flush=True)


if __name__ == "__main__":
    main()
