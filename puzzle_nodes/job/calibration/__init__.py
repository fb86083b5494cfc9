"""Measure the cameras, the axes, the table and the nozzles."""
