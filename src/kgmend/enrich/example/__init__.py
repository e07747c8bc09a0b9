"""An example as the learner sees it: small graphs, how they differ, and evidence from the whole sources."""
