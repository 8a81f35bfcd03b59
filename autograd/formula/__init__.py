"""Text to graph, graph to text and LaTeX, and derivatives as formulas."""
