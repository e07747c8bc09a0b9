"""What one request may cost, and how it is refused."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from kgmend.errors import KgmendError

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Limits:
    query_seconds: float = 30
    query_characters: int = 100_000
    query_depth: int = 100
    query_memory: int = 2000 * MEGABYTE
    """Beyond what the model itself takes."""
    result_bytes: int = 100 * MEGABYTE
    waiting_queries: int = 256
    body_bytes: int = 4 * MEGABYTE
    """Of any request but an upload."""
    upload_bytes: int = 500 * MEGABYTE
    body_seconds: float = 300


class Body(BaseModel):
    """A request's JSON. Measuring its strings also makes pydantic refuse those that are not Unicode."""

    model_config = ConfigDict(extra="forbid", str_max_length=Limits.body_bytes)


class Refusal(KgmendError):
    """A fault in a request, where 400 is not the status that fits."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def megabytes(size: int) -> str:
    return f"{size / MEGABYTE:,g} MB"
