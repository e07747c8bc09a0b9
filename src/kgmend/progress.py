"""How library code tells a caller about long work, without printing."""


class Progress:
    """Ignores everything. Subclass it to show progress."""

    def update(self, task: str, done: float, total: float | None = None, detail: str = "") -> None:
        """`task` has reached `done` out of `total`, which is None while unknown."""

    def measured(self, step: int, mrr: float) -> None:
        """Training has validated its weights after `step` updates."""

    def note(self, message: str) -> None:
        """Something that the user should know but that is not a result."""


SILENT = Progress()
