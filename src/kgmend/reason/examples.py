"""A user's own queries with their answers, for training or for evaluation."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, ValidationError

from kgmend.errors import KgmendError, did_you_mean
from kgmend.graph import formats
from kgmend.plain_yaml import load_yaml
from kgmend.reason import sparql
from kgmend.reason.data.dataset import Dataset
from kgmend.reason.query.exact import exact_answers, without
from kgmend.reason.query.planner import plan
from kgmend.reason.query.sets import QuerySet, answer_matrix
from kgmend.reason.query.shapes import shape_of
from kgmend.reason.query.tree import Among, Tree, contains, numbers


class _Example(BaseModel):
    model_config = ConfigDict(extra="forbid")
    query: str
    answers: Annotated[list[str], BeforeValidator(lambda given: [given] if given and isinstance(given, str) else given)]


def read_examples(path: Path, dataset: Dataset, for_training: bool) -> list[QuerySet]:
    """A YAML or JSON list of {query, answers}. In evaluation, answers that the graph states are easy and not scored."""
    width = dataset.splits.entities
    by_shape: dict[Tree, list[tuple[list[int], set[int]]]] = defaultdict(list)
    for position, example in enumerate(_read(path), 1):
        try:
            tree = plan(sparql.parse(example.query, dataset.vocabulary))
            answers = {dataset.vocabulary.entity_named(answer.strip()) for answer in example.answers}
            if not answers:
                raise KgmendError("It lists no answers.")
            if contains(tree, Among) or not dataset.learnable(tree) or max(answers) >= width:
                raise KgmendError("It must start from named entities and use no literal values.")
        except KgmendError as error:
            raise KgmendError(f"{path}, query {position}: {error}") from error
        by_shape[shape_of(tree)].append((numbers(tree), answers))
    sets, stated = [], dataset.splits.index(dataset.learnable_facts()[: 0 if for_training else None])
    for shape, rows in by_shape.items():
        slots, given = np.array([row[0] for row in rows]), answer_matrix([row[1] for row in rows], width)
        easy = exact_answers(shape, slots, stated)
        queries = QuerySet(shape, slots, easy, without(given, easy))
        sets.append(queries.with_hard_answers())
    return [queries for queries in sets if len(queries)]


def _read(path: Path) -> list[_Example]:
    try:
        examples = TypeAdapter(list[_Example]).validate_python(load_yaml(formats.text(path), path) or [])
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        cause = f"{fault['msg']}."
        if fault["type"] == "extra_forbidden":
            cause = f"unknown key.{did_you_mean(str(fault['loc'][-1]), _Example.model_fields)}"
        place = "".join(f", query {part + 1}" if isinstance(part, int) else f", {part}" for part in fault["loc"][:2])
        raise KgmendError(
            f"{path}{place}: {cause} Expected a list of entries, each with a `query` and a list of `answers`."
        ) from error
    if not examples:
        raise KgmendError(f"{path}: it holds no queries.")
    return examples
