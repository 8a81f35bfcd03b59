"""What a person starts: the command, the lab, and marking a class's file."""
