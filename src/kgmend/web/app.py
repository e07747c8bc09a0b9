"""The web application."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from kgmend.errors import KgmendError
from kgmend.web import transfers
from kgmend.web.endpoint import protocol
from kgmend.web.enrich import routes as enrich
from kgmend.web.guard import Guard
from kgmend.web.jobs import JobState
from kgmend.web.limits import Refusal
from kgmend.web.reason import routes as reason
from kgmend.web.workbench import Bench, Workbench

_STATIC = Path(__file__).with_name("static")
Half = Literal["enrich", "reason"]
jobs = APIRouter(prefix="/api/jobs", tags=["Background work"])


class Problem(BaseModel):
    detail: str


@jobs.get("/{half}")
def job_state(bench: Bench, half: Half) -> JobState | None:
    """The job that is running, or else the last one."""
    return bench.lanes[half].snapshot()


@jobs.delete("/{half}", status_code=204)
def cancel_job(bench: Bench, half: Half) -> None:
    """Cancel the running job, or dismiss the last one."""
    bench.lanes[half].cancel()


def create_app(bench: Workbench, token: str | None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        bench.close()

    app = FastAPI(
        title="kgmend",
        version=version("kgmend"),
        lifespan=lifespan,
        responses={"4XX": {"model": Problem, "description": "A refusal, with its cause."}},
        # FastAPI's own documentation pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
    )
    app.state.bench = bench
    app.add_middleware(Guard, token=token, limits=bench.limits)
    for router in (protocol.router, transfers.router, enrich.router, reason.router, jobs):
        app.include_router(router)
    # Browsers run no module of another type, and Windows' registry may name one.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.exception_handler(KgmendError)
    @app.exception_handler(ClientDisconnect)
    async def refuse(_: Request, error: Exception) -> JSONResponse:
        return JSONResponse(
            {"detail": bench.folder.describe(error)}, error.status if isinstance(error, Refusal) else 400
        )

    @app.exception_handler(RequestValidationError)
    async def refuse_malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        causes = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:5]]
        return JSONResponse({"detail": " ".join(causes)}, 422)

    return app
