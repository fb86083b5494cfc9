"""Solve a small puzzle as one whole rectangle."""
