"""The lab's two ways of running, each on a free port of this computer, and a tab on it."""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlencode

from nn.app.lab.server import LabServer

SUBFOLDER = "course/week-3/"
PATIENCE = 120_000  # ms, for a busy machine
MAIN = "main:not([hidden])"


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
def served(port=0, language=None):
    """The address of `retrograd lab`."""
    with running(LabServer(port, language)) as server:
        yield server.url


@contextmanager
def hosted(root):
    """The address of a site that was written into `root / SUBFOLDER`, on a plain web host."""
    host = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=root))
    with running(host):
        yield f"http://127.0.0.1:{host.server_port}/{SUBFOLDER}"


class Lab:
    """One tab for all of a way's tests, since starting Python takes seconds."""

    def __init__(self, context, home):
        self.page, self.home = context.new_page(), home
        self.page.set_default_timeout(PATIENCE)

    def __call__(self, selector):
        return self.page.locator(f"{MAIN} {selector}")

    def wait(self):
        self.page.wait_for_selector(f"{MAIN}[aria-busy=false]")

    def open(self, name, fields=(), size=(1400, 900)):
        self.page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        self.page.goto(f"{self.home}#{name}?{urlencode(fields)}")
        self.wait()

    def reload(self):
        self.page.reload()
        self.wait()

    def do(self, action, selector, *arguments, **options):
        getattr(self(selector), action)(*arguments, **options)
        self.wait()

    def story(self, title):
        self.open("network")
        self.do("select_option", ".examples", label=title)

    def shows(self, name):
        return self(f"[data-shows={name}]").inner_text()

    def picture(self):
        return self(".stage text").all_text_contents()

    def saved(self, format):
        self.page.click("#save summary")
        with self.page.expect_download() as download:
            self.page.click(f"#save [value={format}]")
        return download.value.path().read_text("utf-8")
