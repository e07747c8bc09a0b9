"""How to read a source, and what came up while reading it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypedDict

from kgmend.errors import KgmendError
from kgmend.progress import SILENT, Progress


class ReadOptions(TypedDict, total=False):
    """Ordinary files need none of these. docs/formats.md describes them."""

    format: str
    strict: bool
    skip_invalid: bool
    base: str
    context: Sequence[str | os.PathLike[str]]
    encoding: str
    table: Literal["edges", "records"]
    header: bool
    sheet: str


class Skipped(NamedTuple):
    """A statement or a row that could not be read."""

    origin: str
    line: int
    cause: str
    text: bytes


@dataclass
class Reading:
    """One document being read."""

    origin: object
    options: ReadOptions = field(default_factory=ReadOptions)
    progress: Progress = SILENT
    skipped: list[Skipped] = field(default_factory=list)
    lines_before: int = 0
    """Of the file, if the document is a piece of one."""
    last_base: str | None = None
    """The base IRI at the document's end."""

    def fault(self, cause: str, line: int | None = None) -> KgmendError:
        return KgmendError(f"{self.origin}{f', line {self.lines_before + line}' if line else ''}: {cause}")

    def note(self, message: str) -> None:
        self.progress.note(f"{self.origin}: {message}")

    def reject(self, cause: str, line: int, text: bytes) -> None:
        """Stop at an unreadable statement, or set it aside if the user asked for that."""
        if not self.options.get("skip_invalid"):
            raise self.fault(f"{cause.rstrip('.')}. `kgmend convert --skip-invalid` sets such statements aside.", line)
        self.skipped.append(Skipped(str(self.origin), self.lines_before + line, cause, text))
