"""The Enrich story, in Chromium."""

import pytest
import rdflib
from playwright.sync_api import expect

import kgmend

HEAD = "@prefix ex: <http://example.org/> .\n"
PEOPLE = {"ann": ("Ann", "F"), "bob": ("Bob", "M"), "cy": ("Cy", "M"), "di": ("Di", "F"), "eve": ("Eve", "F")}
EX = rdflib.Namespace("http://example.org/")


@pytest.fixture
def people(tmp_path):
    lines = [
        f'ex:{key} a ex:Person ; ex:NAME "{name}" ; ex:sex "{sex}" ; ex:row "{row}" .\n'
        for row, (key, (name, sex)) in enumerate(PEOPLE.items(), 11)
    ]
    (tmp_path / "my people.ttl").write_text(HEAD + "".join(lines))
    return tmp_path / "my people.ttl"


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def add_source(page, path):
    page.get_by_label("Drop or choose files").set_input_files(path)
    expect(page.locator("#sources")).to_contain_text(path.name)


def downloaded(page, name, folder):
    with page.expect_download() as download:
        button(page, name).click()
    download.value.save_as(folder / download.value.suggested_filename)
    return folder / download.value.suggested_filename


def cell(scope, value):
    return scope.locator(f"input[value='{value}']")


def test_from_a_dropped_file_to_a_corrected_result(page, people, tmp_path):
    expect(page.locator("#diagram")).to_contain_text("Drop col:ROW.")
    files = page.evaluate_handle(
        "([name, text]) => { const held = new DataTransfer(); held.items.add(new File([text], name)); return held; }",
        [people.name, people.read_text()],
    )
    page.locator("#source-drop .dropzone").dispatch_event("drop", {"dataTransfer": files})
    expect(page.locator("#sources").get_by_role("row", name="ex:Person")).to_contain_text("5")
    expect(page.locator("#sources")).not_to_contain_text("atlas")
    expect(page.locator("#pipeline")).to_be_hidden()

    page.get_by_label("Pick another record").fill("eve")
    page.get_by_role("option", name="ex:eve").click()
    button(page, "Start from it instead").click()
    after = page.locator("#after")
    expect(cell(after, "ex:eve")).to_be_visible()
    cell(after, "ex:NAME").fill("rdfs:label")
    button(after, "Remove ex:row").click()
    button(page, "Learn").click()
    expect(page.locator(".step", has_text="Rename ex:NAME to rdfs:label.")).to_contain_text("+5")
    expect(page.locator("#fit")).to_contain_text("It explains the whole example")
    bob = page.get_by_role("article", name="ex:bob")
    expect(bob.locator("dd del")).to_have_text(['"Bob"', '"12"'])
    expect(bob.locator("dd ins")).to_have_text(['"Bob"'])

    button(bob, "Correct ex:bob").click()
    cell(page.get_by_role("dialog"), '"M"').fill("male")
    page.wait_for_function("() => sessionStorage.correction?.includes('male')")
    page.reload()
    expect(cell(page.get_by_role("dialog"), '"male"')).to_be_visible()
    button(page, "Add to the example and learn").click()
    expect(page.locator("#diagram")).to_contain_text("male")
    expect(cell(after, "ex:bob")).to_be_visible()

    expected = set()
    for key, (name, sex) in PEOPLE.items():
        expected |= {(EX[key], rdflib.RDF.type, EX.Person), (EX[key], rdflib.RDFS.label, rdflib.Literal(name))}
        expected.add((EX[key], EX.sex, rdflib.Literal(sex.replace("M", "male"))))
    assert set(rdflib.Graph().parse(downloaded(page, "Download the result", tmp_path))) == expected
    assert set(kgmend.load_pipeline(downloaded(page, "Download the pipeline", tmp_path)).run().to_rdflib()) == expected


def test_turtle_with_a_mistake_outlasts_a_reload_and_the_unexplained_is_listed(page):
    after = page.locator("#after")
    cell(after, ":region").fill("nowhere:region")
    expect(after.locator(".faulty .predicate")).to_have_value("nowhere:region")
    page.reload()
    text = after.get_by_label("The record as Turtle")
    expect(after.get_by_role("alert")).to_contain_text("after.ttl, line")
    button(page, "Learn").click()
    expect(page.locator("#example")).to_contain_text("Mend the record first.")

    text.fill(text.input_value().replace("nowhere:", ":") + ':Portugal :motto "unheard of" .')
    expect(page.locator("#stale")).to_be_visible()
    button(after, "Table").click()
    expect(cell(after, ":motto")).to_be_visible()
    button(page, "Learn").click()
    expect(page.locator("#fit")).to_contain_text("1 triple unexplained")
    expect(page.locator("#fit ins")).to_have_text(':Portugal :motto "unheard of"')
    expect(page.locator("#stale")).to_be_hidden()


def test_the_named_record_settles_two_readings(page, tmp_path):
    days = {"a": "03/03/2001", "b": "04/05/2002", "c": "06/07/2003"}
    (tmp_path / "days.ttl").write_text(HEAD + "".join(f'ex:{key} ex:day "{day}" .\n' for key, day in days.items()))
    add_source(page, tmp_path / "days.ttl")
    cell(page.locator("#after"), '"03/03/2001"').fill('"2001-03-03"^^xsd:date')
    button(page, "Learn").click()
    expect(page.locator("#fit")).to_contain_text("Two readings differ on 2 records")
    button(page, "Settle it with ex:b").click()
    value = page.get_by_role("dialog").get_by_label("value")
    is_day_first = "2002-05-04" in value.input_value()
    value.fill(f'"{"2002-04-05" if is_day_first else "2002-05-04"}"^^xsd:date')
    button(page, "Add to the example and learn").click()
    expect(page.get_by_role("article", name="ex:c")).to_contain_text("2003-06-07" if is_day_first else "2003-07-06")
    expect(page.locator("#fit")).not_to_contain_text("Two readings")


def test_a_bad_file_is_named_and_markup_stays_text(page, odd_graph, tmp_path):
    (tmp_path / "broken.ttl").write_text(HEAD + "ex:a ex:b")
    page.get_by_label("Drop or choose files").set_input_files(tmp_path / "broken.ttl")
    expect(page.get_by_role("alert")).to_contain_text("broken.ttl, line 2")
    expect(page.locator("#sources")).to_contain_text("atlas.ttl")

    add_source(page, odd_graph)
    search = page.get_by_label("Pick another record")
    search.fill("<img")
    expect(page.get_by_role("option")).to_contain_text("<img src=x onerror=alert(1)>")
    search.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#before .subject").first).to_have_text(":d")
    expect(page.locator("#before")).to_contain_text("<javascript:alert(1)>")
    expect(page.locator("main img, a[href^=javascript]")).to_have_count(0)

    # The table writes every value back as it was.
    cell(page.locator("#after"), ":note").fill(":remark")
    button(page, "Learn").click()
    expect(page.locator("#diagram .words")).to_have_text(["Rename :note to :remark."])

    button(page, f"Remove {odd_graph.name}").click()
    button(page, "Open the bundled example").click()
    expect(page.locator("#diagram")).to_contain_text("301 triples")


def test_themes_and_widths(page):
    def brightness():
        return page.evaluate("() => Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")

    expect(page.locator(".diagram")).to_be_visible()
    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    button(page, "Light theme").click()
    page.reload()
    assert brightness() > 200
    for half, part in (("Enrich", ".diagram"), ("Reason", ".chip")):
        page.get_by_role("link", name=half).click()
        expect(page.locator(part).first).to_be_visible()
        for width in (768, 1024, 1366):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("() => document.documentElement.scrollWidth") <= width
