"""`train`."""

import shlex
import time
from pathlib import Path
from typing import Annotated

import typer

from kgmend.cli.reason import Compile, GraphSource, Seed
from kgmend.cli.terminal import terminal_progress
from kgmend.outputs import check_folder, check_output
from kgmend.reason.options import Logic, Meta, ModelName, Precision, Preset, Setting


def train(
    context: typer.Context,
    graph: GraphSource,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The folder to write.")],
    minutes: Annotated[float | None, typer.Option(help="A limit on the whole command. [default: 10]")] = None,
    steps: Annotated[int | None, typer.Option(help="An exact number of optimiser updates.")] = None,
    model: Annotated[ModelName, typer.Option(help="search is the most accurate; the rest embed queries.")] = "search",
    meta: Annotated[Meta | None, typer.Option(help="MAML, or a MAMO categorisation. [default: output]")] = None,
    setting: Annotated[Setting | None, typer.Option(help="The query types to train on. [default: all]")] = None,
    few_shot: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Train on all 1p queries and this share of the others.")
    ] = None,
    queries: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Train on all 1p queries and these, in SPARQL with answers.")
    ] = None,
    preset: Annotated[Preset | None, typer.Option(help="The published sizes and rates.")] = None,
    seed: Seed = 0,
    dimension: Annotated[int | None, typer.Option(help="The size of the embeddings.")] = None,
    batch: Annotated[int | None, typer.Option(help="Examples in an update.")] = None,
    negatives: Annotated[int | None, typer.Option(help="Entities sampled as wrong answers.")] = None,
    sharing: Annotated[int | None, typer.Option(help="Queries that share their negatives.")] = None,
    learning_rate: float | None = None,
    inner_rate: Annotated[float | None, typer.Option(help="The size of the meta-learning step.")] = None,
    first_order: Annotated[bool, typer.Option("--first-order", help="Do not differentiate that step.")] = False,
    meta_operators: Annotated[
        str, typer.Option(help="What MAMO adapts: projection, intersection, or both with a comma.")
    ] = "projection",
    union_as_answer: Annotated[
        bool | None, typer.Option(help="Adapt a union's branches like answers. [default: yes, without --preset]")
    ] = None,
    bounds: Annotated[bool, typer.Option("--bounds", help="Give LogicE intervals, not single truth values.")] = False,
    logic: Annotated[Logic | None, typer.Option(help="The fuzzy logic of LogicE or FuzzQE.")] = None,
    precision: Annotated[Precision | None, typer.Option(help="Of matrix products. [default: the faster]")] = None,
    compile: Compile = None,
    device: Annotated[str | None, typer.Option(help="[default: cuda if there is one, else cpu]")] = None,
) -> None:
    """Train a model that answers queries although facts are missing.

    It stops when validation stalls. After Ctrl-C or a kill, the same command resumes.
    """
    started = time.monotonic()
    from kgmend.reason import storage
    from kgmend.reason.model import train as train_model
    from kgmend.reason.training import team

    check_output(output, [graph, queries] if queries else [graph])
    check_folder(output, storage.FILES)
    options = {name: value for name, value in context.params.items() if name not in ("graph", "output")}
    options["meta_operators"] = tuple(name.strip() for name in meta_operators.split(","))
    with terminal_progress() as progress, team.assembled():
        checkpoint = Path(f"{output.absolute()}.checkpoint")
        trained = train_model(graph, checkpoint=checkpoint, progress=progress, started=started, **options)
        if team.rank():
            return  # Under torchrun, the first process writes the model.
        trained.save(output)
    print(f"Wrote {output}: {trained}.")
    typer.echo(f"For queries to try: kgmend inspect {shlex.quote(str(output))}", err=True)
