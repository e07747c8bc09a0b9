"""A graph: a table of quads and the prefixes that came with it."""

import gzip
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

import polars as pl
import pyoxigraph as ox

from kgmend.errors import KgmendError
from kgmend.graph import formats, syntax, tables
from kgmend.graph.columns import PREDICATE, QUAD, Triple, distinct, triples_of
from kgmend.outputs import replacing

if TYPE_CHECKING:
    import rdflib


class Graph:
    """`frame` has the String columns subject, predicate, object and graph (null for the default graph).

    Its terms are in canonical N-Triples spelling and its rows are distinct; `read` makes any input so.
    """

    def __init__(self, frame: pl.DataFrame, prefixes: Mapping[str, str] | None = None) -> None:
        if "graph" not in frame.columns:
            frame = frame.with_columns(graph=pl.lit(None, pl.String))
        self.frame = frame.select(QUAD)
        self.prefixes = dict(prefixes or {})

    def __len__(self) -> int:
        return self.frame.height

    def __repr__(self) -> str:
        return f"<Graph of {len(self):,} triples>"

    def triples(self) -> list[Triple]:
        """The union of the graphs, in order."""
        return triples_of(self.flattened().frame)

    def has_named_graphs(self) -> bool:
        return self.frame["graph"].null_count() < len(self)

    def flattened(self) -> "Graph":
        """Every triple, in the default graph."""
        if not self.has_named_graphs():
            return self
        return Graph(distinct(self.frame.drop("graph")), self.prefixes)

    def sorted(self) -> "Graph":
        return Graph(self.frame.sort("graph", "subject", "predicate", "object"), self.prefixes)

    def to_rdflib(self) -> "rdflib.Graph":
        """The union of the graphs as an rdflib graph, with literals spelt as here."""
        from kgmend.graph.interchange import to_rdflib

        return to_rdflib(self.triples(), self.prefixes)

    def write(self, path: str | Path, *, flatten: bool = False) -> None:
        """Write in the format that the name stands for, whole or not at all."""
        path = Path(path)
        with replacing(path) as draft:
            self.write_draft(draft, path, flatten=flatten)

    def write_draft(self, draft: Path, path: Path, *, flatten: bool = False) -> None:
        """Fill the scratch file that is to become `path`."""
        extension = formats.extension(path)
        graph = self.flattened() if flatten else self
        if graph.has_named_graphs() and not formats.holds_named_graphs(path):
            raise KgmendError(
                f"{path}: this format cannot hold the data's named graphs. "
                "Write .nq, .trig, .jsonld or .parquet, or merge the graphs with --flatten."
            )
        if formats.RDF_FORMATS.get(extension) in (ox.RdfFormat.RDF_XML, ox.RdfFormat.JSON_LD):
            for relative in graph.frame.filter(~PREDICATE.str.contains(r"^<\w[\w+.-]*:"))["predicate"].head(1):
                raise KgmendError(f"{path}: this format needs full IRIs as predicates, not {relative}. Write .ttl.")
        with _opened(draft, formats.is_gzipped(path)) as file:
            if extension in (".nt", ".nq"):
                syntax.write_lines(graph.frame, file)
            elif extension == ".parquet":
                graph.frame.write_parquet(file, metadata={f"prefix:{k}": v for k, v in self.prefixes.items()})
            elif extension in formats.TABLE_SEPARATORS:
                tables.write_table(graph.frame, file, formats.TABLE_SEPARATORS[extension])
            else:
                file.write(syntax.serialize(graph.frame, formats.RDF_FORMATS[extension], self.prefixes))


@contextmanager
def _opened(path: Path, compressed: bool) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        if not compressed:
            yield file
            return
        # With no name or time in the header, equal graphs give equal bytes.
        with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
            yield cast(IO[bytes], packed)
