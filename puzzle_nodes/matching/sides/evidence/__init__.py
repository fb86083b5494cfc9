"""The match score: one log-likelihood ratio (LLR) for each source of evidence, and their sum."""
