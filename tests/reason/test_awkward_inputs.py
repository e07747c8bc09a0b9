"""Small and odd graphs, hand-written queries, and damaged models and benchmarks."""

import json
import pickle
import random
import shutil

import numpy as np
import pytest
from graph.files import damaged, written

import kgmend
from kgmend import KgmendError
from kgmend.reason.data import betae
from kgmend.reason.data.dataset import load_dataset
from kgmend.reason.data.pickles import read_mapping
from kgmend.reason.examples import read_examples

NAMES = ["007", "NA", "null", "1e5", "New York", "😀"]
# Ten triples, with a repeat, a self-loop and entities that occur once.
TABLE = "".join(f"{name},knows,hub\n" for name in NAMES) + "007,knows,hub\nhub,knows,hub\nhub,in,Oslo\nNA,in,Rome\n"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return written(tmp_path_factory.mktemp("small"), "small.csv", TABLE)


@pytest.fixture(scope="module")
def saved(table):
    kgmend.train(table, steps=5).save(table.parent / "model")
    return table.parent / "model"


def known(model, pattern):
    return model.ask(f"SELECT ?x WHERE {{ {pattern} }}", top=0)["answer"].to_list()


def test_identifiers_of_a_tiny_graph_can_be_asked_about(saved):
    model = kgmend.load_model(saved)
    assert sorted(known(model, "?x <knows> <hub>")) == sorted([*NAMES, "hub"])
    assert [known(model, f"<{name}> <knows> ?x") for name in NAMES] == [["hub"]] * len(NAMES)


def test_a_record_table_can_be_trained_on(tmp_path):
    rows = "".join(f"{n:03},Person {n},{('New York', 'NA')[n % 2]}\n" for n in range(12))
    model = kgmend.train(written(tmp_path, "people.csv", f"id,name,home town\n{rows}"), steps=5)
    assert known(model, "<007> <home town> ?x") == ["NA"]
    assert known(model, '?x <name> "Person 7"') == ["007"]
    with pytest.raises(KgmendError, match="only literal values"):
        kgmend.train(written(tmp_path, "names.csv", "id,name\n1,Ann\n2,Bo"), steps=5)


QUERY = "SELECT ?x WHERE { ?x <knows> <hub> }"
EXAMPLES = f"- query: {QUERY}\n  answers: [007, null, 😀]\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.yaml", EXAMPLES.replace("\n", "\r\n").encode("utf-16")),
        ("q.yaml", f"- query: {QUERY}\n  answers:\n  - ' 007'\n  - <null>\n  - 😀"),
        ("q.json", json.dumps([{"query": QUERY, "answers": ["007", "null", "😀"]}], indent="\t")),
    ],
)
def test_example_queries_as_people_save_them(table, tmp_path, name, text):
    dataset = load_dataset(table)
    (queries,) = read_examples(written(tmp_path, name, text), dataset, for_training=True)
    assert set(dataset.vocabulary.nodes["term"].gather(queries.hard.indices)) == {"<007>", "<null>", "<😀>"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EXAMPLES.replace("answers", "anwsers"), "query 1, anwsers: unknown key. Did you mean answers"),
        (EXAMPLES + "  answers: [NA]", "line 3.*given twice"),
        ("- &a [x, x]\n- [*a, *a]", "aliases"),
        ("", "no queries"),
    ],
)
def test_faulty_example_queries_are_named(table, tmp_path, text, message):
    with pytest.raises(KgmendError, match=f"q.yaml.*{message}"):
        read_examples(written(tmp_path, "q.yaml", text), load_dataset(table), for_training=True)


@pytest.mark.parametrize(
    "text",
    [
        "0.0\t0.0\t1.0\n1\t2\t2",
        "0  0 1\r\n\r\n1 2 2\r\n",
        '"0","0","1"\n1, 2, 2',
        "Edges\nhead;tail;relation\n0;1;0\n1;2;2",
    ],
)
def test_integer_triples_take_any_separator(tmp_path, text):
    written(tmp_path, "stats.txt", "numentity: 3\nnumrelations: 4")
    written(tmp_path, "train.txt", text)
    assert np.array_equal(betae.read_graph(tmp_path, False)[1].train, [[0, 0, 1], [1, 2, 2]])
    written(tmp_path, "train.txt", f"{text.strip()}\n9 9")
    with pytest.raises(KgmendError, match=r"train.txt, line \d: expected head"):
        betae.read_graph(tmp_path, False)


@pytest.mark.parametrize(
    "content",
    [b"cos\nmkdir\n(S'ran'\ntR.", pickle.dumps({1: {2}})[:-2], pickle.dumps({1: np.int64(2)}), b"\x80\x04]."],
)
def test_a_pickle_of_anything_else_is_refused(tmp_path, monkeypatch, content):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(KgmendError, match=r"x\.pkl"):
        read_mapping(written(tmp_path, "x.pkl", content))
    assert not (tmp_path / "ran").exists()


def fuzz_queries(model, seeds):
    query = (
        "PREFIX e: <urn:> SELECT DISTINCT ?x WHERE { { VALUES ?y { <007> <NA> } ?y <knows>/(<in>|^<knows>) ?x } "
        "UNION { <New York> <knows> ?x } FILTER NOT EXISTS { ?x <in> <Rome> } FILTER(?x != <hub>) } LIMIT 5"
    )
    refused = 0
    for seed in seeds:
        try:
            model.ask(damaged(query, random.Random(seed)).decode("latin-1"))
        except KgmendError:
            refused += 1
    return refused


def test_a_damaged_query_gives_no_traceback(saved):
    assert 50 < fuzz_queries(kgmend.load_model(saved), range(100)) < 100


def test_a_model_that_lacks_part_of_any_file_is_refused(saved, tmp_path):
    for number, file in enumerate(saved.iterdir()):
        copy = shutil.copytree(saved, tmp_path / str(number))
        (copy / file.name).write_bytes(file.read_bytes()[:-10])
        with pytest.raises(KgmendError, match="damaged"):
            kgmend.load_model(copy)


def test_a_model_with_one_changed_bit_is_refused(saved, tmp_path):
    weights = shutil.copytree(saved, tmp_path / "model") / "weights.safetensors"
    data = weights.read_bytes()
    weights.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    with pytest.raises(KgmendError, match="damaged"):
        kgmend.load_model(tmp_path / "model")


def test_a_query_copied_from_a_web_page(saved):
    assert len(kgmend.load_model(saved).ask(QUERY.replace(" ", "\xa0"), top=0)) == len(NAMES) + 1


def test_a_deeply_nested_query_is_refused(saved):
    with pytest.raises(KgmendError, match="nested"):
        known(kgmend.load_model(saved), "{" * 5000 + "?x <knows> <hub>" + "}" * 5000)
