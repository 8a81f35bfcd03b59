// node precompile.mjs PYODIDE PARTS: prepare the folders `library` and `packages` for a browser.
// Each .py file is replaced by its bytecode, since compiling is most of what a browser would spend
// on starting Python, and only Pyodide's own Python writes bytecode that it can read. PARTS gives
// the modules of each part, in JSON, and imported.json is written with all that those import.
import { argv, cwd } from "node:process";
import { pathToFileURL } from "node:url";

const [module, parts] = argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(module).href);
const python = await loadPyodide();
python.mountNodeFS("/work", cwd());
python.globals.set("parts", python.toPy(JSON.parse(parts)));
python.runPython(`
import importlib, json, pathlib, py_compile, sys

work, unchecked = pathlib.Path("/work"), py_compile.PycInvalidationMode.UNCHECKED_HASH
for folder in (work / "library", work / "packages"):
    for source in list(folder.rglob("*.py")):
        name = str(source.relative_to(folder))
        keeps_docstrings = name.startswith(("autograd", "nn/", "_pyodide", "pyodide"))
        level = 0 if keeps_docstrings else 2
        py_compile.compile(source, f"{source}c", name, True, level, unchecked)
        source.unlink()

class Spy:  # it also hears of the imports that fail
    asked = set()
    def find_spec(self, name, *_):
        self.asked.add(name)

sys.meta_path.insert(0, Spy())
sys.path.append("/work/packages")
imported = {}
for part, modules in parts.items():
    for name in modules:
        importlib.import_module(name)
    imported[part] = sorted({name.partition(".")[0] for name in {*sys.modules, *Spy.asked}})
(work / "imported.json").write_text(json.dumps(imported))
`);
