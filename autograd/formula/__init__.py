"""Formulas. `parse` and `read/` turn text into a graph, and `algebra/` a graph into a formula."""
