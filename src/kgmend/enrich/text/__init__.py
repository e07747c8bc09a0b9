"""Changes to text: the edits, how to join values, and how to find both from an example."""
