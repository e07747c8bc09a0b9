"""A GRAPH argument, read as a vocabulary and integer splits."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from kgmend.errors import KgmendError
from kgmend.graph import Graph, Source, columns, read
from kgmend.progress import SILENT, Progress
from kgmend.reason.data import betae
from kgmend.reason.data.labels import read_labels, stated_labels, with_labels
from kgmend.reason.data.vocabulary import Vocabulary
from kgmend.reason.predictions import PREDICTED_GRAPH
from kgmend.reason.query.edges import Edges, Ids, Splits
from kgmend.reason.query.tree import Tree, anchor_columns, numbers

MAX_CATEGORIES = 100
MIN_USES_A_CATEGORY = 4
_MAX_HELD_OUT = 20_000


@dataclass(frozen=True)
class Dataset:
    """`splits` holds the triples that can be learned; their terms and predicates come first in the vocabulary."""

    vocabulary: Vocabulary
    splits: Splits
    facts: Ids
    """Every triple that counts as known when answering, literal values included."""
    categorical: tuple[str, ...] = ()

    @cached_property
    def known(self) -> Edges:
        return Edges(self.facts, len(self.vocabulary.nodes), 2 * len(self.vocabulary.predicates))

    def learnable(self, tree: Tree) -> bool:
        """Whether a model has weights for every entity and relation of the query."""
        return bool(np.all(numbers(tree) < np.where(anchor_columns(tree), self.splits.entities, self.splits.relations)))

    def learnable_facts(self) -> Ids:
        return self.facts[self.splits.covers(self.facts)]

    def predicate_counts(self) -> pl.DataFrame:
        """Each predicate, its number of facts, and whether its missing facts are predicted; the commonest first."""
        predicates = self.vocabulary.predicates["term"]
        return pl.DataFrame(
            {
                "predicate": [self.vocabulary.short(term) for term in predicates],
                "facts": np.bincount(self.facts[:, 1] // 2, minlength=len(predicates)),
                "predicted": np.arange(len(predicates)) < self.splits.relations // 2,
            }
        ).sort("facts", descending=True, maintain_order=True)


def load_dataset(source: Source, with_test: bool = False, seed: int = 0, progress: Progress = SILENT) -> Dataset:
    """A folder of train, valid and test files brings its own splits; any other graph is split at random."""
    folder = split_folder(source)
    if folder and betae.is_betae(folder):
        vocabulary, splits = betae.read_graph(folder, with_test)
        return Dataset(vocabulary, splits, splits.train)
    if not folder:
        dataset = _numbered(read(source, progress=progress), _name(source))
        return replace(dataset, splits=_held_out(dataset.splits, with_test, np.random.default_rng(seed)))
    dataset = _numbered(read(_part(folder, "train") or folder, progress=progress), str(folder), _part(folder, "labels"))
    valid = _learnable_part(dataset, _part(folder, "valid"), progress)
    test = _learnable_part(dataset, _part(folder, "test") if with_test else None, progress)
    return replace(dataset, splits=replace(dataset.splits, valid=valid, test=test))


def stated(quads: pl.DataFrame) -> pl.DataFrame:
    """The distinct triples, but for kgmend's own predictions."""
    return columns.distinct(quads.filter(columns.GRAPH.ne_missing(PREDICTED_GRAPH)).select(columns.TRIPLE))


def learnable(categorical: tuple[str, ...]) -> pl.Expr:
    return ~columns.is_literal(columns.OBJECT) | columns.PREDICATE.is_in(categorical)


def split_folder(source: Source) -> Path | None:
    is_folder = isinstance(source, str | os.PathLike) and Path(source).is_dir()
    return Path(str(source)) if is_folder and _part(Path(str(source)), "train") else None


def _part(folder: Path, name: str) -> Path | None:
    stems = ("valid", "validation", "val", "dev") if name == "valid" else (name,)
    found = sorted(path for path in folder.iterdir() if path.name.lower().partition(".")[0] in stems and path.is_file())
    if len(found) > 1:
        raise KgmendError(f"{folder}: {' and '.join(path.name for path in found)} could each be its {name} file.")
    return found[0] if found else None


def _name(source: Source) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else "The graph"


def _numbered(graph: Graph, name: str, labels: Path | None = None) -> Dataset:
    """Number terms by first appearance, those of learnable triples first."""
    triples = stated(graph.frame)
    values = triples.filter(columns.is_literal(columns.OBJECT)).group_by("predicate", maintain_order=True)
    categorical = values.agg(uses=pl.len(), values=pl.col("object").n_unique()).filter(
        pl.col("values") <= MAX_CATEGORIES, pl.col("uses") >= MIN_USES_A_CATEGORY * pl.col("values")
    )["predicate"]
    links = triples.filter(learnable(tuple(categorical)))
    if links.is_empty():
        content = "only literal values, which are matched but never predicted" if len(triples) else "no triples"
        raise KgmendError(f"{name}: nothing to learn from, because it has {content}.")
    ordered = pl.concat([links, triples.filter(~learnable(tuple(categorical)))])
    ends = pl.concat([ordered["subject"], ordered["object"]])
    nodes = ends.gather(np.arange(len(ends)).reshape(2, -1).T.ravel()).unique(maintain_order=True)
    predicates = ordered["predicate"].unique(maintain_order=True)
    known_labels = stated_labels(triples)
    if labels:
        known_labels = pl.concat([read_labels(labels, pl.concat([nodes, predicates])), known_labels])
    vocabulary = Vocabulary(with_labels(nodes, known_labels), with_labels(predicates, known_labels), graph.prefixes)
    facts = vocabulary.encode(ordered)
    train = facts[: len(links)]
    splits = Splits(int(train[:, ::2].max()) + 1, int(train[:, 1].max()) + 2, train, train[:0], train[:0])
    return Dataset(vocabulary, splits, facts, tuple(categorical))


def _learnable_part(dataset: Dataset, path: Path | None, progress: Progress) -> Ids:
    splits = dataset.splits
    if path is None:
        return splits.train[:0]
    triples = dataset.vocabulary.encode(read(path, progress=progress).frame)
    usable = splits.covers(triples)
    usable[usable] = ~splits.graphs("train")[1].holds(triples[usable])
    if not usable.all():
        progress.note(
            f"{path}: left out {np.count_nonzero(~usable):,} triples that training already has or whose terms it lacks."
        )
    return triples[usable]


def _held_out(splits: Splits, with_test: bool, rng: np.random.Generator) -> Splits:
    """Hold out a twentieth for each split, leaving every entity and relation at least one training triple."""
    triples = splits.train
    order = rng.permutation(len(triples))
    _, first_of_entity = np.unique(triples[order][:, ::2], return_index=True)
    _, first_of_relation = np.unique(triples[order, 1], return_index=True)
    spare = rng.permutation(np.delete(order, np.concatenate([first_of_entity // 2, first_of_relation])))
    count = min(len(triples) // 20, _MAX_HELD_OUT, len(spare) // 2)
    valid, test = spare[:count], spare[count : 2 * count if with_test else count]
    train = np.delete(triples, np.concatenate([valid, test]), axis=0)
    return replace(splits, train=train, valid=triples[valid], test=triples[test])
