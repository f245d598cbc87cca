"""Reading requests and writing replies. One pydantic call is much quicker than FastAPI's parameters."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar
from urllib.parse import parse_qs

import msgspec
from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import Response

from watchnext.fields import BadRows, TooLarge

MAX_BODY_BYTES = 8 * 2**20

Model = TypeVar("Model", bound=BaseModel)


class Strict(BaseModel, extra="forbid"):
    """Also the parameters of a route that takes none."""


def reply(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(content), status, headers, "application/json")


async def read_body(request: Request) -> bytes:
    if request.scope["query_string"]:
        read_query(request, Strict)
    size, chunks = 0, []
    if int(request.headers.get("content-length", 0)) <= MAX_BODY_BYTES:
        async for chunk in request.stream():
            chunks.append(chunk)
            if (size := size + len(chunk)) > MAX_BODY_BYTES:
                break
        else:
            return b"".join(chunks)
    raise TooLarge(f"A body may have up to {MAX_BODY_BYTES} bytes. Send smaller batches.")


@cache
def _repeatable(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(name for name, field in model.model_fields.items() if field.default == ())


def read_query(request: Request, model: type[Model]) -> Model:
    try:
        given: dict[str, Any] = parse_qs(request.scope["query_string"].decode(), True, errors="strict")
    except UnicodeDecodeError:
        raise BadRows.at(None, None, "the query string is not UTF-8") from None
    for name in given.keys() - _repeatable(model):
        if len(given[name]) > 1 and name in model.model_fields:
            raise BadRows.at(None, name, "given more than once")
        given[name] = given[name][0]
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise BadRows.of(error) from None


async def read_json(request: Request, model: type[Model]) -> Model:
    """A request without a body may use the query in its place."""
    if request.scope["query_string"] and request.headers.get("content-length") == "0":
        return read_query(request, model)
    try:
        return model.model_validate_json(await read_body(request) or b"{}")
    except ValidationError as error:
        raise BadRows.of(error) from None


def documented_query(model: type[BaseModel]) -> dict[str, Any]:
    """OpenAPI for a route that calls `read_query`."""
    schema, parameters = model.model_json_schema(), []
    for name, field in schema["properties"].items():
        # A query has no null, and repeats a parameter in place of JSON's other spellings.
        plain = {key: value for key, value in field.items() if key != "anyOf" and value is not None}
        plain |= field.get("anyOf", [{}])[0]
        required = name in schema.get("required", ())
        parameters.append({"name": name, "in": "query", "required": required, "schema": plain})
    return {"parameters": parameters}


def documented_body(kind: Any, batch: bool = False) -> dict[str, Any]:
    """OpenAPI for a route that reads its own body: one object or, with `batch`, also an array."""
    schema = TypeAdapter(kind).json_schema()
    schema = {"anyOf": [schema, {"type": "array", "items": schema}]} if batch else schema
    required = batch or "required" in schema
    return {"requestBody": {"required": required, "content": {"application/json": {"schema": schema}}}}
