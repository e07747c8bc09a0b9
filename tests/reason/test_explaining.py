import io

import pytest
from reason.toys import club_triples, write_table

import kgmend
from kgmend.cli.ask import ask
from kgmend.reason.query_text import is_finished, split_queries

ROWS = [row for row in club_triples() if row != ("p0", "member", "club0")]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return kgmend.train(write_table(tmp_path_factory.mktemp("graph") / "clubs.tsv", ROWS), steps=200)


def triple(edge):
    return edge["subject"], edge["predicate"], edge["object"]


@pytest.mark.parametrize("pattern", ["?x <member>/<in> <town0>", "<p6> <knows> ?x . ?x <member> [ <in> <town0> ]"])
def test_a_derivation_marks_stated_edges_and_gives_the_others_their_own_scores(model, pattern):
    answers = model.ask(f"SELECT ?x {{ {pattern} }}", top=5, explain=True)
    assert answers["known"].n_unique() == 2
    for row in answers.to_dicts():
        assert all(edge["known"] for edge in row["evidence"]) == row["known"]
        for edge in (edge for edge in row["evidence"] if not edge["known"]):
            subject, predicate, target = (f"<{name}>" for name in triple(edge))
            asked = {f"{subject} {predicate} ?x": edge["object"], f"?x {predicate} {target}": edge["subject"]}
            scores = [model.ask(f"SELECT ?x {{ {q} }}", None).filter(answer=a)["score"][0] for q, a in asked.items()]
            assert pytest.approx(edge["probability"], rel=1e-3) in scores
            assert edge["because"] or edge["like"] or edge["probability"] < 0.05
            assert all(triple(precedent) in ROWS for precedent in edge["like"])
        assert all(edge["known"] == (triple(edge) in ROWS) for edge in row["evidence"])
        assert any(row["label"] in triple(edge) for edge in row["evidence"])


def test_a_predicted_edge_comes_with_a_stated_path_and_its_record(model):
    (edge,) = model.ask("SELECT ?x { <p0> <member> ?x }", top=1, explain=True)["evidence"][0]
    assert triple(edge) == ("p0", "member", "club0")
    rule = edge["because"][0]
    assert [step["predicate"] for step in rule["path"]] == ["knows", "member"]
    assert all(triple(step) in ROWS for step in rule["path"])
    members, friends = ([(s, o) for s, p, o in ROWS if p == name] for name in ("member", "knows"))
    assert 0.9 < rule["confirmed"] / rule["seen"] <= 1
    assert rule["seen"] == pytest.approx(sum(friend in dict(members) for _, friend in friends), rel=0.15)


def test_a_cyclic_query_gets_predictions_with_their_derivations(model):
    pattern = "?x <member> ?club . ?friend <member> ?club . ?friend <knows> ?x . ?club <in> <town0>"
    answers = model.ask(f"SELECT ?x {{ {pattern} }}", top=1, explain=True)
    assert (answers["known"].sum(), answers["answer"][-1]) == (19, "p0")
    assert [triple(edge) for edge in answers["evidence"][-1] if not edge["known"]] == [("p0", "member", "club0")]
    assert all(len(edges) == 4 and all(triple(e) in ROWS for e in edges) for edges in answers["evidence"][:-1])


def test_a_negated_branch_shows_what_would_rule_the_answer_out(model):
    answers = model.ask("SELECT ?x { <p0> <knows> ?x MINUS { ?x <member> <club1> } }", top=1, explain=True)
    assert [edge["negated"] for edge in answers["evidence"][0]] == [False]
    assert [edge["negated"] for edge in answers["evidence"][-1]] == [False, True]


def test_a_file_of_queries_gives_the_answers_of_each(model):
    text = """# Two { queries
    PREFIX c: <club>
    SELECT ?x { ?x <member> c:1 } LIMIT 3

    select ?select {
      { ?select <in> <town0> } UNION { ?select <in> <town1> }
    } SELECT ?x { ?x <member> c:2 }"""
    queries = split_queries(text)
    assert len(queries) == 3
    assert all(map(is_finished, queries))
    assert not is_finished("SELECT ?x { ?x <p> '}'")
    together = model.ask_many(queries, top=2)
    for number, query in enumerate(queries, 1):
        assert together.filter(query=number)["answer"].equals(model.ask(query, top=2)["answer"])
    with pytest.raises(kgmend.KgmendError, match="query 2: "):
        model.ask_many([queries[0], "SELECT"])


def test_the_prompt_answers_until_its_input_ends_and_survives_a_mistake(model, tmp_path, monkeypatch, capsys):
    model.save(tmp_path / "model")
    typed = io.StringIO("SELECT ?x { <nobody> <member> ?x }\nSELECT ?x {\n <p1> <member> ?x }\n")
    monkeypatch.setattr(typed, "isatty", lambda: True)
    monkeypatch.setattr("sys.stdin", typed)
    ask(tmp_path / "model", top=0, style="csv")
    printed = capsys.readouterr()
    assert "no entity <nobody>" in printed.err
    assert "club1,club1,1.0,true" in printed.out
