"""Lay the solved pieces in their places."""
