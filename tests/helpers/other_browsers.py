"""WebKit and Firefox, with no driver: a page works the lab in a frame, and posts what it found."""

import json
import os
import signal
import subprocess
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path
from queue import Queue

from browser import require
from lab_ways import SUBFOLDER, Quiet, running

PATIENCE = 240  # seconds, for a busy machine
FRAME = """<!doctype html><body style="margin:0">
<iframe src="%s" style="width:100vw;height:100vh;border:0;display:block"></iframe>
<script type="module">
const lab = frames[0];
const find = (selector) => lab.document.querySelector(`main:not([hidden])${selector}`);
async function until(test) { while (!test()) await new Promise((done) => setTimeout(done, 50)); }
const idle = (page) => until(() => find(`[data-page=${page}][aria-busy=false]`));
function type(selector, value) {
  find(` ${selector}`).value = value;
  find(` ${selector}`).dispatchEvent(new lab.Event("input", {bubbles: true}));
}
const found = await (async () => { %s })().catch(String);
fetch("/found", {method: "POST", body: JSON.stringify(found)});
</script>"""


def found_in(name, root, link, script, profile):
    """What `script` returns, in that browser, on the site in `root` opened at `link`."""
    (root / "frame.html").write_text(FRAME % (SUBFOLDER + link, script), "utf-8")
    found = Queue()

    class Host(Quiet):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path == "/found":
                found.put(json.loads(body))
            self.send_error(410)

    with running(ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=root))) as host:
        port = host.server_port
        command = [*_command(name, profile, port), f"http://127.0.0.1:{port}/frame.html"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        home = {"PATH": os.environ["PATH"], "HOME": str(profile)}
        with subprocess.Popen(command, env=home, start_new_session=True, **quiet) as process:
            try:
                return found.get(timeout=PATIENCE)
            finally:
                os.killpg(process.pid, signal.SIGTERM)


def _command(name, profile, port):
    if name == "firefox":
        # Whatever Firefox would ask of other hosts goes to ours, and is refused.
        proxy = {"type": 1, "http": "127.0.0.1", "http_port": port, "ssl": "127.0.0.1"}
        proxy |= {"ssl_port": port, "failover_direct": False, "allow_bypass": False}
        lines = (f'user_pref("network.proxy.{k}", {json.dumps(x)});' for k, x in proxy.items())
        (profile / "user.js").write_text("\n".join(lines))
        return [require("firefox-esr", "firefox"), "--headless", "--profile", str(profile)]
    installed = map(str, Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"))
    webkit = require("MiniBrowser", *installed)
    return [require("xvfb-run"), "--auto-servernum", require("dbus-run-session"), webkit]
