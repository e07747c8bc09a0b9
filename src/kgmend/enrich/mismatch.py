"""Data that does not fit: a step that matches nothing, and sources whose identifiers clash."""

import re
from collections.abc import Sequence
from itertools import combinations

import polars as pl

from kgmend.enrich.notation import listing
from kgmend.enrich.operators import Operator
from kgmend.errors import KgmendError, did_you_mean, suggest
from kgmend.graph import terms
from kgmend.graph.columns import OBJECT, PREDICATE, SUBJECT, is_literal
from kgmend.progress import Progress

_MOST_COMPARED = 5_000
_IS_NUMBERED = SUBJECT.str.contains(r"^<\d+>$") & is_literal(OBJECT)


def _named(operator: Operator) -> list[str]:
    return list(dict.fromkeys(re.findall(terms.IRI_PATTERN, repr(operator))))


def idle_excerpt(operator: Operator, inputs: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """A few rows, of which `why_idle` says the same."""
    frame = pl.concat(inputs)
    naming = frame.filter(pl.any_horizontal(pl.all().is_in(_named(operator)))).head(1)
    word = pl.when(PREDICATE == terms.TYPE).then(OBJECT).otherwise(PREDICATE)
    return naming if naming.height else frame.filter(word.is_first_distinct()).head(_MOST_COMPARED)


def why_idle(operator: Operator, inputs: Sequence[pl.DataFrame]) -> list[str]:
    """A remark if the input lacks all the IRIs that the step names, with the nearest that it has."""
    named, frame = _named(operator), pl.concat(inputs)
    if not named or frame.select(pl.any_horizontal(pl.all().is_in(named)).any()).item():
        return []
    vocabulary = pl.concat([frame["predicate"], frame.filter(PREDICATE == terms.TYPE).select(OBJECT).to_series()])
    present = [term for term in vocabulary.unique(maintain_order=True).head(_MOST_COMPARED) if terms.is_iri(term)]
    name = terms.local_name(named[0])
    namesakes = [term for term in present if terms.local_name(term).lower() == name.lower()]
    siblings = [terms.local_name(term) for term in present if terms.namespace(term) == terms.namespace(named[0])]
    hint = suggest(namesakes[:3]) or did_you_mean(name, siblings)
    return [f"its input has none of {listing(named[:4], 'or')}.{hint}"]


def numbered_excerpt(most: int, *frames: pl.DataFrame) -> list[pl.DataFrame]:
    """For `check_numbering`, the rows of so many numbered subjects that several of the frames have."""
    numbered = [frame.filter(_IS_NUMBERED) for frame in frames]
    subjects = pl.concat(frame["subject"].unique(maintain_order=True) for frame in numbered)
    shared = subjects.filter(subjects.is_duplicated()).head(most).implode()
    return [frame.filter(SUBJECT.is_in(shared)) for frame in numbered]


def check_numbering(frames: Sequence[pl.DataFrame], progress: Progress, *, is_excerpt: bool = False) -> None:
    """Two tables that both count their rows from 1 would become one, with unrelated records merged."""
    if len(frames) < 2:
        return
    numbered = [frame.filter(_IS_NUMBERED) for frame in frames]
    advice = "Give each table's identifiers a namespace with `kgmend convert --base IRI`"
    for first, second in combinations(numbered, 2):
        shared = first.filter(SUBJECT.is_in(second["subject"].implode()))["subject"].unique(maintain_order=True)
        if shared.is_empty():
            continue
        first, second = (frame.group_by("subject", "predicate").agg(OBJECT.min()) for frame in (first, second))
        pairs = first.join(second, ["subject", "predicate"])
        agrees = pairs.group_by("subject").agg(agrees=(pl.col("object_right") == OBJECT).all())["agrees"]
        if agrees.len() > 1 and agrees.sum() < agrees.len() / 10:
            raise KgmendError(
                f"two sources use {shared.len():,}{' or more' * is_excerpt} numbers, such as {shared[0]}, "
                f"for records that differ. {advice}: one each, or the same if the numbers do mean the same records."
            )
        if agrees.is_empty():
            progress.note(f"{shared[0]} in two sources is taken as one record. If it is two: {advice}.")
