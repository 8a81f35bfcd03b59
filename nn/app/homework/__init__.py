"""Marking a whole class: its table of answers, or its folder of code."""
