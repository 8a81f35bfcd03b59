"""`fit`, its two engines, and the checks on its arguments."""
