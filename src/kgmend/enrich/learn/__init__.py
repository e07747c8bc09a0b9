"""Learning a pipeline from an example."""
