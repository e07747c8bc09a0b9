"""`complete` and `add`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgmend.cli.reading_options import with_reading_options
from kgmend.cli.reason import ModelFolder
from kgmend.cli.tables import spreadsheet_safe
from kgmend.cli.terminal import terminal_progress
from kgmend.errors import KgmendError
from kgmend.outputs import check_folder, check_output, replacing

if TYPE_CHECKING:
    from kgmend.graph.options import ReadOptions


def complete(
    model: ModelFolder,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="A .csv or .tsv table, or an RDF file.")
    ],
    relations: Annotated[
        list[str] | None, typer.Option("--relation", help="Only this relation, by IRI or label. May be repeated.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="The most triples to write.")] = 1000,
    threshold: Annotated[float, typer.Option(min=0, max=1, help="The least probability to write.")] = 0.0,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Ray cluster's HOST:PORT, or local.")] = None,
) -> None:
    """Write the likeliest missing triples, with their probabilities."""
    import polars as pl

    from kgmend.graph import columns, formats, writing
    from kgmend.reason.data.vocabulary import as_answer
    from kgmend.reason.model import load_model
    from kgmend.reason.predictions import as_graph

    extension = writing.output_extension(output)
    check_output(output, [model, *model.glob("*")])
    loaded = load_model(model)
    with terminal_progress() as progress:
        found = loaded.complete(top, relations or (), threshold, progress, cluster)
    if extension in formats.TABLE_SEPARATORS:
        table = found.with_columns(as_answer(pl.col(name)).alias(name) for name in columns.TRIPLE)
        with replacing(output) as draft, writing.opened(draft, formats.compression(output)) as file:
            text = spreadsheet_safe(table).write_csv(separator=formats.TABLE_SEPARATORS[extension], float_precision=6)
            file.write(text.encode())
    else:
        as_graph(found, loaded.dataset.vocabulary.prefixes).write(
            output, flatten=not formats.holds_named_graphs(extension)
        )
    chances = found["probability"].to_list()
    span = f", with probabilities from {chances[0]:.3f} down to {chances[-1]:.3f}" if chances else ""
    typer.echo(f"Wrote {len(found):,} predicted triples to {output}{span}.", err=True)


@with_reading_options
def add(
    model: ModelFolder,
    facts: Annotated[Path, typer.Argument(metavar="FACTS", help="A graph of new facts.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The folder to write; may be MODEL.")],
    *,
    reading: "ReadOptions",
) -> None:
    """Add facts and entities to a model, without training it again."""
    from kgmend.graph import read
    from kgmend.reason import storage
    from kgmend.reason.model import load_model

    check_output(output, [facts])
    check_folder(output, storage.FILES)
    old = load_model(model)
    with terminal_progress() as progress:
        graph = read(facts, progress=progress, **reading)
        if not len(graph):
            raise KgmendError(f"{facts}: it holds no triples.")
        new = old.add(graph, progress)
    new.save(output)
    before, after = old.dataset, new.dataset
    print(
        f"Wrote {output}, with {len(after.facts) - len(before.facts):,} more facts, "
        f"{after.splits.entities - before.splits.entities:,} more entities and "
        f"{(after.splits.relations - before.splits.relations) // 2:,} more relations."
    )
