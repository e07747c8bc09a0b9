"""Input past a limit is refused, under a cap on memory and processor time; a failed write harms nothing."""

import gzip
import json
import re
import signal
import subprocess
import sys
import zipfile

import pytest
from graph.files import written
from xopen import xopen

from kgmend import KgmendError, limits, read
from kgmend.graph import terms
from kgmend.outputs import replacing

resource = pytest.importorskip("resource")
LINE = "<urn:s> <urn:p> <urn:o> .\n"
PIPELINE = "version: 1\nsources: {data: ''}\nsteps:\n"
LOAD_EACH = """
import json, resource, sys, kgmend
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
messages = {}
for name in sys.argv[1:]:
    try:
        (kgmend.load_pipeline if name.endswith(".yaml") else kgmend.read)(name)
    except kgmend.KgmendError as error:
        messages[name] = str(error)
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([messages, peak]))
"""


def xml(content, head=""):
    return f'{head}<rdf:RDF xmlns:rdf="{terms.RDF}" xmlns:e="urn:"><e:T><e:p>{content}</e:p></e:T></rdf:RDF>'


def sparql_step(pattern):
    return PIPELINE + f"- {{op: construct, query: 'CONSTRUCT {{ ?s ?p ?o }} WHERE {pattern}'}}"


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_input_past_a_limit_is_refused_cheaply(tmp_path):
    long = "x" * (1 << 24)
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    with xopen(tmp_path / "piece.zst", "wb", threads=0) as file:
        file.write(b"<" * 50_000_000)
    cases = {
        "bomb.nt.gz": (gzip.compress(b"<" * 20_000_000) * 500, "500 times its size"),
        "bomb.nt": ((tmp_path / "piece.zst").read_bytes() * 500, "500 times its size"),
        "line.nt": (f'{LINE}<urn:s> <urn:p> "{long}" .', "line 2: a line may have"),
        "line.ttl": (f'{LINE}<urn:s> <urn:p> "{long}" .', "line 2: .* a term may have"),
        "line.csv": (f"a,r,b\na,r,{long}", "line 2: a line may have"),
        "wide.csv": ("a,r,b\n" * 9 + "a," * 20_000, "line 10: a table may have"),
        "laughs.rdf": (xml("&e12;", f'<!DOCTYPE r [<!ENTITY e0 "ha ha ha">{laughs}]>'), "entities expand"),
        "deep.rdf": (xml("<e:T><e:p>" * 100_000), "nested"),
        "deep.jsonld": ('{"urn:p":' * 100_000 + "1" + "}" * 100_000, "nested"),
        **{
            f"deep.{extension}": (f"<urn:s> <urn:p> {'<<( <a> <b> ' * 100_000}<c>{' )>>' * 100_000} .", "nested")
            for extension in ("ttl", "nt")
        },
        "long.yaml": ("# " + "x" * limits.LONGEST_YAML, "characters at most"),
        "steps.yaml": (PIPELINE + "- {op: merge}\n" * 1001, "steps and sources at most"),
        "deep-query.yaml": (sparql_step("{" * 40_000 + "}" * 40_000), "nested"),
        "long-query.yaml": (sparql_step("{" + "?s ?p ?o . " * 10_000 + "}"), "characters at most"),
        "sum-query.yaml": (sparql_step("{ FILTER(" + "1+" * 45_000 + "1) }"), "at most"),
        "union-query.yaml": (sparql_step("{" + "{}UNION" * 14_000 + "{}}"), "at most"),
    }
    for name, (text, _) in cases.items():
        written(tmp_path, name, text)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as book, book.open("a.xml", "w") as member:
        for _ in range(25):
            member.write(b" " * 10_000_000)
    cases["bomb.xlsx"] = (None, "500 times its size")
    done = subprocess.run([sys.executable, "-c", LOAD_EACH, *cases], cwd=tmp_path, capture_output=True, check=True)
    messages, peak_kilobytes = json.loads(done.stdout)
    assert {
        name: messages.get(name) for name, (_, cause) in cases.items() if not re.search(cause, messages.get(name, ""))
    } == {}
    assert peak_kilobytes < 1_000_000


@pytest.mark.parametrize("extension", ["nt", "ttl", "csv"])
def test_a_large_geometry_is_within_the_limits(tmp_path, extension):
    triple = ("<urn:s>", "<urn:p>", terms.literal("1.5 2.5, " * 300_000))
    read(written(tmp_path, "in.nt", f"{' '.join(triple)} .")).write(tmp_path / f"out.{extension}")
    assert read(tmp_path / f"out.{extension}").triples() == [triple]


@pytest.mark.parametrize("name", ["out.nt", "out.ttl.gz", "out.parquet"])
def test_a_full_disk_leaves_the_earlier_output(tmp_path, name):
    graph = read(written(tmp_path, "in.nt", "".join(f"<urn:{n}> <urn:p> <urn:{n**5}> .\n" for n in range(2000))))
    earlier, before = written(tmp_path, name, "earlier"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        with pytest.raises(KgmendError, match="cannot write: File too large"):
            graph.write(earlier)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert earlier.read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"in.nt", name}


def test_a_kill_leaves_the_earlier_output_and_nothing_that_looks_whole(tmp_path):
    earlier = written(tmp_path, "out.nt", LINE)
    script = """
import os, pathlib, signal
from kgmend.outputs import replacing
with replacing(pathlib.Path("out.nt")) as draft:
    draft.write_text("<urn:half> <urn:p> <urn:o> .")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False).returncode == -signal.SIGKILL
    assert list(tmp_path.rglob("*.nt")) == [earlier]
    assert read(tmp_path).triples() == [("<urn:s>", "<urn:p>", "<urn:o>")]


def test_an_interrupted_swap_of_folders_restores_the_old_one(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "model").mkdir()
    earlier = written(tmp_path / "model", "weights", "earlier")
    monkeypatch.setattr("pathlib.Path.replace", interrupt)
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "model") as draft:
        draft.mkdir()
    assert earlier.read_text() == "earlier"
