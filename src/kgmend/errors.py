"""Faults in what the user supplied."""

import difflib
from collections.abc import Iterable


class KgmendError(Exception):
    """A fault in the input. The message says where, what, and what to try; the command prints it and exits 1."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, naming the choices nearest to `word`; empty when none is near."""
    return suggest(difflib.get_close_matches(word, choices, n=3))


def suggest(near: list[str]) -> str:
    return f" Did you mean {' or '.join(near)}?" if near else ""
