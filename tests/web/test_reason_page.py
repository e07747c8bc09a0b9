"""The Reason story, in Chromium."""

import threading

import pytest
import rdflib
from playwright.sync_api import expect

import kgmend
from kgmend.web import jobs


@pytest.fixture
def page(page):
    page.get_by_role("link", name="Reason").click()
    return page


def names(page, kind):
    return page.get_by_role("region", name=kind).locator(".name > span")


def test_from_a_typed_query_to_accepted_triples(page, server, tmp_path):
    model = kgmend.load_model(server.bench.models.opened().path)
    expect(names(page, "Known")).to_have_text(["France", "Belgium"])

    query = page.get_by_label("SPARQL query")
    query.fill("SELECT ?x WHERE { ")
    for typed, label in (("peru", "Peru"), ("bor", "borders")):
        query.press_sequentially(typed)
        expect(page.get_by_role("option", selected=True).locator("span")).to_have_text(label)
        query.press("Enter")
    query.press_sequentially("?x }")
    query.press("Control+Enter")
    expect(query).to_have_value("SELECT ?x WHERE { :Peru :borders ?x }")
    expected = model.ask(query.input_value(), top=5)
    for kind, rows in (("Known", expected.filter("known")), ("Predicted", expected.filter(known=False))):
        expect(names(page, kind)).to_have_text(rows["label"].to_list())
    expect(page.locator(".predicted .figure").first).to_contain_text(f"{min(rows['score'][0], 0.99):.0%}")
    page.get_by_role("region", name="Predicted").get_by_role("button", name="Chile").press("Enter")
    expect(page.locator(".evidence .edge.predicted title")).to_have_text("Peru borders Chile")
    expect(page.locator(".evidence .node.answer text")).to_have_text("Chile")

    page.get_by_label("Relation").select_option(":borders")
    page.get_by_role("button", name="Suggest triples").click()
    rows = page.locator("#suggestions li")
    for number, verdict in enumerate(("Accept", "Reject", "Accept")):
        rows.nth(number).get_by_role("button", name=verdict).press("Space")
        expect(rows.nth(number).get_by_role("button", name=verdict, pressed=True)).to_be_focused()
    page.reload()
    expect(query).to_have_value("SELECT ?x WHERE { :Peru :borders ?x }")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download 2 accepted triples").click()
    accepted = {tuple(term.n3() for term in triple) for triple in rdflib.Graph().parse(download.value.path(), "ttl")}
    assert accepted == set(
        model.complete(top=3, relations=[":borders"])[[0, 2], ["subject", "predicate", "object"]].rows()
    )

    query.fill("SELECT ?x WHERE { :Germny :borders ?x }")
    query.press("Control+Enter")
    expect(page.locator("#answers").get_by_role("alert")).to_contain_text("Did you mean :Germany")
    query.fill("SELECT (COUNT(*) AS ?n) WHERE { ?s ?p ?o }")
    query.press("Control+Enter")
    page.get_by_role("button", name="Run it on the stated facts alone").click()
    expect(page.locator(".stated td")).to_have_text("301")


def test_training_shows_its_curve_outlasts_a_reload_and_can_be_cancelled(page, monkeypatch):
    go_on, measured = threading.Event(), jobs.Job.measured

    def pausing(job, step, mrr):
        measured(job, step, mrr)
        assert go_on.wait(120)

    monkeypatch.setattr(jobs.Job, "measured", pausing)
    train, models = page.get_by_role("button", name="Train"), page.get_by_label("The open model")
    expect(models).to_have_value("bundled-countries")
    train.click()
    expect(page.locator("#live-curve polyline")).to_be_attached()
    page.reload()
    expect(page.locator("#live-curve polyline")).to_be_attached()
    page.locator("#train-job").get_by_role("button", name="Cancel").click()
    expect(page.locator("#train-job")).to_contain_text("Stopping")
    go_on.set()
    expect(page.locator("#train-job")).to_contain_text("Training was cancelled.")
    expect(models.locator("option")).to_have_count(1)

    page.get_by_label("Minutes at most").fill("0.1")
    train.click()
    expect(models).to_have_value("result")
    models.select_option("bundled-countries")
    expect(page.locator(".chip").first).to_contain_text("Germany borders ?x")


def test_an_uploaded_model_shows_markup_as_text(page, odd_model, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "notes.txt").write_text("no model")
    page.get_by_label("Open a model's folder").set_input_files(tmp_path / "other")
    expect(page.locator("#model-drop").get_by_role("alert")).to_contain_text("other: not a model")

    page.get_by_label("Open a model's folder").set_input_files(odd_model)
    expect(page.get_by_label("The open model")).to_have_value("odd")
    page.get_by_label("SPARQL query").fill("SELECT ?x { :c :knows/:knows ?x }")
    page.get_by_role("button", name="Ask").click()
    page.get_by_role("region", name="Known").get_by_role("button", name="javascript:alert(1)").click()
    expect(page.get_by_role("region", name="Evidence")).to_contain_text("<img src=x onerror=alert(1)>")
    expect(page.locator("main img, a[href^=javascript]")).to_have_count(0)
