"""What the lesson leans on and a student can skip: names, checks and the wiring diagram."""
