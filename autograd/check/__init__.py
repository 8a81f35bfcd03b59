"""Is this derivative right, and if not, why not? Start at `gradcheck.py`."""
