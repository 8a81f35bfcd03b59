"""The mistakes that students make, by topic. `table` lists them all, and has `diagnose`."""
