"""`inspect` and `convert`."""

from pathlib import Path
from typing import Annotated

import typer

from kgmend.cli.terminal import terminal_progress
from kgmend.outputs import check_output

_YAML = (".yaml", ".yml")
Flatten = Annotated[bool, typer.Option("--flatten", help="Merge named graphs into the default graph.")]
Sorted = Annotated[bool, typer.Option("--sorted", help="Sort the output.")]


def inspect(
    path: Annotated[Path, typer.Argument(metavar="FILE|MODEL|PIPELINE")],
    top: Annotated[int, typer.Option(min=1, help="How many classes and predicates to list.")] = 25,
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print a pipeline as a Mermaid diagram.")] = False,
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
        _inspect_graph(path, top)


def _inspect_graph(path: Path, top: int) -> None:
    from kgmend.graph import read
    from kgmend.graph.summary import summarise
    from kgmend.graph.terms import COMMON_PREFIXES, shorten

    graph = read(path)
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
            print(f"{instances:11,}  {shorten(name, prefixes)}")
    if summary.predicates.height:
        print(f"\n{'triples':>11} {'subjects':>10}  predicate, and one of its values")
        for name, triples, subjects, example in summary.predicates.head(top).iter_rows():
            value = shorten(example, prefixes)
            print(f"{triples:11,} {subjects:10,}  {shorten(name, prefixes)}  {value[:60]}{'…' * (len(value) > 60)}")
    if max(summary.classes.height, summary.predicates.height) > top:
        print(f"\nOnly the first {top} are listed; --top shows more.")


def convert(
    source: Annotated[Path, typer.Argument(metavar="IN")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="Its name gives the format.")],
    flatten: Flatten = False,
    sort: Sorted = False,
) -> None:
    """Convert a graph's format, or a DEER 2 configuration to a pipeline."""
    from kgmend.graph import formats, read
    from kgmend.graph.reading import files_of

    check_output(output, files_of(source))
    if output.suffix.lower() in _YAML:
        from kgmend.enrich.pipeline_file import load_pipeline

        with terminal_progress() as progress:
            load_pipeline(source, progress=progress).save(output)
        typer.echo(f"Wrote {output}.", err=True)
        return
    formats.extension(output)
    graph = read(source)
    (graph.sorted() if sort else graph).write(output, flatten=flatten)
    typer.echo(f"Wrote {len(graph):,} triples to {output}.", err=True)
