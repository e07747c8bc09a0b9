"""What can be told from a SPARQL text without parsing it."""

import re

from kgmend import limits

_NOT_CODE = re.compile(
    r'"""(?:[^\\]|\\.)*?"""|\'\'\'(?:[^\\]|\\.)*?\'\'\'|"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)*\''
    r'|<[^<>"{}|^`\s]*>|\\.|#[^\r\n]*',
    re.DOTALL,
)


def code_of(query: str) -> str:
    """The query without its strings, IRIs and comments."""
    return _NOT_CODE.sub(" ", query)


def check_size(query: str) -> None:
    """pyoxigraph's parser recurses, and would overflow its stack."""
    if len(query) > limits.LONGEST_STEP_QUERY:
        raise ValueError(f"a query may have {limits.LONGEST_STEP_QUERY:,} characters at most")
    brackets = re.findall(r"<<|>>|[][(){}]", code_of(query))
    if limits.depth(bracket[0] in "<[({" for bracket in brackets) > limits.DEEPEST_STEP_QUERY:
        raise ValueError(f"a query may be nested {limits.DEEPEST_STEP_QUERY} deep at most")


def keywords(query: str) -> set[str]:
    without_names = re.sub(r"[?$]\w+|[\w-]*:[\w-]*", " ", code_of(query))
    return set(re.findall(r"[A-Z]+", without_names.upper()))


def variables(query: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[?$]\w+", code_of(query))))
