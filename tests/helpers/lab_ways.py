"""The lab's two ways of running, each on a free port of this computer."""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from nn.app.lab.server import LabServer

SUBFOLDER = "course/week-3/"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def running(server):
    Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def served(port=0):
    """The address of `retrograd lab`."""
    with running(LabServer(port)) as server:
        yield server.url


@contextmanager
def hosted(root):
    """The address of a site that was written into `root / SUBFOLDER`, on a plain web host."""
    host = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=root))
    with running(host):
        yield f"http://127.0.0.1:{host.server_port}/{SUBFOLDER}"
