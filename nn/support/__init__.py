"""What the lesson leans on and a student can skip: names, checks on arguments, and conveniences."""
