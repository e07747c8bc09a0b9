"""Any read-only SPARQL query, over the facts that a model knows."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pyoxigraph as ox

from kgmend.errors import KgmendError
from kgmend.web.endpoint import disguise, results
from kgmend.web.endpoint.rewriting import rewrite
from kgmend.web.endpoint.tokens import Token, tokenize
from kgmend.web.limits import Limits

if TYPE_CHECKING:
    from kgmend.reason.model import Model

READ_ONLY = "This endpoint is read-only, and refuses updates."
_UPDATES = {"INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "WITH"}
_SERVICE = re.compile(r"(?i)(servic)e")


class StatedFacts:
    def __init__(self, model: "Model") -> None:
        vocabulary = model.dataset.vocabulary
        nodes, predicates = (
            disguise.disguise_all(table["term"]) for table in (vocabulary.nodes, vocabulary.predicates)
        )
        self.store = ox.Store()
        self.store.bulk_extend(
            ox.Quad(nodes[head], predicates[relation // 2], nodes[tail])
            for head, relation, tail in model.dataset.facts.tolist()
        )
        self.prefixes = {name: disguise.usable(start) for name, start in vocabulary.usable_prefixes.items()}
        self.disguises = {
            "iris": any(disguise.MARK in str(term) for term in nodes + predicates),
            "literals": any(map(disguise.is_disguised_literal, nodes)),
        }
        self.graph_formats = dict(results.GRAPH_FORMATS)
        if any(disguise.MARK in predicate.value for predicate in predicates):
            del self.graph_formats["application/rdf+xml"]  # It needs full IRIs as predicates.

    def answer(self, query: str, accept: str, names_graphs: bool, limits: Limits) -> results.Reply:
        """`names_graphs` says that the request chose graphs by name. Like those of FROM, they are all empty."""
        tokens = tokenize(query, limits.query_depth)
        if any(token.key in _UPDATES for token in tokens):
            raise KgmendError(READ_ONLY)
        dataset: dict[str, Any] = {"default_graph": []} if names_graphs else {}
        try:
            text = rewrite(tokens, self.prefixes, **self.disguises)
            self._refuse_service(text, tokens)
            result = self.store.query(text, prefixes=self.prefixes, **disguise.EXTENSIONS, **dataset)
            offers = self.graph_formats if isinstance(result, ox.QueryTriples) else results.TABLE_FORMATS
            return results.serialised(result, offers, accept, limits.result_bytes)
        except SyntaxError as error:
            # The rewriting keeps lines, but not columns.
            cause = re.sub(r"^error at (\d+):\d+:", r"in line \1:", " ".join(error.msg.split()))
            raise KgmendError(f"The query has a syntax error {cause[:300]}") from error
        except (RuntimeError, OSError) as error:
            raise KgmendError(f"The query failed: {error}") from error

    def _refuse_service(self, text: str, tokens: Sequence[Token]) -> None:
        """Oxigraph would call the service, and has no switch against it."""
        if any(token.key == "SERVICE" for token in tokens):
            raise KgmendError("SERVICE is refused: this endpoint never calls another.")
        # Its parser also finds the keyword with no space round it. So misspell the word everywhere: that leaves names
        # and strings valid, and makes a syntax error of the keyword.
        if _SERVICE.search(text):
            prefixes = {_SERVICE.sub(r"\1x", name): start for name, start in self.prefixes.items()}
            ox.Store().query(_SERVICE.sub(r"\1x", text), prefixes=prefixes, **disguise.EXTENSIONS)
