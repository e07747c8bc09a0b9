"""One user's workbench: its folder, its two halves and their background work."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from kgmend.errors import KgmendError
from kgmend.graph import Graph, read
from kgmend.outputs import replacing
from kgmend.progress import SILENT
from kgmend.web.enrich.example import Example
from kgmend.web.enrich.learning import Learner
from kgmend.web.folder import Role, WorkFolder
from kgmend.web.jobs import Lane
from kgmend.web.limits import Limits, Refusal
from kgmend.web.reason.models import Models, load
from kgmend.web.workers import Workers

BUNDLED_MODEL = "bundled-countries"
_BUNDLED = files("kgmend") / "example"


class Workbench:
    def __init__(self, root: Path, model: Path | None, limits: Limits, question: str) -> None:
        """A new folder starts with the bundled example, learned and trained. `question` is a query to try on it."""
        given = load(model) if model else None
        self.folder, self.limits, self.question = WorkFolder(root), limits, question
        self.lanes = {half: Lane(self.folder.describe) for half in ("enrich", "reason")}
        self.workers = Workers(limits)
        self.example = Example(self.folder)
        self.learner = Learner(self.folder, self.example)
        self.models = Models(self.folder, given)
        if self.folder.is_new:
            self.open_bundled()
            self.learner.learn(SILENT)
            if not given:
                self.models.train(self.learner.result(), BUNDLED_MODEL, None, SILENT)

    def open_bundled(self) -> None:
        with self.folder.lock, self.folder.scratch() as scratch:
            if self.folder.names("source") or self.example.is_edited():
                raise Refusal("The bundled example would replace your own. Remove the sources first.", 409)
            for name in ("atlas.ttl", "census.ttl"):
                (scratch / name).write_bytes((_BUNDLED / name).read_bytes())
                self.folder.add(scratch / name, read(scratch / name), "source")
            with replacing(self.example.place) as draft:
                draft.mkdir()
                for name in ("before.ttl", "after.ttl"):
                    (draft / name).write_bytes((_BUNDLED / name).read_bytes())
            with self.folder.editing() as index:
                index.is_bundled = True

    def add_file(self, arrived: Path, graph: Graph, role: Role) -> None:
        if not len(graph):
            raise KgmendError(f"{arrived.name} holds no triples.")
        with self.folder.lock:
            if role != "graph":
                self.lanes["enrich"].check_idle()
            if role == "source" and self.folder.index.is_bundled:
                for name in self.folder.names("source"):
                    self.remove_file(name)
            self.folder.add(arrived, graph, role)
            if role == "source" and not self.example.is_edited():
                self.example.choose([], extend=False)

    def remove_file(self, name: str) -> None:
        """The last source takes the example and the pipeline with it."""
        with self.folder.lock:
            role = self.folder.index.files.get(name)
            if role != "graph":
                self.lanes["enrich"].check_idle()
            self.folder.remove(name)
            if role == "source" and not self.folder.names("source"):
                self.example.forget()
                self.learner.forget()
                with self.folder.editing() as index:
                    index.is_bundled = False
            elif role == "source" and not self.example.is_edited():
                self.example.choose([], extend=False)

    def close(self) -> None:
        self.workers.close()
        for lane in self.lanes.values():
            lane.close()


async def _of(request: Request) -> Workbench:
    bench: Workbench = request.app.state.bench
    return bench


Bench = Annotated[Workbench, Depends(_of)]
