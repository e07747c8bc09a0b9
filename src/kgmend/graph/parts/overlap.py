"""Work on the next part while the last one is finished."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")
AT_ONCE = 2
"""Parts in memory at a time. Polars uses every core within one; the second fills the gaps."""


def ahead(function: Callable[[T], U], values: Iterable[T]) -> Iterator[U]:
    """`map`, on a few values at a time. An executor's own `map` would take in all of them first."""
    running: deque[Future[U]] = deque()
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for value in values:
            running.append(pool.submit(function, value))
            if len(running) == AT_ONCE:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
