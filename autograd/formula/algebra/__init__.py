"""From a graph to a formula: the printer, expressions that can be tidied, and derivatives."""
