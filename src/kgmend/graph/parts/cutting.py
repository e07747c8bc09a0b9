"""N-Triples, Turtle and their relatives, cut into pieces that can be read on their own."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from kgmend.graph.statements import IRI, LONG_STRING, SHORT_STRING

# A long string that is not closed yet must stop the match, and not pass for an empty string and a quote.
_TEXT = rb"""%s|(?!\"\"\"|''')(?:%s|["'])""" % (LONG_STRING, SHORT_STRING)
_WORDS = rb"""(?:[^"'<#\\{}.]++|%s|%s|<|#[^\r\n]*+|\\.?|\{\||(?<=\|)\}|\.(?![ \t\r\n]))*+""" % (IRI, _TEXT)
_STATEMENTS = re.compile(rb"(?:%s\.)*+" % _WORDS)
_BRACE = re.compile(_WORDS + rb"[{}]")


class Piece(NamedTuple):
    data: bytes
    lines_before: int


def lines(blocks: Iterable[bytes], check: Callable[[int], None]) -> Iterator[bytes]:
    """The bytes again, in blocks that end where a line does. `check` is told the size of a line that outgrows one."""
    rest = b""
    for block in blocks:
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join((rest, memoryview(block)[:end]))
            rest = block[end:]
        else:
            rest += block
            check(len(rest))
    if rest:
        yield rest


def statement_pieces(blocks: Iterable[bytes], check: Callable[[int, int], None]) -> Iterator[Piece]:
    """Of blocks of whole lines. A graph that is open at a cut is closed there, and opened again in the next piece.

    `check` is told the size and the line of a statement that outgrows a block.
    """
    rest, opening, number = b"", b"", 0
    for block in blocks:
        rest += block
        end, open_at_end = _last_end(rest, opening)
        if end:
            yield Piece(opening + rest[:end] + b"}" * bool(open_at_end), number - opening.count(b"\n"))
            rest, opening, number = rest[end:], open_at_end, number + rest.count(b"\n", 0, end)
        else:
            check(len(rest), number + 1)
    yield Piece(opening + rest, number - opening.count(b"\n"))


def _last_end(data: bytes, opening: bytes) -> tuple[int, bytes]:
    """Where the last whole statement ends, and what opened the graph that it is in."""
    position, last = 0, (0, opening)
    while True:
        statements = _STATEMENTS.match(data, position)
        position = statements.end() if statements else position
        # A graph named [] would be another one when it is opened again.
        last = last if b"[" in re.sub(IRI + rb"|#.*", b"", opening) else (position, opening)
        if not (brace := _BRACE.match(data, position)):
            return last
        position, opening = brace.end(), brace[0] if brace[0].endswith(b"{") else b""
