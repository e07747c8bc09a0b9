"""The protocol, through the real command and the real clients."""

import csv
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
import rdflib
import SPARQLWrapper
from rdflib.plugins.stores.sparqlstore import SPARQLStore

import kgmend

EX = rdflib.Namespace("http://example.org/")
KNOWN_BY_A = "SELECT ?x WHERE { <http://example.org/a> <http://example.org/knows> ?x }"
ENDLESS = "SELECT (COUNT(*) AS ?n) { " + " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(12)) + " }"


@pytest.fixture(scope="module")
def endpoint(odd_model, tmp_path_factory):
    command = [sys.executable, "-m", "kgmend", "serve", odd_model, "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("serve"), stdout=subprocess.PIPE, text=True) as process:
        try:
            address = [process.stdout.readline() for _ in range(2)][1].split()[1]
            assert address.startswith("http://127.0.0.1:")
            yield address
        finally:
            process.terminate()


def ask(endpoint, method="GET", **options):
    return httpx.request(method, endpoint, timeout=120, trust_env=False, **options)


@pytest.mark.parametrize("form", ["json", "xml", "csv"])
@pytest.mark.parametrize(
    ("method", "encoding"), [("GET", "urlencoded"), ("POST", "urlencoded"), ("POST", "postdirectly")]
)
def test_sparqlwrapper(endpoint, method, encoding, form):
    client = SPARQLWrapper.SPARQLWrapper(endpoint, returnFormat=form)
    client.setMethod(method)
    client.setRequestMethod(encoding)
    client.setQuery(KNOWN_BY_A)
    result = client.queryAndConvert()
    if form == "json":
        found = [row["x"]["value"] for row in result["results"]["bindings"]]
    elif form == "xml":
        found = [node.firstChild.data for node in result.getElementsByTagName("uri")]
    else:
        found = [row["x"] for row in csv.DictReader(io.StringIO(result.decode()))]
    assert sorted(found) == [f"{EX}b", f"{EX}c"]


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
def test_rdflibs_remote_store(endpoint, odd_graph, method):
    remote, local = rdflib.Graph(SPARQLStore(endpoint, method=method)), rdflib.Graph().parse(odd_graph)
    assert len(remote) == len(kgmend.read(odd_graph))
    assert set(remote.subject_objects(EX.knows)) == set(local.subject_objects(EX.knows))
    assert set(remote.objects(EX.c, EX.size)) == set(local.objects(EX.c, EX.size))
    assert (EX.a, EX.knows, EX.b) in remote
    assert (EX.b, EX.knows, EX.a) not in remote
    assert set(remote.query(f"CONSTRUCT WHERE {{ <{EX}b> <{EX}knows> ?o }}")) == {(EX.b, EX.knows, EX.c)}


def test_predictions_equal_those_of_the_python_api_under_load(endpoint, odd_model):
    model, queries = kgmend.load_model(odd_model), [f"SELECT ?y {{ :{name} :knows ?y }}" for name in "abcd"]

    def served(query):
        client = SPARQLWrapper.SPARQLWrapper(f"{endpoint}", returnFormat="json")
        client.addParameter("predict", "true")
        client.addParameter("top", "2")
        client.setQuery(query)
        return client.queryAndConvert()["results"]["bindings"]

    with ThreadPoolExecutor(8) as pool:
        for query, rows in zip(queries * 4, pool.map(served, queries * 4), strict=True):
            expected = model.ask(query, top=2)
            assert not expected["known"].all()
            assert [(r["y"]["value"], r["label"]["value"], r["known"]["value"] == "true") for r in rows] == (
                expected["answer", "label", "known"].rows()
            )
            assert [float(row["score"]["value"]) for row in rows] == pytest.approx(list(expected["score"]), abs=1e-5)


def test_a_long_query_fits_in_a_get(endpoint):
    client = SPARQLWrapper.SPARQLWrapper(endpoint, returnFormat="json")
    client.setQuery(f'ASK {{ FILTER(STRLEN("{"é" * 50_000}") = 50000) }}')
    assert client.queryAndConvert()["boolean"]


def test_named_graphs_are_empty(endpoint):
    chosen = ask(endpoint, params={"query": KNOWN_BY_A, "default-graph-uri": "urn:other"})
    assert chosen.json()["results"]["bindings"] == []
    assert not ask(endpoint, params={"query": "ASK FROM <urn:other> { ?s ?p ?o }"}).json()["boolean"]


DIRECT = {"Content-Type": "application/sparql-query"}


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ({}, 400, "exactly one query"),
        ({"params": {"query": ["ASK {}", "ASK {}"]}}, 400, "exactly one query"),
        ({"params": {"query": "SELECT *\n{ ?s ?p }"}}, 400, "syntax error in line 2"),
        ({"params": {"query": "DELETE WHERE { ?s ?p ?o }"}}, 400, "read-only"),
        ({"data": {"update": "CLEAR ALL"}}, 400, "read-only"),
        ({"content": "CLEAR ALL", "headers": {"Content-Type": "application/sparql-update"}}, 400, "read-only"),
        ({"json": {"query": "ASK {}"}}, 415, "Content-Type"),
        ({"content": b"ASK {} #\xff", "headers": DIRECT}, 400, "UTF-8"),
        ({"content": "ASK {}" + " " * 100_000, "headers": DIRECT}, 413, "limit is 100,000"),
        ({"content": "ASK " + "{" * 5000 + "}" * 5000, "headers": DIRECT}, 400, "nested more than 100"),
        ({"params": {"query": "ASK { FILTER(<urn:f>(1)) }"}}, 400, "urn:f"),
        ({"params": {"query": "ASK {}"}, "headers": {"Accept": "image/png"}}, 406, "text/csv"),
        ({"params": {"query": "ASK {}"}, "headers": {"Accept": "nonsense"}}, 406, "text/csv"),
        ({"params": {"query": "ASK {}", "predict": "true"}}, 400, "ASK is not supported"),
        ({"params": {"query": KNOWN_BY_A, "predict": "maybe"}}, 400, "true or false"),
        ({"params": {"query": KNOWN_BY_A, "predict": "true", "top": "-1"}}, 400, "whole number"),
        ({"params": {"query": KNOWN_BY_A, "top": "1"}}, 400, "needs predict=true"),
        ({"params": {"query": "SELECT ?score { :a :knows ?score }", "predict": "true"}}, 400, "another name"),
    ],
)
def test_a_bad_request_gets_its_cause(endpoint, options, status, cause):
    response = ask(endpoint, "POST" if options.keys() & {"data", "content", "json"} else "GET", **options)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text


def test_a_query_past_its_time_is_stopped_and_the_next_is_answered(serving, folder, odd_model):
    others = set(psutil.Process().children())
    with serving(folder, odd_model, query_seconds=3) as server:
        assert server.get("/sparql", params={"query": "ASK {}"}).is_success
        workers = [
            child for child in set(psutil.Process().children()) - others if "spawn_main" in " ".join(child.cmdline())
        ]
        refused = server.get("/sparql", params={"query": ENDLESS})
        assert (refused.status_code, refused.json()) == (
            422,
            {"detail": "The query was stopped at the limit of 3 seconds."},
        )
        assert [worker.is_running() for worker in workers] == [False]
        assert server.get("/sparql", params={"query": "ASK { :a :knows :b }"}).json()["boolean"]


def test_queries_past_their_memory_are_stopped_and_a_crowd_is_turned_away(serving, folder, odd_model):
    hungry = ENDLESS.replace("(COUNT(*) AS ?n)", "*") + " ORDER BY ?o1"
    with (
        serving(folder, odd_model, query_memory=30_000_000, waiting_queries=1) as server,
        ThreadPoolExecutor(12) as pool,
    ):
        replies = pool.map(lambda _: server.get("/sparql", params={"query": hungry}), range(12))
        assert {(reply.status_code, reply.json()["detail"]) for reply in replies} == {
            (422, "The query was stopped at the limit of 30 MB of memory."),
            (429, "Too many queries are waiting; the limit is 1. Try again later."),
        }
