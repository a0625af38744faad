"""Failures in the shape that OpenAI's clients read."""

import logging
from collections.abc import Mapping

from aiohttp import web
from pydantic import ValidationError

from chaos.api.limits import BUSY, OverLimit
from chaos.domain.bounded_json import TooManyValuesError
from chaos.domain.errors import Refusal
from chaos.store.locks import LockedError

log = logging.getLogger(__name__)

_TYPES = {401: "authentication_error", 429: "rate_limit_error", 500: "server_error", 503: "server_error"}


class ApiError(Exception):
    def __init__(self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        kind = _TYPES.get(status, "invalid_request_error")
        self.status, self.headers = status, headers
        self.body = {"error": {"message": message, "type": kind, "param": None, "code": code}}

    def response(self) -> web.Response:
        return web.json_response(self.body, status=self.status, headers=self.headers)


def explained(error: Exception) -> ApiError:
    """What a caller may be told. The cause of an unexpected failure is only logged: it may name a path."""
    match error:
        case ApiError():
            return error
        case OverLimit():
            # Within a client's few retries a slot may come free, but a budget stays spent.
            headers = {"Retry-After": "1"} if error.reason == BUSY else {"X-Should-Retry": "false"}
            return ApiError(429, error.reason, str(error), headers)
        case Refusal():
            return ApiError(413 if error.reason == "long_message" else 400, error.reason, str(error))
        case web.HTTPRequestEntityTooLarge():
            return ApiError(413, "large_body", "The request's body is too large. The limit is 4 MiB.")
        case TooManyValuesError():
            return ApiError(400, "invalid_request", str(error))
        case web.HTTPTooManyRequests():
            return ApiError(429, "wrong_tokens", error.reason, {"Retry-After": error.headers["Retry-After"]})
        case web.RequestPayloadError() | ConnectionError():
            return ApiError(400, "invalid_request", "The request's body could not be read.")
        case LockedError():
            return ApiError(503, "locked", "The database is busy. Try again.", {"Retry-After": "1"})
    log.error("a call to the API failed", exc_info=error)
    return ApiError(500, "failed", "Chaos could not answer. Its log says why.")


def invalid(error: ValidationError) -> ApiError:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"])) or "The body"
    return ApiError(400, "invalid_request", f"{place}: {first['msg']}.")
