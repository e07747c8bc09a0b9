"""LIMES link specifications as rules."""

import re
from typing import Literal

from kgmend.enrich.linking.rule import Comparison, MeasureName, Rule
from kgmend.errors import KgmendError
from kgmend.graph import terms

_MEASURES: dict[str, MeasureName] = {
    "exactmatch": "exact",
    "trigrams": "dice",
    "trigram": "dice",
    "jaccard": "jaccard",
    "levenshtein": "edit",
    "cosine": "tokens",
}
_COMBINATIONS: dict[str, Literal["all", "any"]] = {"and": "all", "min": "all", "or": "any", "max": "any"}


def parse_specification(text: str, threshold: float = 0.9) -> Rule:
    """A rule for `measure(x.p, y.q)`, or for such atoms under one kind of combinator: `AND(atom|0.9, atom|0.8)`."""
    combinations: set[Literal["all", "any"]] = set()

    def parse(part: str, at_least: float) -> list[Comparison]:
        call = re.fullmatch(r"\s*(\w+)\s*\((.*)\)\s*(?:\|\s*(0?\.\d+|[01]\.?0*))?\s*", part, re.DOTALL)
        arguments = _arguments(call[2]) if call else []
        if not call or len(arguments) != 2:
            raise KgmendError(f"cannot read the link specification {part.strip()!r}.")
        name, at_least = call[1].lower(), max(at_least, float(call[3] or 0))
        if name in _COMBINATIONS:
            combinations.add(_COMBINATIONS[name])
            return [comparison for argument in arguments for comparison in parse(argument, at_least)]
        if name not in _MEASURES:
            raise KgmendError(f"the LIMES measure {call[1]} is not supported; these are: {', '.join(_MEASURES)}.")
        sides = {argument.strip()[:2]: ((terms.iri(argument.strip()[2:]),),) for argument in arguments}
        if sides.keys() != {"x.", "y."}:
            raise KgmendError(f"{part.strip()} must compare x.<property> with y.<property>.")
        return [Comparison(left=sides["x."], right=sides["y."], measure=_MEASURES[name], at_least=at_least)]

    if text.count("(") > 100:
        raise KgmendError("a link specification may have 100 terms at most.")
    compare = parse(text, 0.0)
    if len(combinations) > 1:
        raise KgmendError("a link specification that mixes AND with OR is not supported.")
    return Rule(compare=tuple(compare), combine=combinations.pop() if combinations else "mean", threshold=threshold)


def _arguments(text: str) -> list[str]:
    arguments, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += character
    return arguments
