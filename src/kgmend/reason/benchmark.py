"""Writing a query benchmark for any graph."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from kgmend.errors import KgmendError
from kgmend.graph import Source
from kgmend.outputs import check_folder, replacing
from kgmend.progress import SILENT, Progress
from kgmend.reason.data import betae
from kgmend.reason.data.dataset import load_dataset
from kgmend.reason.query.sampling import HARD_ANSWER_CAP, sample_split
from kgmend.reason.query.shapes import STANDARD_TYPES, TRAINING_TYPES, shape_named, type_name


def sample(
    graph: Source,
    output: str | os.PathLike[str],
    *,
    types: Sequence[str] = (),
    count: int = 1000,
    train_count: int = 5000,
    max_answers: int = HARD_ANSWER_CAP,
    seed: int = 0,
    progress: Progress = SILENT,
) -> pl.DataFrame:
    """Write a folder in BetaE's format. Returns how many queries of each type each split got.

    `types` are names such as 2p, or shapes such as i(p(e),n(p(e))); by default, BetaE's 14. Every 1p query is taken.
    """
    chosen = list({type_name(shape_named(name)): name for name in types}.values())
    check_folder(Path(output), betae.FILES)
    dataset = load_dataset(graph, with_test=True, seed=seed, progress=progress)
    splits, rows = dataset.splits, []
    with replacing(Path(output)) as draft:
        draft.mkdir()
        betae.write_graph(draft, dataset.vocabulary, splits)
        for split in ("test", "valid", "train"):
            training = split == "train"
            names = chosen or (TRAINING_TYPES["efo1"] if training else STANDARD_TYPES)
            wanted = train_count if training else count
            sets = sample_split(splits, split, names, wanted, seed, progress, max_answers, every_1p=True)
            if split == "test" and not sets:
                raise KgmendError(
                    f"The graph gives no test query of type {', '.join(names)}: it has {len(splits.train):,} "
                    f"training edges and {len(splits.test):,} to test on."
                )
            betae.write_queries(draft, split, sets)
            rows += [(queries.name, split, len(queries)) for queries in sets]
    counts = pl.DataFrame(rows, ["type", "split", "queries"], orient="row")
    return counts.pivot("split", on_columns=["train", "valid", "test"], index="type").fill_null(0)
