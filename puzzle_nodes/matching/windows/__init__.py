"""Matching without corners: any stretch of one outline against any stretch of another."""
