"""Formulas. `parse` and `read/` turn text into a graph, and `algebra/` a graph into a formula.

The other files are for whole vectors and matrices, unknown functions, and formulas with no point.
"""
