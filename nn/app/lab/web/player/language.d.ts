// For tsc alone: web_files.py puts the real file here.
export * from "../../../../../autograd/render/web/language.js";
