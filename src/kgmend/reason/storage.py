"""A model on disk: a folder of safetensors, Parquet and JSON. Loading one runs no code."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from kgmend.errors import KgmendError
from kgmend.outputs import check_folder, replacing
from kgmend.reason.data.dataset import Dataset
from kgmend.reason.data.vocabulary import Vocabulary
from kgmend.reason.meta.adaptation import Adaptation
from kgmend.reason.meta.categories import SCHEMES, Categorisation
from kgmend.reason.models import MODELS
from kgmend.reason.models.base import Architecture
from kgmend.reason.models.search import Search
from kgmend.reason.query import rules
from kgmend.reason.query.edges import Ids, Splits, in_range
from kgmend.reason.training.fitting import Fitted
from kgmend.reason.training.loop import History

FORMAT_VERSION = 1
_TABLES = ("nodes", "predicates", "facts", "train", "valid")
FILES = ("model.json", "weights.safetensors", "adaptation.safetensors", *(f"{n}.parquet" for n in (*_TABLES, "rules")))
_COLUMNS = ["head", "relation", "tail"]


def save(path: Path, dataset: Dataset, fitted: Fitted) -> None:
    check_folder(path, FILES)
    vocabulary, splits, adaptation = dataset.vocabulary, dataset.splits, fitted.adaptation
    description: dict[str, object] = {
        "format": FORMAT_VERSION,
        "model": fitted.model.name,
        "architecture": asdict(fitted.model.architecture),
        "meta": adaptation
        and {"categorisation": asdict(adaptation.categorisation), "categories": adaptation.categories},
        "setting": fitted.setting,
        "training_queries": fitted.training_queries,
        "history": asdict(fitted.history),
        "prefixes": vocabulary.prefixes,
        "categorical": dataset.categorical,
    }
    triples = (pl.DataFrame(rows, _COLUMNS, orient="row") for rows in (dataset.facts, splits.train, splits.valid))
    with replacing(path) as draft:
        draft.mkdir()
        try:
            save_file(fitted.model.state_dict(), draft / "weights.safetensors")
            if adaptation:
                save_file(adaptation.tensors(), draft / "adaptation.safetensors")
        except SafetensorError as error:
            raise OSError(error) from error
        for name, table in zip(_TABLES, (vocabulary.nodes, vocabulary.predicates, *triples), strict=True):
            table.write_parquet(draft / f"{name}.parquet")
        if isinstance(fitted.model, Search):
            pl.DataFrame(fitted.model.rules.table, rules.COLUMNS, orient="row").write_parquet(draft / "rules.parquet")
        description["sha256"] = _digests(draft)
        (draft / "model.json").write_text(json.dumps(description, indent=1), encoding="utf-8")


def load(path: Path, device: torch.device) -> tuple[Dataset, Fitted]:
    if not (path / "model.json").is_file():
        cause = "it has no model.json" if path.is_dir() else "it is not a folder" if path.exists() else "no such folder"
        raise KgmendError(f"{path}: not a model: {cause}. `kgmend train GRAPH -o MODEL` makes one.")
    try:
        return _load(path, device)
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        RuntimeError,
        SafetensorError,
        pl.exceptions.PolarsError,
    ) as error:
        raise KgmendError(f"{path}: the model is damaged: {' '.join(str(error).split())[:200]}") from error


def _load(path: Path, device: torch.device) -> tuple[Dataset, Fitted]:
    description = json.loads((path / "model.json").read_bytes())
    if description["format"] != FORMAT_VERSION:
        raise KgmendError(
            f"{path}: the model has format {description['format']}, and this kgmend reads format {FORMAT_VERSION}. "
            "Upgrade kgmend."
        )
    for name, _ in sorted(_digests(path).items() ^ dict(description["sha256"]).items()):
        raise ValueError(f"{name} is not as it was saved")
    nodes, predicates, facts, train, valid = (pl.read_parquet(path / f"{name}.parquet", glob=False) for name in _TABLES)
    architecture = Architecture(**description["architecture"])
    entities, relations = architecture.entities, architecture.relations
    if entities > len(nodes) or relations > 2 * len(predicates):
        raise ValueError("its vocabulary is smaller than its weights")
    train_ids, valid_ids = (_checked(table, entities, relations) for table in (train, valid))
    dataset = Dataset(
        Vocabulary(nodes.select("term", "label"), predicates.select("term", "label"), dict(description["prefixes"])),
        Splits(entities, relations, train_ids, valid_ids, valid_ids[:0]),
        _checked(facts, len(nodes), 2 * len(predicates)),
        tuple(description["categorical"]),
    )
    # Built without memory, so that the sizes in model.json count only if the weights bear them out.
    with torch.device("meta"):
        model = MODELS[description["model"]](architecture)
    model.load_state_dict(load_file(path / "weights.safetensors", str(device)), assign=True)
    if isinstance(model, Search):
        model.rules = _checked_rules(pl.read_parquet(path / "rules.parquet", glob=False), relations)
    adaptation = None
    if meta := description["meta"]:
        categorisation = Categorisation(**meta["categorisation"])
        if not categorisation.by_query_type and categorisation.scheme not in SCHEMES:
            raise ValueError(f"unknown categorisation {categorisation.scheme}")
        adaptation = Adaptation(model, categorisation, meta["categories"])
        adaptation.load(load_file(path / "adaptation.safetensors", str(device)))
    history = History(**description["history"])
    return dataset, Fitted(model, adaptation, history, description["setting"], description["training_queries"])


def _digests(folder: Path) -> dict[str, str]:
    """Damaged weights would otherwise load, and give other answers."""
    found = {}
    for name in (name for name in FILES[1:] if (folder / name).exists()):
        with (folder / name).open("rb") as file:
            found[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def _checked(table: pl.DataFrame, entities: int, relations: int) -> Ids:
    triples = table.select(_COLUMNS).cast(pl.Int64).to_numpy(order="c")
    if not in_range(triples, entities, relations).all():
        raise ValueError("a triple lies outside its vocabulary")
    return triples


def _checked_rules(table: pl.DataFrame, relations: int) -> rules.Rules:
    found = rules.Rules(table.select(rules.COLUMNS).cast(pl.Int64).sort("relation", maintain_order=True).to_numpy())
    used = np.logical_and.accumulate(found.bodies != rules.END, axis=1)
    sound = np.where(used, (found.bodies >= 0) & (found.bodies < relations), found.bodies == rules.END)
    if not (sound.all() and used[:, 0].all() and (found.table[:, -2:] >= 0).all()):
        raise ValueError("a rule lies outside its vocabulary")
    return found
