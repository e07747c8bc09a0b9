"""SPARQL as text: where its queries end, and what stands in for names while one is parsed."""

import re

_TOKENS = re.compile(
    r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\xa0|#[^\n]*|<(?![\s=?$])((?:(?![\s(][?$&|])[^<>\n])*)>"""
)
_MARK = "\ufdfd"
_NAMES = re.compile(_TOKENS.pattern + rf"|(?<=:)(?<!_:)(\w+)(?![\w:%\\-]|\.\S)|({_MARK})")


class Names:
    """Numbers take the place of a query's names while it is parsed.

    A table's identifiers may hold characters that the grammar forbids. And queries that differ only in their names
    can then share a syntax tree, which takes longer to build than most answers do.
    """

    def __init__(self) -> None:
        self._names: list[str] = []

    def hidden(self, text: str) -> str:
        return _NAMES.sub(self._hide, text)

    def restored(self, text: str) -> str:
        return re.sub(rf"{_MARK}(\d+){_MARK}", lambda found: self._names[int(found[1])], text)

    def _hide(self, token: re.Match[str]) -> str:
        if token.lastindex is None:
            # A query copied from a web page has no-break spaces.
            return " " if token[0] == "\xa0" else token[0]
        self._names.append(token[token.lastindex])
        stand_in = f"{_MARK}{len(self._names) - 1}{_MARK}"
        return f"<{stand_in}>" if token.lastindex == 1 else stand_in


def split_queries(text: str) -> list[str]:
    """The queries of a file. Each also gets the prefixes that those before it declare."""
    queries, start, depth, closed = [], 0, 0, False
    for mark in re.finditer(
        r"(?i)[{}]|(?<![\w:?$])(?:PREFIX|BASE|SELECT|ASK|CONSTRUCT|DESCRIBE)(?![\w:])", _masked(text)
    ):
        if mark[0] in "{}":
            depth += 1 if mark[0] == "{" else -1
            closed = depth <= 0
        elif closed:
            queries.append(text[start : mark.start()])
            start, depth, closed = mark.start(), 0, False
    queries += [text[start:]] * bool(_masked(text[start:]).strip())
    declared: dict[str, str] = {}
    for position, query in enumerate(queries):
        queries[position] = " ".join([*declared.values(), query])
        declared |= {found[1]: found[0] for found in re.finditer(r"(?im)^[ \t]*PREFIX\s+(\S*:)\s*<[^<>]*>", query)}
    return queries


def is_finished(text: str) -> bool:
    """Whether a query that is being typed has closed its braces."""
    masked = _masked(text)
    return 0 < masked.count("{") <= masked.count("}")


def _masked(text: str) -> str:
    """The text with its strings, IRIs and comments blanked out."""
    return _TOKENS.sub(lambda token: " " * len(token[0]), text)
