"""The terms behind a model's numbers."""

import difflib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kgmend.errors import KgmendError, suggest
from kgmend.graph import columns, terms
from kgmend.reason.data.values import TermValues
from kgmend.reason.query.edges import Ids

_MAX_SUGGESTION_POOL = 2000


def as_answer(term: pl.Expr) -> pl.Expr:
    """A term's text, or its spelling where it has no text."""
    return columns.plain(term).fill_null(term)


def positions(wanted: pl.Series, known: pl.Series) -> Ids:
    """Each term's place among the known ones, or -1. A join scales where `replace` does not."""
    places = wanted.to_frame("term").join(
        known.to_frame("term").with_row_index(), "term", "left", maintain_order="left"
    )
    return places["index"].cast(pl.Int64).fill_null(-1).to_numpy()


@dataclass(frozen=True)
class Vocabulary:
    """Entity n is row n of `nodes`; relations 2k and 2k+1 are row k of `predicates`. Both have `term` and `label`."""

    nodes: pl.DataFrame
    predicates: pl.DataFrame
    prefixes: dict[str, str]

    def __contains__(self, term: str) -> bool:
        return term in self._entities

    def entity(self, term: str) -> int:
        """`term` may also be a label between angle brackets."""
        if term not in self._entities:
            term = self._by_label("value" if terms.is_literal(term) else "entity", term, self.nodes)
        return self._entities[term]

    def relation(self, term: str) -> int:
        if term not in self._relations:
            term = self._by_label("relation", term, self.predicates)
        return self._relations[term]

    def entity_named(self, written: str) -> int:
        """An entity as `ask` prints it, as SPARQL would write it, or by its label."""
        return self.entity(self._spelt(written, self._entities))

    def relation_named(self, written: str) -> int:
        return self.relation(self._spelt(written, self._relations))

    def _spelt(self, written: str, known: dict[str, int]) -> str:
        prefix, _, local = written.partition(":")
        prefixes = self.usable_prefixes
        expanded = (
            prefixes[prefix] + local if local and prefix in prefixes else written.removeprefix("<").removesuffix(">")
        )
        spellings = (terms.iri(written), written, terms.iri(expanded), terms.literal(written))
        return next((term for term in spellings if term in known), terms.iri(expanded))

    def encode(self, triples: pl.DataFrame) -> Ids:
        """(subject, predicate, object) as numbers, with -1 for a term that the vocabulary lacks."""
        heads, tails = (positions(triples[end], self.nodes["term"]) for end in ("subject", "object"))
        relations = np.maximum(2 * positions(triples["predicate"], self.predicates["term"]), -1)
        return np.column_stack([heads, relations, tails])

    def decode(self, triples: Ids, column: str = "term") -> pl.DataFrame:
        nodes, predicates = self.nodes[column], self.predicates[column]
        heads, relations, tails = triples.T
        return pl.DataFrame({"subject": nodes[heads], "predicate": predicates[relations // 2], "object": nodes[tails]})

    @cached_property
    def shown(self) -> pl.DataFrame:
        """Each term as an answer: its text, its label, and its N-Triples spelling."""
        return self.nodes.select(as_answer(pl.col("term")).alias("answer"), "label", "term")

    @cached_property
    def usable_prefixes(self) -> dict[str, str]:
        """The graph's own and the common ones, which queries need not declare."""
        return self.prefixes | terms.COMMON_PREFIXES | self.prefixes

    def short(self, term: str) -> str:
        return terms.shorten(term, self.usable_prefixes)

    @cached_property
    def _entities(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.nodes["term"].to_list())}

    @cached_property
    def _relations(self) -> dict[str, int]:
        return {term: 2 * number for number, term in enumerate(self.predicates["term"].to_list())}

    @cached_property
    def values(self) -> TermValues:
        return TermValues(self.nodes["term"])

    def _by_label(self, kind: str, term: str, table: pl.DataFrame) -> str:
        named, label = table.filter(~columns.is_literal(pl.col("term"))), terms.plain(term)
        matches = named.filter(pl.col("label") == label)["term"]
        if matches.is_empty():
            matches = named.filter(pl.col("label").str.to_lowercase() == label.lower())["term"]
        if matches.is_empty() or not terms.is_iri(term):
            raise self._unknown(kind, term, table)
        if len(matches) > 1:
            listed = ", ".join(map(self.short, matches[:10])) + ", …" * (len(matches) > 10)
            raise KgmendError(f'"{label}" is the label of {len(matches):,} terms. Name one of them: {listed}')
        return matches[0]

    def _unknown(self, kind: str, term: str, table: pl.DataFrame) -> KgmendError:
        """Compare local names and labels: a shared namespace would make every term look near."""
        name = ((terms.is_iri(term) and terms.local_name(term)) or terms.plain(term)).lower()
        local = pl.col("term").str.extract(r"([^<#/]*)>$").str.to_lowercase()
        spellings = pl.concat(
            table.select("term", spelling=column) for column in (local, pl.col("label").str.to_lowercase())
        ).filter(pl.col("term").str.starts_with(term[0]))
        pairs = [name[start : start + 2] for start in range(min(len(name) - 1, 40))] or [name]
        shared = pl.sum_horizontal(pl.col("spelling").str.contains(pair, literal=True) for pair in dict.fromkeys(pairs))
        pool = spellings.drop_nulls().top_k(
            _MAX_SUGGESTION_POOL, by=shared / (pl.col("spelling").str.len_chars() + len(name))
        )
        shown = {spelling: self.short(candidate) for candidate, spelling in pool.iter_rows()}
        near = dict.fromkeys(shown[spelling] for spelling in difflib.get_close_matches(name, shown))
        return KgmendError(f"The graph has no {kind} {self.short(term)}.{suggest(list(near))}")
