"""Pipelines that clean up and enrich a graph, and learning them from an example."""
