"""What the names in a header say about their columns."""

import re
from collections.abc import Sequence

# For head, relation and tail: the names that can mean nothing else, then those that often do.
_ROLES = [
    ("subj(ect)?|head", r"s|h|source|src|from|start|entity|(entity|e|node)1"),
    ("pred(icate)?|rel(ation(ship)?)?", "p|r|property|attribute|edge|label|type"),
    ("obj(ect)?|tail", r"o|t|target|dst|destination|to|end|value|(entity|e|node)2"),
]
_SUFFIX = "(id|name|entity|node|label|type)?"
_KEY = r"(?i:[@:_]?(id|uri|iri|identifier))"
_KEY_LIKE = rf"{_KEY}|(?i:(\D*[\s_.:-])?(id|uri|iri|url|key|code))|\D*[a-z](Id|ID)|id[A-Z_ ]\D*"


def is_key(name: str) -> bool:
    return bool(re.fullmatch(_KEY, name))


def is_key_like(name: str) -> bool:
    return bool(re.fullmatch(_KEY_LIKE, name))


def _places(names: Sequence[str], pattern: str) -> list[int]:
    plain = [re.sub(r"[\s_?:#-]", "", name.lower()) for name in names]
    exact = [place for place, name in enumerate(plain) if re.fullmatch(pattern, name)]
    return exact or [place for place, name in enumerate(plain) if re.fullmatch(f"({pattern}){_SUFFIX}", name)]


def is_head_and_relation(names: Sequence[str]) -> bool:
    return all(_places(names, pattern) for pattern, _ in _ROLES[:2])


def edge_columns(names: Sequence[str]) -> tuple[int, int | None, int] | None:
    """Where head, relation and tail are, if these names are an edge list's. `source, target` has no relation."""
    sure = [_places(names, pattern) for pattern, _ in _ROLES]
    heads, relations, tails = (own or _places(names, weak) for own, (_, weak) in zip(sure, _ROLES, strict=True))
    if len(heads) == len(tails) == 1 and len(relations) <= 1:
        if not all(sure) and is_key_like(names[0]) and 0 not in (*heads, *relations, *tails):
            return None  # `id, subject, to` describes messages.
        if relations:
            return heads[0], relations[0], tails[0]
        is_pair = len(names) == 2 or re.match(r"(?i)\W*(source|src|head|node)", names[heads[0]])
        if is_pair and names[tails[0]].lower() != "value":
            return heads[0], None, tails[0]
    if len(names) == 3 and not is_key(names[0]) and re.fullmatch("(?i)predicate|relation(ship)?", names[1]):
        return 0, 1, 2
    return None
