"""Testing a student's own engine from outside, and naming what is wrong with it."""
