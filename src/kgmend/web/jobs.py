"""Long work, in a thread that outlives the request that started it."""

import logging
import threading
from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel

from kgmend.errors import KgmendError
from kgmend.progress import Progress
from kgmend.web.limits import Refusal

Work = Callable[[Progress], None]


class JobState(BaseModel):
    kind: str
    status: Literal["running", "cancelling", "cancelled", "failed", "done"] = "running"
    task: str = "Starting"
    fraction: float | None = None
    detail: str = ""
    notes: list[str] = []
    curve: list[tuple[int, float]] = []
    error: str = ""


class _Cancelled(BaseException):
    """Like KeyboardInterrupt, it has to pass the library's own handlers."""


class Job(Progress):
    def __init__(self, kind: str, describe: Callable[[object], str]) -> None:
        self.state, self.describe = JobState(kind=kind), describe

    def update(self, task: str, done: float, total: float | None = None, detail: str = "") -> None:
        if self.state.status == "cancelling":
            raise _Cancelled
        self.state.task, self.state.fraction, self.state.detail = task, done / total if total else None, detail

    def note(self, message: str) -> None:
        self.state.notes.append(self.describe(message))

    def measured(self, step: int, mrr: float) -> None:
        self.state.curve.append((step, mrr))


class Lane:
    """Runs one job at a time, and remembers how the last one went."""

    def __init__(self, describe: Callable[[object], str]) -> None:
        self._describe = describe
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self.state: JobState | None = None

    def snapshot(self) -> JobState | None:
        """Take it before reading what the job makes, so that a finished job is never shown without its result."""
        return self.state and self.state.model_copy(deep=True)

    def check_idle(self) -> None:
        if self.state and self.state.status in ("running", "cancelling"):
            raise Refusal(f"{self.state.kind} is still going on. Wait for it, or cancel it.", 409)

    def start(self, kind: str, work: Work) -> None:
        with self._lock:
            self.check_idle()
            job = Job(kind, self._describe)
            self.state, self._thread = job.state, threading.Thread(target=self._run, args=(job, work))
            self._thread.start()

    def cancel(self) -> None:
        """Stop the job at its next report of progress, or forget one that has ended."""
        with self._lock:
            if self.state and self.state.status in ("running", "cancelling"):
                self.state.status = "cancelling"
            else:
                self.state = None

    def close(self) -> None:
        self.cancel()
        if self._thread:
            self._thread.join()

    def _run(self, job: Job, work: Work) -> None:
        status: Literal["cancelled", "failed", "done"] = "failed"
        try:
            work(job)
            status = "done"
        except _Cancelled:
            status = "cancelled"
        except KgmendError as error:
            job.state.error = self._describe(error)
        except Exception:
            logging.getLogger(__name__).exception("%s failed", job.state.kind)
            job.state.error = "This is a fault in kgmend. The terminal that runs the server has the details."
        finally:
            with self._lock:
                job.state.status = status
