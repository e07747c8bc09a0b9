"""What the tests of files share."""

import pyoxigraph as ox
from hypothesis import settings

from kgmend.graph import read, syntax, terms
from kgmend.progress import Progress

XSD = terms.XSD
AWKWARD = [
    f'"+1"^^<{XSD}int>',
    f'"007"^^<{XSD}integer>',
    f'"3.141592653589"^^<{XSD}double>',
    f'"1982"^^<{XSD}gYear>',
    f'"-0044-03-15"^^<{XSD}date>',
    '"a\\r\\nb"',
    f'"1e0"^^<{XSD}double>',
    f'"1947-0-0"^^<{XSD}date>',
    f'"1"^^<{XSD}boolean>',
    '""',
    '" padded "',
    '"a\\nb\\t\\"c\\" \\\\ 😀, x"@en-gb',
    "<http://e/ü>",
    "_:x",
]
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


def damaged(text, rng):
    """The text with a few pieces cut, replaced or repeated."""
    data = bytearray(text.encode())
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        piece = rng.choice([b"", bytes([rng.choice(b"\"'<>\\#.,;\t\r\n {}[]\0\xff")]), data[other : other + 8]])
        data[start : start + rng.choice([0, 1, 1, 5, 500])] = piece
    return bytes(data)
