"""Any source to a graph."""

import glob
import io
import os
from pathlib import Path
from typing import Any

import polars as pl

from kgmend.errors import KgmendError, did_you_mean
from kgmend.graph import blanks, columns, formats, syntax, tables
from kgmend.graph.columns import QUAD, TRIPLE, distinct
from kgmend.graph.model import Graph

# A path, a Graph, an rdflib graph, or a Polars or pandas data frame. Naming those types would import them.
Source = Any


def read(source: Source) -> Graph:
    """Read a file, a folder or glob of parts, an rdflib graph, or a data frame of subject, predicate and object."""
    if isinstance(source, Graph):
        return source
    if isinstance(source, str | os.PathLike):
        parts = [_read_file(path) for path in files_of(source)]
    elif hasattr(source, "namespace_manager"):
        from kgmend.graph.interchange import from_rdflib

        parts = [from_rdflib(source)]
    elif hasattr(source, "columns"):
        parts = [(_from_data_frame(source, "the data frame"), {})]
    else:
        raise KgmendError(f"cannot read a {type(source).__name__}. Give a path, an rdflib graph or a data frame.")
    frame = blanks.number_unlabelled(pl.concat([frame for frame, _ in parts]))
    return Graph(distinct(frame), {name: start for _, prefixes in parts[::-1] for name, start in prefixes.items()})


def files_of(source: str | os.PathLike[str]) -> list[Path]:
    """The files that a path, a folder or a glob stands for."""
    path = Path(source)
    if path.is_dir():
        found = sorted(p for p in path.iterdir() if p.is_file() and formats.last_extension(p) in formats.EXTENSIONS)
        if not found:
            raise KgmendError(f"{path}: this folder holds no graph files.")
        return found
    found = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
    if not found:
        neighbours = [p.name for p in path.parent.iterdir()] if path.parent.is_dir() else []
        raise KgmendError(f"{path}: no such file.{did_you_mean(path.name, neighbours)}")
    return found


def _read_file(path: Path) -> tuple[pl.DataFrame, dict[str, str]]:
    extension = formats.extension(path)
    if extension in formats.RDF_FORMATS:
        return syntax.read_file(path, formats.RDF_FORMATS[extension])
    if extension in formats.TABLE_SEPARATORS:
        return tables.read_table(path), {}
    data = formats.content(path)
    try:
        frame, metadata = pl.read_parquet(io.BytesIO(data)), pl.read_parquet_metadata(io.BytesIO(data))
    except (OSError, pl.exceptions.PolarsError) as error:
        raise KgmendError(f"{path}: not a readable Parquet file: {error}") from error
    prefixes = {key.removeprefix("prefix:"): value for key, value in metadata.items() if key.startswith("prefix:")}
    return _from_data_frame(frame, path), prefixes


def _from_data_frame(source: Any, origin: object) -> pl.DataFrame:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if not isinstance(source, pl.DataFrame):
        text = {str(name): source[name].astype("string").to_numpy(object, na_value=None) for name in source.columns}
        source = pl.DataFrame({name: pl.Series(list(cells), dtype=pl.String) for name, cells in text.items()})
    if not set(TRIPLE) <= set(source.columns):
        if source.width != 3:
            raise KgmendError(
                f"{origin}: expected three columns, or columns named subject, predicate and object, "
                f"but found {', '.join(source.columns)}."
            )
        order = tables.heading_order(source.columns) or [0, 1, 2]
        source = source.select(pl.nth(position).alias(name) for name, position in zip(TRIPLE, order, strict=True))
    frame: pl.DataFrame = Graph(source).frame.cast(pl.String)
    for row in frame.select(pl.arg_where(pl.any_horizontal(pl.col(TRIPLE).is_null())).head(1)).to_series():
        raise KgmendError(f"{origin}, row {row + 1}: a subject, predicate or object is missing.")
    frame = frame.select(tables.to_term(pl.col(name)).alias(name) for name in QUAD)
    misplaced = columns.is_literal(columns.SUBJECT) | ~columns.is_iri(columns.PREDICATE)
    for row in frame.select(pl.arg_where(misplaced).head(1)).to_series():
        raise KgmendError(f"{origin}, row {row + 1}: only the object can be a literal.")
    return frame
