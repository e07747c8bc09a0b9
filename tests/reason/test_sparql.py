import numpy as np
import polars as pl
import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmend import Graph, KgmendError
from kgmend.reason import sparql
from kgmend.reason.data.dataset import load_dataset
from kgmend.reason.query.cycles import cut, stated_answers
from kgmend.reason.query.exact import exact_answers
from kgmend.reason.query.planner import plan
from kgmend.reason.query.shapes import shape_of, type_name
from kgmend.reason.query.tree import alternatives, any_of, numbers

PREFIX = "http://example.org/"
_rng = np.random.default_rng(0)
TRIPLES = [
    (f"<{PREFIX}e{h}>", f"<{PREFIX}r{r}>", f"<{PREFIX}e{t}>") for h, r, t in _rng.integers([9, 3, 9], size=(40, 3))
]
TRIPLES += [(f"<{PREFIX}e1>", f"<{PREFIX}name>", name) for name in ('"Eins"@de', '"a <b c> # d"')]
TRIPLES += [(f"<{PREFIX}e2>", f"<{PREFIX}size>", '"12"^^<http://www.w3.org/2001/XMLSchema#integer>')]
TRIPLES += [(f"<{PREFIX}e{n}>", f"<{PREFIX}name>", '"Twin"') for n in (3, 4)]
TRIPLES += [(f"<{PREFIX}e3>", f"<{PREFIX}size>", '"9.5"^^<http://www.w3.org/2001/XMLSchema#decimal>')]
TRIPLES += [(f"<{PREFIX}e4>", f"<{PREFIX}size>", '"large"')]
DATASET = load_dataset(Graph(pl.DataFrame(TRIPLES, ["subject", "predicate", "object"], orient="row"), {"": PREFIX}))
STORE = pyoxigraph.Store()
STORE.load("".join(f"{s} {p} {o} .\n" for s, p, o in TRIPLES), pyoxigraph.RdfFormat.N_TRIPLES)


def tree_of(query):
    return plan(sparql.parse(query, DATASET.vocabulary))


def answers(tree):
    found = exact_answers(shape_of(tree), np.array([numbers(tree)]), DATASET.known)
    return set(DATASET.vocabulary.nodes["term"][found.indices])


def stated(query):
    found = stated_answers(cut(sparql.parse(query, DATASET.vocabulary)), DATASET.known)
    return {DATASET.vocabulary.nodes["term"][entity] for entity in found}


def oxigraph(query):
    return {str(row[0]) for row in STORE.query(query, prefixes={"": PREFIX})}


entities = st.sampled_from([f":e{n}" for n in range(9)])
paths = st.recursive(
    st.sampled_from([":r0", ":r1", ":r2", "^:r0", "^:r1"]),
    lambda inner: st.builds(str.format, st.sampled_from(["({}/{})", "({}|{})", "(^({}/{}))"]), inner, inner),
    max_leaves=3,
)


@st.composite
def tree_patterns(draw, variable="?x", depth=2):
    def inner(variable, fresh, depth):
        return draw(tree_patterns(variable, depth - 1)).replace(f"{variable}_", f"{fresh}n_")

    parts = []
    for index in range(draw(st.integers(1, 2))):
        kinds = ["edge", "union", "two-ended union"] + ["FILTER NOT EXISTS", "MINUS", "FILTER EXISTS"] * (index > 0)
        kind, fresh = draw(st.sampled_from(kinds)) if depth else "edge", f"{variable}_{depth}{index}"
        if kind == "edge":
            other = draw(st.just(fresh) | entities)
            ends = draw(st.permutations([variable, other]))
            parts.append(f"{ends[0]} {draw(paths)} {ends[1]} .")
            if other == fresh and depth and draw(st.booleans()):
                parts.append(draw(tree_patterns(fresh, depth - 1)))
        elif kind == "two-ended union":
            parts.append(f"{{ {variable} {draw(paths)} {fresh} }} UNION {{ {fresh} {draw(paths)} {variable} }}")
            parts.append(draw(tree_patterns(fresh, 0)))
        elif kind == "union":
            parts.append(" UNION ".join(f"{{ {inner(variable, fresh, depth)} }}" for _ in range(2)))
        else:
            parts.append(f"{kind} {{ {inner(variable, fresh, depth)} }}")
    return " ".join(parts)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(tree_patterns())
def test_tree_queries_have_oxigraphs_answers(pattern):
    query = f"SELECT DISTINCT ?x WHERE {{ {pattern} }}"
    try:
        tree = tree_of(query)
        assert answers(tree) == oxigraph(query)
        assert answers(any_of(alternatives(tree))) == oxigraph(query)
    except KgmendError as error:
        if "more than" not in str(error):
            raise


def test_any_pattern_is_either_refused_or_answered_as_oxigraph_does():
    """Variables are reused at random, which probes the scopes of UNION, MINUS and NOT EXISTS."""
    rng = np.random.default_rng(1)

    def group(depth):
        parts = []
        for _ in range(rng.integers(1, 4)):
            ends = rng.choice(["?x", "?x", "?y", "?z", ":e1", ":e2", "[]"], 2)
            forms = [f"{ends[0]} :r{rng.integers(3)} {ends[1]} ."] * 10
            forms += [f"FILTER({rng.choice(['?x', '?y'])} != :e3)", "VALUES ?y {{ :e1 :e4 :e5 }}", "FILTER(?x != ?y)"]
            forms += (
                [
                    "MINUS {{ {0} }}",
                    "FILTER NOT EXISTS {{ {0} }}",
                    "{{ {0} }} UNION {{ {1} }}",
                    "{{ {0} }}",
                ]
                * 2
                * depth
            )
            form = str(rng.choice(forms))
            parts.append(form.format(group(depth - 1), group(depth - 1)) if "{" in form else form)
        return " ".join(parts)

    answered = 0
    for _ in range(1200):
        query = f"SELECT DISTINCT ?x {{ {group(rng.integers(1, 3))} }}"
        try:
            found = stated(query)
        except KgmendError:
            continue
        assert found == oxigraph(query), query
        answered += "{" in query.partition("{")[2]
    assert answered > 40


@pytest.mark.parametrize(
    "pattern",
    ['?x :name "Eins"@DE', '?x :name "a <b c> # d"', "?x :size 12", ":e1 :name ?x", "?x :r0 [ :r1 [] ] ; :r1 [] # <a"],
)
def test_literals_and_abbreviations(pattern):
    query = f"select ?x {{ {pattern}\n}}"
    assert answers(tree_of(query)) == oxigraph(query) != set()


@pytest.mark.parametrize(
    "pattern",
    [
        "?x :r0 ?y . ?x :r1|:r2 ?y",
        "?x :r0 ?y . ?y :r1 ?z . ?z :r2 ?x",
        "?x :r0|:r1|:r2 ?x",
        "?x :r0 ?y FILTER NOT EXISTS { ?y :r0|:r1 ?x }",
        "{ ?x :r0 ?y . ?y :r1 ?z . ?z :r2 ?x } UNION { ?x :r1 ?y . ?y :r1 ?x }",
        "?x :size ?s FILTER(?s > 10)",
        "?x :size ?s . :e3 :size ?t FILTER(?s > ?t && ?x != :e1)",
        "?x :r0 ?z . ?y :r0 ?z . ?y :r1 [] FILTER(?x != ?y)",
        "?x :r0 [] . ?y :r1 [ :r0|:r1|:r2 ?y ] . :e2 :size 12",
        "?x :r0 [] { ?y :size 12 } UNION { ?y :size 9.5 }",
        "?x :size ?s FILTER(?s<10 || ?s = 'large')",
        "?x :size ?s FILTER(!(?s < -3))",
        "?x :r0 ?y FILTER(?y NOT IN (:e1, :e2))",
        "VALUES (?y) { (:e1) (:e2) (:e3) } ?x :r0 ?y",
        "?x :r0 ?y } VALUES ?y { :e1 :e2 :e3",
    ],
)
def test_cycles_values_and_comparisons_have_oxigraphs_answers(pattern):
    query = f"SELECT ?x {{ {pattern} }}"
    assert stated(query) == oxigraph(query) != set()


@pytest.mark.parametrize("operator", ["=", "!=", "<", "<=", ">", ">="])
def test_two_variables_compare_as_in_oxigraph(operator):
    values = """1, 1.0, 1e0, -2, 2.5, "10"^^xsd:int, "a", "b", "", "a"@en, "b"@en, "a"@de, true, false, :e1, :e2,
        "2020-01-02"^^xsd:date, "1999-12-31"^^xsd:date, "1947-0-0"^^xsd:date, "x"^^:odd, "y"^^:odd, "1982"^^xsd:gYear,
        "2020-01-01T12:00:00Z"^^xsd:dateTime, "2020-01-01T13:00:00+01:00"^^xsd:dateTime, "P1D"^^xsd:duration"""
    terms = [term.strip() for term in values.split(",")]
    text = f"@prefix : <{PREFIX}> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> . " + " ".join(
        f":s{number} :v {term} ." for number, term in enumerate(terms)
    )
    store = pyoxigraph.Store()
    store.load(text, pyoxigraph.RdfFormat.TURTLE)
    rows = [tuple(map(str, quad.triple)) for quad in pyoxigraph.parse(text, pyoxigraph.RdfFormat.TURTLE)]
    dataset = load_dataset(Graph(pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row"), {"": PREFIX}))
    for number, term in enumerate(terms):
        query = f"SELECT ?x {{ ?x :v ?a . :s{number} :v ?b FILTER(?a {operator} ?b) }}"
        found = stated_answers(cut(sparql.parse(query, dataset.vocabulary)), dataset.known)
        expected = {str(row[0]) for row in store.query(query, prefixes={"": PREFIX})}
        assert {dataset.vocabulary.nodes["term"][entity] for entity in found} == expected, term


def test_terms_can_be_named_by_label():
    assert tree_of("SELECT ?x { <e5> <R0> ?x . <e6> :r1 ?x }") == tree_of("SELECT ?x { :e5 :r0 ?x . :e6 :r1 ?x }")


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        (":e1 :r0/:r1/:r2 ?x", "3p"),
        (":e1 :r0 ?y . ?y :r1 :e2 . ?y :r2 ?x", "ip"),
        ("{ :e1 :r0 ?y } UNION { :e2 :r1 ?y } ?x :r2 ?y", "up"),
        ("?x :r0 :e1 FILTER (!EXISTS { :e2 :r0/:r1 ?x })", "pni"),
    ],
)
def test_sparql_gives_the_benchmark_types(pattern, name):
    assert type_name(tree_of(f"SELECT ?x {{ {pattern} }}")) == name


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT ?x { ?x :r0 ?y OPTIONAL { ?y :r1 ?z } }", "OPTIONAL is not"),
        ("SELECT ?x { ?x :r0+ :e1 }", r"path operator \+"),
        ("SELECT ?x { ?x ?p :e1 }", "variable as a predicate"),
        ("SELECT ?x ?y { ?x :r0 ?y }", "2 variables"),
        ("SELECT (COUNT(?x) AS ?n) { ?x :r0 ?y }", "aggregate"),
        ("SELECT ?x { ?x :r0 ?y } ORDER BY ?x", "ORDER BY"),
        ("SELECT ?x { ?x :r0 ?y FILTER(?y < 3 || ?x > 2) }", "A FILTER that neither"),
        ("SELECT ?x { ?x :r0 ?y FILTER(?y != ?z) }", r"FILTER needs \?z"),
        ("SELECT ?x { ?x :r0 ?y VALUES ?y { UNDEF } }", "UNDEF"),
        ("SELECT ?x { ?x :r0 <twin> }", "label of 2 terms. Name one of them: :e., :e."),
        ("SELECT ?x { { SELECT ?x { ?x :r0 ?y } } }", "subquery"),
        ("ASK { ?x :r0 ?y }", "ASK is not"),
        ("DELETE WHERE { ?x :r0 ?y }", "DELETE is not"),
        ("SELECT ?x { ?x :r2 [] MINUS { ?x :r0 ?y . ?y :r1 ?x } }", "cycle"),
        ("SELECT ?z { ?x :r0 :e1 }", "selected variable"),
        ("SELECT ?x {\n ?x :r0 }", "syntax error in line 2"),
        ("SELECT ?x { ?x :nmae :e1 }", "no relation :nmae. Did you mean :name"),
        ("SELECT ?x { ?x :r0 :E1 }", "no entity :E1. Did you mean :e1"),
        ('SELECT ?x { ?x :name "Eins" }', 'Did you mean "Eins"@de'),
        ("SELECT ?x { ?x rfds:label :e1 }", "Did you mean rdfs:"),
        ("SELECT ?x " + "{" * 2000 + "}" * 2000, "nested too deeply"),
        ("SELECT ?x { :e1 " + "/".join(["(:r0|:r1)"] * 60) + " ?x }", "too large"),
        ("SELECT ?x { " + " ".join(f"?x{n or ''} :r0 ?x{n + 1} ." for n in range(900)) + " }", "too (large|deeply)"),
        ("#" * 30_000, "limit"),
    ],
    ids=lambda value: value[:40],
)
def test_refusals_name_the_cause(query, message):
    with pytest.raises(KgmendError, match=message):
        stated(query)
