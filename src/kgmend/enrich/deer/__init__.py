"""DEER 2 configurations as pipelines."""
