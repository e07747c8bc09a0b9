"""How a learned pipeline fits its example, where the example leaves doubt, and what it does to other records."""

from dataclasses import dataclass

import polars as pl

from kgmend.enrich.example import records
from kgmend.enrich.example.facts import Facts
from kgmend.enrich.example.gap import Gap
from kgmend.enrich.learn import plan as plans
from kgmend.enrich.learn.fitness import four_part_fitness
from kgmend.enrich.learn.plan import Plan
from kgmend.enrich.learn.search import Found
from kgmend.enrich.learn.trials import Trials
from kgmend.enrich.operators import Operator, Stage
from kgmend.graph import terms
from kgmend.graph.columns import OBJECT, SUBJECT, TRIPLE, Triple, triples_of

_MOST_RIVALS, _PREVIEWS = 8, 2
# Rivals are compared, and records picked, on this many triples of the sources.
_SAMPLE = 200_000


@dataclass(frozen=True)
class Doubt:
    """Two steps that fit the example equally well but disagree on the data."""

    chosen: Operator
    rival: Operator
    record: str
    """A record on which they disagree; adding it to the example would settle the matter."""
    records: int


@dataclass(frozen=True)
class Preview:
    record: str
    renamed: dict[str, str]
    """Nodes and their new IRIs. The triples below use the old ones, so that they show only other changes."""
    removed: list[Triple]
    added: list[Triple]


@dataclass(frozen=True)
class Report:
    fitness: float
    """ADAGIO's four-part fitness on the example."""
    missing: list[Triple]
    """Triples of `after` that the pipeline does not produce."""
    surplus: list[Triple]
    """Triples that it produces and `after` lacks."""
    doubts: list[Doubt]
    previews: list[Preview]
    notes: list[str]
    generations: int
    seconds: float
    """Of the search alone."""

    @property
    def is_exact(self) -> bool:
        return not self.missing and not self.surplus


def report(found: Found, trials: Trials, seconds: float, *, with_blanks: bool) -> Report:
    result = plans.outputs(found.plan, trials.evidence.before, trials)[-1]
    target = trials.gap(result).target_with_our_blanks
    missing, surplus = sorted(target.set - result.set), sorted(result.set - target.set)
    return Report(
        fitness=four_part_fitness(result, target, with_blanks=with_blanks),
        missing=missing,
        surplus=surplus,
        doubts=_doubts(found, trials),
        previews=_previews(found.plan, Trials(target, trials.evidence, trials.evidence.for_previews)),
        notes=list(trials.evidence.notes) if missing else [],
        generations=found.generations,
        seconds=seconds,
    )


def _doubts(found: Found, trials: Trials) -> list[Doubt]:
    data = trials.evidence.data.head(_SAMPLE)
    doubts: list[Doubt] = []
    if not trials.evidence.references.are_local() or trials.evidence.ner_model:
        return []
    used = [step.operator for step in found.plan]
    contests = [
        (chosen, rival)
        for chosen, rivals in found.rivals.items()
        if any(_is_part_of(chosen, operator) for operator in used)
        for rival in rivals[:2]
    ]
    for chosen, rival in contests[:_MOST_RIVALS]:
        if any(doubt.chosen == chosen for doubt in doubts):
            continue
        ours, theirs = (_effect(operator, data, trials) for operator in (chosen, rival))
        differing = pl.concat([ours, theirs]).filter(~pl.struct(TRIPLE).is_duplicated())
        known = SUBJECT.is_in(data["subject"].implode()) & SUBJECT.str.starts_with("<")
        subjects = differing.filter(known, ~SUBJECT.is_in(list(trials.evidence.example.about)))["subject"]
        if subjects.len():
            doubts.append(Doubt(chosen, rival, subjects[0], subjects.n_unique()))
    return doubts


def _is_part_of(chosen: Operator, operator: Operator) -> bool:
    """Whether a step of the final plan is the chosen one, perhaps joined with others."""
    ours, theirs = dict(chosen), dict(operator)
    return chosen.op == operator.op and all(
        value.items() <= theirs[key].items() if isinstance(value, dict) else value == theirs[key] or key == "keep"
        for key, value in ours.items()
    )


def _effect(operator: Operator, data: pl.DataFrame, trials: Trials) -> pl.DataFrame:
    """The triples that a step adds, or, if it drops or renames nodes, those that it removes."""
    result = trials.frame(operator, [data]).select(TRIPLE)
    removes = operator.stage in (Stage.DROP, Stage.MOVE) or operator.op == "mint"
    ours, theirs = (data.select(TRIPLE), result) if removes else (result, data.select(TRIPLE))
    return ours.join(theirs, TRIPLE, "anti", maintain_order="left").unique(maintain_order=True)


def _previews(plan: Plan, trials: Trials) -> list[Preview]:
    evidence, found = trials.evidence, []
    shown = next((n for n, part in enumerate(evidence.before) if part), 0)
    others = evidence.sources[shown].head(_SAMPLE).filter(~SUBJECT.is_in(list(evidence.example.about)))
    pointed_to = others.filter(OBJECT.str.starts_with("_"))["object"]
    sizes = others.filter(~SUBJECT.is_in(pointed_to.implode())).group_by("subject", maintain_order=True)
    fullest = sizes.agg(pl.col("predicate").n_unique()).sort("predicate", descending=True, maintain_order=True)
    for subject in fullest["subject"].head(_PREVIEWS):
        own = records.record(evidence.sources[shown], [subject])
        inputs = [Facts(own if n == shown else []) for n in range(len(evidence.sources))]
        inputs = _with_partners(inputs, shown, subject, trials)
        result = plans.outputs(plan, inputs, trials)[-1]
        change = Gap(Facts.union(inputs), result)
        found.append(Preview(subject, change.new_names, change.extra.triples, change.missing.triples))
    return found


def _with_partners(inputs: list[Facts], shown: int, subject: str, trials: Trials) -> list[Facts]:
    """Add what the other sources say of the record, and of those that it is said to be the same as."""
    same = [subject, *inputs[shown].values(subject, terms.SAME_AS)]
    return [
        facts if n == shown else Facts(triples_of(source.filter(SUBJECT.is_in(same))))
        for n, (facts, source) in enumerate(zip(inputs, trials.evidence.sources, strict=True))
    ]
