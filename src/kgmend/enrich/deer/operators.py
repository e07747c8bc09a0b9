"""DEER's single-output operators as chains of ours."""

from collections.abc import Callable

from kgmend.enrich.conditions import Condition
from kgmend.enrich.deer.nodes import Node
from kgmend.enrich.linking.geography import LATITUDE, LONGITUDE
from kgmend.enrich.operators import Operator
from kgmend.enrich.operators.dereference import Dereference
from kgmend.enrich.operators.entities import Entities
from kgmend.enrich.operators.filter import Keep
from kgmend.enrich.operators.fuse import Fuse, Policy
from kgmend.enrich.operators.geo_distance import GeoDistance
from kgmend.enrich.operators.merge import Merge
from kgmend.enrich.operators.move import Move
from kgmend.enrich.operators.rename import Rename
from kgmend.enrich.operators.sparql import Construct, Update
from kgmend.enrich.text.edits import edit
from kgmend.errors import KgmendError
from kgmend.graph import terms

DBPEDIA = terms.COMMON_PREFIXES["dbr"]
NER_MODEL = "dslim/bert-base-NER"
_FUSION: dict[str, Policy] = {"takea": "first", "takeb": "last", "takeall": "all", "takemostdetailed": "longest"}


def _needed_iri(node: Node, *names: str) -> str:
    return terms.iri(node.needed(*names))


def _filter(node: Node) -> list[Operator]:
    if query := node.text("sparqlConstructQuery"):
        return [Construct(query=query)]
    selectors = [
        [s.terms(part)[:1] for part in ("subject", "predicate", "object")] for s in node.nodes("selector", "selectors")
    ]
    if selectors and all(predicate and not subject + value for subject, predicate, value in selectors):
        return [Keep(predicates=tuple(predicate[0] for _, predicate, _ in selectors))]
    if len(selectors) == 1 and any(selectors[0]):
        subject, predicate, value = map(tuple, selectors[0])
        return [Keep(when=Condition(subject=subject, predicate=predicate, value=value))]
    tests = [
        " && ".join(f"sameTerm(?{v}, {t[0]})" for v, t in zip("spo", parts, strict=True) if t) or "true"
        for parts in selectors
    ]
    return [Construct(query=f"CONSTRUCT {{ ?s ?p ?o }} WHERE {{ ?s ?p ?o FILTER({' || '.join(tests) or 'false'}) }}")]


def _authority(node: Node) -> list[Operator]:
    rules = [
        (
            _needed_iri(own, "sourceAuthority", "sourceSubjectAuthority"),
            _needed_iri(own, "targetAuthority", "targetSubjectAuthority"),
        )
        for own in node.nodes("operation", "operations") or [node]
    ]
    for position, (_, new) in enumerate(rules):
        if any(new.startswith(old[:-1]) or old.startswith(new[:-1]) for old, _ in rules[position + 1 :]):
            raise KgmendError(
                f"{new} is both a target and a source authority, so the result would depend on the order."
            )
    return [Move(old=old, to=new, positions=("subjects",)) for old, new in rules]


def _predicates(node: Node) -> list[Operator]:
    operations = node.nodes("operation", "operations") or [node]
    return [
        Rename(predicates={_needed_iri(o, "sourcePredicate"): _needed_iri(o, "targetPredicate") for o in operations})
    ]


def _dereferencing(node: Node) -> list[Operator]:
    endpoint = node.text("useSparqlEndpoint")
    steps: list[Operator] = []
    for operation in node.nodes("operation", "operations") or [node]:
        copied, prefix = _needed_iri(operation, "dereferencingProperty"), operation.text("lookUpPrefix") or DBPEDIA
        step = Dereference(
            predicates={copied: operation.iri("importProperty") or copied},
            via=tuple(operation.terms("lookUpProperty")),
            prefix=terms.iri(prefix),
            onto="subject",
            url=endpoint or "/".join(prefix.split("/")[:3]) + "/",
        )
        joined = steps[-1].combined(step) if steps else None
        steps[-1:] = [joined] if joined else [*steps[-1:], step]
    return steps


def entities(node: Node, has_references: bool) -> list[Operator]:
    kind = (node.text("neType") or "all").lower()
    if kind not in ("all", "person", "location", "organization"):
        raise KgmendError(f"neType must be all, person, location or organization, not {kind}.")
    node.terms("parallelism")  # It changes no result.
    step = Entities(
        text=_needed_iri(node, "literalProperty"),
        to=node.iri("importProperty") or "<http://geoknow.org/ontology/relatedTo>",
        types=() if kind == "all" else (kind,),
    )
    return [step if has_references else step.model_copy(update={"model": NER_MODEL, "prefix": terms.iri(DBPEDIA)})]


def _geo_distance(node: Node) -> list[Operator]:
    via, to = _needed_iri(node, "selectPredicate"), _needed_iri(node, "distancePredicate")
    return [GeoDistance(via=via, to=to, edits=(edit("suffix", "km"),))]


def _geo_fusion(node: Node) -> list[Operator]:
    action, axes = node.needed("fusionAction"), (LATITUDE, LONGITUDE)
    if action.lower() not in _FUSION:
        raise KgmendError(f"fusionAction must be takeA, takeB, takeAll or takeMostDetailed, not {action}.")
    fuse = Fuse(policies=dict.fromkeys(axes, _FUSION[action.lower()]), together=axes, keep_links=True)
    return [fuse, Keep(predicates=axes)] if (node.text("mergeOtherStatements") or "").lower() == "false" else [fuse]


CHAINS: dict[str, Callable[[Node], list[Operator]]] = {
    "FilterEnrichmentOperator": _filter,
    "AuthorityConformationEnrichmentOperator": _authority,
    "PredicateConformationEnrichmentOperator": _predicates,
    "DereferencingEnrichmentOperator": _dereferencing,
    "MergeEnrichmentOperator": lambda _: [Merge()],
    "SparqlUpdateEnrichmentOperator": lambda node: [Update(query=node.needed("sparqlUpdateQuery"))],
    "GeoDistanceEnrichmentOperator": _geo_distance,
    "GeoFusionEnrichmentOperator": _geo_fusion,
}
