"""One record before and after a pipeline, whole enough to be corrected and added to the example."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import polars as pl
from pydantic import BaseModel

from kgmend.enrich.example.facts import Facts
from kgmend.enrich.example.gap import Gap
from kgmend.enrich.example.records import record
from kgmend.enrich.notation import Words
from kgmend.enrich.pipeline import Pipeline
from kgmend.graph import Graph, blanks, columns, terms
from kgmend.graph.columns import OBJECT, PREDICATE, SUBJECT, Triple, frame_of, triples_of
from kgmend.graph.prefixes import prefixes_for
from kgmend.graph.turtle import tidy_turtle
from kgmend.web.limits import Refusal

_MOST_TRIPLES, _MOST_TRIED = 2000, 12


class Line(BaseModel):
    triple: Triple
    is_changed: bool
    """Whether the other side lacks it, even allowing for nodes that were renamed."""


class Preview(BaseModel):
    record: str
    name: str
    is_changed: bool
    absent: int
    """Further triples that the whole result has about the record, because of records not shown."""
    before: list[Line]
    after: list[Line]
    before_turtle: str
    after_turtle: str


class _Trial:
    """The pipeline on some records alone. The first is the one to show."""

    def __init__(self, roots: list[str], frames: list[pl.DataFrame], run: Callable[..., Graph], result: Graph) -> None:
        parts = [record(frame, roots) for frame in frames]
        self.roots, self.before = roots, Facts(triple for part in parts for triple in part)
        if roots[0] not in self.before.about:
            raise Refusal(f"No source describes {roots[0]}.", 404)
        if len(self.before) > _MOST_TRIPLES:
            raise Refusal(f"{roots[0]} has more than {_MOST_TRIPLES:,} triples, which is too many to show.", 422)
        self.after = Facts(run(*(Graph(frame_of(part)) for part in parts)).triples())
        self.gap = Gap(self.before, self.after)
        whole = result.frame.filter(~columns.is_blank(OBJECT), subject=self.gap.new_names.get(roots[0], roots[0]))
        self.absent = sorted(set(triples_of(whole)) - self.after.set)
        """What the run on the whole sources says of the record, and this one does not."""


def preview(
    subject: str, pipeline: Pipeline, sources: Sequence[Graph], references: Sequence[Graph], result: Graph
) -> Preview:
    """Other records come along where they change this one. Without them, a correction would teach to lose a link."""
    frames = blanks.separate([source.flattened().frame for source in sources])
    run = partial(pipeline.run, references=references)
    trial = _Trial([subject, *_same(subject, [*frames, result.frame])], frames, run, result)
    for other in _related(trial, pl.concat(frames)) if trial.absent else ():
        with suppress(Refusal):
            wider = _Trial([*trial.roots, other], frames, run, result) if trial.absent else trial
            trial = wider if len(wider.absent) < len(trial.absent) else trial
    before, after, gap = trial.before, trial.after, trial.gap
    shown = [term for triple in [*before.triples, *after.triples] for term in triple]
    say = Words(prefixes_for(shown, result.prefixes))

    def line(triple: Triple, is_changed: bool) -> Line:
        return Line(triple=(say(triple[0]), say(triple[1]), say(triple[2])), is_changed=is_changed)

    return Preview(
        record=subject,
        name=say(subject),
        is_changed=before.set != after.set,
        absent=len(trial.absent),
        before=[line(triple, triple in gap.extra.set) for triple in before.triples],
        after=[line(triple, gap.pulled_back(triple) in gap.missing.set) for triple in after.triples],
        before_turtle=tidy_turtle(before.triples, say.prefixes),
        after_turtle=tidy_turtle(after.triples, say.prefixes),
    )


def _same(subject: str, frames: list[pl.DataFrame]) -> list[str]:
    links = pl.concat(frame.filter(PREDICATE == terms.SAME_AS) for frame in frames)
    return [*links.filter(subject=subject)["object"], *links.filter(object=subject)["subject"]]


def _related(trial: _Trial, data: pl.DataFrame) -> list[str]:
    """Records that the absent triples name; then those that point to the record or share a value, the rarest first."""
    subject = trial.roots[0]
    named = data.filter(SUBJECT.is_in([value for *_, value in trial.absent]))["subject"]
    texts = [terms.plain(value) for own, _, value in trial.before.triples if own == subject and terms.is_literal(value)]
    sharing = data.filter(columns.plain(OBJECT).is_in([terms.plain(subject), *texts]))
    rarest = sharing.sort(pl.len().over("predicate", "object"), maintain_order=True)["subject"]
    return [other for other in dict.fromkeys([*named, *rarest]) if other not in trial.before.about][:_MOST_TRIED]
