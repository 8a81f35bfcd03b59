"""Built-in sets, reading tables, and encoding their columns."""
