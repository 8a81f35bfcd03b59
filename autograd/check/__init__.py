"""Checking derivatives: `gradcheck` for a function, and `check_engine` for a student's engine."""
