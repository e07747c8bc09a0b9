"""Link rules learned from ten records: F1 on whole benchmarks, and on harder variants of them.

Usage: python benchmarks/enrich_linking.py DATA [--seeds N] [NAME ...]
"""

import argparse
import csv
import random
import re
import statistics
import time
from pathlib import Path

from enrich_common import f1, graph_of, shared_task
from enrich_linking_scale import papers

import kgmend
from kgmend.enrich.example.records import record
from kgmend.graph import Graph
from kgmend.graph.columns import SUBJECT
from kgmend.graph.terms import SAME_AS, iri, is_literal, literal, plain


def from_task(data, name):
    task = shared_task(data, name)
    return *task.sources, {(s, o) for s, p, o in task.wanted.triples() if p == SAME_AS}


def rows(path, delimiter):
    with path.open(encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter))


def restaurants(folder):
    left, right = kgmend.read(folder / "restaurant1.nt"), kgmend.read(folder / "restaurant2.nt.gz")
    links = {tuple(iri(cell.strip("<> ")) for cell in row[:2]) for row in rows(folder / "gold.csv", ",")}
    # The gold standard names 23 records that the second file lacks; their partners are left out.
    known = set(right.frame["subject"])
    return without(left, {a for a, b in links if b not in known}), right, {(a, b) for a, b in links if b in known}


def drugs(folder):
    sides = [
        graph_of(
            (iri(key.strip("<>")), iri(f"urn:{name}:name"), literal(text))
            for key, text in rows(folder / f"{name}.tsv", "\t")[1:]
        )
        for name in ("dailymed", "drugbank")
    ]
    links = {tuple(iri(cell.strip("<>")) for cell in row) for row in rows(folder / "gold.tsv", "\t")[1:]}
    return *sides, links


def without(graph, subjects):
    return Graph(graph.frame.filter(~SUBJECT.is_in(list(subjects))))


def half_overlap(left, right, links):
    """A third of the matched records of each side lose their partner, so the threshold matters."""
    pairs = sorted(links)
    random.Random(0).shuffle(pairs)
    ours, theirs = {a for a, _ in pairs[0::3]}, {b for _, b in pairs[1::3]}
    return without(left, ours), without(right, theirs), {(a, b) for a, b in links if a not in ours and b not in theirs}


def one_to_many(left, right, links):
    """Right records get up to three damaged copies: words and whole values go missing, and letters change."""
    rng = random.Random(0)

    def damaged(text):
        words = [word for word in text.split() if rng.random() > 0.15] or text.split()
        return re.sub(r"[a-z]", lambda m: m[0] if rng.random() > 0.02 else rng.choice("aeinrst"), " ".join(words))

    copies = {subject: rng.choice([0, 0, 1, 2, 3]) for subject in right.frame["subject"].unique(maintain_order=True)}
    extra = [
        (f"{s[:-1]}-{n}>", p, literal(damaged(plain(o))) if is_literal(o) else o)
        for s, p, o in right.triples()
        for n in range(copies[s])
        if "title" in p or "name" in p or not is_literal(o) or rng.random() > 0.3
    ]
    more = {(a, f"{b[:-1]}-{n}>") for a, b in links for n in range(copies[b])}
    return left, graph_of(right.triples() + extra), links | more


def among_many(left, right, links, data):
    """Thirty thousand invented papers join the right source, so that nearly all its records have no match."""
    invented = [triple for record in papers(data, 30_000)[1] for triple in record]
    others = [(s, p.replace("urn:b:", "https://acm.example.org/"), o) for s, p, o in invented]
    return left, graph_of(right.triples() + others), links


def turned(left, right, links):
    return right, left, {(b, a) for a, b in links}


def benchmarks(data):
    abt, dblp, persons = (from_task(data, f"link-{name}") for name in ("abt-buy", "dblp-acm", "persons"))
    return {
        "abt-buy": abt,
        "dblp-acm": dblp,
        "persons": persons,
        "restaurants": restaurants(data / "data/rdf/oaei-restaurants"),
        "drugs": drugs(data / "data/rdf/drugs"),
        "abt-buy, half overlap": half_overlap(*abt),
        "dblp-acm, half overlap": half_overlap(*dblp),
        "persons, half overlap": half_overlap(*persons),
        "abt-buy, one-to-many": one_to_many(*half_overlap(*abt)),
        "dblp-acm, one-to-many": one_to_many(*half_overlap(*dblp)),
        "dblp-acm, one-to-many, among many": among_many(*one_to_many(*dblp), data),
        "dblp-acm, many-to-one, among many": turned(*among_many(*one_to_many(*dblp), data)),
        "dblp-acm, many-to-one": turned(*one_to_many(*half_overlap(*dblp))),
    }


def attempt(left, right, links, seed):
    """The example shows all links of ten records, and two records without any if there are such."""
    rng, matched = random.Random(seed), sorted({a for a, _ in links})
    shown = rng.sample(matched, 10)
    marker = left.frame.filter(shown[0] == SUBJECT)["predicate"]
    alike = left.frame.filter(left.frame["predicate"].is_in(marker.implode())).group_by("subject").len()
    unmatched = sorted(set(alike.filter(alike["len"] >= marker.n_unique())["subject"]) - set(matched))
    own = sorted((a, SAME_AS, b) for a, b in links if a in shown)
    before = record(left.frame, shown + rng.sample(unmatched, min(2, len(unmatched))))
    before += record(right.frame, dict.fromkeys(b for *_, b in own))
    start = time.perf_counter()
    pipeline = kgmend.learn([left, right], before=graph_of(before), after=graph_of(before + own))
    seconds = time.perf_counter() - start
    found = {(s, o) for s, p, o in pipeline.run(left, right).triples() if p == SAME_AS}
    return f1(found, links), seconds, pipeline


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_intermixed_args()
    print("| benchmark | links | mean F1 | lowest |\n|---|---:|---:|---:|")
    for name, (left, right, links) in benchmarks(options.data).items():
        if not options.names or name in options.names:
            scores = [attempt(left, right, links, seed)[0] for seed in range(options.seeds)]
            figures = f"{statistics.mean(scores):.3f} | {min(scores):.3f}"
            print(f"| {name} | {len(links):,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
