import json
import os

import pytest
from enrich.people import canonical, turtle

import kgmend
from kgmend.enrich.learn.fitness import f1

EXACT = "films-invert jamendo persons-format persons-towns players-clean regions-abstracts"
EXACT += " restaurants-city six-operators towns-literals towns-schema towns-schema-typo link-persons"


@pytest.mark.parametrize(
    ("name", "least"), [*((name, 1) for name in EXACT.split()), ("papers-authors", 0.999), ("link-abt-buy", 0.95)]
)
def test_tasks(shared, name, least):
    folder = shared / "tasks" / name
    task = json.loads((folder / "task.json").read_text())
    sources = [kgmend.read(folder / path) for path in task["sources"]]
    references = [folder / task["reference"]] if "reference" in task else []
    pipeline = kgmend.learn(sources, before=folder / "before.nt", after=folder / "after.nt", references=references)
    before, result = {t for source in sources for t in source.triples()}, set(pipeline.run(*sources).triples())
    assert f1(result - before, set(kgmend.read(folder / "added.nt.gz").triples())) >= least
    assert before - result == set(kgmend.read(folder / "removed.nt.gz").triples())


@pytest.mark.skipif(not os.environ.get("KGMEND_TEST_NER"), reason="downloads a model; set KGMEND_TEST_NER=1")
def test_the_types_for_a_neural_tagger_are_learned():
    notes = [":a :note 'Angela Merkel spoke in Hamburg.' .", ":b :note 'Siemens sent Peter Smith to New York.' ."]
    data, after = turtle("".join(notes)), turtle(notes[0] + ":a :place :Hamburg .")
    pipeline = kgmend.learn(data, before=turtle(notes[0]), after=after, ner_model="dslim/bert-base-NER")
    assert canonical(pipeline.run(data)) == canonical(
        turtle("".join(notes) + ":a :place :Hamburg . :b :place :New_York .")
    )
