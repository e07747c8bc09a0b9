"""Seeded properties: what is written reads back the same, and no damage to a file gives a traceback."""

import random

import pytest
from graph.files import damaged, quick, written
from hypothesis import given
from hypothesis import strategies as st

from kgmend import KgmendError
from kgmend.graph import Graph, columns, read, terms

texts = st.text(st.sampled_from([*"ab1 .,;|#=-:/%\"'<>&\\\t\n\r_@^é😀\x01\x85\ufeff"]), max_size=6) | st.text(
    max_size=4
)
names = st.sampled_from(["id", "head", "relation", "tail", "name", "a", "b", "1", "e1", "sep=;"])
iris = st.builds(terms.iri, st.one_of(names, texts, texts.map("http://e/{}".format)))
blanks = st.sampled_from(["_:a", "_:b.c", "_:é"])
literals = st.one_of(
    st.builds(terms.literal, texts),
    st.builds(terms.literal, texts, language=st.just("en-gb")),
    st.builds(terms.literal, texts, iris),
    st.builds(
        terms.literal,
        st.text("01+-.eE", max_size=5) | st.sampled_from(["true", "TRUE"]),
        st.sampled_from([terms.XSD + name for name in ("integer", "decimal", "double", "boolean")]),
    ),
)
predicates = iris | st.sampled_from(["<http://e/p>", terms.TYPE])
graphs = st.lists(st.tuples(iris | blanks, predicates, iris | blanks | literals), max_size=4, unique=True)


@pytest.mark.parametrize("extension", ["nt", "nq", "ttl", "trig", "rdf", "jsonld", "parquet", "tsv", "csv"])
@quick
@given(graphs)
def test_a_graph_reads_back_the_same_or_is_refused(tmp_path_factory, extension, triples):
    path = tmp_path_factory.getbasetemp() / f"round-trip.{extension}"
    if extension in ("rdf", "jsonld"):
        triples = list({(s, p if p == terms.TYPE else "<http://e/p>", o) for s, p, o in triples})
    try:
        Graph(columns.frame_of(triples), {"e": "http://e/"}).write(path)
    except KgmendError as error:
        assert extension in ("rdf", "jsonld") and "cannot hold" in str(error)
    else:
        assert sorted(read(path).triples()) == sorted(triples)


SEEDS = {
    "nt": '<urn:s> <urn:p> "a\\u00fc"@en .\n_:b <urn:p> <<( <urn:s> <urn:p> "1"^^<urn:t> )>> . # note\n',
    "nq": '<urn:s> <urn:p> "a b" <urn:g> .\n_:b <urn:p> _:c _:g .\n',
    "trig": "PREFIX e: <urn:>\n@base <http://e/> .\n"
    "e:g { e:s a [ e:p '''a\n.''', (1.5 <x>) ] {| e:q true |} . }\ne:a e:b e:c .",
    "rdf": f"<!DOCTYPE r [<!ENTITY e 'urn:'>]><rdf:RDF xmlns:rdf='{terms.RDF}' xmlns:e='&e;'>\n"
    "<e:T rdf:about='&e;s'><e:p xml:lang='en'>a</e:p><e:q rdf:nodeID='b'/></e:T></rdf:RDF>",
    "jsonld": '{"@context": [{"e": "urn:"}], "@id": "e:s", '
    '"e:p": [{"@value": "a", "@language": "en"}, {"@list": [1]}]}',
    "csv": 'Title\n\nid,name,town\n1,"Li, Bo",Rome\n2,"""a""@en",http://e/x\n',
    "tsv": 'a\tr\tb\nb\tr\t"x"@en\n_:c\tq\t<<( <a> <b> <c> )>>\n',
}


def fuzz(folder, extension, seeds):
    outcomes = set()
    for seed in seeds:
        path = written(folder, f"in.{extension}", damaged(SEEDS[extension], random.Random(seed)))
        try:
            graph = read(path, skip_invalid=bool(seed % 2))
        except KgmendError as error:
            assert str(error).startswith(str(path))
            outcomes.add("refused")
        else:
            graph.write(folder / "out.nq")
            assert read(folder / "out.nq").frame.equals(graph.frame), path.read_bytes()
            outcomes.add("read")
    return outcomes


@pytest.mark.parametrize("extension", SEEDS)
def test_a_damaged_file_is_refused_or_gives_sound_terms(tmp_path, extension):
    assert fuzz(tmp_path, extension, range(80)) == {"read", "refused"}
