"""Meta-learning: MAMO, and MAML as its baseline."""
