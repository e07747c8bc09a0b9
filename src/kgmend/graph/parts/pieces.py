"""A file read a piece at a time, by the same code that reads it whole."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

import polars as pl

from kgmend import limits, memory
from kgmend.errors import KgmendError
from kgmend.graph import blanks, formats, reading, syntax, tables, terms
from kgmend.graph.options import Reading, ReadOptions
from kgmend.graph.parts import cutting

WORKING_COPIES = 5
"""Work in memory takes about this many times the size of its terms."""
_LINE_BASED, _GROUPED = (".nt", ".nq"), (".ttl", ".n3", ".trig")
_SAMPLE, _FILES_SAMPLED = 200_000, 3
# Bytes of terms for a byte of a file, where it cannot be sampled, and at the very most.
_USUAL_GROWTH, _GREATEST_GROWTH = 2, limits.LARGEST_EXPANSION
# pyoxigraph labels an unlabelled node with a random 128-bit number.
_RANDOM = r"[0-9a-f]{24,32}"


class File:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.options = path, options
        self.is_pipe = path != formats.STANDARD_STREAM and not path.is_file()
        self.size = 0
        if not self.is_pipe:
            with formats.opened(path) as file:
                self.size = file.seek(0, os.SEEK_END)
                file.seek(0)

    def most_terms(self) -> int:
        return self.size * _GREATEST_GROWTH

    def terms(self) -> float:
        """About how many bytes the terms of its triples have, judged by its beginning."""
        if self.size < 6:
            return 0
        with formats.opened(self.path) as file:
            start = next(formats.blocks(file, self.path, 5 * _SAMPLE), b"")
            size = self.size * len(start) / max(1, file.tell())
            file.seek(0)
        extension = self._extension(start)
        if extension in _LINE_BASED:
            return size
        try:
            if self._is_parquet_of_edges(extension):
                rows = self._parquet()
                sample = rows.head(1000).collect()
                return sample.estimated_size() * int(rows.select(pl.len()).collect().item()) / max(1, sample.height)
            if extension in _GROUPED:
                piece = next(cutting.statement_pieces([start[: start.rfind(b"\n", 0, _SAMPLE) + 1]], lambda *_: None))
                frame, _ = syntax.parse(piece.data, formats.RDF_FORMATS[extension], self.path)
                return size * max(1.0, frame.estimated_size() / max(1, len(piece.data)))
        except KgmendError:
            pass  # Reading it will say what is wrong.
        return size * _USUAL_GROWTH

    def pieces(self, whole: Reading, size: int, limit: int) -> Iterator[tuple[syntax.Document, set[str]]]:
        """Documents whose terms have about `size` bytes, each with the blank nodes that the parser labelled."""
        terms_size, extension, start = self.terms(), "", b""
        if self.size >= 6:
            with formats.opened(self.path) as file:
                start = next(formats.blocks(file, self.path), b"")
                file.seek(0)
                extension = self._extension(start)
                if extension in _LINE_BASED + _GROUPED and not self.options.get("encoding"):
                    step = size if extension in _LINE_BASED else size * min(1.0, self.size / max(1, terms_size))
                    yield from self._text(file, extension, whole, max(100, int(step)), limit)
                    return
        if self._is_parquet_of_edges(extension):
            yield from ((document, set()) for document in self._slices(whole, size / max(1, terms_size)))
            return
        advice = "split it into a folder of files. N-Triples, N-Quads, Turtle, TriG and Parquet may have any size"
        memory.check_fits(WORKING_COPIES * terms_size, limit, f"{whole.origin}: it is read whole, which", advice)
        document = reading.read_file(self.path, whole)
        made = _unlabelled(document[0], b"") if extension in formats.RDF_FORMATS or self.is_pipe else set()
        if made and self.path.is_file():
            made = _unlabelled(document[0], formats.content(self.path))
        yield document, made

    def _extension(self, start: bytes) -> str:
        return reading.extension_of(self.path, start if reading.has_no_format(self.path) else None, self.options)

    def _text(
        self, file: IO[bytes], extension: str, whole: Reading, step: int, limit: int
    ) -> Iterator[tuple[syntax.Document, set[str]]]:
        def check_statement(size: int, line: int) -> None:
            what = f"{whole.origin}, line {line}: the statement that starts here does not end, and"
            memory.check_fits(WORKING_COPIES * size, limit, what, "close its quotes")

        def check_line(size: int) -> None:
            if extension in _LINE_BASED and size > limits.LONGEST_LINE:
                raise whole.fault(f"a line may have {limits.LONGEST_LINE:,} bytes at most.", lines + 1)
            memory.check_fits(WORKING_COPIES * size, limit, f"{whole.origin}: one of its lines")

        blocks = cutting.lines(formats.blocks(file, whole.origin, step), check_line)
        cut = cutting.statement_pieces(blocks, check_statement) if extension in _GROUPED else blocks
        options = self.options if reading.has_no_format(self.path) else reading.with_own_base(self.path, self.options)
        lines, declared, is_empty = 0, b"", True
        for item in cut:
            data, before = item if isinstance(item, cutting.Piece) else (item, lines)
            piece = replace(whole, options=options, lines_before=before)
            frame, prefixes = syntax.read_document(declared + data, formats.RDF_FORMATS[extension], piece)
            lines += data.count(b"\n") + (b"\r" in data and data.count(b"\r") - data.count(b"\r\n"))
            is_empty &= frame.is_empty()
            # Declarations stand on the next piece's first line, so that its lines keep their numbers.
            declared = "".join(f"@prefix {name}: {terms.iri(start)} . " for name, start in prefixes.items()).encode()
            options = options | {"base": piece.last_base} if piece.last_base else options
            made = _unlabelled(frame, data) if extension in _GROUPED else set()
            yield (reading.with_base(frame, extension, self.options), prefixes), made
        if is_empty:
            whole.note("it holds no triples.")

    def _parquet(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.path.absolute(), glob=False)

    def _is_parquet_of_edges(self, extension: str) -> bool:
        if extension != ".parquet" or self.path == formats.STANDARD_STREAM or formats.compression(self.path):
            return False
        with reading.as_parquet(Reading(self.path)):
            names = self._parquet().collect_schema().names()
        return bool(tables.edge_columns(names)) and self.options.get("table") != "records"

    def _slices(self, whole: Reading, share: float) -> Iterator[syntax.Document]:
        with reading.as_parquet(whole):
            rows, prefixes = self._parquet().select(pl.len()).collect().item(), reading.parquet_prefixes(self.path)
            step = max(1, int(rows * share))
            for start in range(0, rows, step):
                frame = self._parquet().slice(start, step).collect()
                yield tables.from_data_frame(frame, replace(whole, lines_before=start)), prefixes


def terms_of(files: Sequence[File]) -> float:
    """`File.terms` of all the files, judged by the largest few of each kind."""
    kinds: dict[tuple[str, str | None], list[File]] = {}
    for file in sorted(files, key=lambda file: -file.size):
        kinds.setdefault((formats.last_extension(file.path), formats.compression(file.path)), []).append(file)
    total = 0.0
    for alike in kinds.values():
        growth = sum(file.terms() for file in alike[:_FILES_SAMPLED]) / max(1, _size(alike[:_FILES_SAMPLED]))
        total += growth * _size(alike)
    return total


def _size(files: Sequence[File]) -> int:
    return sum(file.size for file in files)


def _unlabelled(frame: pl.DataFrame, data: bytes) -> set[str]:
    """The nodes with a random label that is not written in the data."""
    nodes = blanks.blank_nodes(frame)
    random = set(nodes.filter(nodes.str.contains(f"^_:{_RANDOM}$")))
    return random and random - {f"_:{label.decode()}" for label in re.findall(_RANDOM.encode(), data)}
