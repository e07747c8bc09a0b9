import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from enrich.people import canonical, drop, ex, graph, new, rename, staff

import kgmend
from kgmend import KgmendError
from kgmend.enrich.ends import Input, Output
from kgmend.enrich.operators import Operator
from kgmend.enrich.pipeline import Pipeline, Step
from kgmend.enrich.starter import write_example

HEAD = "version: 1\nprefixes: {ex: 'http://example.org/'}\nsources: {data: staff.nt}\n"
RENAME = HEAD + "steps:\n- {name: names, op: rename, predicates: {'ex:given': 'ex:first'}}\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph(staff(range(12))).write("staff.nt")
    Path("p.yaml").write_text(RENAME)
    return tmp_path


def test_the_loop_from_example_to_result(folder, kgmend_command):
    assert kgmend_command("example", "staff.nt", "-o", "ex").returncode == 0
    lines = Path("ex/after.ttl").read_text().splitlines()
    edited = "\n".join(re.sub(r"\w+:given", new("first"), line) for line in lines if ":salary" not in line)
    Path("ex/after.ttl").write_text(edited)

    refused = kgmend_command("example", "staff.nt", "-o", "ex")
    assert (refused.returncode, Path("ex/after.ttl").read_text()) == (1, edited)

    learned = kgmend_command(
        "learn", "staff.nt", "--before", "ex/before.ttl", "--after", "ex/after.ttl", "-o", "out/p.yaml"
    )
    assert all(words in learned.stdout for words in ("Rename", "Drop", "fitness 1.000", "Preview on"))
    dry = kgmend_command("run", "out/p.yaml", "-o", "clean.ttl", "--dry-run")
    assert "12 added, 12 removed" in dry.stdout
    assert not Path("clean.ttl").exists()

    assert kgmend_command("run", "out/p.yaml", "-o", "clean.ttl", "--diff", "diff").returncode == 0
    source = staff(range(12))
    expected = drop("salary")(rename("given", new("first"))(source))
    assert canonical(kgmend.read("clean.ttl")) == canonical(graph(expected))
    assert set(kgmend.read("diff/added.nt").triples()) == set(expected) - set(source)
    assert set(kgmend.read("diff/removed.nt").triples()) == set(source) - set(expected)
    assert "n0 --> n1" in kgmend_command("inspect", "out/p.yaml", "--mermaid").stdout


def test_an_example_shows_linked_nodes_and_can_be_added_to(folder):
    written = write_example(["staff.nt"], "ex")
    assert {ex("street"), ex("name"), ex("given")} <= set(kgmend.read(written.before).frame["predicate"])
    written.after.write_text(written.after.read_text() + "<urn:my> <urn:own> 'edit' .")
    write_example(["staff.nt"], "ex", ["http://example.org/person/p15"])
    before, after = set(kgmend.read(written.before).triples()), set(kgmend.read(written.after).triples())
    assert after - before == {("<urn:my>", "<urn:own>", '"edit"')}
    assert any(subject == ex("person/p15") for subject, *_ in before)
    with pytest.raises(KgmendError, match=r"no source describes.*person/p15"):
        write_example(["staff.nt"], "other", ["http://example.org/persn/p15"])


def test_a_partial_fit_fails_only_when_strict(folder, kgmend_command):
    graph([*staff([0]), (ex("person/p10"), ex("nick"), '"Qzx"')]).write("after.nt")
    graph(staff([0])).write("before.nt")
    command = ["learn", "staff.nt", "--before", "before.nt", "--after", "after.nt", "-o", "q.yaml"]
    lenient, strict = kgmend_command(*command), kgmend_command(*command, "--strict")
    assert (lenient.returncode, strict.returncode) == (0, 1)
    assert "Qzx" in lenient.stdout


def test_the_bytes_depend_on_neither_threads_nor_hash_seeds(folder, kgmend_command):
    from enrich.test_learning import CASES, changed

    graph(staff(range(3000))).write("staff.ttl")
    graph(staff([0])).write("before.nt")
    graph([*changed(staff([0]), CASES["eight steps"]), (ex("a"), ex("b"), ex("c"))]).write("after.nt")
    outputs = set()
    for setting in ("1", "3"):
        environment = os.environ | {"POLARS_MAX_THREADS": setting, "PYTHONHASHSEED": setting}
        kgmend_command(
            "learn", "staff.ttl", "--before", "before.nt", "--after", "after.nt", "-o", "q.yaml", env=environment
        )
        kgmend_command("run", "q.yaml", "-o", "out.nt.gz", env=environment)
        outputs.add((Path("q.yaml").read_bytes(), Path("out.nt.gz").read_bytes()))
    assert len(outputs) == 1


def test_enrich_commands_never_import_torch(folder):
    graph(staff([0])).write("before.nt")
    graph(drop("salary")(staff([0]))).write("after.nt")
    script = """
import sys
from kgmend.cli import app
for line in ["inspect staff.nt", "convert staff.nt -o s.ttl", "example staff.nt -o ex", "inspect p.yaml",
             "learn staff.nt --before before.nt --after after.nt -o q.yaml", "run q.yaml -o out.nt"]:
    app(line.split(), standalone_mode=False)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert Path("out.nt").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run p.yaml -o staff.nt", "would replace the input"),
        ("convert staff.nt -o staff.nt", "would replace the input"),
        ("run p.yaml staf.nt -o out.nt", "no such file. Did you mean staff.nt"),
        ("run p.yaml staff.nt staff.nt -o out.nt", "takes 1 source"),
        ("run p.yaml date=staff.nt -o out.nt", "Did you mean data"),
        ("run p.yaml broken.nt -o out.nt", "broken.nt, line 2"),
    ],
)
def test_a_fault_gives_one_message_and_harms_no_file(folder, kgmend_command, arguments, message):
    Path("broken.nt").write_text("<urn:a> <urn:b> <urn:c> .\n<urn:a> oops .\n")
    Path("out.nt").write_text("earlier")
    files = {path: path.read_bytes() for path in folder.iterdir()}
    done = kgmend_command(*arguments.split())
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
    assert files == {path: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RENAME.replace("op: rename", "op: renam"), 'step "names": unknown operator "renam". Did you mean rename'),
        (RENAME.replace("predicates", "predicate"), 'unknown key "predicate". Did you mean .*predicates'),
        (RENAME.replace("ex:first", "exx:first"), "unknown prefix 'exx'"),
        (RENAME.replace("op:", "inputs: date, op:"), 'no source or step is called "date". Did you mean data'),
        (RENAME.replace("op:", "inputs: [data, data], op:"), "takes 1 input"),
        (RENAME.replace("op:", "inputs: names, op:"), "cycle"),
        (RENAME.replace("op:", "name: twice, op:"), "line 5.*name is given twice"),
        (RENAME.replace("version: 1", "version: 2"), "format version 2"),
        (RENAME + "outputs: {result: data}", '"names" leads to no output'),
        (RENAME + "- {op: values, predicate: 'ex:p', edits: [uper]}", "unknown edit 'uper'. Did you mean upper"),
        (RENAME + "- {op: values, predicate: 'ex:p', edits: [{rewrite: ['(', x]}]}", "rewrite cannot use"),
        (RENAME + "- {op: drop, when: {}}", "at least one"),
        (RENAME + "- {op: update, query: 'LOAD <urn:x>'}", "LOAD is not allowed"),
        (RENAME + "- {op: construct, query: 'SELECT * {}'}", "expected a CONSTRUCT"),
        (RENAME + "- {op: update, query: 'DELETE'}", "not valid SPARQL"),
        (HEAD + "steps: [&a {op: merge}, *a]", "aliases"),
        (HEAD + "steps: " + "[" * 5000, "nesting"),
        (HEAD + "steps: !!python/object/apply:os.getcwd []\nother: 1", 'unknown key "other"'),
        ("", "not a pipeline"),
    ],
)
def test_a_pipeline_is_checked_before_any_data_is_read(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(KgmendError, match=f"p.yaml.*{message}"):
        kgmend.load_pipeline(tmp_path / "p.yaml")


LINK = "{op: link, inputs: [a, b], rule: {compare: [{left: 'urn:p', right: 'urn:p', measure: exact}]}}"


@pytest.mark.parametrize(
    ("kind", "sources", "rest"),
    [
        ("linear", "a", "steps: [{op: drop, predicates: 'urn:p'}]"),
        ("semi-linear", "a", "steps: [{op: drop, predicates: 'urn:p'}, {op: merge, inputs: [a, drop]}]"),
        ("inherently confluent", "ab", f"steps: [{LINK}]"),
        ("confluent", "ab", f"steps: [{LINK}, {{op: merge, inputs: [link.left, link.links]}}]"),
        ("general", "ab", f"steps: [{LINK}]\noutputs: {{all: link, links: link.links}}"),
    ],
)
def test_classes_of_pipeline(tmp_path, kind, sources, rest):
    (tmp_path / "p.yaml").write_text(f"version: 1\nsources: {dict.fromkeys(sources, '')}\n{rest}")
    assert kgmend.load_pipeline(tmp_path / "p.yaml").kind == kind


def test_several_sources_and_outputs_by_name(folder, kgmend_command):
    Path("p.yaml").write_text(
        f"version: 1\nsources: {{a: '', b: ''}}\nsteps: [{LINK}]\noutputs: {{all: link, links: link.links}}"
    )
    for name in "xy":
        Path(f"{name}.nt").write_text(f'<urn:{name}> <urn:p> "1" .')
    assert kgmend_command("run", "p.yaml", "b=x.nt", "a=y.nt", "-o", "links=l.nt", "-o", "all.nt").returncode == 0
    assert Path("l.nt").read_text() == "<urn:y> <http://www.w3.org/2002/07/owl#sameAs> <urn:x> .\n"
    assert len(kgmend.read("all.nt")) == 3


def test_independent_branches_run_at_once():
    meeting = threading.Barrier(2, timeout=20)

    class Meet(Operator):
        op = "meet"

        def apply(self, inputs, context):
            meeting.wait()
            return list(inputs)

    steps = tuple(Step(name, Meet(), ("data",)) for name in "ab")
    pipeline = Pipeline({"data": Input()}, steps, {name: Output(port=name) for name in "ab"})
    assert len(pipeline.run(graph(staff([0])), output="a")) == len(staff([0]))


def test_the_documented_plug_in_is_learned_and_run(folder, kgmend_command):
    manual = (Path(__file__).parents[2] / "docs/operators.md").read_text()
    code = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    assert len(code.splitlines()) <= 30
    Path("counting.py").write_text(code)
    Path("counting-1.dist-info").mkdir()
    Path("counting-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: counting\nVersion: 1\n")
    Path("counting-1.dist-info/entry_points.txt").write_text("[kgmend.operators]\ncount = counting:Count\n")
    graph(staff([1])).write("before.nt")
    graph([*staff([1]), (ex("person/p11"), ex("mottos"), '"4"')]).write("after.nt")
    environment = os.environ | {"PYTHONPATH": str(folder)}
    kgmend_command("learn", "staff.nt", "--before", "before.nt", "--after", "after.nt", "-o", "q.yaml", env=environment)
    assert "op: count" in Path("q.yaml").read_text()
    assert f'{ex("person/p12")} {ex("mottos")} "3" .' in kgmend_command("run", "q.yaml", env=environment).stdout


def test_the_documented_pipeline_loads(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/pipelines.md").read_text()
    (tmp_path / "p.yaml").write_text(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    assert list(kgmend.load_pipeline(tmp_path / "p.yaml").outputs) == ["result", "links"]
