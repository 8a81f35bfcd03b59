"""From text to instructions: tokens, the meaning of words, and the grammar. `parse` runs them."""
