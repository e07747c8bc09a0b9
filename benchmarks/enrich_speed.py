"""`kgmend run` against an Oxigraph store, process against process; then reading, each operator, and branches.

Usage: python benchmarks/enrich_speed.py DATA [--only store|reading|operators|branches] [--triples N]

The input is DBpedia's administrative regions, repeated under new names up to two million triples.
"""

import argparse
import gzip
import os
import statistics
import tempfile
import timeit
from collections import deque
from functools import partial
from pathlib import Path

import polars as pl
import pyoxigraph as ox
from enrich_common import pipeline_of, timed

import kgmend
from kgmend.enrich.run import execute
from kgmend.graph import Graph, terms
from kgmend.graph.columns import OBJECT, TRIPLE

DBR, NEW = terms.COMMON_PREFIXES["dbr"], "https://data.example.com/"
HEAD = f"version: 1\nprefixes: {{my: '{NEW}'}}\nsources: {{data: ''}}\nsteps:\n"
RENAME = "{op: rename, predicates: {'dbo:birthPlace': 'my:bornIn'}}"
MOVE = "{op: move, from: 'dbr:', to: 'my:'}"
STORE = f"""
import sys, pyoxigraph as ox
store = ox.Store()
store.bulk_load(path=sys.argv[1], format=ox.RdfFormat.N_TRIPLES)
store.update('''
DELETE {{ ?s <http://dbpedia.org/ontology/birthPlace> ?o }} INSERT {{ ?s <{NEW}bornIn> ?o }}
WHERE {{ ?s <http://dbpedia.org/ontology/birthPlace> ?o }} ;
DELETE {{ ?s ?p ?o }} INSERT {{ ?s2 ?p ?o2 }} WHERE {{
  ?s ?p ?o
  BIND(isIRI(?s) && STRSTARTS(STR(?s), "{DBR}") AS ?a) BIND(isIRI(?o) && STRSTARTS(STR(?o), "{DBR}") AS ?b)
  FILTER(?a || ?b)
  BIND(IF(?a, IRI(CONCAT("{NEW}", STRAFTER(STR(?s), "{DBR}"))), ?s) AS ?s2)
  BIND(IF(?b, IRI(CONCAT("{NEW}", STRAFTER(STR(?o), "{DBR}"))), ?o) AS ?o2)
}}''')
store.dump(sys.argv[2], ox.RdfFormat.N_TRIPLES, from_graph=ox.DefaultGraph())
"""
PREFIXES = "PREFIX dbo: <http://dbpedia.org/ontology/>"
STEPS = [
    "{op: merge, inputs: [data, data]}",
    "{op: keep, predicates: ['rdfs:label', 'dbo:isPartOf']}",
    "{op: drop, when: {class: 'dbo:Place', not_language: en}}",
    RENAME,
    "{op: copy, predicates: {'dbo:birthPlace': 'my:bornIn'}}",
    MOVE,
    "{op: values, predicate: 'rdfs:label', edits: [{split: ','}, upper]}",
    "{op: map, predicate: 'rdf:type', values: {'dbo:Place': 'schema:Place'}}",
    "{op: add, predicate: 'rdf:type', value: 'schema:Place', when: {has: 'dbo:isPartOf'}}",
    "{op: invert, predicate: 'dbo:birthPlace', to: 'my:birthPlaceOf'}",
    "{op: flatten, path: ['dbo:birthPlace', 'dbo:country'], to: 'my:country'}",
    "{op: template, to: 'my:point', parts: [{path: 'geo:lat'}, {separator: ' ', path: 'geo:long'}]}",
    f"{{op: mint, key: [{{}}], edits: [{{after-last: /}}, slug, {{prefix: '{NEW}'}}, iri]}}",
    "{op: nest, link: 'my:birth', predicates: {'dbo:birthPlace': 'my:place'}, class: 'my:Birth'}",
    "{op: look-up, predicate: 'foaf:name', by: 'rdfs:label', to: 'my:named'}",
    "{op: dereference, predicates: {'dbo:country': 'my:country'}, via: 'dbo:birthPlace', onto: subject}",
    "{op: entities, text: 'dbo:abstract', to: 'my:mentions', ambiguous: all}",
    "{op: geo-distance, via: '<http://dbpedia.org/property/north>', to: 'my:km'}",
    "{op: link, rule: {compare: [{left: 'dbo:wikiPageID', right: 'dbo:wikiPageID', measure: exact}]}}",
    "{op: fuse, link: 'dbo:wikiPageRedirects', policies: {'rdfs:label': longest}}",
    f"{{op: construct, query: '{PREFIXES} CONSTRUCT WHERE {{ ?s dbo:birthPlace ?o }}'}}",
    f"{{op: update, query: '{PREFIXES} DELETE WHERE {{ ?s dbo:birthPlace ?o }}'}}",
]


def regions(data, size):
    frame = kgmend.read(data / "data/rdf/dbpedia-admin-regions/regions.nt.gz").frame
    copies = [
        frame.with_columns(pl.col("subject", "object").str.replace(f"^<{DBR}(.*)>$", f"<{DBR}${{1}}_{n}>"))
        for n in range(size // frame.height + 2)
    ]
    return Graph(pl.concat(copies).unique(maintain_order=True).head(size).rechunk())


def against_the_store(graph, folder):
    source, ours, theirs, pipeline = (folder / name for name in ("in.nt", "ours.nt", "theirs.nt", "p.yaml"))
    graph.write(source)
    pipeline.write_text(f"{HEAD}- {RENAME}\n- {MOVE}\n")

    def afresh(output, *arguments):
        """Neither side should pay for flushing or deleting what an earlier run wrote."""
        output.unlink(missing_ok=True)
        os.sync()
        return timed(*arguments, output)

    runs = [afresh(ours, "-m", "kgmend", "run", pipeline, source, "-o") for _ in range(5)]
    seconds, gigabytes = map(statistics.median, zip(*runs, strict=True))
    store_seconds, store_gigabytes = afresh(theirs, "-c", STORE, source)
    # The store respells numbers and dates, so the results are compared on everything else.
    results = [
        kgmend.read(path).frame.filter(~OBJECT.str.contains('"^^<', literal=True)).sort(TRIPLE)
        for path in (ours, theirs)
    ]
    assert results[0].equals(results[1]), "the results differ"
    print(f"{len(graph):,} triples, {source.stat().st_size / 1e6:.0f} MB")
    print(
        f"kgmend {seconds:.2f} s, {gigabytes:.1f} GB; Oxigraph {store_seconds:.1f} "
        f"s, {store_gigabytes:.1f} GB; {store_seconds / seconds:.1f} times as fast"
    )


def reading(graph, folder):
    """`kgmend.read` against pyoxigraph's parser alone, whose triples are thrown away. They take turns."""

    def bare(path, syntax):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            deque(ox.parse(file, syntax), maxlen=0)

    print("| input | pyoxigraph's parser | kgmend.read | ratio |\n|---|---:|---:|---:|")
    for name, syntax in [("in.ttl", "ttl"), ("in.ttl.gz", "ttl"), ("in.nt.gz", "nt")]:
        Graph(graph.frame, terms.COMMON_PREFIXES).write(folder / name)
        assert len(kgmend.read(folder / name)) == len(graph)
        rivals = partial(bare, folder / name, ox.RdfFormat.from_extension(syntax)), partial(kgmend.read, folder / name)
        runs = [[timeit.timeit(rival, number=1) for rival in rivals] for _ in range(5)]
        theirs, ours = map(statistics.median, zip(*runs, strict=True))
        print(f"| `{name.removeprefix('in')}` | {theirs:.2f} s | {ours:.2f} s | {ours / theirs:.2f} |", flush=True)


def operators(graph, folder):
    print("| operator | triples changed | million triples a second |\n|---|---:|---:|")
    for text in STEPS:
        (folder / "p.yaml").write_text(f"{HEAD}- {text}\n")
        (step,) = execute(kgmend.load_pipeline(folder / "p.yaml"), {"data": graph}, [graph]).steps
        print(
            f"| {step.name} | {max(step.added, step.removed):,} | {len(graph) / step.seconds / 1e6:.2f} |", flush=True
        )


def branches(graph):
    """The ADAGIO paper's M3 with dereferencing and entity recognition as two branches, at once and in turn."""
    fetch = {"op": "dereference", "inputs": "move", "predicates": {"dbo:country": "dbo:country"}, "prefix": "dbr:"}
    steps = [
        {"op": "move", "from": "http://dbpedia.org/", "to": "http://example.org/", "in": "subjects"},
        fetch,
        {"op": "entities", "inputs": "move", "text": "rdfs:comment", "to": "urn:relatedTo", "ambiguous": "all"},
    ]
    forked = pipeline_of([*steps, {"op": "merge", "inputs": ["dereference", "entities"]}])
    chained = pipeline_of([*steps[:2], steps[2] | {"inputs": "dereference"}])
    for name, pipeline, workers in [
        ("branches at once", forked, 4),
        ("branches in turn", forked, 1),
        ("linear", chained, 1),
    ]:
        runs = timeit.repeat(partial(execute, pipeline, {"s0": graph}, [graph], workers=workers), number=1, repeat=5)
        print(f"M3 on {len(graph):,} triples, {name}: {statistics.median(runs):.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["store", "reading", "operators", "branches"])
    parser.add_argument("--triples", type=int, default=2_000_000)
    options = parser.parse_args()
    graph = regions(options.data, options.triples)
    with tempfile.TemporaryDirectory() as scratch:
        if options.only in (None, "store"):
            against_the_store(graph, Path(scratch))
        if options.only in (None, "reading"):
            reading(graph, Path(scratch))
        if options.only in (None, "operators"):
            operators(graph, Path(scratch))
    if options.only in (None, "branches"):
        branches(kgmend.read(options.data / "data/rdf/dbpedia-admin-regions/regions.nt.gz"))


if __name__ == "__main__":
    main()
