"""Conditions that tell some subjects of an example from the others."""

from collections import Counter
from collections.abc import Iterator

from kgmend.enrich.conditions import Condition
from kgmend.enrich.example.evidence import Evidence
from kgmend.enrich.example.facts import Facts
from kgmend.graph import terms


def conditions_for(chosen: set[str], others: set[str], facts: Facts, evidence: Evidence) -> Iterator[Condition]:
    """Conditions that hold for chosen subjects and for none of the others: by class, by a category, by a predicate."""
    taken = {(p, value) for subject, p, value in facts.triples if subject in others}
    own = Counter((p, value) for subject, p, value in facts.triples if subject in chosen and (p, value) not in taken)
    classes: list[str] = []
    for subject in sorted(chosen):
        candidates = [kind for kind in facts.values(subject, terms.TYPE) if (terms.TYPE, kind) in own]
        if candidates and not set(candidates) & set(classes):
            classes.append(max(candidates, key=lambda k: (own[terms.TYPE, k], evidence.instances(k).len())))
    if classes:
        yield Condition(classes=tuple(sorted(classes)))
    # A value only tells subjects apart if the others have another one in its place.
    contested = {predicate for predicate, _ in taken} - {terms.TYPE}
    shared = [(p, value) for (p, value), count in own.items() if count == len(chosen) and p in contested][:30]
    categories = [(p, value) for p, value in shared if evidence.is_category(p, value, facts)]
    for predicate, value in sorted(categories, key=lambda pair: evidence.column(pair[0], facts).distinct_share)[:2]:
        yield Condition(having={predicate: value})
    held = Counter(p for subject, p in sorted(facts.slots) if subject in chosen)
    marks = [p for p, count in held.items() if count == len(chosen) and all(p != theirs for theirs, _ in taken)]
    if marks:
        yield Condition(has=(max(marks, key=lambda p: evidence.column(p, facts).rows.height),))
