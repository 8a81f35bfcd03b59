"""Views of a graph, steps and paths. All of it is plain data: nothing here draws."""
