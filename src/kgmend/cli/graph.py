"""`inspect` and `convert`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgmend.cli.reading_options import with_reading_options
from kgmend.cli.terminal import terminal_progress
from kgmend.errors import KgmendError
from kgmend.outputs import check_output

if TYPE_CHECKING:
    from kgmend.graph.options import ReadOptions, Skipped

_YAML = (".yaml", ".yml")
Flatten = Annotated[bool, typer.Option("--flatten", help="Merge named graphs into the default graph.")]
Sorted = Annotated[bool, typer.Option("--sorted", help="Sort the output.")]
Memory = Annotated[
    str | None,
    typer.Option(metavar="SIZE", help="Such as 2GB. Larger data is worked on in parts. [default: half the machine's]"),
]
To = Annotated[str | None, typer.Option("--to", metavar="FORMAT", help="Such as ttl. [default: by the name, or nq]")]


@with_reading_options
def inspect(
    path: Annotated[Path, typer.Argument(metavar="FILE|MODEL|PIPELINE")],
    top: Annotated[int, typer.Option(min=1, help="How many classes and predicates to list.")] = 25,
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print a pipeline as a Mermaid diagram.")] = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Summarise a graph, a pipeline or a model."""
    if (path / "model.json").is_file():
        from kgmend.cli.reason import inspect_model

        inspect_model(path)
    elif mermaid or path.suffix.lower() in _YAML:
        from kgmend.cli.enrich_reports import print_pipeline
        from kgmend.enrich.pipeline_file import load_pipeline

        with terminal_progress() as progress:
            pipeline = load_pipeline(path, progress=progress)
        print(pipeline.mermaid()) if mermaid else print_pipeline(pipeline)
    else:
        _inspect_graph(path, top, reading)


def _inspect_graph(path: Path, top: int, reading: "ReadOptions") -> None:
    from kgmend.cli.tables import printable
    from kgmend.graph import read
    from kgmend.graph.summary import summarise
    from kgmend.graph.terms import COMMON_PREFIXES, shorten

    with terminal_progress() as progress:
        graph = read(path, progress=progress, **reading)
    if graph.skipped:
        typer.echo(f"Left out {len(graph.skipped):,} unreadable statement(s); `kgmend convert` keeps them.", err=True)
    summary = summarise(graph)
    prefixes = COMMON_PREFIXES | graph.prefixes
    named = f", {summary.named_graphs:,} named graphs" if summary.named_graphs else ""
    print(
        f"{path}: {summary.triples:,} triples, {summary.subjects:,} subjects, "
        f"{summary.predicates.height:,} predicates, {summary.classes.height:,} classes{named}"
    )
    if summary.classes.height:
        print(f"\n{'instances':>11}  class")
        for name, instances in summary.classes.head(top).iter_rows():
            print(printable(f"{instances:11,}  {shorten(name, prefixes)}"))
    if summary.predicates.height:
        print(f"\n{'triples':>11} {'subjects':>10}  predicate, and one of its values")
        for name, triples, subjects, example in summary.predicates.head(top).iter_rows():
            value = shorten(example, prefixes)
            brief = value[:60] + "…" * (len(value) > 60)
            print(printable(f"{triples:11,} {subjects:10,}  {shorten(name, prefixes)}  {brief}"))
    if max(summary.classes.height, summary.predicates.height) > top:
        print(f"\nOnly the first {top} are listed; --top shows more.")


@with_reading_options
def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A file, a folder, a glob, or - for standard input.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="Its name gives the format; - is standard output.")
    ],
    to: To = None,
    flatten: Flatten = False,
    sort: Sorted = False,
    memory: Memory = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Convert a graph's format, or a DEER 2 configuration to a pipeline."""
    from kgmend.graph import read, saving, writing
    from kgmend.graph.parts.workspace import workspace_for
    from kgmend.graph.reading import files_of

    check_output(
        output, [*files_of(source), *(Path(str(file).rpartition("=")[2]) for file in reading.get("context", ()))]
    )
    if output.suffix.lower() in _YAML:
        from kgmend.enrich.pipeline_file import load_pipeline

        with terminal_progress() as progress:
            load_pipeline(source, progress=progress).save(output)
        typer.echo(f"Wrote {output}.", err=True)
        return
    writing.output_extension(output, to)
    with (
        terminal_progress() as progress,
        workspace_for([source], reading, memory=memory, beside=output, progress=progress) as workspace,
    ):
        graph = workspace.read([source], reading)[0] if workspace else read(source, progress=progress, **reading)
        result = graph.flattened() if flatten else graph
        result = result.sorted() if sort else result
        size = len(result)
    if graph.skipped:
        check_output(saving.side_file(output), files_of(source))
    if not size and output.is_file() and output.stat().st_size:  # As after a download that failed.
        raise KgmendError(f"{source}: it holds no triples, so {output} stays as it is.")
    saving.write_files({output: result}, graph.skipped, to)
    report_written({output: size}, graph.skipped)


def report_written(sizes: dict[Path, int], skipped: list["Skipped"]) -> None:
    from kgmend.graph import formats, saving

    for path, size in sizes.items():
        if path != formats.STANDARD_STREAM:
            typer.echo(f"Wrote {size:,} triples to {path}.", err=True)
    if skipped:
        side = saving.side_file(next(iter(sizes), formats.STANDARD_STREAM))
        typer.echo(f"Set {len(skipped):,} unreadable statement(s) aside in {side}.", err=True)
