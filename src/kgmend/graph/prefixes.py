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
    for start, count in Counter(map(terms.namespace, iris)).items():
        if count > 1 and start not in prefixes.values() and re.match(r"\w+://[^/]+/", start):
            host, _, path = start.lower().partition("://")[2].partition("/")
            words = [*reversed(re.findall(r"[a-z][a-z0-9]*", path)), *re.findall(r"[a-z][a-z0-9]*", host), "ns"]
            stem = next((word for word in words if word not in _UNINFORMATIVE), "ns")
            prefixes[
                next(
                    name for n in range(1, len(prefixes) + 2) if (name := f"{stem}{n if n > 1 else ''}") not in prefixes
                )
            ] = start
    return prefixes
