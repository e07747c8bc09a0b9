"""`example`, `learn` and `run`."""

import re
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from kgmend.cli.graph import Flatten, Memory, Sorted, To, report_written
from kgmend.cli.reading_options import with_reading_options
from kgmend.cli.terminal import terminal_progress
from kgmend.errors import KgmendError
from kgmend.outputs import check_output

if TYPE_CHECKING:
    from kgmend.graph.options import ReadOptions

Sources = Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Files, folders or SPARQL endpoints.")]
ReferenceOption = Annotated[
    list[str] | None,
    typer.Option(
        "--reference",
        metavar="FILE|URL",
        help="A graph to look things up in: a file, a SPARQL endpoint, or a URL ending in / to fetch IRIs under.",
    ),
]


def example(
    sources: Sources,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Gets before.ttl and after.ttl.")],
    record: Annotated[list[str] | None, typer.Option(metavar="IRI", help="Show this record, or add it.")] = None,
    link: Annotated[
        bool | None, typer.Option(help="Propose links between two sources. [default: if many match]")
    ] = None,
    memory: Memory = None,
) -> None:
    """Pick a record, and write it with a copy to edit."""
    from kgmend.enrich.delivery import input_files
    from kgmend.enrich.starter import write_example

    for name in ("before.ttl", "after.ttl"):
        check_output(output / name, input_files(sources))
    with terminal_progress() as progress:
        written = write_example(sources, output, record or [], link=link, memory=memory, progress=progress)
    files = f"{written.before} and {written.after}"
    if written.likely:
        print(f"Wrote {len(written.likely)} likely pairs and {len(written.near_misses)} near misses to {files}.")
        print(f"Check the links at the end of {written.after} (--no-link gives an example without any), then:")
    else:
        verb = "Added" if written.was_extended else "Wrote"
        print(f"{verb} {', '.join(written.records)} ({written.triples} triples) to {files}.")
        print(f"Edit {written.after} to look as the data should, then:")
    command = ["kgmend", "learn", *sources, "--before", written.before, "--after", written.after, "-o", "pipeline.yaml"]
    print(f"  {shlex.join(map(str, command))}")


def learn(
    sources: Sources,
    after: Annotated[Path, typer.Option(metavar="FILE", help="The example as it should be.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PIPELINE.yaml")],
    before: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The example as it is. [default: the sources]")
    ] = None,
    reference: ReferenceOption = None,
    seed: int = 0,
    preset: Annotated[
        Literal["default", "paper", "greedy", "evolution"],
        typer.Option(
            help="paper: ADAGIO as published. greedy: DEER 2015. evolution: the default without its greedy start."
        ),
    ] = "default",
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if part of the example is unexplained.")
    ] = False,
    ner_model: Annotated[str | None, typer.Option(metavar="NAME", help="Also try this Hugging Face tagger.")] = None,
    link_rule: Annotated[
        str | None, typer.Option(metavar="SPEC", help="For paper and greedy: a LIMES link specification.")
    ] = None,
    link_predicate: Annotated[
        str, typer.Option(metavar="IRI", help="The predicate of that rule's links.")
    ] = "owl:sameAs",
    memory: Memory = None,
) -> None:
    """Learn a pipeline from an example."""
    from kgmend.cli.enrich_reports import print_learned
    from kgmend.enrich import pipeline_file
    from kgmend.enrich.deer.limes import parse_specification
    from kgmend.enrich.delivery import input_files
    from kgmend.enrich.learn import api
    from kgmend.enrich.operators.link import Link

    references = reference or []
    pipeline_file.check_name(output)
    check_output(output, input_files([*sources, *references, after, before]))
    link = None
    if link_rule:
        link = pipeline_file.validated(
            Link, {"to": link_predicate, "rule": parse_specification(link_rule)}, "--link-predicate: "
        )
    with terminal_progress() as progress:
        pipeline = api.learn(
            sources,
            before=before,
            after=after,
            references=references,
            seed=seed,
            preset=preset,
            link=link,
            ner_model=ner_model,
            memory=memory,
            progress=progress,
        )
    pipeline.save(output)
    print_learned(pipeline, ["kgmend", "example", *sources, "-o", str(after.parent)])
    print(f"\nWrote {output}. Run it with: {shlex.join(['kgmend', 'run', str(output), '-o', 'result.ttl'])}")
    if strict and pipeline.report and not pipeline.report.is_exact:
        raise KgmendError("part of the example is unexplained.")


def _by_name(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """The plain arguments, and those given as NAME=PLACE."""
    named = [text for text in arguments if re.match(r"[\w-]+=", text) and not Path(text).exists()]
    return [text for text in arguments if text not in named], dict(text.split("=", 1) for text in named)


@with_reading_options
def run(
    pipeline: Annotated[Path, typer.Argument(metavar="PIPELINE", help="A pipeline, or a DEER 2 configuration.")],
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[[NAME=]SOURCE]...", help="[default: the pipeline's]")
    ] = None,
    output: Annotated[
        list[str] | None,
        typer.Option("--output", "-o", metavar="[NAME=]OUT", help="A file or an endpoint. [default: standard output]"),
    ] = None,
    reference: ReferenceOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show each step's counts and samples; write no output.")
    ] = False,
    diff: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the added and the removed triples here.")
    ] = None,
    to: To = None,
    flatten: Flatten = False,
    sort: Sorted = False,
    workers: Annotated[int, typer.Option(min=1, help="How many independent steps may run at once.")] = 4,
    memory: Memory = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS|local", help="Run on this Ray cluster, or start one here.")
    ] = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Run a pipeline on the whole data."""
    from kgmend.cli.enrich_reports import print_steps
    from kgmend.enrich import delivery
    from kgmend.enrich.pipeline_file import load_pipeline
    from kgmend.enrich.run import bind_sources
    from kgmend.enrich.run_in_parts import running
    from kgmend.graph import formats, saving

    with ExitStack() as stack:
        bars = stack.enter_context(ExitStack())
        progress = bars.enter_context(terminal_progress())
        loaded = load_pipeline(pipeline, references=reference or [], progress=progress)
        given, named = _by_name(sources or [])
        outputs = delivery.bind_outputs(loaded, *_by_name(output or []))
        for name, place in outputs.items():
            if not (place.path or place.endpoint or dry_run or len(outputs) == 1):
                raise KgmendError(f'the output "{name}" has no place. Give it with -o {name}=FILE.')
            if not (place.path or place.endpoint or dry_run or diff):
                outputs[name] = place.at(str(formats.STANDARD_STREAM))
        bound = bind_sources(loaded, given, named)
        inputs = delivery.input_files([pipeline, *bound.values(), *(reference or loaded.references)])
        paths = [Path(place.path) for place in outputs.values() if place.path]
        delivery.check_files(paths, inputs, to)
        means: dict[str, Any] = {"memory": memory, "cluster": cluster, "beside": next(iter(paths), diff)}
        done = stack.enter_context(
            running(loaded, given, named, reference or [], workers=workers, progress=progress, reading=reading, **means)
        )
        progress.update("Writing", 0)
        results = {name: graph.flattened() if flatten else graph for name, graph in done.outputs.items()}
        results = {name: graph.sorted() if sort else graph for name, graph in results.items()}
        places = {} if dry_run else outputs
        files = [(Path(place.path), results[name]) for name, place in places.items() if place.path]
        files += delivery.diff_files(done, diff, to) if diff else []
        delivery.check_files([path for path, _ in files], inputs, to)
        bars.close()
        skipped = [] if dry_run else [entry for graph in done.sources.values() for entry in graph.skipped]
        if skipped and files:
            check_output(saving.side_file(files[0][0]), inputs)
        saving.write_files(dict(files), skipped, to)
        for name, place in places.items():
            if place.endpoint:
                place.send(results[name])
                print(f"Sent {len(results[name]):,} triples to {place.endpoint}.", file=sys.stderr)
        print_steps(done, loaded, with_samples=dry_run, file=sys.stdout if dry_run else sys.stderr)
        report_written({path: len(graph) for path, graph in files}, skipped)
