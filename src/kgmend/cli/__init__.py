"""The command line. Commands import the library inside their bodies, so that `--help` stays quick."""

import atexit
import gc
import os
import sys

import typer

from kgmend.cli import ask, complete, demo, enrich, graph, reason, serve, train
from kgmend.errors import KgmendError

app = typer.Typer(
    help="Clean up knowledge graphs from one example, and query them although facts are missing.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(graph.inspect)
app.command()(enrich.example)
app.command()(enrich.learn)
app.command()(enrich.run)
app.command()(graph.convert)
app.command()(train.train)
app.command()(ask.ask)
app.command()(complete.complete)
app.command()(complete.add)
app.command()(reason.evaluate)
app.command()(reason.sample)
app.command()(serve.serve)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Importing torch makes a million objects that never die. Looking through them would take a quarter of an `ask`.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except KgmendError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
    except SystemExit as ending:
        if not ending.code and sys.argv[1:2] == ["ask"]:
            # It has written no file, and unloading torch would take longer than loading the model did.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0)
        raise
