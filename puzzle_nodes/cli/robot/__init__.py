"""What the commands that drive a machine, real or simulated, have in common."""
