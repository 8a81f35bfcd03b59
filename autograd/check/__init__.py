"""A gradient check that chooses its own step, knows its own error, and explains its verdict."""
