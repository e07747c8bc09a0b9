"""How long training may run."""

import time
from dataclasses import dataclass, field

DEFAULT_MINUTES = 10.0
RATE_DROPS = (0.5, 0.75)
"""The fractions of the schedule at which learning rates fall."""


def drops_passed(fraction: float) -> int:
    return sum(fraction >= drop for drop in RATE_DROPS)


@dataclass(frozen=True)
class Budget:
    """An exact number of updates or, when `steps` is None, a time that counts from `started`."""

    steps: int | None = None
    seconds: float = 60 * DEFAULT_MINUTES
    stop_when_stalled: bool = True
    started: float = field(default_factory=time.monotonic)

    def elapsed(self) -> float:
        return time.monotonic() - self.started
