"""Graphs and benchmarks on disk, as numbered terms."""
