"""The one search: its reconstruction, growth, pruning, hints and doubts."""
