"""Training, loading and asking a model: the public face of this half."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from kgmend.errors import KgmendError
from kgmend.graph import Source
from kgmend.progress import SILENT, Progress
from kgmend.reason import sparql, storage
from kgmend.reason.answering import answer
from kgmend.reason.data import betae
from kgmend.reason.data.dataset import Dataset, load_dataset, split_folder
from kgmend.reason.evaluation import Evaluation, evaluate
from kgmend.reason.examples import read_examples
from kgmend.reason.hardware import choose_device
from kgmend.reason.models.search import Search
from kgmend.reason.options import TrainingOptions
from kgmend.reason.query.cycles import Cut, cut
from kgmend.reason.query.planner import plan
from kgmend.reason.suggestions import sample_sparql
from kgmend.reason.training.fitting import Fitted, GivenQueries, fit_model

PathLike = str | os.PathLike[str]


class Model:
    """A trained model, with the vocabulary and the facts of its graph. Make one with `train` or `load_model`."""

    def __init__(self, dataset: Dataset, fitted: Fitted) -> None:
        self.dataset, self.fitted = dataset, fitted
        if isinstance(fitted.model, Search):
            fitted.model.know(dataset.known)

    def ask(self, query: str, top: int | None = 10, explain: bool = False) -> pl.DataFrame:
        """Answer a SPARQL SELECT of one variable, as the columns answer, label, score and known.

        Every known answer comes first, then the `top` likeliest others; None ranks every entity. `explain` adds the
        column evidence, with the edges of each answer's best derivation.
        """
        cuts, limit = self._planned(query)
        return answer([cuts], self.dataset, self.fitted, top, explain)[0][:limit]

    def ask_many(self, queries: Sequence[str], top: int | None = 10, explain: bool = False) -> pl.DataFrame:
        """As `ask`, in batches. The first column, query, numbers the queries from 1."""
        if not queries:
            raise KgmendError("There are no queries.")
        planned = []
        for number, query in enumerate(queries, 1):
            try:
                planned.append(self._planned(query))
            except KgmendError as error:
                raise KgmendError(f"query {number}: {error}") from error
        tables = answer([cuts for cuts, _ in planned], self.dataset, self.fitted, top, explain)
        return pl.concat(
            table[:limit].select(pl.repeat(number, pl.len()).alias("query"), pl.all())
            for number, (table, (_, limit)) in enumerate(zip(tables, planned, strict=True), 1)
        )

    def _planned(self, query: str) -> tuple[list[Cut], int | None]:
        select = sparql.parse(query, self.dataset.vocabulary)
        if isinstance(self.fitted.model, Search):
            return cut(select), select.limit
        return [Cut(plan(select))], select.limit

    def evaluate(
        self,
        queries: PathLike | None = None,
        *,
        count: int = 500,
        compile: bool | None = None,
        progress: Progress = SILENT,
    ) -> Evaluation:
        """Filtered MRR and Hits on a benchmark folder, on a file of queries with answers, or on the validation split.

        Where queries have to be sampled, `count` of each type are.
        """
        return evaluate(self.dataset, self.fitted, Path(queries) if queries else None, count, compile, progress)

    def sample_queries(self) -> list[str]:
        """A few SPARQL queries that have answers in this graph."""
        return sample_sparql(self.dataset)

    def save(self, path: PathLike) -> None:
        """Write a folder that needs no other file, and delete the checkpoint that training left."""
        storage.save(Path(path), self.dataset, self.fitted)
        if self.fitted.checkpoint:
            self.fitted.checkpoint.unlink(missing_ok=True)

    def _repr_html_(self) -> str:
        from kgmend.notebook.reason import model_html

        return model_html(self)

    def __repr__(self) -> str:
        splits, history, adaptation = self.dataset.splits, self.fitted.history, self.fitted.adaptation
        scheme = adaptation.categorisation.scheme if adaptation else None
        meta = "" if scheme is None else " with MAML" if scheme == "maml" else f" with MAMO ({scheme})"
        quality = "not validated" if history.best_mrr is None else f"validation MRR {history.best_mrr:.1%}"
        return (
            f"{self.fitted.model.name} model{meta} of {len(self.dataset.facts):,} facts, {splits.entities:,} entities "
            f"and {splits.relations // 2:,} relations; {history.steps:,} updates in {history.seconds:.0f} s, {quality}"
        )


def train(
    graph: Source,
    *,
    queries: PathLike | None = None,
    checkpoint: PathLike | None = None,
    progress: Progress = SILENT,
    started: float | None = None,
    **options: Any,
) -> Model:
    """Train on a graph, or on a folder of train and valid files. `options` are the fields of `TrainingOptions`.

    `queries` is a file of example queries with answers. With a `checkpoint` path, the same call resumes an
    interrupted run. `minutes` count from `started`, a reading of `time.monotonic`, or else from now.
    """
    started, chosen = started or time.monotonic(), TrainingOptions(**options)
    if queries and chosen.model == "search":
        raise KgmendError("--queries applies to models that train on queries, such as --model logice.")
    progress.update("Reading the graph", 0)
    dataset = load_dataset(graph, seed=chosen.seed, progress=progress)
    if dataset.categorical:
        names = ", ".join(map(dataset.vocabulary.short, dataset.categorical))
        progress.note(f"The values of {names} recur, so they count as categories and can be predicted.")
    if not len(dataset.splits.valid):
        progress.note("There are no validation edges, so the quality of predictions cannot be measured.")
    given, folder = GivenQueries(), split_folder(graph)
    if queries:
        given = GivenQueries(examples=read_examples(Path(queries), dataset, for_training=True))
    elif folder and chosen.model != "search" and betae.has_queries(folder, "train"):
        given = GivenQueries(benchmark=betae.read_queries(folder, "train", dataset.splits))
    fitted = fit_model(dataset.splits, chosen, given, Path(checkpoint) if checkpoint else None, progress, started)
    return Model(dataset, fitted)


def load_model(path: PathLike, device: str | None = None) -> Model:
    """Open a saved model, on CUDA when there is one."""
    return Model(*storage.load(Path(path), choose_device(device)))
