"""Requests to servers that a pipeline or the user has named."""
