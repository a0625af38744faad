"""The API's routes and their one gate. They share the console's port, and nothing else with it."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from aiohttp import web
from aiohttp.typedefs import Handler

from chaos.api.errors import ApiError, explained
from chaos.platforms.token_guard import TokenGuard, bearer_token

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Routes:
    guard: TokenGuard
    handlers: Mapping[str, tuple[str, Handler]]
    """By path, the method and its handler."""

    @web.middleware
    async def serve(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path not in self.handlers and not request.path.startswith("/v1/"):
            return await handler(request)
        try:
            return await self._answer(request)
        except Exception as error:  # The per-request boundary: the caller gets an error that its client understands.
            return explained(error).response()

    async def _answer(self, request: web.Request) -> web.StreamResponse:
        if not await self.guard.accepts(request, bearer_token(request)):
            log.warning("a call to the API was refused", extra={"peer": request.remote})
            raise ApiError(401, "invalid_api_key", "Send API_TOKEN as a Bearer token.", {"WWW-Authenticate": "Bearer"})
        if request.path not in self.handlers:
            raise ApiError(404, "unknown_url", f"The routes are {', '.join(self.handlers)}.")
        method, handler = self.handlers[request.path]
        if request.method != method:
            raise ApiError(405, "wrong_method", f"Use {method}.", {"Allow": method})
        if (request.content_length or 0) > request.client_max_size:
            raise web.HTTPRequestEntityTooLarge(request.client_max_size, request.content_length or 0)
        return await handler(request)
