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
    if (
        len(re.findall(r"(?i)[-+*/|&!^{]|\b(?:bind|filter)\b", _without_names(query)))
        > limits.MOST_STEP_QUERY_OPERATORS
    ):
        raise ValueError(f"a query may have {limits.MOST_STEP_QUERY_OPERATORS:,} groups and operators at most")


def _without_names(query: str) -> str:
    return re.sub(r"[?$]\w+|[\w-]*+:[\w-]*|([\w-]+)", r" \1", code_of(query))


def keywords(query: str) -> set[str]:
    return set(re.findall(r"[A-Z]+", _without_names(query).upper()))


def variables(query: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[?$]\w+", code_of(query))))
