"""Outputs are written whole or not at all, and never over an input."""

import errno
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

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
    """Yield a scratch path to fill as a file or a folder. It becomes `target` on success.

    A new folder replaces an old one whole, so the caller checks first that the old one is its own kind of output.
    """
    try:
        destination = target.resolve()
        if target.exists() and not (target.is_file() or target.is_dir()):
            raise KgmendError(f"{target}: not a regular file. For standard output, write -.")
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".kgmend-", dir=destination.parent) as scratch:
            # What a kill leaves behind must not look like a result.
            draft, old = Path(scratch, "partial"), Path(scratch, "old")
            yield draft
            if destination.exists() and destination.is_dir() == draft.is_dir():
                shutil.copymode(destination, draft)
            try:
                if draft.is_dir() and destination.is_dir():
                    destination.rename(old)  # A rename cannot replace a folder that has content.
                draft.replace(destination)
            finally:
                if old.exists() and not destination.exists():
                    old.rename(destination)
    except OSError as error:
        raise KgmendError(f"{target}: cannot write: {error.strerror or error}.") from error


@contextmanager
def standard_output() -> Iterator[IO[bytes]]:
    try:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except OSError as error:
        if "Broken pipe" in str(error):  # The reader has seen enough, as `head` has. Polars gives no error number.
            raise BrokenPipeError(errno.EPIPE, "Broken pipe") from error
        raise KgmendError(f"standard output: cannot write: {error.strerror or error}.") from error
