"""The queries that an embedding model trains and validates on."""

from collections.abc import Sequence

import numpy as np

from kgmend.progress import Progress
from kgmend.reason.options import TrainingOptions
from kgmend.reason.query.edges import Edges, Splits
from kgmend.reason.query.sampling import nonempty, sample_queries
from kgmend.reason.query.sets import QuerySet
from kgmend.reason.query.shapes import NEGATION_TYPES, SHAPES, TRAINING_TYPES
from kgmend.reason.training.budget import DEFAULT_MINUTES

PAPER_FEW_SHOT = 0.001
_QUERIES_A_MINUTE = 1000


def training_queries(
    splits: Splits, setting: str, options: TrainingOptions, provided: Sequence[QuerySet], progress: Progress
) -> list[QuerySet]:
    """Every 1p query and a share of each other type, taken from `provided` or else sampled."""
    rng = np.random.default_rng([options.seed, 1])
    empty, graph = splits.graphs("train")
    share = options.few_shot or (PAPER_FEW_SHOT if options.paper else None)
    affordable = _QUERIES_A_MINUTE * (options.minutes or DEFAULT_MINUTES)
    if options.steps:
        affordable = min(affordable, 50 * options.steps)
    by_name = {queries.name: queries for queries in provided}
    found = []
    for done, name in enumerate(TRAINING_TYPES[setting]):
        progress.update("Sampling training queries", done, len(TRAINING_TYPES[setting]), name)
        if name in by_name:
            count = len(by_name[name])
            kept = count if name == "1p" else max(1, int(count * (share or 1)))
            found.append(by_name[name].take(rng.permutation(count)[:kept]))
        else:
            portion = share or min(1, affordable / len(graph.keys))
            count = len(graph.keys) if name == "1p" else max(1, int(full_count(name, graph) * portion))
            found.append(sample_queries(SHAPES[name], count, empty, graph, rng))
    return nonempty(found, "train", progress)


def full_count(name: str, graph: Edges) -> int:
    """BetaE's number of training queries: one for each 1p query, and a tenth of that with negation."""
    return max(1, len(graph.keys) // 10) if name in NEGATION_TYPES else len(graph.keys)
