"""Text to graph, and graph to text and LaTeX."""
