"""Where a pipeline's data comes from, and where it goes."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

import pyoxigraph as ox
from pydantic import Field, model_validator

from kgmend.enrich.notation import Iri, Setting, listing
from kgmend.enrich.references import is_url
from kgmend.errors import KgmendError, did_you_mean
from kgmend.graph import Graph, Source, blanks, formats, read, syntax
from kgmend.graph.model import Writable
from kgmend.graph.options import ReadOptions
from kgmend.graph.parts.model import PartedGraph
from kgmend.graph.parts.workspace import Workspace
from kgmend.progress import SILENT, Progress


class Input(Setting):
    """A source's default location. With none, the caller has to give the source."""

    path: str | None = None
    endpoint: str | None = None
    query: str | None = None
    """A CONSTRUCT or DESCRIBE query for the endpoint; its whole default graph if left out."""
    url: str | None = None
    """An RDF document to download."""
    turtle: str | None = None
    """The data itself."""
    unused: bool = False
    """The source is accepted as an argument, but no step reads it."""

    def locations(self) -> int:
        return sum(place is not None for place in (self.path, self.endpoint, self.url, self.turtle))

    @model_validator(mode="after")
    def _has_one_location(self) -> Self:
        if self.locations() > 1:
            raise ValueError("give only one of path, endpoint, url and turtle")
        if self.query and not self.endpoint:
            raise ValueError("`query` needs `endpoint`")
        if not all(map(is_url, filter(None, (self.endpoint, self.url)))):
            raise ValueError("an endpoint or url starts with http:// or https://")
        return self

    @classmethod
    def at(cls, source: Source) -> Self:
        """The location of a source as a user gives it: a URL is a SPARQL endpoint."""
        if is_url(source):
            return cls(endpoint=source)
        is_file = isinstance(source, str | Path) and Path(source) != formats.STANDARD_STREAM
        return cls(path=str(Path(source).absolute())) if is_file else cls()

    def read(self) -> Graph:
        if self.turtle is not None:
            frame, prefixes = syntax.parse(self.turtle, ox.RdfFormat.TURTLE, "the pipeline's own Turtle")
            return Graph(blanks.number_unlabelled(frame).unique(maintain_order=True), prefixes)
        if self.endpoint:
            from kgmend.enrich.remote.endpoint import Endpoint

            return Graph(Endpoint(self.endpoint).read(self.query))
        if self.url:
            from kgmend.enrich.remote.documents import download

            return Graph(download(self.url))
        return read(self.path)


def path_of(source: Source) -> Source | None:
    """The source's file, folder or glob, if it is one."""
    place = source.path if isinstance(source, Input) else source
    return place if isinstance(place, str | Path) and not is_url(place) else None


def read_source(source: Source, progress: Progress = SILENT, reading: ReadOptions | None = None) -> Graph:
    place = Input.at(source) if is_url(source) else source
    if isinstance(place, Input) and place.path is None:
        return place.read()
    return read(place.path if isinstance(place, Input) else place, progress=progress, **(reading or {}))


def places_of(sources: Sequence[Source]) -> list[Source]:
    """The sources as `workspace_for` measures them. What a URL holds is unknown, and has to fit in memory."""
    return [path_of(source) or source for source in sources if not is_url(source)]


def read_in_parts(
    sources: Sequence[Source], workspace: Workspace, reading: ReadOptions | None = None
) -> list[PartedGraph]:
    places = [path_of(source) or read_source(source, workspace.progress, reading) for source in sources]
    return workspace.read(places, reading)


class Output(Setting):
    port: Annotated[str, Field(alias="from")]
    """A step or a source, with `.port` for any out-port but the first."""
    path: str | None = None
    endpoint: str | None = None
    protocol: Literal["update", "graph-store"] = "update"
    graph: Iri | None = None
    replace: bool = False
    """Replace the endpoint's graph instead of adding to it."""

    @model_validator(mode="after")
    def _has_one_location(self) -> Self:
        if self.endpoint and (self.path or not is_url(self.endpoint)):
            raise ValueError("give either a path or an http(s) endpoint")
        return self

    def at(self, place: str) -> "Output":
        """This output, sent to a file or an endpoint that the user gave."""
        if is_url(place):
            return self.model_copy(update={"endpoint": place, "path": None})
        return Output(port=self.port, path=place)

    def send(self, graph: Writable) -> None:
        from kgmend.enrich.remote.endpoint import Endpoint

        whole = graph.collect(f"{self.endpoint}: the one request for the output")
        endpoint = Endpoint(self.endpoint or "")
        endpoint.write(whole, self.graph, replace=self.replace, graph_store=self.protocol == "graph-store")


def unnamed(kind: str, names: Collection[str], given: int, named: Collection[str]) -> list[str]:
    """The sources or outputs that are left for the `given` plain arguments, once the named ones are checked."""
    for name in named:
        if name not in names:
            raise KgmendError(f'the pipeline has no {kind} "{name}".{did_you_mean(name, names)}')
    free = [name for name in names if name not in named]
    if given and given != len(free):
        raise KgmendError(
            f"the pipeline takes {len(free)} {kind}(s), {listing(free)}, but got {given}. "
            "Give them in that order, or as NAME=FILE."
        )
    return free
