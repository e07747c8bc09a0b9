"""RDF syntaxes to frames. pyoxigraph does the work, except for lines that are already canonical."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import compress, count, islice
from pathlib import Path
from typing import Any

import polars as pl
import pyoxigraph as ox

from kgmend import limits
from kgmend.graph import formats, iris, jsonld, lines, rdfxml, statements, terms
from kgmend.graph.columns import GRAPH, OBJECT, PREDICATE, QUAD, SUBJECT, frame_of
from kgmend.graph.options import Reading

Document = tuple[pl.DataFrame, dict[str, str]]
"""Quads and prefixes."""
LINE_BASED = (ox.RdfFormat.N_TRIPLES, ox.RdfFormat.N_QUADS)
_BATCH = 20_000


def spell(term: Any) -> str:
    """A pyoxigraph term in canonical spelling. Its own `str` writes out whatever a lenient parser let through."""
    if isinstance(term, ox.NamedNode):
        return terms.iri(term.value)
    if isinstance(term, ox.Triple):
        return f"<<( {spell(term.subject)} {spell(term.predicate)} {spell(term.object)} )>>"
    if isinstance(term, ox.BlankNode):
        return terms.blank(term.value)
    if not term.language:
        return terms.literal(term.value, terms.iri(term.datatype.value))
    if not re.fullmatch(r"[A-Za-z]+(?:[-_][A-Za-z0-9]+)*", term.language):
        raise SyntaxError(f"{term.language!r} is not a language tag")
    direction = f"--{term.direction}" if term.direction else ""
    return terms.literal(term.value, language=term.language.replace("_", "-") + direction)


def _spelled(quad: ox.Quad) -> tuple[str | None, ...]:
    graph = None if isinstance(quad.graph_name, ox.DefaultGraph) else spell(quad.graph_name)
    return spell(quad.subject), spell(quad.predicate), spell(quad.object), graph


def from_quads(quads: Iterable[ox.Quad]) -> pl.DataFrame:
    listed = list(quads)
    return _from_quads(listed, lambda: listed).drop("odd")


def _from_quads(quads: Iterable[ox.Quad], again: Callable[[], Iterable[ox.Quad]]) -> pl.DataFrame:
    """The frame of `lines.splitting`. Polars splits each batch's lines while pyoxigraph parses the next.

    Keeping the quads would take half as long again, so the rare ones whose lines are odd come from a second pass.
    """
    remaining, counter, queries = iter(quads), count(1), []
    while text := ox.serialize(compress(islice(remaining, _BATCH), counter), format=ox.RdfFormat.N_QUADS):
        queries.append(lines.splitting(pl.scan_lines(text)).collect(background=True))
    frame = pl.concat([frame_of([]).with_columns(odd=pl.lit("")), *(query.fetch_blocking() for query in queries)])
    if frame.height != next(counter) - 1:  # An invalid IRI held a line break.
        return frame_of(map(_spelled, again())).with_columns(odd=pl.lit(""))
    rows = lines.unsplit(frame)["row"]
    if rows.is_empty():
        return frame
    if not isinstance(quads, list) and frame["odd"].gather(rows).str.contains("_:", literal=True).any():
        listed = list(again())  # Each pass gives unlabelled nodes other labels, so one has to serve for all rows.
        return _from_quads(listed, lambda: listed)
    is_wanted = pl.repeat(False, rows[-1] + 1, eager=True).scatter(rows, True)
    return lines.patched(frame, rows, frame_of(map(_spelled, compress(again(), is_wanted))).with_columns(row=rows))


def parse(data: bytes | str, syntax: ox.RdfFormat, origin: object, base: str | None = None) -> Document:
    """The quads and prefixes of a document. Invalid and relative IRIs, which real dumps hold, are kept as written."""
    data = data.encode() if isinstance(data, str) else data.removeprefix(formats.BYTE_ORDER_MARK)
    return read_document(data, syntax, Reading(origin, {"base": base} if base else {}))


def read_file(path: Path, syntax: ox.RdfFormat, reading: Reading) -> Document:
    if syntax in LINE_BASED and not reading.options.get("strict") and _is_plain_text(path):
        try:
            return _counted(_read_lines(pl.scan_lines(path.absolute(), glob=False), syntax, reading), reading), {}
        except (OSError, pl.exceptions.PolarsError):
            pass  # Reading the bytes, below, finds the line of the fault.
    return read_document(formats.content(path), syntax, reading)


def _is_plain_text(path: Path) -> bool:
    """Polars maps such a file into memory. Others it might decompress, with no limit."""
    try:
        with path.open("rb") as file:
            return file.read(1) in (b"<", b"_", b"#")
    except OSError:
        return False


def read_document(data: bytes, syntax: ox.RdfFormat, reading: Reading) -> Document:
    if reading.options.get("encoding"):
        data = formats.decoded(data, reading).encode()
    if syntax == ox.RdfFormat.RDF_XML:
        return _read_xml(data, reading)
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise reading.fault(f"the file is UTF-16, and {syntax.name} has to be UTF-8. Save it as UTF-8.")
    if syntax in LINE_BASED and not reading.options.get("strict"):
        return _counted(_read_line_bytes(data, syntax, reading), reading), {}
    if syntax == ox.RdfFormat.JSON_LD:
        data = jsonld.self_contained(data, reading)
    try:
        frame, prefixes = _parsed(data, syntax, reading)
        if syntax == ox.RdfFormat.JSON_LD or not _may_have_unclosed_iri(frame):
            return _counted(frame, reading), prefixes
    except SyntaxError as error:
        if syntax == ox.RdfFormat.JSON_LD or reading.options.get("strict"):
            raise reading.fault(statements.cause(error, syntax), error.lineno) from error
        if error.lineno and not reading.options.get("skip_invalid"):
            # A `>` left out on an earlier line would be the true cause.
            statements.readable(data, syntax, reading, until=error.lineno)
            reading.reject(statements.cause(error, syntax), error.lineno, b"")
    try:
        frame, prefixes = _parsed(statements.readable(data, syntax, reading), syntax, reading)
    except SyntaxError as error:
        raise reading.fault(statements.cause(error, syntax), error.lineno) from error
    return _counted(frame, reading), prefixes


def _parsed(data: bytes, syntax: ox.RdfFormat, reading: Reading) -> Document:
    if syntax not in (ox.RdfFormat.JSON_LD, ox.RdfFormat.RDF_XML):
        statements.check_depth(data)
    try:
        parser = _parser(data, syntax, reading)
        frame = _from_quads(parser, lambda: _parser(data, syntax, reading))
    except (MemoryError, RecursionError) as error:
        raise SyntaxError(f"a term is longer than {limits.LONGEST_LINE:,} bytes, or nested too deeply") from error
    reading.last_base = parser.base_iri
    return frame, dict(parser.prefixes)


def _parser(source: Any, syntax: ox.RdfFormat, reading: Reading) -> ox.QuadParser:
    return ox.parse(source, syntax, base_iri=reading.options.get("base"), lenient=not reading.options.get("strict"))


def _may_have_unclosed_iri(frame: pl.DataFrame) -> bool:
    """A lenient parser reads on to the next `>`, and so swallows whole statements."""
    # An odd line shows a swallowed `<`. Where a line break was swallowed, all lines count as odd and are empty.
    odd = frame["odd"].drop_nulls()
    return bool(odd.len() and odd.str.contains(r"^$|<[^<>]+<|\r").any())


def _counted(frame: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    if frame["odd"].count() and (invalid := iris.invalid_among(frame.filter(pl.col("odd").is_not_null()).drop("odd"))):
        reading.note(f"{len(invalid):,} invalid or relative IRI(s) are kept as written, such as {invalid[0][:200]}")
    return frame.drop("odd")


def _read_xml(data: bytes, reading: Reading) -> Document:
    document = rdfxml.PlainXml(data, reading)
    try:
        frame, _ = _parsed(document.read_all(), ox.RdfFormat.RDF_XML, reading)
    except SyntaxError as error:
        # pyoxigraph gives no line for XML, so it gets the document again, one line at a time.
        slowly = rdfxml.PlainXml(data, reading)
        try:
            for quad in _parser(slowly, ox.RdfFormat.RDF_XML, reading):
                _spelled(quad)
        except (SyntaxError, RecursionError):
            raise reading.fault(statements.cause(error, ox.RdfFormat.RDF_XML), slowly.line) from error
        raise reading.fault(statements.cause(error, ox.RdfFormat.RDF_XML)) from error
    return _counted(frame, reading), document.prefixes


def _read_line_bytes(data: bytes, syntax: ox.RdfFormat, reading: Reading) -> pl.DataFrame:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data.startswith(b"<"):
        data = b" " + data  # Polars must take it neither for an empty file nor for a compressed one.
    try:
        return _read_lines(pl.scan_lines(data), syntax, reading)
    except (OSError, pl.exceptions.PolarsError):
        texts = [_text(line, number, reading) for number, line in enumerate(io.BytesIO(data), 1)]
        return _read_lines(pl.LazyFrame({"line": texts}), syntax, reading)


def _text(line: bytes, number: int, reading: Reading) -> str:
    try:
        return line.removesuffix(b"\n").decode()
    except UnicodeDecodeError:
        reading.reject("not UTF-8 text. Save the file as UTF-8", number, line.strip())
        return ""


def _read_lines(source: pl.LazyFrame, syntax: ox.RdfFormat, reading: Reading) -> pl.DataFrame:
    frame = lines.splitting(source, syntax.supports_datasets).collect()
    if frame["odd"].null_count() == frame.height:
        return frame
    others, line = lines.unsplit(frame, syntax.supports_datasets), pl.col("line")
    if others.select(line.str.contains("\r", literal=True).any()).item():
        raise OSError("lines that end in a carriage return alone")
    for row in others.filter(line.str.len_bytes() > limits.LONGEST_LINE)["row"].head(1):
        raise reading.fault(f"a line may have {limits.LONGEST_LINE:,} bytes at most.", row + 1)
    stated = others.filter(~line.str.contains(r"^[ \t]*(#.*)?$"))
    patches = [_parsed_lines(part, syntax, reading) for part in stated.iter_slices(_BATCH)]
    return lines.patched(frame, others["row"], pl.concat([frame_of([]).with_row_index("row"), *patches]))


def _parsed_lines(part: pl.DataFrame, syntax: ox.RdfFormat, reading: Reading) -> pl.DataFrame:
    """Each line's quads with its `row`: all lines at once if each is one statement, else one by one."""
    try:
        frame, _ = _parsed("\n".join(part["line"]).encode(), syntax, Reading(reading.origin))
        if frame.height == part.height and not _may_have_unclosed_iri(frame):
            return frame.select(part["row"], *QUAD)
    except SyntaxError:
        pass
    rows, quads = [], []
    for row, line in part.iter_rows():
        try:
            found = statements.parse_line(line.encode(), syntax)
        except SyntaxError as error:
            reading.reject(statements.cause(error, syntax), row + 1, line.strip().encode())
        else:
            rows += [row] * len(found)
            quads += found
    return from_quads(quads).select(pl.Series("row", rows, pl.UInt32), *QUAD)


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
