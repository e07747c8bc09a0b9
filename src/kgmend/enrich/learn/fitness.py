"""How near a graph is to the target."""

from collections.abc import Set

from kgmend.enrich.example.facts import Facts
from kgmend.graph.terms import is_blank


def f1(ours: Set[object], theirs: Set[object]) -> float:
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0


def _parts(facts: Facts, with_blanks: bool) -> list[Set[object]]:
    def seen(term: str) -> bool:
        return with_blanks or not is_blank(term)

    triples = {triple for triple in facts.set if seen(triple[0]) and seen(triple[2])}
    return [*({triple[end] for triple in facts.set if seen(triple[end])} for end in range(3)), triples]


def four_part_fitness(result: Facts, target: Facts, *, with_blanks: bool) -> float:
    """ADAGIO's mean of the F1 of subjects, predicates, objects and triples. The paper ignores blank nodes."""
    return sum(map(f1, _parts(result, with_blanks), _parts(target, with_blanks))) / 4
