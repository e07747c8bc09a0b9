"""The W3C suites, through kgmend's reader and writers."""

import tarfile
from pathlib import Path

import pyoxigraph as ox
import pytest
from graph.files import canonical

from kgmend import KgmendError, read

HOME = "https://w3c.github.io/rdf-tests/"
CASES = """
PREFIX mf: <http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
SELECT ?kind ?action ?result {
  [] mf:entries/rdf:rest*/rdf:first ?test . ?test a ?kind ; mf:action ?action OPTIONAL { ?test mf:result ?result }
}"""
SUITES_11 = {"rdf-n-triples": 70, "rdf-n-quads": 87, "rdf-turtle": 313, "rdf-trig": 356, "rdf-xml": 166}


@pytest.fixture(scope="module")
def suites(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("w3c")
    with tarfile.open(shared / "data/rdf/w3c-rdf-tests/w3c-rdf-tests.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def check(root, kind, action, result, scratch, turn):
    path = root / action.value.removeprefix(HOME)
    if "Negative" in kind.value:
        with pytest.raises(KgmendError, match=path.name):
            read(path, strict=True, base=action.value)
        return
    graph = read(path, base=action.value)
    assert graph.frame.equals(read(path, strict=True, base=action.value).frame)
    expected = root / (result or action).value.removeprefix(HOME)
    wanted = canonical(ox.parse(path=expected, base_iri=action.value))
    assert canonical(graph) == wanted
    # Each case is written in its own syntax and in one other.
    others = [".nq", ".trig", ".jsonld"] if graph.has_named_graphs() else [".nt", ".ttl", ".rdf", ".jsonld"]
    for extension in {path.suffix, others[turn % len(others)]}:
        try:
            graph.write(scratch / f"out{extension}")
        except KgmendError as error:
            assert extension != path.suffix and "cannot hold" in str(error)
        else:
            assert canonical(ox.parse(path=scratch / f"out{extension}")) == wanted


def run_manifest(root, manifest, scratch):
    store = ox.Store()
    store.load(path=manifest, base_iri=HOME + manifest.relative_to(root).as_posix())
    cases = sorted(store.query(CASES), key=lambda case: case["action"].value)
    failed = []
    for turn, case in enumerate(cases):
        try:
            check(root, *case, scratch, turn)
        except (Exception, pytest.fail.Exception) as error:
            failed.append(f"{Path(case['action'].value).name}: {error!r:.200}")
    assert not failed, "\n".join(failed)
    return len(cases)


@pytest.mark.parametrize("suite", SUITES_11)
def test_rdf_11(suites, tmp_path, suite):
    assert run_manifest(suites, suites / "rdf/rdf11" / suite / "manifest.ttl", tmp_path) == SUITES_11[suite]


def test_rdf_12(suites, tmp_path):
    assert sum(run_manifest(suites, path, tmp_path) for path in suites.glob("rdf/rdf12/*/*/manifest.ttl")) == 332
