"""Graphs that do not fit in memory: held in parts, on disk or on a cluster, and worked on a part at a time."""
