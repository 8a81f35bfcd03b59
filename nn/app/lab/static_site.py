"""The lab as files for any web host: the same pages, and Python and Graphviz for the browser."""

import json
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterable
from importlib.metadata import Distribution, distribution, distributions, packages_distributions
from importlib.resources import as_file, files
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile, ZipInfo

from autograd.support.writing import PathLike, write_whole
from nn.app.lab.in_browser import INDEX
from nn.app.lab.languages import Languages, on_offer
from nn.app.lab.web_files import FOLDER, web_files

PYODIDE, VIZ, NUMPY = "pyodide@314.0.8", "@viz-js/viz@3.31.0", "numpy==2.6.0"
PYTHON, PLATFORM = "3.14", "pyemscripten_2026_0_wasm32"  # those of that Pyodide
# These run as plain Python, so this computer's copies serve.
OURS = ("autograd", "nn")
OTHERS = (
    "bs4", "graphviz", "jinja2", "markupsafe", "mpmath", "polib", "soupsieve", "typing_extensions"
)  # fmt: skip
OWN_CATALOGUE = "own.po"  # a teacher's, as the site has it
LEFT_OUT = ("__pycache__", "tests", "include", "f2py", "*.pyi", "*.pxd", "*.a", "_speedups*")
UNUSED = ("cli", "native", "licences", "*.dist-info")  # folders that a browser has no use for
# What each part of the runtime is there for. It holds all that these import and no earlier part
# does. The first comes at the start, and what no part holds waits in one more, should it be wanted.
PARTS = {
    "library": [
        "nn.app.lab.in_browser",
        "shutil",
        "zipfile",
        "tempfile",
        "pyodide._package_loader",
    ],
    "languages": ["polib"],  # and the catalogues
    "numpy": ["nn.app.lab.network_page", "numpy.random", "numpy.ma"],
    "mpmath": ["mpmath"],
    "documents": ["jinja2"],
    "tables": ["bs4"],
}

CREDITS = f"""This site carries these programs, each under its own licence. The texts follow.

{PYODIDE}: MPL-2.0. Source: github.com/pyodide/pyodide
  It holds CPython (PSF) and parts of Emscripten (MIT).
{VIZ}: MIT. Source: github.com/mdaines/viz-js
  It holds Graphviz (EPL-2.0; source: gitlab.com/graphviz/graphviz) and Expat (MIT).
{NUMPY}, and the other Python packages that are named below.
"""


def write_site(folder: PathLike, language: str | None = None) -> int:
    """Write the site, or bring an earlier one up to date. Returns its size in bytes."""
    folder = Path(folder)
    if folder.is_file():
        raise ValueError(f"{folder} is a file, and the site needs a folder. Choose another name.")
    earlier = list((folder / FOLDER).glob("*.bin"))
    if not (earlier or (folder / "opening.json").exists()) and (folder / "index.html").exists():
        raise ValueError(
            f"{folder / 'index.html'} is not the lab's, and would be replaced. Choose a new folder."
        )
    with TemporaryDirectory() as temporary:
        site = web_files(language, _runtime(Path(temporary), on_offer(language)))
        site[f"{FOLDER}/credits.txt"] = _credits(Path(temporary) / "numpy").encode("utf-8-sig")
    for name in sorted(site, key="index.html".__eq__):  # last, so that all it names is there
        write_whole(folder / name, site[name])
    for path in set(earlier) - {folder / name for name in site}:
        path.unlink()
    return sum(map(len, site.values()))


def _runtime(work: Path, languages: Languages) -> dict[str, bytes]:
    pyodide, viz = _from_npm(PYODIDE, work / "pyodide"), _from_npm(VIZ, work / "viz")
    _gather_packages(work / "packages")
    for code, source in languages.items():
        if source != code:
            shutil.copyfile(source, work / "packages" / OWN_CATALOGUE)
            languages = languages | {code: OWN_CATALOGUE}
    with ZipFile(pyodide / "python_stdlib.zip") as library:
        library.extractall(work / "library")
    with as_file(files("nn.app.lab") / "precompile.mjs") as script:
        _run("node", [script, pyodide / "pyodide.mjs", json.dumps(PARTS)], work)
    # With no index of packages, Pyodide can fetch none, and so never the other `autograd`.
    lock = json.loads((pyodide / "pyodide-lock.json").read_bytes()) | {"packages": {}}
    return {
        "loader": (pyodide / "pyodide.mjs").read_bytes(),
        "runtime": (pyodide / "pyodide.asm.mjs").read_bytes(),
        "interpreter": (pyodide / "pyodide.asm.wasm").read_bytes(),
        "lock": json.dumps(lock).encode(),
        "graphviz": (viz / "dist" / "viz.js").read_bytes(),
        **{name: _zipped(contents) for name, contents in _parts(work, languages).items()},
    }


def _parts(work: Path, languages: Languages) -> dict[str, dict[str, bytes]]:
    """The Python files of each part. Ours are a part of their own, since they change most often."""
    imported = json.loads((work / "imported.json").read_bytes())
    part_of = {module: part for part in reversed(PARTS) for module in imported[part]}
    part_of |= dict.fromkeys(OURS, "retrograd")
    parts: dict[str, dict[str, bytes]] = {}
    later = {}
    for folder in (work / "library", work / "packages"):
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            name = path.relative_to(folder)
            module = name.parts[0].partition(".")[0]
            if path.suffix == ".po":
                module = "polib"
            part = part_of.get(module, "rest")
            parts.setdefault(part, {})[name.as_posix()] = path.read_bytes()
            if part not in ("library", "retrograd"):
                later[module] = part
    parts["retrograd"][INDEX] = json.dumps({"parts": later, "languages": languages}).encode()
    return parts


def _credits(numpy: Path) -> str:
    """Every licence in full. npm's packages come without theirs, so those are kept here."""
    kept = sorted((files("nn.app.lab") / "licences").iterdir(), key=str)
    texts = {file.name.removesuffix(".txt"): file.read_text("utf-8") for file in kept}
    providers = packages_distributions()
    others = [distribution(providers[name][0]) for name in OTHERS]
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
    unwanted = shutil.ignore_patterns(*LEFT_OUT, *UNUSED)
    shutil.copytree(folder.parent / "numpy", folder, ignore=unwanted)
    for name in (*OURS, *OTHERS):
        package = find_spec(name)
        assert package and package.origin
        if package.submodule_search_locations:
            shutil.copytree(Path(package.origin).parent, folder / name, ignore=unwanted)
        else:
            shutil.copy(package.origin, folder)
    (folder / "nn" / "__init__.py").write_text("")  # its exports would need NumPy at the start


def _zipped(contents: dict[str, bytes]) -> bytes:
    """With no dates, so the same files give the same bytes. The whole is compressed later."""
    with ZipFile(out := BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(ZipInfo(name), content)
    return out.getvalue()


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
