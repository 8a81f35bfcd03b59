"""From a table to a trained network: the recipe, the encoding, and the results."""
