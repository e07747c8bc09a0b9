"""Time QTO's released program on some path queries, inside its checkout. Prints each query's seconds, as JSON.

Usage: qto.py ARRAYS. All its matrices would take hours and 75 GB, so it builds those of the queries' relations only.
It builds them from kgmend's link predictor, and that is not timed.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch

sys.path.insert(0, str(Path.cwd()))
sys.path.insert(0, str(Path.cwd() / "kbc"))
import model as released

arrays = np.load(sys.argv[1])
queries = [row for name in ("2p", "3p") for row in arrays[name].tolist()]
used = sorted({relation for row in queries for relation in row[1:]})
entities, relations = torch.tensor(arrays["entities"]), torch.tensor(arrays["relations"][used])


def predictor(triples, **_):
    head, relation = (
        torch.view_as_complex(table[ids].unflatten(1, (-1, 2)))
        for table, ids in ((entities, triples[:, 0]), (relations, triples[:, 1]))
    )
    return [torch.view_as_real(head * relation).flatten(1) @ entities.T]


released.load_kbc = lambda *_: predictor
edges = [arrays["edges"][arrays["edges"][:, 1] == relation][:, ::2].tolist() for relation in used]
settings = {"fraction": 10, "thrshd": 0.0002, "neg_scale": 3, "data_path": "data/FB15k-237-betae", "kbc_path": ""}
torch.save = lambda *_: None
with tempfile.TemporaryDirectory() as empty:
    os.chdir(empty)
    options = SimpleNamespace(nentity=len(entities), nrelation=len(used), **settings)
    qto = released.KGReasoning(options, "cpu", edges, {}, {})
    os.chdir(Path(empty).parent)
seconds = []
for anchor, *path in queries:
    began = time.perf_counter()
    qto.embed_query(torch.tensor([[anchor, *map(used.index, path)]]), ("e", ("r",) * len(path)), 0)[0].argsort()
    seconds.append(time.perf_counter() - began)
print(json.dumps(seconds))
