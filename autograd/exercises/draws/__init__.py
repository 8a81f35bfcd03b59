"""The kinds of exercise, and the numbers that each seed draws. Those must never change."""
