"""Questions, the mistakes that students make in them, and feedback."""
