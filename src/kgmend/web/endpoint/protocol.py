"""`/sparql`."""

from typing import Any
from urllib.parse import parse_qs

from fastapi import APIRouter, Request, Response

from kgmend.errors import KgmendError
from kgmend.web.endpoint import results
from kgmend.web.endpoint.predicted import Predictions
from kgmend.web.endpoint.stated import READ_ONLY, StatedFacts
from kgmend.web.limits import Refusal
from kgmend.web.workbench import Bench

router = APIRouter(tags=["SPARQL"])
_FORM, _DIRECT = "application/x-www-form-urlencoded", "application/sparql-query"
_FIELDS = {
    "query": {"type": "string", "description": "A SPARQL 1.1 query."},
    "predict": {"type": "boolean", "description": "Add predicted answers, and ?score, ?known and ?label to each row."},
    "top": {"type": "integer", "minimum": 0, "default": 10, "description": "How many predicted answers."},
}
_PARAMETERS = {"parameters": [{"name": name, "in": "query", "schema": schema} for name, schema in _FIELDS.items()]}
_BODIES = {_FORM: {"schema": {"type": "object", "properties": _FIELDS}}, _DIRECT: {"schema": {"type": "string"}}}
_DESCRIBED: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {name: {} for name in results.TABLE_FORMATS | results.GRAPH_FORMATS}}},
}


@router.get("/sparql", operation_id="query_by_get", openapi_extra=_PARAMETERS, **_DESCRIBED)
@router.post("/sparql", openapi_extra=_PARAMETERS | {"requestBody": {"content": _BODIES}}, **_DESCRIBED)
async def query(request: Request, bench: Bench) -> Response:
    """The SPARQL 1.1 Protocol, on the open model."""
    fields, limits = await _fields(request), bench.limits
    if "update" in fields:
        raise KgmendError(READ_ONLY)
    text, accept = _only(fields, "query"), request.headers.get("accept", "")
    if len(text) > limits.query_characters:
        raise Refusal(f"The query has {len(text):,} characters; the limit is {limits.query_characters:,}.", 413)
    # rdflib sends the name that it gives the default graph.
    names_graphs = bool({*fields.get("default-graph-uri", [])} - {"", "urn:x-rdflib:default"}) or any(
        fields.get("named-graph-uri", [])
    )
    predict, top = _only(fields, "predict", "false").lower(), _only(fields, "top", "10")
    if predict not in ("true", "false", "1", "0") or not (top.isdecimal() and len(top) < 10):
        raise KgmendError("predict must be true or false, and top a whole number from 0 to 999,999,999.")
    model = bench.models.opened().path
    if predict in ("true", "1"):
        if names_graphs:
            raise KgmendError("Predictions are made for the default graph, not for named ones.")
        reply = await bench.workers.run(model, Predictions, Predictions.answer, text, int(top), accept, limits)
    elif "top" in fields:
        raise KgmendError("top limits predicted answers, so it needs predict=true.")
    else:
        reply = await bench.workers.run(model, StatedFacts, StatedFacts.answer, text, accept, names_graphs, limits)
    return Response(reply.body, media_type=reply.media_type, headers={"Vary": "Accept"})


async def _fields(request: Request) -> dict[str, list[str]]:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "application/sparql-update":
        raise KgmendError(READ_ONLY)
    if request.method == "POST" and kind not in (_FORM, _DIRECT):
        raise Refusal(f"The Content-Type of a POST must be {_FORM} or {_DIRECT}.", 415)
    try:
        body = (await request.body()).decode() if request.method == "POST" else ""
        encoded = f"{request.scope['query_string'].decode()}&{body if kind == _FORM else ''}"
        fields = parse_qs(encoded, keep_blank_values=True, errors="strict")
    except UnicodeDecodeError as error:
        raise KgmendError("The request is not UTF-8 text.") from error
    if body and kind == _DIRECT:
        fields.setdefault("query", []).append(body)
    return fields


def _only(fields: dict[str, list[str]], name: str, default: str | None = None) -> str:
    values = fields.get(name, [default] if default else [])
    if len(values) != 1:
        raise KgmendError(f"A request needs exactly one {name} parameter, and this one has {len(values)}.")
    return values[0]
