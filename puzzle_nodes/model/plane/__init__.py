"""Curves, poses and pictures in the plane."""
