"""Precision and recall of the `entities` step on Reuters-128 (N3 collection, CC BY-NC-SA 4.0).

Usage: python benchmarks/enrich_entities.py DATA [--model dslim/bert-base-NER]

The reference graph holds the gold standard's DBpedia resources, each labelled with its page title.
"""

import argparse
import re
from pathlib import Path
from urllib.parse import unquote

from enrich_common import graph_of, pipeline_of

import kgmend
from kgmend.enrich.example.facts import Facts
from kgmend.graph import terms

NIF = "<http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#{}>".format
RESOURCE = "<http://www.w3.org/2005/11/its/rdf#taIdentRef>"
DBR = terms.COMMON_PREFIXES["dbr"]


def scores(found, wanted):
    return f"{len(found & wanted) / len(found):.2f} | {len(found & wanted) / len(wanted):.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    options = parser.parse_args()
    gold = Facts(kgmend.read(options.data / "data/rdf/ner-gold/Reuters-128.ttl.gz").triples())
    texts = dict(gold.pairs[NIF("isString")])
    spans, links = set(), set()
    for mention, resource in gold.pairs[RESOURCE]:
        (document,) = gold.values(mention, NIF("referenceContext"))
        spans.add(
            (document, *(int(terms.plain(gold.values(mention, NIF(end))[0])) for end in ("beginIndex", "endIndex")))
        )
        if resource.startswith(f"<{DBR}"):
            links.add((document, resource))
    titles = {
        resource: re.sub(r" \(.*", "", unquote(resource[len(DBR) + 1 : -1]).replace("_", " "))
        for _, resource in sorted(links)
    }
    reference = graph_of((resource, terms.LABEL, terms.literal(title)) for resource, title in titles.items())
    data = graph_of((document, "<urn:text>", text) for document, text in texts.items())
    print(f"{len(texts)} texts, {len(spans)} mentions, {len(links)} distinct links from a text to DBpedia")
    print("| method | mentions: precision | recall | links: precision | recall |\n|---|---:|---:|---:|---:|")
    for model in dict.fromkeys([None, options.model]):
        pipeline = pipeline_of(
            [{"op": "entities", "text": "urn:text", "to": "urn:mentions", **({"model": model} if model else {})}]
        )
        linked = {(s, o) for s, p, o in pipeline.run(data, references=[reference]).triples() if p == "<urn:mentions>"}
        found = pipeline.steps[0].operator.mentions(
            list(map(terms.plain, texts.values())), dict.fromkeys(titles.values())
        )
        mentions = {(document, start, end) for document, own in zip(texts, found, strict=True) for start, end, _ in own}
        print(f"| {model or 'labels'} | {scores(mentions, spans)} | {scores(linked, links)} |")


if __name__ == "__main__":
    main()
