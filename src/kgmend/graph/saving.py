"""A command's graphs, and the statements that it set aside. The files appear together, once all are written."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from kgmend.graph import formats
from kgmend.graph.model import Writable
from kgmend.graph.options import Skipped
from kgmend.outputs import replacing


def side_file(output: Path) -> Path:
    return Path("kgmend.invalid" if output == formats.STANDARD_STREAM else f"{output}.invalid")


def write_files(graphs: Mapping[Path, Writable], skipped: Sequence[Skipped] = (), format: str | None = None) -> None:
    """The skipped statements go beside the first graph."""
    with ExitStack() as drafts:
        if skipped:
            side = side_file(next(iter(graphs), formats.STANDARD_STREAM))
            drafts.enter_context(replacing(side)).write_bytes(b"".join(map(_entry, skipped)))
        for path, graph in graphs.items():
            if path != formats.STANDARD_STREAM:
                graph.write_draft(drafts.enter_context(replacing(path)), path, format=format)
        if formats.STANDARD_STREAM in graphs:
            graphs[formats.STANDARD_STREAM].write(formats.STANDARD_STREAM, format=format)


def _entry(skipped: Skipped) -> bytes:
    heading = " ".join(f"# {skipped.origin}, line {skipped.line}: {skipped.cause}".split())
    return b"%s\n%s\n" % (heading.encode(errors="replace"), skipped.text)
