// node precompile.mjs PYODIDE FOLDER…: replace each .py file in the folders by its bytecode.
// Compiling is most of what a browser would spend on starting Python, and only Pyodide's own
// Python writes bytecode that it can read.
import { argv, cwd } from "node:process";
import { pathToFileURL } from "node:url";

const [module, ...folders] = argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(module).href);
const python = await loadPyodide();
python.mountNodeFS("/work", cwd());
python.globals.set("folders", python.toPy(folders));
python.runPython(`
import pathlib, py_compile

for folder in map(pathlib.Path("/work").joinpath, folders):
    for source in list(folder.rglob("*.py")):
        name = str(source.relative_to(folder))
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(source, f"{source}c", name, doraise=True, invalidation_mode=unchecked)
        source.unlink()
`);
