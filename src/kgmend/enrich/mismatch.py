"""Why a step matched nothing."""

import re
from collections.abc import Sequence

import polars as pl

from kgmend.enrich.notation import listing
from kgmend.enrich.operators import Operator
from kgmend.errors import did_you_mean, suggest
from kgmend.graph import terms
from kgmend.graph.columns import OBJECT, PREDICATE

_MOST_COMPARED = 5_000


def why_idle(operator: Operator, inputs: Sequence[pl.DataFrame]) -> list[str]:
    """A remark if the input lacks all the IRIs that the step names, with the nearest that it has."""
    named = list(dict.fromkeys(re.findall(terms.IRI_PATTERN, repr(operator))))
    frame = pl.concat(inputs)
    if not named or frame.select(pl.any_horizontal(pl.all().is_in(named)).any()).item():
        return []
    vocabulary = pl.concat([frame["predicate"], frame.filter(PREDICATE == terms.TYPE).select(OBJECT).to_series()])
    present = [term for term in vocabulary.unique(maintain_order=True).head(_MOST_COMPARED) if terms.is_iri(term)]
    name = terms.local_name(named[0])
    namesakes = [term for term in present if terms.local_name(term).lower() == name.lower()]
    siblings = [terms.local_name(term) for term in present if terms.namespace(term) == terms.namespace(named[0])]
    hint = suggest(namesakes[:3]) or did_you_mean(name, siblings)
    return [f"its input has none of {listing(named[:4], 'or')}.{hint}"]
