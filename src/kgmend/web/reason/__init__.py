"""The workbench's Reason half: training, asking, and reviewing suggestions."""
