"""What the tests of files share."""

import pyoxigraph as ox
from hypothesis import settings

from kgmend.graph import read, syntax
from kgmend.progress import Progress

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def written(folder, name, text):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


class Notes(Progress):
    def __init__(self):
        self.text = ""

    def note(self, message):
        self.text += f"{message}\n"


def read_with_notes(path, **options):
    notes = Notes()
    return read(path, progress=notes, **options), notes.text


def canonical(quads):
    """Equal for graphs that differ only in their blank nodes' labels."""
    dataset = ox.Dataset(syntax.to_quads(quads.frame) if hasattr(quads, "frame") else quads)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return set(dataset)
