"""Queries: their trees, their exact answers, sampling them, and reading them from SPARQL."""
