"""Prefixes for showing terms to people."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from kgmend.graph import terms

_UNINFORMATIVE = {"www", "http", "https", "org", "com", "net", "owl", "id", "ns", "resource", "ontology", "rdf"}


def prefixes_for(used: Iterable[str], declared: Mapping[str, str]) -> dict[str, str]:
    """The declared and well-known prefixes, and invented ones for other namespaces that the terms use often."""
    prefixes = {name: start for name, start in declared.items() if name not in ("http", "https")}
    prefixes |= {n: s for n, s in terms.COMMON_PREFIXES.items() if n not in prefixes and s not in prefixes.values()}
    iris = [term for term in used if terms.is_iri(term) and "\\" not in term]
    counts = Counter(map(terms.namespace, iris))
    for start in sorted(counts, key=len):
        if counts[start] > 1 and start not in prefixes.values() and re.match(r"\w+://[^/]+/", start):
            host, _, path = start.lower().partition("://")[2].partition("/")
            words = [*reversed(re.findall(r"[a-z][a-z0-9]*", path)), *re.findall(r"[a-z][a-z0-9]*", host), "ns"]
            stem = next((word for word in words if word not in _UNINFORMATIVE), "ns")
            names = [
                stem,
                *[f"{stem}_{words[0]}"] * (words[0] != stem),
                *(f"{stem}{n + 2}" for n in range(len(prefixes))),
            ]
            prefixes[next(name for name in names if name not in prefixes)] = start
    return prefixes
