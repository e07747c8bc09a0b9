import gzip

import polars as pl
import pyoxigraph as ox
import pytest
import rdflib
from graph.files import AWKWARD, quick, written
from hypothesis import given
from hypothesis import strategies as st

from kgmend import KgmendError
from kgmend.graph import Graph, blanks, columns, read, terms

XSD = terms.XSD


@pytest.mark.parametrize("packed", ["", ".gz", ".BZ2", ".xz", ".zst"])
@pytest.mark.parametrize("extension", ["nt", "nq", "ttl", "trig", "rdf", "jsonld", "parquet", "tsv", "csv", "TXT"])
def test_every_format_keeps_every_spelling(tmp_path, extension, packed):
    triples = [("<http://e/s>", "<http://e/p>", value) for value in AWKWARD]
    path = tmp_path / f"out.{extension}{packed}"
    Graph(columns.frame_of(triples), {"e": "http://e/"}).write(path)
    assert sorted(read(path).triples()) == sorted(triples)


@pytest.mark.parametrize("extension", ["nt", "ttl", "rdf", "jsonld", "parquet", "tsv", "csv"])
def test_an_empty_graph_survives(tmp_path, extension):
    Graph(columns.frame_of([])).write(tmp_path / f"out.{extension}")
    assert len(read(tmp_path / f"out.{extension}")) == 0


@pytest.mark.parametrize("extension", ["nq", "trig", "jsonld", "parquet"])
def test_named_graphs_survive(tmp_path, extension):
    quads = [("<urn:s>", "<urn:p>", '"a b"', "<urn:g>"), ("<urn:s>", "<urn:p>", '"a b"', None)]
    Graph(columns.frame_of(quads)).write(tmp_path / f"out.{extension}")
    assert set(read(tmp_path / f"out.{extension}").frame.rows()) == set(quads)


def test_named_graphs_are_only_merged_on_request(tmp_path):
    graph = read(written(tmp_path, "in.nq", "<urn:s> <urn:p> <urn:o> <urn:g> .\n<urn:s> <urn:p> <urn:o> .\n"))
    earlier = written(tmp_path, "out.nt", "earlier")
    with pytest.raises(KgmendError, match="--flatten"):
        graph.write(earlier)
    assert earlier.read_text() == "earlier"
    graph.write(earlier, flatten=True)
    assert earlier.read_text() == "<urn:s> <urn:p> <urn:o> .\n"


def escaped(text):
    return "".join(f"\\U{ord(c):08X}" for c in text)


objects = st.one_of(
    st.builds(lambda text: str(ox.Literal(text)), st.text()),
    st.builds(
        lambda text, tail: f'"{escaped(text)}"{tail}', st.text(), st.sampled_from(["@en-GB", f"^^<{XSD}string>"])
    ),
    st.sampled_from([*AWKWARD, f'"a"^^<{XSD}string>', "<http://e/\\u00fc>", "_:a.b", '"a . b"', '"\\u00fc"']),
)
lines = st.one_of(
    st.builds(
        lambda value, gap, end: f"<http://e/s>{gap}<http://e/p>{gap}{value}{end}",
        objects,
        st.sampled_from([" ", " ", "\t"]),
        st.sampled_from([" .", " .", " . # note", " .\r", " . "]),
    ),
    st.sampled_from(["", "# comment", "  "]),
)


@quick
@given(st.lists(lines))
def test_split_lines_agree_with_the_parser(tmp_path_factory, document):
    text = "\n".join(document)
    parsed = [tuple(map(str, quad.triple)) for quad in ox.parse(text, ox.RdfFormat.N_TRIPLES)]
    assert read(written(tmp_path_factory.mktemp("nt"), "in.nt", text)).triples() == list(dict.fromkeys(parsed))


@quick
@given(st.text())
def test_terms_and_columns_agree_with_the_parser(text):
    term = terms.literal(text, language="de")
    assert term == str(ox.Literal(text, language="de"))
    assert terms.plain(term) == terms.plain(terms.iri(text)) == text
    row = pl.DataFrame({"text": [text], "literal": [term], "iri": [terms.iri(text)]}).select(
        a=columns.literal(pl.col("text"), pl.lit("@de")),
        b=columns.iri(pl.col("text")),
        c=columns.plain(pl.col("literal")),
        d=columns.plain(pl.col("iri")),
    )
    assert row.row(0) == (term, terms.iri(text), text, text)


def test_unlabelled_nodes_are_numbered_in_file_order_and_clash_with_none(tmp_path):
    path = written(tmp_path, "in.ttl", "<urn:s> <urn:p> [], _:b1, [] .")
    assert [value for *_, value in read(path).triples()] == ["_:bb1", "_:b1", "_:bb2"]


def test_sources_share_no_blank_node():
    frame = columns.frame_of([("_:a", "<urn:p>", '<<( _:a <urn:p> "_:a" )>>')])
    first, second = blanks.separate([frame, frame])
    assert first.equals(frame)
    assert columns.triples_of(second) == [("_:s2_a", "<urn:p>", '<<( _:s2_a <urn:p> "_:a" )>>')]


@pytest.mark.parametrize(
    "text",
    [
        "007\tlives in\tNew York\nNA\tr\t/m/1\n",
        "# Exported today\n007\tlives in\tNew York\nNA\tr\t/m/1\n",
        "weight,head,relation,tail\n,007,lives in,New York\n2,NA,r,/m/1\n",
        "\ufeffhead,relation,tail\r\n007,lives in,New York\r\n\r\nNA,r,/m/1",
        'My edges;;\n;;\nSource;Target;Type\n 007 ;"New York";lives in\nNA;/m/1;r\n',
    ],
)
def test_tables_keep_identifiers_as_written(tmp_path, text):
    expected = [("<007>", "<lives\\u0020in>", "<New\\u0020York>"), ("<NA>", "<r>", "</m/1>")]
    graph = read(written(tmp_path, "in.csv", text))
    assert graph.triples() == expected
    for name in ["out.nt", "out.ttl", "out.tsv", "out.parquet"]:
        graph.write(tmp_path / name)
        assert read(tmp_path / name).triples() == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("in.nt", "<urn:s> <urn:p> <urn:o> .\n\n<urn:s> <urn:p> oops .\n", "line 3"),
        ("in.nt", b'<urn:s> <urn:p> <urn:o> .\n<urn:s> <urn:p> "\xfc" .\n', "line 2"),
        ("in.ttl", "<urn:s> <urn:p> 1 .\nex:s <urn:p> 1 .", "line 2.*ex:"),
        ("in.tsv", "a\tr\tb\na\tr\n", "line 2: expected 3"),
        ("in.nt.gz", gzip.compress(b"<urn:s> <urn:p> <urn:o> .\n" * 9)[:-9], "gzip"),
        ("in.parquet", "nonsense", "Parquet"),
        ("in.doc", "", "cannot tell the format"),
    ],
)
def test_faults_are_located(tmp_path, name, text, message):
    with pytest.raises(KgmendError, match=f"{name}.*{message}"):
        read(written(tmp_path, name, text))


def test_a_missing_file_names_its_neighbour(tmp_path):
    written(tmp_path, "people.ttl", "")
    with pytest.raises(KgmendError, match=r"no such file.*people\.ttl"):
        read(tmp_path / "peple.ttl")


def test_folders_and_globs_are_one_source(tmp_path):
    written(tmp_path, "1.nt", "_:a <urn:p> <urn:o> .")
    written(tmp_path, "2.nt", "_:a <urn:p> <urn:o> .\n_:a <urn:q> <urn:o> .")
    assert len(read(tmp_path)) == len(read(tmp_path / "*.nt")) == 2


def test_rdflib_and_data_frames():
    graph = read(pl.DataFrame({"tail": [AWKWARD[0], "urn:o"], "head": ["urn:s"] * 2, "relation": ["urn:p"] * 2}))
    assert graph.triples() == [("<urn:s>", "<urn:p>", AWKWARD[0]), ("<urn:s>", "<urn:p>", "<urn:o>")]
    assert isinstance(graph.to_rdflib(), rdflib.Graph)
    assert read(graph.to_rdflib()).triples() == graph.triples()


def test_shorten_takes_the_longest_prefix_that_gives_a_valid_name():
    prefixes = {"e": "http://e/", "f": "http://e/f/", "xsd": XSD}
    assert terms.shorten("<http://e/f/a>", prefixes) == "f:a"
    assert terms.shorten("<http://e/a(b)>", prefixes) == "<http://e/a(b)>"
    assert terms.shorten(AWKWARD[0], prefixes) == '"+1"^^xsd:int'
