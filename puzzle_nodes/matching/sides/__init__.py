"""Matching for pieces with four corners. Side k of the piece at place p has the number 4p + k."""
