"""Exercises to hand out: on paper, or as a bank for Moodle."""
