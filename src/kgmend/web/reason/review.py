"""A model's suggested triples, and which of them the user has accepted."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from kgmend.graph import Graph
from kgmend.graph.columns import Triple, frame_of
from kgmend.progress import Progress
from kgmend.web.folder import WorkFolder, load, store
from kgmend.web.limits import Refusal
from kgmend.web.reason.models import Opened

Verdict = Literal["open", "accepted", "rejected"]


class Suggestion(BaseModel):
    id: str
    triple: Triple
    labels: Triple
    probability: float
    verdict: Verdict = "open"


class _Saved(BaseModel):
    suggestions: list[Suggestion] = []


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class Review:
    def __init__(self, folder: WorkFolder, opened: Opened) -> None:
        self.folder, self.model = folder, opened.model
        # Models from outside the folder may share a name.
        self.path = folder.root / "reviews" / f"{_digest(repr((opened.name, opened.model)).encode())}.json"

    def suggestions(self) -> list[Suggestion]:
        with self.folder.lock:
            return (load(_Saved, self.path) or _Saved()).suggestions

    def suggest(self, count: int, relations: Sequence[str], progress: Progress) -> None:
        """Replace the open suggestions by `count` new ones. Those with a verdict stay, and are not offered again."""
        judged = sum(suggestion.verdict != "open" for suggestion in self.suggestions())
        rows = self.model.complete(top=count + judged, relations=relations, progress=progress).to_dicts()
        found = [
            Suggestion(
                id=_digest(" ".join(triple).encode()),
                triple=triple,
                labels=(row["subject_label"] or triple[0], row["predicate_label"], row["object_label"] or triple[2]),
                probability=row["probability"],
            )
            for row in rows
            for triple in [(row["subject"], row["predicate"], row["object"])]
        ]
        progress.update("Saving", 0)
        with self.folder.lock:
            kept = {suggestion.id: suggestion for suggestion in self.suggestions() if suggestion.verdict != "open"}
            fresh = [suggestion for suggestion in found if suggestion.id not in kept][:count]
            store(_Saved(suggestions=[*fresh, *kept.values()]), self.path)
        if not fresh:
            progress.note("The model has nothing more to suggest.")

    def judge(self, key: str, verdict: Verdict) -> None:
        with self.folder.lock:
            suggestions = {suggestion.id: suggestion for suggestion in self.suggestions()}
            if key not in suggestions:
                raise Refusal("The open model has no such suggestion.", 404)
            suggestions[key].verdict = verdict
            store(_Saved(suggestions=list(suggestions.values())), self.path)

    def accepted(self) -> Graph:
        triples = [suggestion.triple for suggestion in self.suggestions() if suggestion.verdict == "accepted"]
        return Graph(frame_of(triples), self.model.dataset.vocabulary.prefixes)
