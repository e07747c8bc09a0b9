"""One record before and after a pipeline, whole enough to be corrected and added to the example."""

from collections.abc import Sequence

import polars as pl
from pydantic import BaseModel

from kgmend.enrich.example.facts import Facts
from kgmend.enrich.example.gap import Gap
from kgmend.enrich.example.records import record
from kgmend.enrich.notation import Words
from kgmend.enrich.pipeline import Pipeline
from kgmend.graph import Graph, blanks, terms
from kgmend.graph.columns import OBJECT, PREDICATE, SUBJECT, Triple, frame_of
from kgmend.graph.prefixes import prefixes_for
from kgmend.graph.turtle import tidy_turtle
from kgmend.web.limits import Refusal

_MOST_TRIPLES = 2000


class Line(BaseModel):
    triple: Triple
    is_changed: bool
    """Whether the other side lacks it, even allowing for nodes that were renamed."""


class Preview(BaseModel):
    record: str
    name: str
    is_changed: bool
    before: list[Line]
    after: list[Line]
    before_turtle: str
    after_turtle: str


def preview(
    subject: str, pipeline: Pipeline, sources: Sequence[Graph], references: Sequence[Graph], result: Graph
) -> Preview:
    frames = blanks.separate([source.flattened().frame for source in sources])
    roots = [subject, *_partners(subject, [*frames, result.frame])]
    parts = [record(frame, roots) for frame in frames]
    before = Facts(triple for part in parts for triple in part)
    if subject not in before.about:
        raise Refusal(f"No source describes {subject}.", 404)
    if len(before) > _MOST_TRIPLES:
        raise Refusal(f"{subject} has more than {_MOST_TRIPLES:,} triples, which is too many to show.", 422)
    after = Facts(pipeline.run(*(Graph(frame_of(part)) for part in parts), references=references).triples())
    gap = Gap(before, after)
    say = Words(
        prefixes_for((term for triple in [*before.triples, *after.triples] for term in triple), result.prefixes)
    )

    def line(triple: Triple, is_changed: bool) -> Line:
        return Line(triple=(say(triple[0]), say(triple[1]), say(triple[2])), is_changed=is_changed)

    return Preview(
        record=subject,
        name=say(subject),
        is_changed=before.set != after.set,
        before=[line(triple, triple in gap.extra.set) for triple in before.triples],
        after=[line(triple, gap.pulled_back(triple) in gap.missing.set) for triple in after.triples],
        before_turtle=tidy_turtle(before.triples, say.prefixes),
        after_turtle=tidy_turtle(after.triples, say.prefixes),
    )


def _partners(subject: str, frames: list[pl.DataFrame]) -> list[str]:
    """What the record is the same as. Without those, a correction would teach that it has no match."""
    links = pl.concat(frame.filter(PREDICATE == terms.SAME_AS) for frame in frames)
    return [*links.filter(subject == SUBJECT)["object"], *links.filter(subject == OBJECT)["subject"]]
