"""The nodes of a DEER configuration, their parameters and their wiring."""

import re
from dataclasses import dataclass, field

from kgmend.enrich.example.facts import Facts
from kgmend.errors import KgmendError
from kgmend.graph import terms

# Both spellings of DEER's and its engine's namespaces, and the single one of the first 2.0 releases.
_VOCABULARY = re.compile(r"<(?:https?://w3id\.org/(?:deer|fcage)/|http://deer\.aksw\.org/vocabulary/#)(\w+)>")
_FIRST, _REST, _NIL = (f"<{terms.RDF}{name}>" for name in ("first", "rest", "nil"))
Feed = tuple[str, int]


def deer_name(term: str) -> str | None:
    match = _VOCABULARY.fullmatch(term)
    return match[1] if match else None


@dataclass
class Node:
    """A resource of the configuration. It remembers which parameters were read, so that the rest can be named."""

    term: str
    facts: Facts
    read: set[str] = field(default_factory=set)
    children: list["Node"] = field(default_factory=list)

    def terms(self, *names: str) -> list[str]:
        """The values of these parameters, with lists unfolded."""
        self.read.update(names)
        own = self.facts.about.get(self.term, {})
        return [item for p, values in own.items() if deer_name(p) in names for v in values for item in self._unfold(v)]

    def _unfold(self, term: str) -> list[str]:
        if term != _NIL and not self.facts.values(term, _FIRST):
            return [term]
        items: list[str] = []
        while self.facts.values(term, _FIRST) and len(items) <= len(self.facts):
            items += self.facts.values(term, _FIRST)
            term = (self.facts.values(term, _REST) or [_NIL])[0]
        return items

    def text(self, *names: str) -> str | None:
        values = self.terms(*names)
        if len(values) > 1:
            raise KgmendError(f"{names[0]} is given {len(values)} times.")
        return terms.plain(values[0]) if values else None

    def needed(self, *names: str) -> str:
        value = self.text(*names)
        if value is None:
            raise KgmendError(f"{names[0]} is missing.")
        return value

    def iri(self, *names: str) -> str | None:
        value = self.text(*names)
        return None if value is None else terms.iri(value)

    def nodes(self, *names: str) -> list["Node"]:
        found = [Node(term, self.facts) for term in self.terms(*names)]
        self.children += found
        return found

    def unread(self) -> list[str]:
        own = [name for p in self.facts.about.get(self.term, {}) if (name := deer_name(p)) and name not in self.read]
        return own + [name for child in self.children for name in child.unread()]

    def kind(self) -> str | None:
        kinds = [*self.facts.values(self.term, terms.TYPE), *self.terms("implementedIn")]
        return next(filter(None, map(deer_name, kinds)), None) or next(map(terms.plain, kinds), None)


def _port(node: Node, name: str) -> int:
    text = node.text(name) or "0"
    if not text.isdigit():
        raise KgmendError(f"{name} must be a whole number, not {text}.")
    return int(text)


def wiring(nodes: dict[str, Node]) -> dict[str, list[Feed]]:
    """What feeds each in-port of each node, whether the file wires backwards, forwards or both."""
    feeds: dict[str, dict[int, Feed]] = {term: {} for term in nodes}
    for term, node in nodes.items():
        for position, member in enumerate(node.nodes("hasInput")):
            named = member.terms("fromNode")
            feeds[term][position] = (named[0], _port(member, "fromPort")) if named else (member.term, 0)
    claimed: set[tuple[str, int]] = set()
    for term, node in nodes.items():
        for position, member in enumerate(node.nodes("hasOutput")):
            consumer = (member.terms("toNode") or [member.term])[0]
            if consumer not in nodes:
                raise KgmendError(f"{term} feeds {consumer}, which is not a node with a type.")
            listed = [
                n for n, (producer, _) in feeds[consumer].items() if producer == term and (consumer, n) not in claimed
            ]
            port = _port(member, "toPort") if member.terms("toNode") else (listed or [0])[0]
            if (consumer, port) in claimed or feeds[consumer].get(port, (term,))[0] != term:
                raise KgmendError(f"in-port {port} of {consumer} has two feeders.")
            claimed.add((consumer, port))
            # Only linking has several outputs; any other node is copied to each of its targets.
            feeds[consumer][port] = (term, position if node.kind() == "LinkingEnrichmentOperator" else 0)
        node.children.clear()
    for term, ports in feeds.items():
        if sorted(ports) != list(range(len(ports))):
            raise KgmendError(f"{term} has an in-port without a feeder.")
        for producer, _ in ports.values():
            if producer not in nodes:
                raise KgmendError(f"{term} is fed by {producer}, which is not a node with a type.")
    return {term: [ports[n] for n in sorted(ports)] for term, ports in feeds.items()}
