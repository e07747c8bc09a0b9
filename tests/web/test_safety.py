import gzip
import socket

import pytest

import kgmend
from kgmend.web.folder import WorkFolder

TRIPLE = b"<urn:a> <urn:b> <urn:c> .\n"


@pytest.fixture(scope="module")
def guarded(serving, odd_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded") / "work"
    with serving(folder, odd_model, upload_bytes=10_000, body_bytes=2000) as client:
        yield client


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_host_and_origin(guarded, headers, status):
    assert guarded.get("/api/enrich", headers=headers).status_code == status


def test_a_link_opens_the_page_but_no_frame_holds_it(guarded):
    response = guarded.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert response.status_code == 200
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


def test_another_address_needs_a_token(kgmend_command, tmp_path):
    done = kgmend_command("serve", "--host", "0.0.0.0", cwd=tmp_path)
    assert (done.returncode, "needs a token" in done.stderr) == (1, True)
    assert not list(tmp_path.iterdir())


def test_a_busy_port_is_named(kgmend_command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = kgmend_command("serve", "--port", taken.getsockname()[1], cwd=tmp_path)
    assert (done.returncode, "Choose another --port" in done.stderr) == (1, True)


def test_with_a_token_every_request_needs_it(serving, folder):
    with serving(folder, token="sesame") as server:
        for path in ("/", "/static/main.js", "/openapi.json", "/api/enrich", "/sparql?query=ASK{}"):
            assert server.get(path).status_code == 401
        assert server.get("/", auth=("me", "wrong")).status_code == 401
        assert server.get("/", auth=("me", "sesame")).status_code == 200
        bearer = {"Authorization": "Bearer sesame", "Host": "lab.example"}
        assert server.get("/api/enrich", headers=bearer).status_code == 200
        assert server.get("/api/enrich", headers=bearer | {"Origin": "http://other.example"}).status_code == 403


def files_around(server):
    return {path: path.read_bytes() for path in server.bench.folder.root.parent.rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", ["source", "model"])
@pytest.mark.parametrize(
    "name", ["..%2F..%2Fout.nt", "..%5C..%5Cout.nt", "%2E%2E", "C:out.nt", "nul.nt", "a%00.nt", "a" * 300]
)
def test_a_name_cannot_leave_the_folder(guarded, kind, name):
    before = files_around(guarded)
    assert guarded.put(f"/api/uploads/{kind}/{name}", content=TRIPLE).is_client_error
    assert guarded.delete(f"/api/files/{name}").is_client_error
    assert files_around(guarded) == before


def test_paths_and_urls_are_no_sources(guarded, odd_graph, first_folder):
    for outside in (str(odd_graph), str(first_folder / "models" / "bundled-countries"), guarded.address, "../files"):
        assert guarded.post("/api/reason/train", json={"graph": outside}).status_code == 404
        assert guarded.post("/api/reason/open", json={"name": outside}).status_code == 404
    assert guarded.get("/static/%2E%2E/app.py").status_code == 404


@pytest.mark.parametrize(
    ("name", "content", "status", "cause"),
    [
        ("bad.ttl", TRIPLE + b"<urn:a> oops", 400, "bad.ttl, line 2"),
        ("empty.nt", b"", 400, "empty.nt"),
        ("notes.docx", TRIPLE, 400, "notes.docx: cannot tell the format"),
        ("cut.nt.gz", gzip.compress(TRIPLE)[:-9], 400, "cut.nt.gz"),
        ("large.nt", TRIPLE * 1000, 413, "The request is larger than the limit of 0.01 MB"),
        ("streamed.nt", iter([TRIPLE] * 1000), 413, "The request is larger than the limit of 0.01 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_upload_changes_nothing(guarded, name, content, status, cause):
    before = files_around(guarded)
    response = guarded.put(f"/api/uploads/source/{name}", content=content)
    assert response.status_code == status
    assert response.json()["detail"].startswith(cause)
    assert files_around(guarded) == before


def test_a_remote_context_is_not_fetched(guarded, bystander):
    document = {"@context": bystander.address, "@id": "urn:a", "name": "A"}
    assert guarded.put("/api/uploads/graph/remote.jsonld", json=document).status_code == 400
    assert bystander.callers == []


def test_an_upload_that_stalls_is_cut_off(serving, folder):
    with serving(folder, body_seconds=0.2) as server:
        address = (server.base_url.host, server.base_url.port)
        with socket.create_connection(address, timeout=120) as connection:
            connection.sendall(
                b"PUT /api/uploads/graph/a.nt HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n<"
            )
            assert connection.recv(12) == b"HTTP/1.1 408"


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"minutes": -1}', 422, "body.minutes"),
        (b"{", 422, "JSON"),
        (b'{"graph": "\\ud800"}', 422, "body.graph"),
        (b" " * 3000, 413, "larger than the limit"),
    ],
    ids=["range", "syntax", "surrogate", "size"],
)
def test_a_malformed_body_gets_its_cause(guarded, body, status, cause):
    response = guarded.post("/api/reason/train", content=body, headers={"Content-Type": "application/json"})
    assert (response.status_code, cause in response.json()["detail"]) == (status, True)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(kgmend.KgmendError, match="a folder of its own"):
        WorkFolder(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
