"""Compose random pipelines over real graphs, learn each from one record, and score it on the whole graph.

Usage: python benchmarks/enrich_random_pipelines.py DATA [--tasks 15] [--seed 0] [--presets default paper greedy] [-v]

A step is drawn from everyday clean-up jobs and kept if it shows in the record. The learner sees neither the steps
nor how many there are.
"""

import argparse
import random
import re
from pathlib import Path
from statistics import mean, median

from enrich_common import Task, change_f1, graph_of, pipeline_of

import kgmend
from kgmend.enrich.example.facts import Facts
from kgmend.enrich.example.records import record, richest
from kgmend.graph import terms

GRAPHS = [
    "acm",
    "dblp",
    "abt",
    "buy",
    "films",
    "person11",
    "person12",
    "players",
    "restaurant1",
    "restaurants-nested",
    "towns",
]
NEW = "https://data.example.com/"


def edits_for(text, rng):
    """Edits that a person might want for a value like this one."""
    choices = []
    if re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", text):
        choices += [[{"date": ["%Y%m%d", "%Y-%m-%d"]}, {"datatype": "xsd:date"}], [{"date": ["%Y%m%d", "%d.%m.%Y"]}]]
    elif re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        choices += [
            [{"date": ["%Y-%m-%d", "%d/%m/%Y"]}],
            [{"before": "-"}, {"datatype": "xsd:gYear"}],
            [{"datatype": "xsd:date"}],
        ]
    elif re.match(r"\d{4}-\d\d-\d\dT", text):
        choices += [[{"before": "T"}, {"datatype": "xsd:date"}]]
    elif re.fullmatch(r"\d+", text):
        choices += [[{"datatype": "xsd:integer"}], [{"prefix": f"{NEW}code/"}, "iri"], [{"prefix": "No. "}]]
    elif re.fullmatch(r"\d+\.\d+", text):
        choices += [[{"scale": 100}], [{"round": 2}], [{"datatype": "xsd:decimal"}]]
    elif re.fullmatch(r"\$[\d,.]+", text):
        choices += [[{"number": "."}, {"datatype": "xsd:decimal"}]]
    elif re.fullmatch(r"[\d /-]+", text):
        choices += [["digits"], [{"replace": [re.search(r"\D", text)[0], "."]}]]
    elif re.search("[a-z]", text):
        choices += [["upper"], ["lower"], ["title"], [{"language": "en"}]]
        choices += [["slug", {"prefix": f"{NEW}topic/"}, "iri"], [{"replace": [" ", "_"]}]] * (len(text) < 60)
        choices += [[{"split": ","}], [{"split": ","}, "upper"], [{"before": ","}]] * (", " in text and len(text) < 150)
        choices += [[{"before": " - "}], [{"after-last": " - "}]] * (" - " in text)
    return rng.choice(choices) if choices else None


def random_step(facts, subject, fresh, number, rng):
    """A step for the record as it now is, or None. `fresh` are the predicates that no step has touched."""
    own = facts.about[subject]
    literals = [p for p in own if p in fresh and terms.is_literal(own[p][0]) and terms.plain(own[p][0])]
    links = [p for p in own if p in fresh and p != terms.TYPE and terms.is_iri(own[p][0])]
    short = [p for p in literals if len(own[p]) == 1 and len(own[p][0]) < 50]
    paths = [
        path
        for path, found in facts.paths(subject, 3).items()
        if len(path) > 1 and terms.is_literal(found[0]) and terms.plain(found[0])
    ]
    to, anything = f"{NEW}p{number}", rng.choice(literals + links or [None])
    kind = rng.choice(
        [
            "rename",
            "rename",
            "drop",
            "drop",
            "values",
            "values",
            "values",
            "copy",
            "move",
            "map",
            "add",
            "invert",
            "flatten",
            "template",
            "nest",
            "mint",
            "language",
        ]
    )
    if kind in ("rename", "copy") and anything:
        return {"op": kind, "predicates": {anything: to}}
    if kind == "drop" and anything:
        return {"op": "drop", "predicates": anything}
    if (
        kind == "values"
        and literals
        and (edits := edits_for(terms.plain(own[predicate := rng.choice(literals)][0]), rng))
    ):
        return {"op": "values", "predicate": predicate, "edits": edits, **({"to": to} if rng.random() < 0.4 else {})}
    if kind == "move" and not subject.startswith(f"<{NEW}"):
        return {"op": "move", "from": terms.namespace(subject), "to": f"{NEW}id/"}
    if kind == "map" and terms.TYPE in own:
        return {"op": "map", "predicate": terms.TYPE, "values": {rng.choice(own[terms.TYPE]): f"{NEW}Class{number}"}}
    if kind == "add" and len(own.get(terms.TYPE, [])) == 1:
        return {
            "op": "add",
            "predicate": terms.TYPE,
            "value": f"{NEW}Class{number}",
            "when": {"class": own[terms.TYPE][0]},
        }
    if kind == "invert" and links:
        return {"op": "invert", "predicate": rng.choice(links), "to": to}
    if kind == "flatten" and paths:
        return {"op": "flatten", "path": list(rng.choice(paths)), "to": to}
    if kind == "template" and len(short) > 1:
        first, second = rng.sample(short, 2)
        return {
            "op": "template",
            "to": to,
            "parts": [{"path": first}, {"separator": rng.choice([" ", ", ", " - "]), "path": second}],
        }
    if kind == "nest" and len(literals) > 1:
        return {
            "op": "nest",
            "link": to,
            "predicates": {p: p for p in rng.sample(literals, 2)},
            "class": f"{NEW}Class{number}",
        }
    if kind == "mint" and short and not subject.startswith(f"<{NEW}"):
        return {"op": "mint", "key": [{"path": rng.choice(short)}], "edits": ["slug", {"prefix": f"{NEW}key/"}, "iri"]}
    if kind == "language" and (tagged := [p for p in literals if len({terms.language(value) for value in own[p]}) > 1]):
        return {"op": "drop", "predicates": rng.choice(tagged), "when": {"language": ""}}
    return None


def random_task(graph, length, rng):
    subject = rng.choice(richest(graph.frame, 30))
    before = graph_of(record(graph.frame, [subject]))
    steps, example, whole, fresh = [], before, graph, set(before.frame["predicate"])
    for _ in range(200):
        facts = Facts(example.triples())
        step = random_step(facts, subject, fresh, len(steps), rng)
        if step is None:
            continue
        pipeline = pipeline_of([step])
        changed, everything = pipeline.run(example), pipeline.run(whole)
        after = Facts(changed.triples())
        moved = [
            node
            for node in after.about
            if node not in facts.about and after.about[node].keys() == facts.about[subject].keys()
        ]
        successor = subject if subject in after.about else next(iter(moved), None)
        # The record must show the step, and show what the step does to it in the whole graph.
        if after != facts and successor and (everything.frame["subject"] == successor).any():
            steps.append(step)
            example, whole, subject = changed, everything, successor
            fresh &= {p for p in after.pairs if len(after.pairs[p]) == len(facts.pairs.get(p, []))} - {
                step.get("predicate")
            }
        if len(steps) == length:
            return Task([graph], before, example, whole, []), steps
    return None, steps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tasks", type=int, default=15, help="for each length")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--presets", nargs="+", default=["default", "paper", "greedy"])
    parser.add_argument("-v", "--verbose", action="store_true", help="show the tasks that the first learner gets wrong")
    options = parser.parse_args()
    graphs = [kgmend.read(options.data / f"tasks/sources/{name}.nt.gz") for name in GRAPHS]
    print("| steps |" + "".join(f" {preset}: change F1 | median s |" for preset in options.presets))
    print("|---:|" + "---:|---:|" * len(options.presets))
    for length in range(1, 9):
        results = {preset: [] for preset in options.presets}
        for number in range(options.tasks):
            rng, task = random.Random(f"{options.seed} {length} {number}"), None
            while task is None:
                task, steps = random_task(rng.choice(graphs), length, rng)
            for preset, found in results.items():
                pipeline = kgmend.learn(task.sources, before=task.before, after=task.after, preset=preset)
                found.append(
                    (change_f1(task.sources, pipeline.run(*task.sources), task.wanted), pipeline.report.seconds)
                )
                if options.verbose and preset == options.presets[0] and found[-1][0] < 0.97:
                    print(
                        f"F1 {found[-1][0]:.2f}, fitness {pipeline.report.fitness:.2f}. "
                        f"Meant:\n{pipeline_of(steps, 1, dict(pipeline.prefixes))}\nLearned:\n{pipeline}\n"
                    )
        cells = (
            f" {mean(f1 for f1, _ in found):.3f} | {median(seconds for _, seconds in found):.2f} |"
            for found in results.values()
        )
        print(f"| {length} |{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
