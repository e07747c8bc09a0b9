"""Answer logical queries although facts are missing."""
