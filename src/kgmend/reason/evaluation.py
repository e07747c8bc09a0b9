"""Choosing what to evaluate a model on, and tabulating the result."""

from collections.abc import Sequence
from copy import copy
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from kgmend.errors import KgmendError
from kgmend.progress import Progress
from kgmend.reason.data import betae
from kgmend.reason.data.dataset import Dataset, load_dataset, split_folder
from kgmend.reason.examples import read_examples
from kgmend.reason.models.context import Context
from kgmend.reason.models.search import Search
from kgmend.reason.query.edges import Edges, Ids, Splits, with_inverses
from kgmend.reason.query.sampling import sample_split
from kgmend.reason.query.sets import QuerySet, renumbered
from kgmend.reason.query.shapes import NEGATION_TYPES, POSITIVE_TYPES, SHAPES, TEST_TYPES
from kgmend.reason.ranking import Metrics, link_metrics, measure
from kgmend.reason.training.fitting import Fitted

_TERMS_WORTH_COMPILING = 2e10


@dataclass(frozen=True)
class Evaluation:
    """`table` has a row for each query type, then their means: type, queries, and mrr and hits in percent."""

    description: str
    table: pl.DataFrame

    def __str__(self) -> str:
        with pl.Config(tbl_rows=-1, float_precision=1):
            return f"{self.description}\n{self.table}"


@dataclass(frozen=True)
class _Test:
    description: str
    sets: list[QuerySet]
    visible: Edges
    links: tuple[Ids, Edges] | None = None


def evaluate(
    dataset: Dataset, fitted: Fitted, queries: Path | None, count: int, compiled: bool | None, progress: Progress
) -> Evaluation:
    types = TEST_TYPES["multi-hop" if fitted.setting == "multi-hop" else "efo1"]
    sampled = [name for name in types if fitted.model.can_answer(SHAPES[name])]
    if queries is None:
        test = _validation(dataset.splits, sampled, count, progress)
    elif queries.is_dir():
        test = _benchmark(dataset, queries, sampled, count, progress)
    else:
        description = f"The answers in {queries} that the graph does not state."
        visible = dataset.splits.index(dataset.learnable_facts())
        test = _Test(description, read_examples(queries, dataset, for_training=False), visible)
    model = copy(fitted.model)
    if isinstance(model, Search):
        model.know(test.visible)
    sets = [queries for queries in test.sets if model.can_answer(queries.shape)]
    if skipped := [queries.name for queries in test.sets if not model.can_answer(queries.shape)]:
        progress.note(f"A {model.name} model cannot negate, so {', '.join(skipped)} are left out.")
    if not sets:
        raise KgmendError(f"{queries or 'The validation split'}: no query has an answer that the model must predict.")
    if compiled is None:
        architecture = model.architecture
        compiled = sum(map(len, sets)) * architecture.entities * architecture.dimension >= _TERMS_WORTH_COMPILING
    rows = measure(model, sets, Context(adapter=fitted.adaptation, compiled=compiled), progress)
    order = {name: position for position, name in enumerate(SHAPES)}
    rows = _with_means(sorted(rows, key=lambda row: order.get(row.type, len(order))))
    if isinstance(model, Search) and test.links:
        rows.append(link_metrics(model, with_inverses(test.links[0]), test.links[1]))
    table = pl.DataFrame([asdict(row) for row in rows]).with_columns(pl.col(pl.Float64) * 100)
    return Evaluation(f"{test.description} Filtered, in percent; ties take their expected rank.", table)


def _validation(splits: Splits, types: Sequence[str], count: int, progress: Progress) -> _Test:
    if not len(splits.valid):
        raise KgmendError("The model has no validation edges: its graph was too small, or had no valid file.")
    small, large = splits.graphs("valid")
    return _Test(
        f"Validation split, which also chose when to stop training: queries sampled from {len(splits.valid):,} "
        "held-out edges, hidden from the model.",
        sample_split(splits, "valid", types, count, 1, progress),
        small,
        (splits.valid, large),
    )


def _benchmark(dataset: Dataset, folder: Path, types: Sequence[str], count: int, progress: Progress) -> _Test:
    if not split_folder(folder):
        raise KgmendError(f"{folder}: not a benchmark, because it has no train file. `kgmend sample` makes one.")
    theirs = load_dataset(folder, with_test=True, progress=progress)
    entity_ids, relation_ids = _matching(theirs, dataset, folder)
    ours, parts = dataset.splits, (theirs.splits.train, theirs.splits.valid, theirs.splits.test)
    train, valid, test = (
        np.column_stack([entity_ids[part[:, 0]], relation_ids[part[:, 1]], entity_ids[part[:, 2]]]) for part in parts
    )
    splits = replace(ours, train=train, valid=valid, test=test)
    small, large = splits.graphs("test")
    if leaked := np.count_nonzero(dataset.known.holds(test) & ~small.holds(test)):
        raise KgmendError(
            f"{folder}: the model already knows {leaked:,} of its {len(test):,} test edges, so a score would mean "
            f"nothing. Train on that folder: kgmend train {folder} -o MODEL"
        )
    if betae.has_queries(folder, "test"):
        stored = betae.read_queries(folder, "test", theirs.splits)
        origin, sets = "Test queries of", [renumbered(q, entity_ids, relation_ids, ours.entities) for q in stored]
    else:
        origin, sets = "Queries sampled from the test edges of", sample_split(splits, "test", types, count, 1, progress)
    seen = dataset.learnable_facts()
    description = f"{origin} {folder}; the model sees its own {len(seen):,} edges."
    return _Test(description, sets, ours.index(seen), (test, large) if len(test) else None)


def _matching(theirs: Dataset, ours: Dataset, folder: Path) -> tuple[Ids, Ids]:
    """The model's number for each of the benchmark's entities and relations, matched by name."""
    found = []
    for kind, table, step in (("entities", "nodes", 1), ("relations", "predicates", 2)):
        wanted, known = (
            getattr(d.vocabulary, table)["term"][: getattr(d.splits, kind) // step] for d in (theirs, ours)
        )
        ids = wanted.replace_strict(known, pl.int_range(len(known), eager=True), default=None)
        if len(missing := wanted.filter(ids.is_null())):
            raise KgmendError(
                f"{folder}: the model lacks {len(missing):,} of its {kind}, such as {missing[0]}. "
                "Was it trained on another graph?"
            )
        found.append((step * ids.to_numpy()[:, None] + np.arange(step)).ravel())
    return found[0], found[1]


def _with_means(rows: list[Metrics]) -> list[Metrics]:
    """Types count equally, as in the literature."""
    groups = {"avg_p": POSITIVE_TYPES, "avg_n": NEGATION_TYPES, "mean": tuple(row.type for row in rows)}
    means = []
    for name, types in groups.items():
        if members := [row for row in rows if row.type in types]:
            values = np.mean([(row.mrr, row.hits1, row.hits3, row.hits10) for row in members], axis=0).tolist()
            means.append(Metrics(name, sum(row.queries for row in members), *values))
    return rows + means
