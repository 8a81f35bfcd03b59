"""What the lesson leans on and a student can skip: faults, copies, notation and files."""
