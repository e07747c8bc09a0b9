"""Outputs are written whole or not at all, and never over an input."""

import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kgmend.errors import KgmendError


def check_output(output: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, an output that would replace an input."""
    for source in inputs:
        if source.exists() and output.exists() and any(output.samefile(p) for p in (source, *source.resolve().parents)):
            raise KgmendError(f"{output}: writing there would replace the input {source}. Choose another output.")


def check_folder(output: Path, own_files: Collection[str]) -> None:
    """Refuse to replace anything but an empty folder or an earlier output of the same kind."""
    if output.exists() and not output.is_dir():
        raise KgmendError(f"{output}: this output is a folder, and a file has that name. Choose another output.")
    if others := sorted(path.name for path in output.glob("*") if path.name not in own_files):
        raise KgmendError(f"{output}: replacing this folder would delete {others[0]}. Choose another output.")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch path with `target`'s name, to fill as a file or a folder. It becomes `target` on success.

    A new folder replaces an old one whole, so the caller checks first that the old one is its own kind of output.
    """
    try:
        destination = target.resolve()
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".kgmend-", dir=destination.parent) as scratch:
            draft = Path(scratch, target.name or destination.name)
            yield draft
            if destination.exists() and destination.is_dir() == draft.is_dir():
                shutil.copymode(destination, draft)
            if draft.is_dir() and destination.is_dir():
                # A rename cannot replace a folder that has content.
                destination.rename(Path(scratch, f"{draft.name}.old"))
            draft.replace(destination)
    except OSError as error:
        raise KgmendError(f"{target}: cannot write: {error.strerror or error}.") from error
