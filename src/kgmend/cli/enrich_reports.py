"""What `learn`, `run` and `inspect` print about a pipeline."""

import shlex
from collections.abc import Sequence
from typing import TextIO

from kgmend.enrich.notation import Words, listing
from kgmend.enrich.pipeline import Pipeline
from kgmend.enrich.run import Outcome
from kgmend.graph import terms
from kgmend.graph.columns import Triple


def _lines(sign: str, triples: Sequence[Triple], say: Words, most: int) -> list[str]:
    def brief(term: str) -> str:
        return f"{say(term)[:70]}…" if terms.is_literal(term) and len(term) > 110 else say(term)

    lines = [f"  {sign} {' '.join(map(brief, triple))}" for triple in triples[:most]]
    return [*lines, f"  {sign} … and {len(triples) - most:,} more"] if len(triples) > most else lines


def print_pipeline(pipeline: Pipeline) -> None:
    print(f"A pipeline of {len(pipeline.steps)} step(s), {pipeline.kind}.")
    print(f"Sources: {listing(pipeline.sources)}. Outputs: {listing(pipeline.outputs)}.\n")
    print(pipeline.describe())


def print_learned(pipeline: Pipeline, example_command: list[str]) -> None:
    report, say = pipeline.report, Words(pipeline.prefixes)
    assert report
    lines = [pipeline.describe(), ""]
    verdict = "It explains the whole example" if report.is_exact else "It explains only part of the example"
    lines.append(f"{verdict}: fitness {min(report.fitness, 1 if report.is_exact else 0.999):.3f}.")
    if report.missing:
        lines += ["Unexplained, in the example but not produced:", *_lines("+", report.missing, say, 15)]
    if report.surplus:
        lines += ["Produced, but not in the example:", *_lines("-", report.surplus, say, 15)]
    lines += report.notes
    for doubt in report.doubts:
        lines += [
            "",
            f"The example allows two readings, which differ on {doubt.records:,} record(s):",
            f"  chosen: {doubt.chosen.explain(say)}",
            f"  other:  {doubt.rival.explain(say)}",
            f"  To settle it: {shlex.join([*example_command, '--record', terms.plain(doubt.record)])}",
        ]
    for preview in report.previews:
        renamed = sorted(preview.renamed.items(), key=lambda pair: pair[0] != preview.record)
        changes = [f"  {say(old)} becomes {say(new)}" for old, new in renamed[:2]]
        changes += _lines("-", preview.removed, say, 6) + _lines("+", preview.added, say, 6)
        lines += ["", f"Preview on {say(preview.record)}:", *(changes or ["  no change"])]
    print("\n".join(lines))


def print_steps(run: Outcome, pipeline: Pipeline, *, with_samples: bool, file: TextIO) -> None:
    say = Words(terms.COMMON_PREFIXES | next(iter(run.outputs.values())).prefixes)
    width = max((len(step.name) for step in run.steps), default=0)
    for step, planned in zip(run.steps, pipeline.steps, strict=True):
        counts = f"{step.added:,} added, {step.removed:,} removed"
        if not step.added and not step.removed:
            counts = "merged" if planned.operator.op == "merge" else "changed nothing"
        if step.unfit:
            counts += (
                f"; {step.unfit:,} values did not fit and stay as they are, such as {say(step.some_unfit[0][2])[:60]}"
            )
        lines = [f"{step.name:{width}}  {counts}", *(f"  note: {remark}" for remark in step.remarks)]
        if with_samples:
            lines += _lines("-", step.some_removed, say, 3) + _lines("+", step.some_added, say, 3)
        print("\n".join(lines), file=file)
