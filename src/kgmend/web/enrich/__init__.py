"""The workbench's Enrich half: an example to edit, and the pipeline learned from it."""
