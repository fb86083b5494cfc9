"""Find and trace built parts: many pieces that are already joined, with their holes."""
