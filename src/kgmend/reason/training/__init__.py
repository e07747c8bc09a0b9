"""Fitting models to integer triples and queries."""
