"""The lab on this computer: its own files, and `calls.answer`, for this computer's browser only."""

import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from threading import Lock
from typing import Any

from nn.app.lab.calls import answer
from nn.app.lab.languages import on_offer
from nn.app.lab.web_files import web_files

ADDRESS = "127.0.0.1"
MOST_BYTES = 1_000_000  # in a request
TYPES = {
    ".html": "text/html; charset=utf-8",
    ".json": "application/json",
    ".bin": "application/octet-stream",
}


class LabServer(ThreadingHTTPServer):
    allow_reuse_address = sys.platform != "win32"  # where it would let two servers share a port

    def __init__(self, port: int, language: str | None = None) -> None:
        self.languages, self.files = on_offer(language), web_files(language)
        super().__init__((ADDRESS, port), _Handler)
        self.url = f"http://{ADDRESS}:{self.server_port}/"
        suffix = "" if self.server_port == 80 else f":{self.server_port}"
        self.hosts = {ADDRESS + suffix, "localhost" + suffix}
        self.engine = Lock()  # Graphviz, and the network being trained, serve one call at a time

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # as when a tab is closed
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: LabServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or each reply waits 40 ms behind its headers
    timeout = 60

    def parse_request(self) -> bool:
        """Another site can make a browser call us, but not with our own Host and Origin."""
        if not super().parse_request():
            return False
        host = self.headers.get("Host", "").lower()
        ours = f"http://{host}"
        if host in self.server.hosts and self.headers.get("Origin", ours) == ours:
            return True
        self.send_error(HTTPStatus.FORBIDDEN, explain=f"Open the lab at {self.server.url}")
        return False

    def do_GET(self) -> None:
        name = self.path.partition("?")[0].removeprefix("/") or "index.html"
        if name in self.server.files:
            self._send(self.server.files[name], PurePosixPath(name).suffix)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self.path != "/call":
            self.send_error(HTTPStatus.NOT_FOUND)
        elif not length.isdecimal():
            self.send_error(HTTPStatus.LENGTH_REQUIRED)
        elif float(length) > MOST_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        else:
            request = self.rfile.read(int(length))
            with self.server.engine:
                reply = answer(request, self.server.languages)
            self._send(reply.encode(), ".json")

    def _send(self, body: bytes, suffix: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", TYPES[suffix])
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-cache")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Training makes dozens of calls a second, and nobody wants them listed."""
