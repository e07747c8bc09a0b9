"""Head/relation/tail tables."""

import csv
import io
import re
from pathlib import Path
from typing import IO

import polars as pl

from kgmend.errors import KgmendError
from kgmend.graph import columns, formats, terms
from kgmend.graph.columns import QUAD, TRIPLE

_HEADINGS = {
    "subject": r"s|h|subj(ect)?|head|source|src|from|(entity|e|node)1",
    "predicate": r"p|r|pred(icate)?|rel(ation(ship)?)?|property|edge|label|type",
    "object": r"o|t|obj(ect)?|tail|target|dst|destination|to|value|(entity|e|node)2",
}
_IRI = rf"<(?:[^{terms.NOT_IN_IRI}]|\\u00[0-9A-F]{{2}})*>"
_LITERAL = rf'"(?:[^{terms.NOT_IN_LITERAL}]|\\[btnfr"\\]|\\u[0-9A-F]{{4}})*"(?:@[a-z][a-z0-9-]*|\^\^{_IRI})?'
_TERM = rf"^(?:{_IRI}|{_LITERAL}|_:\w(?:[\w.-]*[\w-])?|<<\( .* \)>>)$"
_CELLS = pl.col("cells")
_FILLED = _CELLS.list.eval(pl.element().filter(pl.element() != ""))


def heading_order(cells: list[str]) -> list[int] | None:
    """The positions of subject, predicate and object, if these cells are a header."""
    names = [re.sub(r"[\s_?:-]", "", cell.lower()) for cell in cells]
    patterns = [f"({pattern})(id|name|entity|label|type)?" for pattern in _HEADINGS.values()]
    places = [[position for position, name in enumerate(names) if re.fullmatch(pattern, name)] for pattern in patterns]
    order = [position for own in places for position in own]
    return order if len(order) == len(set(order)) == 3 and all(len(own) == 1 for own in places) else None


def to_term(cell: pl.Expr) -> pl.Expr:
    """An identifier `x` becomes `<x>`. A cell that is already spelt as a term stays."""
    return pl.when(cell.str.contains(_TERM)).then(cell).otherwise(columns.iri(cell))


def read_rows(path: Path, width: int) -> pl.DataFrame:
    """The `line` and trimmed `cells` of each row that has any. The separator is the one that gives `width` cells."""
    text = formats.text(path)
    rows = _rows(text, _separator(text, formats.TABLE_SEPARATORS[formats.extension(path)], width), path)
    return rows.with_columns(_CELLS.list.eval(pl.element().str.strip_chars())).filter(_FILLED.list.len() > 0)


def read_table(path: Path) -> pl.DataFrame:
    rows = read_rows(path, 3)
    top = rows["cells"].head(10).to_list()
    # Rows of one value at the top are a title, and so is whatever stands above a header.
    start = next((position for position, row in enumerate(top) if sum(map(bool, row)) > 1), 0)
    for position, row in enumerate(top):
        if heading := heading_order(row):
            rows, start = rows.with_columns(_CELLS.list.gather(heading, null_on_oob=True)), position + 1
        if heading or sum(map(bool, row)) >= 3:
            break
    rows = rows.slice(start).with_columns(_FILLED)
    for line, row in rows.filter(pl.col("cells").list.len() != 3).head(1).iter_rows():
        raise KgmendError(
            f"{path}, line {line}: expected 3 values (head, relation, tail) but found {len(row)}: {str(row)[:120]}"
        )
    named = {name: to_term(_CELLS.list.get(position)) for position, name in enumerate(TRIPLE)}
    frame = rows.select("line", **named, graph=pl.lit(None, pl.String))
    misplaced = frame.filter(columns.is_literal(columns.SUBJECT) | ~columns.is_iri(columns.PREDICATE))
    if not misplaced.is_empty():
        raise KgmendError(f"{path}, line {misplaced['line'][0]}: only the tail can be a literal.")
    return frame.select(QUAD)


def _separator(text: str, usual: str, width: int) -> str:
    sample = text[:20_000].splitlines()[:50]

    def full_rows(separator: str) -> int:
        return sum(
            sum(map(bool, row)) >= width for row in csv.reader(sample, delimiter=separator, skipinitialspace=True)
        )

    best = max([usual, "\t", ",", ";", "|"], key=full_rows)
    return " " if not full_rows(best) and not any(usual in line for line in sample) else best


def _rows(text: str, separator: str, path: Path) -> pl.DataFrame:
    """Each row's line number and cells."""
    if '"' not in text:
        return _unquoted_rows(text, separator)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        if separator == "\t":  # Most tab-separated files quote nothing, so this quote is part of a value.
            return _unquoted_rows(text, separator)
        raise KgmendError(f"{path}, line {reader.line_num}: a quoted value is not closed properly: {error}") from error
    return pl.DataFrame(rows, {"line": pl.UInt32, "cells": pl.List(pl.String)}, orient="row")


def _unquoted_rows(text: str, separator: str) -> pl.DataFrame:
    lines = pl.Series("cells", [text.replace("\r\n", "\n").replace("\r", "\n")]).str.split("\n").explode()
    return lines.str.split(separator).to_frame().with_row_index("line", 1)


def write_table(frame: pl.DataFrame, file: IO[bytes], separator: str) -> None:
    """Identifiers and IRIs are written bare and other terms in N-Triples spelling, so the table reads back the same."""

    def cell(term: pl.Expr) -> pl.Expr:
        bare = columns.plain(term)
        survives = columns.is_iri(term) & ~bare.str.contains(rf"{_TERM}|^\s|\s$|^$")
        return pl.when(survives).then(bare).otherwise(term)

    table = frame.select(head=cell(columns.SUBJECT), relation=cell(columns.PREDICATE), tail=cell(columns.OBJECT))
    # Benchmarks' tab-separated files have no header, but a first row that looks like one needs a real one above it.
    header = separator == "," or (not table.is_empty() and heading_order(list(table.row(0))) is not None)
    table.write_csv(file, separator=separator, include_header=header)
