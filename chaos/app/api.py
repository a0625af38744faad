"""Put the API together: on the console's port, or as `chaos mcp`. The MCP SDK is loaded only for these."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp.typedefs import Middleware

from chaos.app.wiring import App
from chaos.domain.errors import ChaosError
from chaos.platforms.token_guard import TokenGuard
from chaos.store.activity import Activity
from chaos.store.problems import ProblemTable
from chaos.workflows.inbox.consulting import Consulting
from chaos.workflows.inbox.conversation import Conversations
from chaos.workflows.inbox.gates import Gates
from chaos.workflows.triage.judging import Triage

log = logging.getLogger(__name__)

REFRESH_SECONDS = 30


@asynccontextmanager
async def api_routes(app: App, conversations: Conversations | None) -> AsyncIterator[list[Middleware]]:
    """There are none without API_TOKEN, or where the agent cannot run."""
    if not (app.settings.api_token and conversations):
        yield []
        return
    from chaos.api.completions import Completions
    from chaos.api.limits import Limits
    from chaos.api.mcp_http import mcp_handler
    from chaos.api.mcp_tools import KnowledgeTools, mcp_server
    from chaos.api.routes import Routes

    gates = Gates(app.settings, app.counters, app.messages, app.outbox, app.wording)
    consulting, limits = Consulting(conversations), Limits(gates, app.database, app.settings.concurrent_runs)
    completions, knowledge = Completions(consulting, limits), KnowledgeTools(consulting, app.launcher.sandboxed, limits)
    async with mcp_handler(mcp_server(knowledge.tools, app.wording, app.settings.product)) as mcp:
        handlers = {
            "/v1/chat/completions": ("POST", completions.complete),
            "/v1/models": ("GET", completions.models),
            "/mcp": ("POST", mcp),
        }
        yield [Routes(TokenGuard(app.settings.api_token.get_secret_value()), handlers).serve]


async def serve_stdio(app: App) -> None:
    """Serve until standard input ends. It takes no lock, so a `listen` may run beside it."""
    from chaos.api.mcp_stdio import serve_standard_input
    from chaos.api.mcp_tools import KnowledgeTools, ProblemTools, mcp_server

    if app.embedder:
        app.embedder.start()  # It loads while the repository is read.
    async with app.triage(app.repo_path) as triage:
        knowledge = KnowledgeTools(Consulting(app.conversations_on(triage)), app.launcher.sandboxed, None)
        problems = ProblemTools(knowledge, ProblemTable(app.database), app.reports, Activity(app.database))
        server = mcp_server([*knowledge.tools, *problems.tools], app.wording, app.settings.product)
        refreshing = asyncio.create_task(_keep_current(triage))
        try:
            await serve_standard_input(server)
        finally:
            refreshing.cancel()


async def _keep_current(triage: Triage) -> None:
    """An editor keeps its server for days, while the source moves on."""
    if triage.models:
        await triage.servers.refresh()
    while repository := triage.sources.repository:
        await asyncio.sleep(REFRESH_SECONDS)
        try:
            await asyncio.to_thread(repository.refresh)
        except (ChaosError, OSError):
            log.warning("the repository could not be read again", exc_info=True)
