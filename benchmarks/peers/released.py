"""Time one job of a released program, inside its checkout and with an interpreter that has its dependencies.

Usage: released.py JOB DATA SMALL_DATA. DATA is the BetaE benchmark, and SMALL_DATA holds few-shot training queries.
The last line printed is the result, as JSON.
"""

import csv
import json
import os
import pickle
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch

ENTITIES, RELATIONS = 14_505, 474
PATHS = {("e", ("r",) * hops): f"{hops}p" for hops in (1, 2, 3)}
JOB, DATA, FEW_SHOT = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
sys.path.insert(0, ".")
# NumPy has since renamed it.
np.in1d = np.isin


def load(path):
    return pickle.loads(path.read_bytes())


def median_seconds(action, repeats=5):
    action()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def kgreasoning_model():
    from models import KGReasoning

    if JOB == "cone":
        return KGReasoning(ENTITIES, RELATIONS, 800, 30, query_name_dict=PATHS, center_reg=0.02, drop=0.1)
    mode = ("luk", 0, 1, 0, 1600, 2)
    return KGReasoning(ENTITIES, RELATIONS, 400, 0.375, "logic", logic_mode=mode, query_name_dict=PATHS)


def update():
    from dataloader import SingledirectionalOneShotIterator, TrainDataset
    from util import flatten_query

    model, queries = kgreasoning_model(), flatten_query(load(FEW_SHOT / "train-queries.pkl"))
    examples = TrainDataset(queries, ENTITIES, RELATIONS, 128, load(FEW_SHOT / "train-answers.pkl"))
    loader = torch.utils.data.DataLoader(examples, 512, shuffle=True, collate_fn=TrainDataset.collate_fn)
    batches = SingledirectionalOneShotIterator(loader)
    # Drawn in advance, since their worker process does this beside the update.
    ready = iter([next(batches) for _ in range(6)])
    optimiser = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], 1e-4)
    return median_seconds(lambda: model.train_step(model, optimiser, ready, SimpleNamespace(cuda=False), 0))


def rank():
    from dataloader import TestDataset

    model, stored = kgreasoning_model(), load(DATA / "test-queries.pkl")
    queries = [(query, structure) for structure in PATHS for query in sorted(stored[structure])[:50]]
    loader = torch.utils.data.DataLoader(
        TestDataset(queries, ENTITIES, RELATIONS), 1, collate_fn=TestDataset.collate_fn
    )
    answers = [load(DATA / f"test-{kind}-answers.pkl") for kind in ("easy", "hard")]
    options = SimpleNamespace(cuda=False, print_on_screen=False, test_log_steps=10**9, test_batch_size=1)
    return median_seconds(lambda: model.test_step(model, *answers, options, loader, PATHS), 1) / len(queries)


def mamo():
    import pandas as pd
    import yaml
    from data_helper import BenchmarkWholeManager
    from fol import Meta_LogicEstimator
    from MetaLearning import operator_level_maml_train_step
    from utils.independent_util import all_normal_form, count_all_distance, count_freeze_dumps

    settings = yaml.safe_load(Path("config/MAMO/LogicE_0001_onlyP_output_lr_0.008.yaml").read_text())
    meta, forms = settings["MetaLearning"]["operator_MAML"], settings["train"]["interested_normal_forms"]
    queries, answers = load(FEW_SHOT / "train-queries.pkl"), load(FEW_SHOT / "train-answers.pkl")
    with tempfile.TemporaryDirectory() as folder:
        formulas = []
        for hops, structure in enumerate(PATHS, 1):
            formula = "(p," * hops + "(e)" + ")" * hops
            formulas.append({"formula_id": f"type{hops:04}", **dict.fromkeys(all_normal_form, formula)})
            with Path(folder, f"train-type{hops:04}.csv").open("w") as file:
                rows = csv.writer(file)
                rows.writerow(["answer_set", *all_normal_form])
                for anchor, relations in queries[structure]:
                    tree = {"o": "e", "a": [anchor]}
                    for relation in relations:
                        tree = {"o": "p", "a": [[relation], tree]}
                    rows.writerow([answers[anchor, relations], *[json.dumps(tree)] * len(all_normal_form)])
        index = f"{folder}/formulas.csv"
        pd.DataFrame(formulas).to_csv(index)
        scheme = {key: settings["train"][key] for key in ("use_distance", "count_distance_dict")}
        distances, splits, containing = count_all_distance(index, scheme, True)
        sizes = {"n_entity": ENTITIES, "n_relation": RELATIONS, "negative_sample_size": 128, "device": "cpu"}
        sizes |= {"projection_num": len(splits["p"]), "conjunction_num": len(splits["i"])}
        model = Meta_LogicEstimator(**settings["estimator"]["logic"], **sizes)
        manager = BenchmarkWholeManager("train", pd.read_csv(index), folder, forms, "cpu", model, False, distances)
        frozen = count_freeze_dumps(index, forms, distances, splits, False)
    optimiser = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], 1e-4)
    options = {key: value for key, value in meta.items() if key in operator_level_maml_train_step.__code__.co_varnames}
    options |= {"all_formula_freeze_dumps": frozen, "selected_formulas_dict": containing}
    return median_seconds(
        lambda: operator_level_maml_train_step(model, optimiser, manager, formula_distance_config=distances, **options)
    )


def sample():
    """Seconds a test query, for each structure."""
    sys.path.insert(0, str(Path("KGReasoning").resolve()))
    import create_queries as theirs

    # Python 3.11 stopped turning a dictionary's keys into a tuple here.
    draw = random.sample
    random.sample = lambda population, k: draw(tuple(population), k)
    files = ["train.txt", "valid.txt", "test.txt"]
    large, small, own = (theirs.construct_graph(DATA, part) for part in (files, files[:2], files[2:]))
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("data/scratch").mkdir(parents=True)
        for structure in load(DATA / "test-queries.pkl"):
            began, count = time.perf_counter(), 100
            if structure == ("e", ("r",)):
                theirs.write_links("scratch", own[1], small[1], 100, "test-1p")
                count = len(load(Path("data/scratch/test-1p-queries.pkl"))[structure])
            else:
                name = "n" if "'n'" in str(structure) else "p"
                theirs.ground_queries(
                    "scratch", theirs.tuple2list(structure), *large, *small, count, 100, name, "test", {}, {}
                )
            seconds[str(structure)] = (time.perf_counter() - began) / count
    return seconds


def pykeen():
    """One LCWA epoch of ComplEx at rank 256, with inverse relations."""
    from pykeen.models import ComplEx
    from pykeen.training import LCWATrainingLoop
    from pykeen.triples import CoreTriplesFactory

    by_line = [list(map(int, line.split())) for line in (DATA / "train.txt").read_text().splitlines()]
    triples = CoreTriplesFactory.create(torch.tensor(by_line), ENTITIES, RELATIONS)
    model = ComplEx(triples_factory=triples, embedding_dim=256, loss="crossentropy", random_seed=0)
    loop = LCWATrainingLoop(
        model=model,
        triples_factory=triples,
        optimizer="adagrad",
        optimizer_kwargs={"lr": 0.1},
        automatic_memory_optimization=False,
    )
    began = time.perf_counter()
    loop.train(triples, num_epochs=1, batch_size=1000, use_tqdm=False)
    return time.perf_counter() - began


JOBS = defaultdict(lambda: update, rank=rank, mamo=mamo, sample=sample, pykeen=pykeen)
print("\n" + json.dumps(JOBS[JOB]()))
