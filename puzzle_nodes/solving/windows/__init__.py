"""The proposer that joins pieces along any stretch of outline."""
