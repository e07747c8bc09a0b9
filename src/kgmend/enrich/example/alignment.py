"""Which node of a graph each node of the target stands for, although blank nodes and IRIs may be named anew."""

import re
from collections import defaultdict
from collections.abc import Hashable

from kgmend.enrich.example.facts import Facts
from kgmend.graph import terms

# A feature that more nodes than this share tells little, and comparing them all would take quadratic time.
_MOST_HOLDERS = 40
_WEIGHTS = {"name": 6.0, "tail": 1.0, "edge": 2.0, "value": 1.0, "neighbour": 0.5, "predicate": 0.2, "root": 1.5}
_TELLING = {"name", "edge", "value"}
_Feature = tuple[Hashable, ...]


def align(current: Facts, target: Facts) -> dict[str, str]:
    """Map the target's blank nodes and new IRIs to nodes of `current`, where one is recognisably the same."""
    new = {node for node in target.nodes if terms.is_blank(node) or node not in current.nodes}
    if not new:
        return {}
    names = _align_described(current, target, new)
    return names | _align_mentioned(current, target, new - names.keys() - target.about.keys(), names)


def absorbed(current: Facts, target: Facts, names: dict[str, str]) -> dict[str, str]:
    """Subjects whose facts turn up on a namesake that stands for another node too, as when two sources become one."""
    placed = target.nodes | set(names.values())
    strays = [node for node in current.about if terms.is_iri(node) and node not in placed]
    namesakes = {_name(node): node for node in target.about if terms.is_iri(node)} if strays else {}

    def texts(facts: Facts, node: str) -> set[str]:
        values = (value for found in facts.about.get(node, {}).values() for value in found)
        return {_name(value) if terms.is_iri(value) else terms.plain(value).casefold() for value in values}

    found = {}
    for node in strays:
        if namesake := namesakes.get(_name(node)):
            other = names.get(namesake, namesake)
            is_linked = any(
                b in values for a, b in ((node, other), (other, node)) for values in current.about.get(a, {}).values()
            )
            if not is_linked and texts(current, node) & texts(target, namesake) - texts(current, other):
                found[node] = namesake
    return found


def _align_described(current: Facts, target: Facts, new: set[str]) -> dict[str, str]:
    """Match nodes by what is said of them, best first; each match makes its neighbours easier to tell apart."""
    seeking = {node for node in new if node in target.about or terms.is_blank(node)}
    free = {n for n in current.nodes if terms.is_blank(n) or (n in current.about and n not in target.about)}
    names: dict[str, str] = {}
    while seeking and free:
        holders: dict[_Feature, list[str]] = defaultdict(list)
        for node, features in _features(current, free, {}).items():
            for feature in features:
                holders[feature].append(node)
        scores = _scores(_features(target, seeking, names, unknown=seeking), holders)
        matches = _clear_matches(scores)
        if not matches:
            break
        while matches:
            names |= matches
            seeking -= matches.keys()
            free -= set(matches.values())
            matches = _only_children(matches, current, target, seeking, free)
    return names


def _only_children(
    matches: dict[str, str], current: Facts, target: Facts, seeking: set[str], free: set[str]
) -> dict[str, str]:
    """Blank nodes that are the only value of the same predicate of matched nodes. This walks down a list quickly."""
    found: dict[str, str] = {}
    for node, other in matches.items():
        for predicate, ours in target.about.get(node, {}).items():
            theirs = current.values(other, predicate)
            if len(ours) == len(theirs) == 1 and ours[0] in seeking and theirs[0] in free:
                is_alike = target.about.get(ours[0], {}).keys() == current.about.get(theirs[0], {}).keys()
                if (
                    is_alike
                    and terms.is_blank(ours[0])
                    and terms.is_blank(theirs[0])
                    and theirs[0] not in found.values()
                ):
                    found[ours[0]] = theirs[0]
    return found


def _features(
    facts: Facts, nodes: set[str], names: dict[str, str], unknown: frozenset[str] | set[str] = frozenset()
) -> dict[str, set[_Feature]]:
    features: dict[str, set[_Feature]] = {node: {("root",)} for node in sorted(nodes)}
    for subject, predicate, value in facts.triples:
        if subject in features:
            features[subject].add(("predicate", predicate))
            if value not in unknown:
                known = names.get(value, value)
                text = terms.plain(known).casefold() if terms.is_literal(known) else known
                features[subject] |= {("value", text), ("edge", "out", predicate, known)}
        if value in features:
            features[value].discard(("root",))
            if subject not in unknown:
                known = names.get(subject, subject)
                features[value] |= {("neighbour", known), ("edge", "in", predicate, known)}
    for node, found in features.items():
        if terms.is_iri(node):
            found |= {("name", _name(node)), ("tail", _tail(node))}
    return features


def _scores(sought: dict[str, set[_Feature]], holders: dict[_Feature, list[str]]) -> dict[tuple[str, str], float]:
    scores: dict[tuple[str, str], float] = defaultdict(float)
    told = set()
    for node, features in sought.items():
        for feature in sorted(features, key=repr):
            sharing = holders.get(feature, [])
            for other in sharing[:_MOST_HOLDERS]:
                if terms.is_blank(other) or not terms.is_blank(node):
                    scores[node, other] += _WEIGHTS[str(feature[0])] / len(sharing)
                    if feature[0] in _TELLING or (terms.is_blank(node) and feature[0] == "predicate"):
                        told.add((node, other))
    return {pair: score for pair, score in scores.items() if pair in told}


def _clear_matches(scores: dict[tuple[str, str], float]) -> dict[str, str]:
    """The pairs that beat all their rivals; failing that, the first of the best, since a tie means symmetry."""
    ranked = sorted(scores, key=lambda pair: (-round(scores[pair], 9), pair))
    rivals: dict[tuple[int, str], list[float]] = defaultdict(list)
    for pair in ranked:
        for side in enumerate(pair):
            rivals[side].append(scores[pair])

    def is_clear(pair: tuple[str, str]) -> bool:
        return all(sum(score > scores[pair] - 1e-9 for score in rivals[side][:2]) == 1 for side in enumerate(pair))

    return dict([pair for pair in ranked if is_clear(pair)] or ranked[:1])


def _align_mentioned(current: Facts, target: Facts, seeking: set[str], names: dict[str, str]) -> dict[str, str]:
    """Match IRIs that are only pointed to, by the end of their text and by who points to them."""
    found: dict[str, tuple[int, str]] = {}
    for subject, predicate, node in target.triples:
        # A class with a familiar local name in another vocabulary is a mapping, not a sign that all classes move.
        if node not in seeking or not terms.is_iri(node) or predicate == terms.TYPE:
            continue
        for old_predicate, values in current.about.get(names.get(subject, subject), {}).items():
            for old in filter(terms.is_iri, values):
                same_name, same_place = _name(old) == _name(node), old_predicate == predicate
                score = 2 * same_name + same_place + (old not in target.nodes)
                if score >= 3 or (score == 2 and not same_name and _tail(old) == _tail(node)):
                    found[node] = max(found.get(node, (0, "")), (score, old))
    # An edge that was turned round makes a subject of such an IRI.
    by_name = {_name(n): n for n in sorted(current.nodes - target.nodes - current.about.keys()) if terms.is_iri(n)}
    for node in target.about.keys() - names.keys() - current.nodes:
        if terms.is_iri(node) and _name(node) in by_name:
            found[node] = (0, by_name[_name(node)])
    for subject, _, node in target.triples:
        if node in seeking and node not in found and subject in found:
            pointing = (old for old, _, value in current.triples if value == found[subject][1] and terms.is_iri(old))
            found.update((node, (0, old)) for old in pointing if _name(old) == _name(node))
    return {node: old for node, (_, old) in found.items()}


def _name(iri: str) -> str:
    return re.split(r"[/#]", iri[1:-1].rstrip("/#"))[-1] if "/" in iri or "#" in iri else iri[1:-1].rpartition(":")[2]


def _tail(iri: str) -> str:
    return "".join(re.findall(r"\d+|[^\W\d_]+", iri)[-1:])
