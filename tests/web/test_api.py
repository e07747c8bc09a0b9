import time

import rdflib


def finished(server, half):
    deadline = time.monotonic() + 120
    while (job := server.get(f"/api/jobs/{half}").json())["status"] == "running" and time.monotonic() < deadline:
        time.sleep(0.05)
    return job


def test_openapi_describes_the_endpoint_and_every_answer(server):
    paths = server.get("/openapi.json").json()["paths"]
    assert [parameter["name"] for parameter in paths["/sparql"]["get"]["parameters"]] == ["query", "predict", "top"]
    answer = paths["/api/reason/ask"]["post"]["responses"]["200"]["content"]["application/json"]
    assert answer["schema"] == {"$ref": "#/components/schemas/Answers"}
    assert [path for path, methods in paths.items() for way in methods.values() if not way.get("description")] == []


def test_a_restart_loses_nothing(serving, folder):
    with serving(folder) as server:
        server.put("/api/uploads/graph/more.nt", content="<urn:a> <urn:b> <urn:c> .\n")
        server.put("/api/enrich/example/after", json={"turtle": "half a thought"})
        states = [server.get(f"/api/{half}").json() for half in ("enrich", "reason")]
        assert (states[0]["example"]["after"]["turtle"], states[1]["graphs"][0]) == ("half a thought", "more.nt")
    with serving(folder) as server:
        assert [server.get(f"/api/{half}").json() for half in ("enrich", "reason")] == states
        assert server.get("/api/enrich/preview", params={"record": "atlas:Peru"}).json()["name"] == "atlas:Peru"


def test_a_reference_is_looked_up_in_and_a_failure_is_reported(server):
    head = "@prefix : <http://example.org/> . "
    server.put("/api/uploads/source/towns.ttl", content=head + ":a :in :x . :b :in :y .")
    server.put("/api/uploads/reference/sizes.ttl", content=head + ":x :size 10 . :y :size 20 . :z :size 30 .")
    assert server.put("/api/uploads/reference/towns.ttl", content=head + ":a :b :c .").status_code == 409
    server.post("/api/enrich/example", json={"records": [":a"]})
    server.post("/api/enrich/learn")
    assert "the same before and after" in finished(server, "enrich")["error"]
    assert server.get("/api/enrich/result.nt").status_code == 409

    server.put("/api/enrich/example/after", json={"turtle": head + ":a :in :x ; :size 10 ."})
    server.post("/api/enrich/learn")
    assert finished(server, "enrich")["status"] == "done"
    expected = rdflib.Graph().parse(data=head + ":a :in :x ; :size 10 . :b :in :y ; :size 20 .")
    assert set(rdflib.Graph().parse(data=server.get("/api/enrich/result.nt").text)) == set(expected)
    preview = server.get("/api/enrich/preview", params={"record": ":b"}).json()
    assert [line["triple"][1] for line in preview["after"] if line["is_changed"]] == [":size"]


def test_a_preview_brings_the_record_that_a_step_looks_up(server):
    head, towns = "@prefix : <http://example.org/> . ", {"a": "Aachen", "b": "Bremen", "c": "Cottbus"}
    people = "".join(f':{key} :home "{town}" . ' for key, town in towns.items())
    places = "".join(f':town{number} :name "{town}" . ' for number, town in enumerate(towns.values()))
    server.put("/api/uploads/source/people.ttl", content=head + people)
    server.put("/api/uploads/source/towns.ttl", content=head + places)
    server.post("/api/enrich/example", json={"records": [":a", ":town0"]})
    server.put("/api/enrich/example/after", json={"turtle": head + ':a :home :town0 . :town0 :name "Aachen" .'})
    server.post("/api/enrich/learn")
    assert finished(server, "enrich")["status"] == "done"
    preview = server.get("/api/enrich/preview", params={"record": ":b"}).json()
    assert sorted(line["triple"] for line in preview["after"]) == [
        [":b", ":home", ":town1"],
        [":town1", ":name", '"Bremen"'],
    ]


def test_a_verdict_stays_and_its_triple_is_not_suggested_again(server):
    def suggested():
        server.post("/api/reason/suggestions", json={"count": 2})
        assert finished(server, "reason")["status"] == "done"
        return [(one["id"], one["verdict"]) for one in server.get("/api/reason").json()["suggestions"]]

    (first, _), (second, _) = suggested()
    server.put(f"/api/reason/suggestions/{first}", json={"verdict": "rejected"})
    again = suggested()
    assert again[::2] == [(second, "open"), (first, "rejected")]
    assert len(dict(again)) == 3
    assert server.get("/api/reason/accepted.nt").content == b""
