"""`retrograd lab`: what its server answers and refuses, and the command's own refusals."""

import json
from http.client import HTTPConnection

import pytest
from in_process import command
from lab_ways import running

from nn.app.lab.server import MOST_BYTES, LabServer

CALL = json.dumps({"call": "formula.letters", "fields": {"f": "a x"}})


@pytest.fixture(scope="module")
def server():
    with running(LabServer(0)) as server:
        yield server


def request(server, method, path, body=None, **headers):
    connection = HTTPConnection("127.0.0.1", server.server_port, timeout=10)
    connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
    response = connection.getresponse()
    content = response.read()
    connection.close()
    return response.status, content


def test_it_listens_on_this_computer_alone(server):
    assert server.socket.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_its_own_pages_are_answered(server, name):
    host = f"{name}:{server.server_port}"
    status, page = request(server, "GET", "/", Host=host)
    assert status == 200 and b'<meta charset="utf-8">' in page
    _, reply = request(server, "POST", "/call", CALL, Host=host, Origin=f"http://{host}")
    assert [letter["name"] for letter in json.loads(reply)["reply"]] == ["a", "x"]


@pytest.mark.parametrize(
    ("method", "path"), [("GET", "/"), ("POST", "/call"), ("OPTIONS", "/call")]
)
@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Host", "other.example:{port}"),
        ("Host", "127.0.0.1.other.example:{port}"),
        ("Host", "127.0.0.1"),
        ("Host", ""),
        ("Origin", "http://other.example"),
        ("Origin", "http://127.0.0.1:{port}1"),
        ("Origin", "https://127.0.0.1:{port}"),
        ("Origin", "null"),
    ],
)
def test_another_host_or_origin_is_refused(server, method, path, header, value):
    headers = {header: value.format(port=server.server_port)}
    assert request(server, method, path, **headers)[0] == 403


@pytest.mark.parametrize(
    "path", ["/../server.py", "/%2e%2e/server.py", "/server.py", "/player/", "/pyproject.toml"]
)
def test_it_serves_no_file_but_its_own(server, path):
    assert request(server, "GET", path)[0] == 404


@pytest.mark.parametrize(("length", "status"), [(MOST_BYTES + 1, 413), (-1, 411), ("many", 411)])
def test_a_request_of_no_fit_length_is_not_read(server, length, status):
    assert request(server, "POST", "/call", Content_Length=str(length))[0] == status


@pytest.mark.parametrize(
    "body",
    [b"\xff", b"", b"[]", b'{"call": "print", "fields": {}}', CALL.replace('"a x"', "1").encode()],
)
def test_a_malformed_request_gets_a_problem(server, body):
    status, reply = request(server, "POST", "/call", body)
    assert status == 200 and "bug" not in json.loads(reply)["problem"]["text"]


def test_a_port_in_use_is_named(server):
    result = command("lab", "--no-browser", "--port", server.server_port)
    assert result.returncode == 2 and f"port {server.server_port}" in result.stderr


def test_a_site_takes_no_port(tmp_path):
    result = command("lab", "-o", tmp_path, "--port", 8000)
    assert result.returncode == 2 and "--port" in result.stderr


def test_a_site_never_replaces_another(tmp_path):
    (tmp_path / "index.html").write_text("my course")
    result = command("lab", "-o", tmp_path)
    assert result.returncode == 2 and "index.html" in result.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["my course"]


def test_a_site_without_npm_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = command("lab", "-o", tmp_path / "site")
    assert result.returncode == 2 and "Node.js" in result.stderr
    assert not (tmp_path / "site").exists()
