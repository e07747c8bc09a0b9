"""Which format a file's name stands for, and its bytes."""

import gzip
import zlib
from pathlib import Path

import pyoxigraph as ox

from kgmend.errors import KgmendError

RDF_FORMATS = {
    ".nt": ox.RdfFormat.N_TRIPLES,
    ".nq": ox.RdfFormat.N_QUADS,
    ".ttl": ox.RdfFormat.TURTLE,
    ".trig": ox.RdfFormat.TRIG,
    ".rdf": ox.RdfFormat.RDF_XML,
    ".owl": ox.RdfFormat.RDF_XML,
    ".xml": ox.RdfFormat.RDF_XML,
    ".jsonld": ox.RdfFormat.JSON_LD,
    ".json": ox.RdfFormat.JSON_LD,
}
TABLE_SEPARATORS = {".tsv": "\t", ".csv": ",", ".txt": "\t"}
EXTENSIONS = [*RDF_FORMATS, ".parquet", *TABLE_SEPARATORS]


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def last_extension(path: Path) -> str:
    return (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()


def extension(path: Path) -> str:
    """The lower-case extension that names the file's format."""
    found = last_extension(path)
    if found not in EXTENSIONS:
        raise KgmendError(
            f"{path}: cannot tell the format from the name. Use one of {', '.join(EXTENSIONS)}, with or without .gz."
        )
    return found


def holds_named_graphs(path: Path) -> bool:
    found = extension(path)
    return found == ".parquet" or (found in RDF_FORMATS and RDF_FORMATS[found].supports_datasets)


def content(path: Path) -> bytes:
    """The file's bytes, decompressed and without a byte-order mark."""
    try:
        data = gzip.decompress(path.read_bytes()) if is_gzipped(path) else path.read_bytes()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise KgmendError(f"{path}: not a complete gzip file: {error}.") from error
    except OSError as error:
        raise KgmendError(f"{path}: cannot read: {error.strerror}.") from error
    return data.removeprefix(b"\xef\xbb\xbf")


def text(path: Path) -> str:
    data = content(path)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise KgmendError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from error
