"""An unsupervised link rule in the manner of WOMBAT Simple, which the paper's linking operator falls back on."""

from functools import lru_cache
from itertools import combinations

from kgmend.enrich.example.facts import Facts
from kgmend.enrich.linking.rule import Comparison, Rule
from kgmend.enrich.text.synthesis import words_of
from kgmend.graph import terms

Links = frozenset[tuple[str, str]]
_THRESHOLDS = (1.0, 0.8, 0.6, 0.4)


@lru_cache(maxsize=4096)
def _words(term: str) -> frozenset[str]:
    return frozenset(words_of(terms.plain(term))) if terms.is_literal(term) else frozenset()


def unsupervised_rule(left: Facts, right: Facts) -> Rule | None:
    """The Jaccard comparison, or the AND or OR of two, with the best pseudo-F-measure on two small graphs."""

    def pseudo_f(links: Links) -> float:
        """High when the links are one-to-one and reach every record."""
        reached = len({a for a, _ in links}) + len({b for _, b in links})
        precision, recall = reached / max(1, 2 * len(links)), reached / (len(left.about) + len(right.about))
        return 2 * precision * recall / (precision + recall) if links else 0.0

    atoms: list[tuple[Comparison, Links]] = []
    for ours, our_pairs in left.pairs.items():
        for theirs, their_pairs in right.pairs.items():
            scores = [
                (len(_words(x) & _words(y)) / len(_words(x) | _words(y)), a, b)
                for a, x in our_pairs
                for b, y in their_pairs
                if a != b and _words(x) & _words(y)
            ]
            found = {t: frozenset((a, b) for score, a, b in scores if score >= t) for t in _THRESHOLDS}
            best = max(found, key=lambda threshold: pseudo_f(found[threshold]))
            if found[best]:
                atoms.append(
                    (Comparison(left=((ours,),), right=((theirs,),), measure="jaccard", at_least=best), found[best])
                )
    atoms = sorted(atoms, key=lambda atom: -pseudo_f(atom[1]))[:5]
    rules = [(Rule(compare=(atom,), threshold=atom.at_least), links) for atom, links in atoms]
    for (a, a_links), (b, b_links) in combinations(atoms, 2):
        threshold = min(a.at_least, b.at_least)
        rules.append((Rule(compare=(a, b), combine="all", threshold=threshold), a_links & b_links))
        rules.append((Rule(compare=(a, b), combine="any", threshold=threshold), a_links | b_links))
    return max(rules, key=lambda entry: pseudo_f(entry[1]))[0] if rules else None
