"""RDF syntaxes to frames and back. pyoxigraph does the work, except for lines that are already canonical."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl
import pyoxigraph as ox

from kgmend.errors import KgmendError
from kgmend.graph import formats, terms
from kgmend.graph.columns import GRAPH, OBJECT, PREDICATE, QUAD, SUBJECT, frame_of

_NODE = f"(?:{terms.IRI_PATTERN}|{terms.BLANK_PATTERN})"
_CANONICAL_LINE = rf"^{_NODE} {terms.IRI_PATTERN} (?:{_NODE}|{terms.LITERAL_PATTERN}) \.$"


def spell(term: Any) -> str:
    """A pyoxigraph term in canonical spelling. Its own `str` leaves invalid IRIs unescaped."""
    if isinstance(term, ox.NamedNode):
        return terms.iri(term.value)
    if isinstance(term, ox.Triple):
        return f"<<( {spell(term.subject)} {spell(term.predicate)} {spell(term.object)} )>>"
    if isinstance(term, ox.Literal) and not term.language:
        return terms.literal(term.value, terms.iri(term.datatype.value))
    return str(term)


def from_quads(quads: Iterable[ox.Quad]) -> pl.DataFrame:
    quads = list(quads)
    lines = ox.serialize(quads, format=ox.RdfFormat.N_QUADS) or b""
    frame, odd_lines = _split_lines(pl.scan_lines(lines)) if lines else (frame_of([]), pl.Series(dtype=pl.String))
    if frame.height != len(quads):  # An invalid IRI held a line break.
        return frame_of(map(_spelled, quads))
    others = odd_lines.is_not_null().arg_true()
    return _patched(frame, others, frame_of(_spelled(quads[row]) for row in others))


def _spelled(quad: ox.Quad) -> tuple[str | None, ...]:
    graph = None if isinstance(quad.graph_name, ox.DefaultGraph) else spell(quad.graph_name)
    return spell(quad.subject), spell(quad.predicate), spell(quad.object), graph


def _split_lines(lines: pl.LazyFrame) -> tuple[pl.DataFrame, pl.Series]:
    """A row for each line, and beside it the line itself if it is not a canonical triple, so that the row is wrong."""
    line = pl.col("line")
    parts = line.str.strip_suffix(" .").str.splitn(" ", 3).struct.rename_fields(QUAD[:3])
    canonical = line.str.contains(_CANONICAL_LINE) & ~line.str.ends_with(f"^^<{terms.XSD}string> .")
    # Copying the odd lines lets the file's text be freed piece by piece.
    odd = pl.when(~canonical).then(line) + ""
    frame = lines.select(parts, graph=pl.lit(None, pl.String), odd=odd).unnest("line").collect()
    return frame.drop("odd"), frame["odd"]


def _patched(frame: pl.DataFrame, rows: pl.Series, patch: pl.DataFrame) -> pl.DataFrame:
    if rows.is_empty():
        return frame
    return pl.DataFrame([frame[name].scatter(rows, patch[name]) for name in QUAD])


def parse(
    data: bytes | str, syntax: ox.RdfFormat, origin: object, base: str | None = None
) -> tuple[pl.DataFrame, dict[str, str]]:
    """The quads and prefixes of a document. Invalid and relative IRIs, which real dumps hold, are kept as written."""
    try:
        parser = ox.parse(data, syntax, base_iri=base, lenient=True)
        return from_quads(parser), dict(parser.prefixes)
    except SyntaxError as error:
        place = f", line {error.lineno}" if error.lineno else ""
        cause = re.sub(r"^Parser error (at|between) line [^:]*: ", "", error.msg)
        raise KgmendError(f"{origin}{place}: not valid {syntax.name}: {cause}") from error


def read_file(path: Path, syntax: ox.RdfFormat) -> tuple[pl.DataFrame, dict[str, str]]:
    if syntax == ox.RdfFormat.N_TRIPLES:
        try:
            return _read_lines(path), {}
        except (KgmendError, OSError, pl.exceptions.PolarsError):
            pass  # Parsing the whole file, below, finds the true line of the fault.
    return parse(formats.content(path), syntax, path)


def _read_lines(path: Path) -> pl.DataFrame:
    source = formats.content(path) if formats.is_gzipped(path) else path.absolute()
    frame, odd_lines = _split_lines(pl.scan_lines(source, glob=False))
    if odd_lines.null_count() == frame.height:
        return frame
    stated = ~odd_lines.str.contains(r"^[ \t]*(#[^\r]*)?$").fill_null(False)
    others = (stated & odd_lines.is_not_null()).arg_true()
    patch, _ = parse("\n".join(odd_lines.gather(others)), ox.RdfFormat.N_TRIPLES, path)
    if patch.height != others.len():
        raise KgmendError(f"{path}: not one triple to a line")
    return _patched(frame, others, patch).filter(stated)


def line_columns(frame: pl.DataFrame) -> pl.DataFrame:
    """Columns that, joined by spaces and ended by a full stop, are N-Quads."""
    if frame["graph"].null_count() == frame.height:
        return frame.drop("graph")
    return frame.select(SUBJECT, PREDICATE, pl.concat_str(OBJECT, GRAPH, separator=" ", ignore_nulls=True))


def write_lines(frame: pl.DataFrame, file: Any = None) -> Any:
    """Write N-Quads to a binary file, or return them as text."""
    return line_columns(frame).write_csv(
        file, include_header=False, separator=" ", line_terminator=" .\n", quote_style="never"
    )


def to_quads(frame: pl.DataFrame) -> Iterator[ox.Quad]:
    return ox.parse(write_lines(frame), ox.RdfFormat.N_QUADS, lenient=True)


def serialize(frame: pl.DataFrame, syntax: ox.RdfFormat, prefixes: Mapping[str, str]) -> bytes:
    """The frame in a syntax that groups statements, with each subject's statements together."""
    first = pl.col("row").min()
    grouped = frame.with_row_index("row").sort(
        first.over("graph"), first.over("graph", "subject"), first.over("graph", "subject", "predicate"), "row"
    )
    absolute = {name: start for name, start in prefixes.items() if _is_valid_iri(start)}
    return ox.serialize(to_quads(grouped.drop("row")), format=syntax, prefixes=absolute) or b""


def _is_valid_iri(text: str) -> bool:
    try:
        ox.NamedNode(text)
    except ValueError:
        return False
    return True
