import re
import shlex
from pathlib import Path

import pytest

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def demo(kgmend_command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    done = kgmend_command("demo", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "kgmend-demo", done.stdout


def test_the_demo_finds_the_borders_that_its_sources_leave_out(demo):
    folder, shown = demo
    predicted = re.findall(r"^https://example.org/(\w+) .* no$", shown, re.MULTILINE)
    assert set(predicted[:2]) == {"Luxembourg", "Switzerland"}
    assert not re.search(r"(atlas|census|col|field):\w", (folder / "countries.ttl").read_text())


def test_the_readmes_commands_print_what_it_shows(demo, kgmend_command):
    sessions = "".join(re.findall(r"```console\n(.*?)```", README, re.DOTALL)).split("$ kgmend ")[1:]
    assert len(sessions) == 4
    for command, *expected in map(str.splitlines, sessions):
        done = kgmend_command(*shlex.split(command), cwd=demo[0])
        assert done.returncode == 0, done.stderr
        # Scores vary a little between machines.
        printed, *expected = (re.sub(r"0\.\d{3}", "", text) for text in (done.stdout + done.stderr, *expected))
        assert [line for line in expected if line not in printed] == []


def test_the_readmes_python_runs(demo, monkeypatch):
    monkeypatch.chdir(demo[0])
    *statements, question = re.search(r"```python\n(.*?)```", README, re.DOTALL)[1].splitlines()
    names = {}
    exec("\n".join(statements), names)
    assert "Chile" in eval(question, names).filter(known=False)["label"]
