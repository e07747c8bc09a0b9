"""Time a trained search model on a benchmark's test queries: from Python, as a command, and beside QTO."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import kgmend
from kgmend.reason.data import betae
from kgmend.reason.query.edges import with_inverses
from kgmend.reason.query.tree import renumber
from kgmend.reason.suggestions import as_sparql

BESIDE_QTO = 6


def seconds(action, *arguments, **options):
    began = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - began


def qto_seconds(model, slots, checkout, python):
    predictor = model.fitted.model.predictor
    tables = {name: table.detach().numpy() for name, table in predictor.named_parameters()}
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(Path(scratch, "arrays.npz"), edges=with_inverses(model.dataset.facts), **tables, **slots)
        command = [python, Path(__file__).resolve().parent / "peers" / "qto.py", Path(scratch, "arrays.npz")]
        done = subprocess.run(command, cwd=checkout, stdout=subprocess.PIPE, check=True)
    return np.reshape(json.loads(done.stdout.splitlines()[-1]), (len(slots), -1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path, help="the BetaE benchmark that the model was trained on")
    parser.add_argument("--count", type=int, default=100, help="queries of each type")
    parser.add_argument("--qto", type=Path, help="a checkout of QTO")
    parser.add_argument("--peer-python", default=sys.executable)
    arguments = parser.parse_args()
    model = kgmend.load_model(arguments.model)
    sets = {q.name: q for q in betae.read_queries(arguments.folder, "test", model.dataset.splits)}
    texts = {
        name: [as_sparql(renumber(q.shape, iter(row)), model.dataset.vocabulary) for row in rows]
        for name, q in sets.items()
        for rows in [np.random.default_rng(0).permutation(q.slots)[: arguments.count].tolist()]
    }
    model.ask(texts["1p"][0])
    times = {name: np.array([seconds(model.ask, text) for text in own]) for name, own in texts.items()}
    every = np.concatenate(list(times.values()))
    print("median ms by type:", ", ".join(f"{name} {1000 * np.median(own):.1f}" for name, own in times.items()))
    print(f"ask: median {1000 * np.median(every):.1f} ms, 95% under {1000 * np.quantile(every, 0.95):.1f} ms")
    explained = [seconds(model.ask, text, explain=True) for own in texts.values() for text in own[:5]]
    print(f"ask with evidence: median {1000 * np.median(explained):.0f} ms")
    many = [text for own in texts.values() for text in own]
    print(f"ask_many: {len(many) / seconds(model.ask_many, many):.0f} queries a second")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"peak memory: {peak:.2f} GB")
    command = [sys.executable, "-m", "kgmend", "ask", arguments.model, texts["2p"][0]]
    runs = [seconds(subprocess.run, command, check=True, stdout=subprocess.DEVNULL) for _ in range(5)]
    print(f"kgmend ask, whole process: median {np.median(runs):.2f} s")
    terms = model.dataset.vocabulary.decode(model.dataset.facts[:: len(model.dataset.facts) // 1000])
    newcomers = terms.with_columns(subject=pl.format("<new{}>", pl.int_range(pl.len()) % 100))
    print(f"add 1,000 facts about 100 new entities: {seconds(model.add, kgmend.Graph(newcomers)):.1f} s")
    print(f"complete, all relations: {seconds(model.complete):.0f} s", flush=True)
    if arguments.qto:
        slots = {name: np.random.default_rng(0).permutation(sets[name].slots)[:BESIDE_QTO] for name in ("2p", "3p")}
        for name, theirs in zip(slots, qto_seconds(model, slots, arguments.qto, arguments.peer_python), strict=True):
            mine, theirs = np.median(times[name][:BESIDE_QTO]), np.median(theirs)
            print(f"{name}: QTO {1000 * theirs:.0f} ms, kgmend {1000 * mine:.1f} ms, {theirs / mine:.0f} times as fast")


if __name__ == "__main__":
    main()
