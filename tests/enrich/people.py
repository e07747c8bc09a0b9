"""An invented staff list, and plain-Python helpers for stating what a pipeline should make of it."""

import random
from datetime import date, timedelta

import pyoxigraph as ox

from kgmend.graph import Graph, columns, syntax
from kgmend.graph.terms import TYPE, XSD, literal, plain

GIVEN = ["ada", "björn", "mary ann", "chen", "dara", "emil", "farah", "gus", "hana", "ivo", "jean-luc", "kim"]
FAMILY = ["lovelace", "o'neil", "van dyke", "okafor", "müller", "silva", "tanaka", "novak", "haddad", "berg", "rossi"]
CITIES = ["New Harbour", "Lakeside", "Old Town", "Brookfield"]
SKILLS = ["welding", "first aid", "pottery", "sailing", "accounting"]


def ex(name):
    return f"<http://example.org/{name}>"


def new(name):
    return f"<https://new.example/{name}>"


def typed(text, name):
    return literal(str(text), XSD + name)


def person(number):
    rng = random.Random(number)
    given, family = GIVEN[number % 12], FAMILY[(number * 7 + 2) % 11]
    born = date(1961, 3, 24) + timedelta(days=397 * number)
    me, home = ex(f"person/p{number + 10}"), f"_:home{number}"
    facts = {
        "given": literal(given),
        "family": literal(family),
        "sortName": literal(f"{family.title()}, {given.title()}"),
        "code": literal(f"HR-{4711 + 13 * number}"),
        "born": literal(born.strftime("%d/%m/%Y") if number % 9 != 8 else ""),
        "height": literal(f"1.{rng.randint(51, 99)}"),
        "salary": literal(f"${rng.randint(30, 99)},{rng.randint(100, 999)}.50"),
        "phone": literal(str(rng.randint(2_000_000_000, 9_999_999_999))),
        "email": literal(f" {given.title()}.{number}@Example.ORG  "),
        "skills": literal("; ".join(rng.sample(SKILLS, 3 - number % 3))),
        "status": literal(["FT", "PT"][number % 2]),
        "worksIn": literal(CITIES[number % 4]),
        "team": ex(f"team/t{number % 3}"),
        "home": home,
    }
    return [
        (me, TYPE, ex("Person")),
        *((me, ex(name), value) for name, value in facts.items()),
        *((me, ex("motto"), literal(f"{word} {number}", language=tag)) for word, tag in MOTTOS[: 3 + number % 2]),
        (home, ex("street"), literal(f"{number + 3} {rng.choice(['Elm', 'Oak', 'Mill'])} St.")),
        (home, ex("zip"), literal(str(rng.randint(10000, 99999)))),
    ]


MOTTOS = [("Onward", "en"), ("Vorwärts", "de"), ("Allons", "fr"), ("Avanti", "it")]


def team(number):
    me = ex(f"team/t{number}")
    return [(me, TYPE, ex("Team")), (me, ex("name"), literal(["Red Kites", "Otters", "Blue Jays"][number]))]


def city(number):
    me = ex(f"city/c{number}")
    return [
        (me, TYPE, ex("City")),
        (me, ex("name"), literal(CITIES[number])),
        (me, ex("size"), literal(f"{number}0500")),
    ]


def staff(people):
    """These people, with their teams and cities."""
    records = [record for n in people for record in (person(n), team(n % 3), city(n % 4))]
    return list(dict.fromkeys(triple for record in records for triple in record))


def graph(triples):
    return Graph(columns.frame_of(dict.fromkeys(triples)))


def turtle(text):
    prefixes = (
        f"@prefix : <http://example.org/> . @prefix xsd: <{XSD}> . @prefix owl: <http://www.w3.org/2002/07/owl#> ."
    )
    prefixes += "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."
    prefixes += "@prefix geo: <http://www.w3.org/2003/01/geo/wgs84_pos#> ."
    return Graph(syntax.parse(prefixes + text, ox.RdfFormat.TRIG, "test")[0])


def canonical(result):
    """The quads with canonical blank-node labels, by pyoxigraph's algorithm."""
    dataset = ox.Dataset(syntax.to_quads(result.frame))
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))


def values(triples, subject, name):
    return [value for s, p, value in triples if s == subject and p == ex(name)]


def text(triples, subject, name):
    return plain(values(triples, subject, name)[0])


def each(name, change, keep=False):
    """A change that replaces every triple of one predicate by `change(subject, object, all triples)`."""

    def apply(triples):
        changed = [t for s, p, o in triples if p == ex(name) for t in change(s, o, triples)]
        return [triple for triple in triples if keep or triple[1] != ex(name)] + changed

    return apply


def edit(name, change, to=None, keep=False):
    """A change to the text of one predicate's values. Empty values stay as they are."""

    def replaced(subject, value, _):
        result = change(plain(value)) if plain(value) else value
        results = result if isinstance(result, list) else [result]
        return [(subject, to or ex(name), term if term[0] in '<"' else literal(term)) for term in results]

    return each(name, replaced, keep)


def rename(name, to, keep=False):
    return each(name, lambda subject, value, _: [(subject, to, value)], keep)


def drop(*names):
    return lambda triples: [triple for triple in triples if triple[1] not in map(ex, names)]


def renamed_nodes(names):
    """A change that renames nodes by the table `names(triples)`."""

    def apply(triples):
        table = names(triples)
        return [(table.get(s, s), p, table.get(o, o)) for s, p, o in triples]

    return apply


def move(old, to):
    return lambda triples: [tuple(term.replace(ex(old)[:-1], new(to)[:-1]) for term in t) for t in triples]
