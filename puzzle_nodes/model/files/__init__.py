"""Read the files that people type, and write results safely."""
