import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

USUAL_PORT = 8750  # a browser keeps a student's progress by port, so it should seldom change


def lab(
    port: Annotated[
        int | None, Option(min=0, max=65535, help=f"By default {USUAL_PORT}, or else a free one.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="Write a site for any web host into this folder. Needs npm."),
    ] = None,
) -> None:
    """Open the lab in a browser: change a number, and watch backpropagation follow."""
    if out is None:
        _serve(port, no_browser)
    elif port is not None or no_browser:
        raise ValueError("-o writes a site and serves nothing. Leave out --port and --no-browser.")
    else:
        from nn.app.lab.static_site import write_site

        print("Fetching Python and Graphviz for the browser, and compiling.", flush=True)
        print(f"Wrote {out} ({write_site(out) / 1e6:.1f} MB). Copy it to any web host, or try it:")
        print(f'python -m http.server --bind 127.0.0.1 --directory "{out}"')


def _serve(port: int | None, no_browser: bool) -> None:
    from nn.app.lab.server import LabServer

    try:
        server = LabServer(USUAL_PORT if port is None else port)
    except OSError as error:
        if port is not None:
            raise ValueError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another --port."
            ) from None
        server = LabServer(0)
    with server, suppress(KeyboardInterrupt):
        print(f"The lab is at {server.url}\nPress Ctrl-C to stop it.", flush=True)
        if not no_browser:
            webbrowser.open(server.url)
        server.serve_forever()
