"""The lab as files for any web host: the same pages, and Python and Graphviz for the browser."""

import json
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterable
from importlib.metadata import Distribution, distribution, distributions
from importlib.resources import as_file, files
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from autograd.support.writing import PathLike, write_whole
from nn.app.lab.web_files import OPENING, web_files

PYODIDE, VIZ, NUMPY = "pyodide@314.0.8", "@viz-js/viz@3.31.0", "numpy==2.6.0"
PYTHON, PLATFORM = "3.14", "pyemscripten_2026_0_wasm32"  # those of that Pyodide
# These run as plain Python, so this computer's copies serve.
INSTALLED = ("autograd", "nn", "graphviz", "jinja2", "markupsafe", "mpmath")
LEFT_OUT = ("__pycache__", "tests", "include", "f2py", "*.pyi", "*.pxd", "*.a", "_speedups*")

CREDITS = f"""This site carries these programs, each under its own licence. The texts follow.

{PYODIDE}: MPL-2.0. Source: github.com/pyodide/pyodide
  It holds CPython (PSF) and parts of Emscripten (MIT).
{VIZ}: MIT. Source: github.com/mdaines/viz-js
  It holds Graphviz (EPL-2.0; source: gitlab.com/graphviz/graphviz) and Expat (MIT).
{NUMPY}, and the other Python packages that are named below.
"""
CREDITS_LINK = '<a class="quiet credits" href="runtime/credits.txt" aria-label="Licences">©</a>'


def write_site(folder: PathLike) -> int:
    """Write the site, or bring an earlier one up to date. Returns its size in bytes."""
    folder, site = Path(folder), web_files("worker")
    if folder.is_file():
        raise ValueError(f"{folder} is a file, and the site needs a folder. Choose another name.")
    if not (folder / OPENING).exists():
        for name in [*site, "runtime"]:
            if (folder / name).exists():
                raise ValueError(
                    f"{folder / name} is not the lab's, and would be replaced. Choose a new folder."
                )
    tools = '<div class="tools">'
    site["index.html"] = site["index.html"].replace(tools.encode(), (tools + CREDITS_LINK).encode())
    site |= {f"runtime/{name}": content for name, content in _runtime().items()}
    for name, content in site.items():
        write_whole(folder / name, content)
    return sum(map(len, site.values()))


def _runtime() -> dict[str, bytes]:
    with TemporaryDirectory() as temporary:
        work = Path(temporary)
        pyodide, viz = _from_npm(PYODIDE, work / "pyodide"), _from_npm(VIZ, work / "viz")
        _gather_packages(work / "packages")
        with ZipFile(pyodide / "python_stdlib.zip") as library:
            library.extractall(work / "python_stdlib")
        with as_file(files("nn.app.lab") / "precompile.mjs") as script:
            _run("node", [script, pyodide / "pyodide.mjs", "python_stdlib", "packages"], work)
        # Some hosts do not know that .mjs is JavaScript, so the modules end in .js.
        paths = {
            "pyodide.js": pyodide / "pyodide.mjs",
            "pyodide.asm.js": pyodide / "pyodide.asm.mjs",
            "pyodide.asm.wasm": pyodide / "pyodide.asm.wasm",
            "viz.js": viz / "dist" / "viz.js",
            "python_stdlib.zip": _zipped(work / "python_stdlib"),
            "packages.zip": _zipped(work / "packages"),
        }
        # With no index of packages, Pyodide can fetch none, and so never the other `autograd`.
        lock = json.loads((pyodide / "pyodide-lock.json").read_bytes()) | {"packages": {}}
        return {name: path.read_bytes() for name, path in paths.items()} | {
            "pyodide-lock.json": json.dumps(lock).encode(),
            "credits.txt": _credits(work / "numpy").encode("utf-8-sig"),
        }


def _credits(numpy: Path) -> str:
    """Every licence in full. npm's packages come without theirs, so those are kept here."""
    kept = sorted((files("nn.app.lab") / "licences").iterdir(), key=str)
    texts = {file.name.removesuffix(".txt"): file.read_text("utf-8") for file in kept}
    others = [distribution(name) for name in INSTALLED if name not in ("autograd", "nn")]
    for package in [*distributions(path=[str(numpy)]), *others]:
        texts[f"{package.name} {package.version}"] = _licences(package)
    return CREDITS + "".join(f"\n\n===== {name} =====\n\n{text}" for name, text in texts.items())


def _licences(package: Distribution) -> str:
    about = [file for file in package.files or () if file.parts[0].endswith(".dist-info")]
    return "\n".join(file.read_text("utf-8") for file in about if "license" in str(file).lower())


def _from_npm(package: str, folder: Path) -> Path:
    folder.mkdir()
    _run("npm", ["pack", "--prefer-offline", "--ignore-scripts", package], folder)
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        archive.extractall(folder, filter="data")
    return folder / "package"


def _gather_packages(folder: Path) -> None:
    wheel = ["--python-version", PYTHON, "--platform", PLATFORM, "--only-binary", ":all:", NUMPY]
    _run(sys.executable, ["-m", "pip", "download", "--no-deps", *wheel], folder.parent)
    with ZipFile(next(folder.parent.glob("numpy-*.whl"))) as numpy:
        numpy.extractall(folder.parent / "numpy")
    unwanted = shutil.ignore_patterns(*LEFT_OUT)
    shutil.copytree(folder.parent / "numpy", folder, ignore=unwanted)
    for name in INSTALLED:
        package = find_spec(name)
        assert package and package.origin
        shutil.copytree(Path(package.origin).parent, folder / name, ignore=unwanted)


def _zipped(folder: Path) -> Path:
    return Path(shutil.make_archive(str(folder), "zip", folder))


def _run(program: str, arguments: Iterable[PathLike], folder: Path) -> None:
    path = shutil.which(program)
    if path is None:
        raise ValueError(
            f"Writing the site needs {program}, which comes with Node.js. Install that, or run "
            "'retrograd lab' without -o, which needs neither."
        )
    command = [path, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise ValueError(
            f"This failed: {' '.join(command)}\n{done.stderr.strip()[-600:]}\n"
            "Writing the site needs pip, Node.js 20 or later, and a connection to their registries."
        )
