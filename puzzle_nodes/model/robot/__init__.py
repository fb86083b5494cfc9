"""What the parts of a robot tell each other."""
