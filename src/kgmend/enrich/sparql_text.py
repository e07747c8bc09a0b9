"""What can be told from a SPARQL text without parsing it."""

import re

_NOT_CODE = re.compile(
    r'"""(?:[^\\]|\\.)*?"""|\'\'\'(?:[^\\]|\\.)*?\'\'\'|"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)*\''
    r'|<[^<>"{}|^`\s]*>|\\.|#[^\r\n]*',
    re.DOTALL,
)


def code_of(query: str) -> str:
    """The query without its strings, IRIs and comments."""
    return _NOT_CODE.sub(" ", query)


def keywords(query: str) -> set[str]:
    without_names = re.sub(r"[?$]\w+|[\w-]*:[\w-]*", " ", code_of(query))
    return set(re.findall(r"[A-Z]+", without_names.upper()))


def variables(query: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[?$]\w+", code_of(query))))
