"""Turtle laid out for editing by hand: one value to a line, and only the prefixes that it uses."""

from collections.abc import Iterable, Mapping

from kgmend.graph import terms
from kgmend.graph.columns import Triple


def tidy_turtle(triples: Iterable[Triple], prefixes: Mapping[str, str]) -> str:
    """Subjects keep their order. Each statement ends its own line, so deleting a line never breaks the syntax."""
    records: dict[str, list[tuple[str, str]]] = {}
    used = set()
    for triple in triples:
        subject, predicate, value = (terms.shorten(term, prefixes) for term in triple)
        records.setdefault(subject, []).append(("a" if triple[1] == terms.TYPE else predicate, value))
        named = (subject, records[subject][-1][0], value.rpartition('"')[2].removeprefix("^^"))
        used |= {name.partition(":")[0] for name in named if ":" in name}
    head = "".join(f"@prefix {name}: <{start}> .\n" for name, start in sorted(prefixes.items()) if name in used)
    blocks = [
        f"{subject}\n"
        + "".join(f"    {p} {value} ;\n" for p, value in sorted(pairs, key=lambda pair: pair[0] != "a"))
        + ".\n"
        for subject, pairs in records.items()
    ]
    return "\n".join(filter(None, [head, *blocks]))
