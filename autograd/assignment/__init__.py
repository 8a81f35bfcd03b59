"""Students' own code: the handout, running what they hand in, and naming its bugs."""
