"""Bounded, cached HTTP requests that stay under one URL prefix."""

import email.utils
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx

from kgmend.errors import KgmendError
from kgmend.outputs import replacing

T = TypeVar("T")
R = TypeVar("R")
_WORTH_RETRYING = {408, 429, 500, 502, 503, 504}
_ABSENT = {404, 410}


@dataclass(frozen=True)
class Limits:
    seconds: float = 60.0
    """For one answer, from connecting to its last byte."""
    attempts: int = 4
    first_pause: float = 0.5
    longest_pause: float = 120.0
    redirects: int = 5
    answer_bytes: int = 200_000_000
    concurrent: int = 4
    cache_seconds: float = 7 * 24 * 3600


@dataclass(frozen=True)
class Answer:
    url: str
    media_type: str
    body: bytes


class _TryAgain(Exception):
    def __init__(self, cause: str, pause: float | None = None) -> None:
        super().__init__(cause)
        self.pause = pause


def cache_folder() -> Path:
    """`KGMEND_CACHE`, or `kgmend` in the user's cache folder."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kgmend")
    return Path(os.environ.get("KGMEND_CACHE") or default)


class Client:
    """Talks to the host of `prefix` and to no other. Logins come from `~/.netrc`."""

    def __init__(self, prefix: str, limits: Limits | None = None) -> None:
        try:
            self.home = httpx.URL(prefix)
        except httpx.InvalidURL as error:
            raise KgmendError(f"{prefix}: not a valid URL: {error}") from error
        if self.home.userinfo:
            raise KgmendError(f"{self.home.host}: a login in a URL would be saved with the pipeline. Use ~/.netrc.")
        self.limits = limits or Limits()
        auth = httpx.NetRCAuth() if (Path.home() / ".netrc").is_file() else None
        self.http = httpx.Client(timeout=self.limits.seconds, auth=auth, headers={"User-Agent": "kgmend"})

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """The results in order, a few at a time. The first failure stops the rest."""
        with ThreadPoolExecutor(self.limits.concurrent) as pool:
            return list(pool.map(work, items))

    def cached(self, url: str, accept: str, form: Mapping[str, str] | None, parse: Callable[[Answer], R]) -> R:
        """Parse an answer from the disk cache or the server. Only an answer that parses is kept."""
        path = cache_folder() / hashlib.sha256(json.dumps([url, accept, form]).encode()).hexdigest()
        if path.is_file() and time.time() - path.stat().st_mtime < self.limits.cache_seconds:
            final_url, media_type, body = path.read_bytes().split(b"\n", 2)
            return parse(Answer(final_url.decode(), media_type.decode(), body))
        answer = self.send("POST" if form else "GET", url, {"Accept": accept}, form)
        parsed = parse(answer)
        with replacing(path) as draft:
            draft.write_bytes(f"{answer.url}\n{answer.media_type}\n".encode() + answer.body)
        return parsed

    def send(self, method: str, url: str, headers: dict[str, str], body: Mapping[str, str] | bytes | None) -> Answer:
        """The server's answer. A GET of something that does not exist gives one with no media type and no body."""
        for attempt in range(1, self.limits.attempts + 1):
            try:
                return self._follow(method, url, headers, body)
            except (httpx.RequestError, _TryAgain) as error:
                asked = error.pause if isinstance(error, _TryAgain) else None
                pause = self.limits.first_pause * 2 ** (attempt - 1) if asked is None else asked
                cause = str(error) or type(error).__name__
                if pause > self.limits.longest_pause:
                    raise KgmendError(f"{url}: {cause}, and the server asks to wait {pause:.0f} s.") from error
                if attempt < self.limits.attempts:
                    time.sleep(pause)
            except httpx.InvalidURL as error:
                raise KgmendError(f"{url}: not a valid URL: {error}") from error
        raise KgmendError(f"{url}: no answer after {self.limits.attempts} attempts: {cause}.")

    def _follow(self, method: str, url: str, headers: dict[str, str], body: Mapping[str, str] | bytes | None) -> Answer:
        target = httpx.URL(url)
        content, form = (body, None) if isinstance(body, bytes) else (None, body)
        for _ in range(self.limits.redirects + 1):
            if not self._is_home(target):
                raise KgmendError(f"{url}: leads to {target}, outside {self.home}, which is all that was allowed.")
            with self.http.stream(method, target, headers=headers, content=content, data=form) as response:
                if not response.has_redirect_location:
                    return self._read(response, method)
                target = target.join(response.headers["Location"])
        raise KgmendError(f"{url}: more than {self.limits.redirects} redirects.")

    def _is_home(self, url: httpx.URL) -> bool:
        secure_enough = url.scheme in (self.home.scheme, "https")
        return secure_enough and (url.host, url.port) == (self.home.host, self.home.port)

    def _read(self, response: httpx.Response, method: str) -> Answer:
        status = f"HTTP {response.status_code} {response.reason_phrase}"
        if response.status_code in _WORTH_RETRYING:
            raise _TryAgain(status, _retry_after(response.headers.get("Retry-After")))
        if response.status_code in _ABSENT and method == "GET":
            return Answer(str(response.url), "", b"")
        # Virtuoso answers a query that ran out of time with part of the result and this header.
        if response.status_code == 206 or "X-SQL-State" in response.headers:
            raise KgmendError(f"{response.url}: the server sent only part of the answer.")
        deadline, body = time.monotonic() + self.limits.seconds, bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > self.limits.answer_bytes:
                raise KgmendError(f"{response.url}: the answer is larger than {self.limits.answer_bytes:,} bytes.")
            if time.monotonic() > deadline:
                raise _TryAgain(f"the answer took more than {self.limits.seconds:g} s")
        if not response.is_success:
            raise KgmendError(f"{response.url}: {status}: {body[:200].decode(errors='replace')!r}")
        media_type = response.headers.get("Content-Type", "application/octet-stream").partition(";")[0].strip()
        return Answer(str(response.url), media_type, bytes(body))


def _retry_after(header: str | None) -> float | None:
    if header and header.isdigit():
        return float(header)
    date = email.utils.parsedate_tz(header) if header else None
    return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else None
