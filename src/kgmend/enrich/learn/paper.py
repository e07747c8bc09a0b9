"""The seven operators of the ADAGIO paper, with their published self-configuration and its weaknesses."""

from collections import Counter
from statistics import mean

from kgmend.enrich.example.facts import Facts
from kgmend.enrich.learn.fitness import four_part_fitness
from kgmend.enrich.learn.table import Gene, Inputs, Problem
from kgmend.enrich.learn.trials import Trials
from kgmend.enrich.operators import Operator
from kgmend.enrich.operators.dereference import Dereference
from kgmend.enrich.operators.entities import Entities
from kgmend.enrich.operators.filter import Keep
from kgmend.enrich.operators.link import Link
from kgmend.enrich.operators.merge import Merge
from kgmend.enrich.operators.move import Move
from kgmend.enrich.operators.rename import Rename
from kgmend.graph import terms

RELATED_TO = "<http://ns.aksw.org/fox/ontology#relatedTo>"
COMMENT = f"<{terms.RDFS}comment>"
DBPEDIA = terms.iri(terms.COMMON_PREFIXES["dbr"])


def paper_problem(trials: Trials, link: Link | None = None) -> Problem:
    """`link` is a rule given by hand, as in the paper's experiments."""
    own = _Heuristics(trials, link)
    genes = [
        Gene("filter", 1, own.filter, own.filter_applicability),
        Gene("authority", 1, own.authority, lambda inputs: float(own.authority(inputs) is not None)),
        Gene("predicates", 1, own.predicates, lambda inputs: float(own.predicates(inputs) is not None)),
        Gene("dereferencing", 1, own.dereferencing, lambda inputs: float(bool(own.to_fetch(inputs[0])))),
        Gene(
            "ner",
            1,
            own.ner,
            lambda inputs: float(RELATED_TO in own.target.pairs and RELATED_TO not in inputs[0].pairs),
        ),
        Gene("merge", 2, lambda _: Merge(), own.merge_applicability),
        Gene("linking", 2, own.linking, own.linking_applicability),
    ]
    scores: dict[Facts, float] = {}

    def fitness(facts: Facts) -> float:
        if facts not in scores:
            scores[facts] = four_part_fitness(facts, trials.target, with_blanks=False)
        return scores[facts]

    return Problem(trials, genes, fitness)


def _authorities(facts: Facts) -> Counter[str]:
    """A namespace runs to the first `#`, or else to the last `/`."""
    subjects = [terms.plain(subject) for subject in facts.about if terms.is_iri(subject)]
    return Counter(filter(None, (text[: text.find("#") + 1 or text.rfind("/") + 1] for text in subjects)))


class _Heuristics:
    def __init__(self, trials: Trials, link: Link | None) -> None:
        self.target, self.evidence, self.link = trials.target, trials.evidence, link

    def filter(self, inputs: Inputs) -> Operator | None:
        shared = tuple(sorted(inputs[0].pairs.keys() & self.target.pairs.keys()))
        return Keep(predicates=shared) if shared else None

    def filter_applicability(self, inputs: Inputs) -> float:
        facts, size = inputs[0], len(self.target)
        known = sum(predicate in facts.pairs for _, predicate, _ in self.target.set)
        return (0.6 * len(facts.set & self.target.set) + 0.3 * known) / size + 0.1 * (1 - size / max(1, len(facts)))

    def authority(self, inputs: Inputs) -> Operator | None:
        ours, theirs = _authorities(inputs[0]), _authorities(self.target)
        if not ours or not theirs:
            return None
        # The original breaks ties by hash order; here they go to a namespace that the sources lack.
        original = {terms.namespace(node) for node in self.evidence.example.nodes}
        old, new = (
            max(ours, key=ours.__getitem__),
            max(theirs, key=lambda start: (theirs[start], start not in original)),
        )
        return Move(old=terms.iri(old), to=terms.iri(new), positions=("subjects",)) if old != new else None

    def predicates(self, inputs: Inputs) -> Operator | None:
        renames = {}
        for old, ((subject, value), *_) in inputs[0].pairs.items():
            new = next((p for p, values in self.target.about.get(subject, {}).items() if value in values), old)
            if new != old:
                renames[old] = new
        return Rename(predicates=renames) if renames else None

    def to_fetch(self, facts: Facts) -> list[str]:
        resources = {value for *_, value in self.target.set if value.startswith(DBPEDIA[:-1])}
        return sorted({p for subject, p in self.target.slots - facts.slots if subject in resources})

    def dereferencing(self, inputs: Inputs) -> Operator | None:
        wanted = self.to_fetch(inputs[0])
        if not wanted or not self.evidence.references:
            return None
        return Dereference(predicates={predicate: predicate for predicate in wanted}, prefix=DBPEDIA)

    def ner(self, inputs: Inputs) -> Operator | None:
        if COMMENT not in inputs[0].pairs:
            return None
        if self.evidence.ner_model:
            return Entities(text=COMMENT, to=RELATED_TO, model=self.evidence.ner_model, prefix=DBPEDIA)
        return Entities(text=COMMENT, to=RELATED_TO) if self.evidence.references else None

    def merge_applicability(self, inputs: Inputs) -> float:
        a, b = ({term for triple in facts.set for term in triple} for facts in inputs)

        def evidence(ends: tuple[str, str], ours: set[str], theirs: set[str]) -> float:
            here, is_elsewhere = sum(end in ours for end in ends), any(end in theirs for end in ends)
            return (0.25 * here + 0.5 * (not is_elsewhere)) if here else 0.0

        pairs = [(s, o) for s, _, o in self.target.triples if not (terms.is_blank(s) and terms.is_blank(o))]
        return mean([evidence(ends, a, b) + evidence(ends, b, a) for ends in pairs] or [0.0])

    def linking(self, inputs: Inputs) -> Operator | None:
        if self.link:
            return self.link
        from kgmend.enrich.linking.wombat import unsupervised_rule

        rule = unsupervised_rule(*inputs)
        return Link(rule=rule) if rule else Merge()

    def linking_applicability(self, inputs: Inputs) -> float:
        a, b = inputs
        links = self.target.pairs.get(terms.SAME_AS, [])
        new = [(s, o) for s, o in links if (s, terms.SAME_AS, o) not in a.set | b.set]
        joining = sum((s in a.about and o in b.about) or (s in b.about and o in a.about) for s, o in new)
        return 0.5 + 0.5 * joining / len(links) if links else 0.0
