"""The weight of a graph, which is the bytes that its frame takes, told without reading all of it."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

import polars as pl

from kgmend import limits
from kgmend.errors import KgmendError
from kgmend.graph import formats, reading, syntax, tables
from kgmend.graph.options import Reading, ReadOptions
from kgmend.graph.parts import cutting

WORKING_COPIES = 3
"""Work in memory takes about this many times a graph's weight."""
LINE_BASED, GROUPED = (".nt", ".nq"), (".ttl", ".n3", ".trig")
_ROW = 64
"""Bytes that a row takes besides its text."""
_SAMPLE, _FILES_SAMPLED = 200_000, 3
# The weight of a byte in the formats that are not sampled.
_MARKUP, _PACKED_TABLE = 2, 20


def weight_of(frame: pl.DataFrame) -> float:
    return frame.estimated_size() + _ROW * frame.height


class File:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.options = path, options
        self.is_pipe = path != formats.STANDARD_STREAM and not path.is_file()
        self.size = 0
        if not self.is_pipe:
            with self.opened() as file:
                self.size = file.seek(0, os.SEEK_END)

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """Standard input is wound back for the next reader."""
        with formats.opened(self.path) as file:
            yield file
            file.seek(0)

    @cached_property
    def start(self) -> tuple[bytes, float]:
        """The content's beginning, and about how long all of it is. Empty if it is unreadable."""
        start, length, packed = b"", 0, b""
        for amount in (_SAMPLE, 5 * _SAMPLE):  # bzip2 gives nothing until it has a whole block.
            if self.size and not start:
                with self.opened() as file:
                    packed = file.read(amount)
                with suppress(KgmendError):
                    for block in formats.blocks(io.BytesIO(packed), self.path, _SAMPLE):
                        start, length = start or block, length + len(block)
        return start, self.size * length / max(1, len(packed))

    def extension(self) -> str:
        return reading.extension_of(
            self.path, self.start[0] if reading.has_no_format(self.path) else None, self.options
        )

    def weight(self) -> float:
        """Judged by the beginning."""
        (start, length), extension = self.start, self.extension()
        if not start:
            return 0
        if extension in LINE_BASED:
            return length * (1 + _ROW * formats.line_ends(start) / len(start))
        if extension in formats.TABLE_SEPARATORS:
            return length * (3 + _ROW * len(re.findall(rb"[,;|\t]", start) or start.split()) / len(start))
        with suppress(KgmendError):  # Reading it will say what is wrong.
            if self.is_parquet_of_edges():
                with reading.as_parquet(Reading(self.path)):
                    sample, rows = self.parquet().head(1000).collect(), self.parquet().select(pl.len()).collect()
                return weight_of(sample) * int(rows.item()) / max(1, sample.height)
            if extension in GROUPED:
                piece = next(cutting.statement_pieces([start[: start.rfind(b"\n") + 1]], lambda *_: None))
                frame, _ = syntax.parse(piece.data, formats.RDF_FORMATS[extension], self.path)
                return length * max(_MARKUP, weight_of(frame) / max(1, len(piece.data)))
        return length * (_MARKUP if extension in formats.RDF_FORMATS else _PACKED_TABLE)

    def parquet(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.path.absolute(), glob=False)

    def is_parquet_of_edges(self) -> bool:
        if self.extension() != ".parquet" or not self.path.is_file() or formats.compression(self.path):
            return False
        with reading.as_parquet(Reading(self.path)):
            names = self.parquet().collect_schema().names()
        return bool(tables.edge_columns(names)) and self.options.get("table") != "records"


def greatest_weight(files: Sequence[File]) -> int:
    return _size(files) * limits.LARGEST_EXPANSION


def likely_weight(files: Sequence[File]) -> float:
    """Judged by the largest few of each kind."""
    kinds: dict[tuple[str, str | None], list[File]] = {}
    for file in sorted(files, key=lambda file: -file.size):
        kinds.setdefault((formats.last_extension(file.path), formats.compression(file.path)), []).append(file)
    total = 0.0
    for alike in kinds.values():
        sampled = alike[:_FILES_SAMPLED]
        total += sum(file.weight() for file in sampled) * _size(alike) / max(1, _size(sampled))
    return total


def _size(files: Sequence[File]) -> int:
    return sum(file.size for file in files)
