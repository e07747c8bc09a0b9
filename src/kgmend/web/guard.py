"""Who may make a request, and how large it may be."""

import base64
import ipaddress
import secrets
from contextlib import suppress
from urllib.parse import urlsplit

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kgmend.web.limits import Limits, megabytes

_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


class Guard:
    """Without a token, only requests addressed to a loopback name get through."""

    def __init__(self, app: ASGIApp, token: str | None, limits: Limits) -> None:
        self.app, self.token, self.limits = app, token, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_caller(headers)
            _check_origin(headers, scope["path"])
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send_with_headers)
        most = self.limits.upload_bytes if scope["path"].startswith("/api/uploads/") else self.limits.body_bytes
        return await self.app(scope, self._bounded(receive, headers, most), send_with_headers)

    def _check_caller(self, headers: Headers) -> None:
        if self.token:
            if not secrets.compare_digest(_credential(headers.get("authorization", "")), self.token.encode()):
                message = "This server needs its token, as a Bearer token or as the password of any user name."
                raise HTTPException(401, message, {"WWW-Authenticate": 'Basic realm="kgmend", charset="UTF-8"'})
            return
        # A page that points its own name at this machine would otherwise count as the same origin.
        with suppress(ValueError):
            if is_loopback(urlsplit(f"//{headers.get('host', '')}").hostname or ""):
                return
        raise HTTPException(403, "The Host header must name a loopback address. Other names need a --token.")

    def _bounded(self, receive: Receive, headers: Headers, most: int) -> Receive:
        deadline, size, is_whole = anyio.current_time() + self.limits.body_seconds, 0, False
        too_large = HTTPException(413, f"The request is larger than the limit of {megabytes(most)}.")

        async def bounded() -> Message:
            nonlocal size, is_whole
            if is_whole:
                return await receive()
            if int(headers.get("content-length", 0)) > most:
                raise too_large
            with anyio.CancelScope(deadline=deadline):
                message = await receive()
                size, is_whole = size + len(message.get("body", b"")), not message.get("more_body")
                if size > most:
                    raise too_large
                return message
            raise HTTPException(408, f"The request took more than {self.limits.body_seconds:g} seconds to arrive.")

        return bounded


def _check_origin(headers: Headers, path: str) -> None:
    """Browsers leave Origin out of plain GETs, and send Sec-Fetch-Site instead. A link may still open the page."""
    is_foreign = "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")
    if is_foreign or (path != "/" and headers.get("sec-fetch-site", "none") not in ("none", "same-origin")):
        raise HTTPException(403, "Requests from other web pages are refused.")


def _credential(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.encode("latin-1") if scheme.lower() == "bearer" else b""
