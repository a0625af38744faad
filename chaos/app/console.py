"""Put the console together, inside the service or alone."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial

from aiohttp import web

from chaos.app.api import api_routes
from chaos.app.wiring import App
from chaos.config.tokens import own_token
from chaos.console.dependencies import Dependencies
from chaos.console.health import Health
from chaos.console.listing import Listing
from chaos.console.server import application, running
from chaos.console.sessions import Sessions
from chaos.domain.errors import ChaosError
from chaos.platforms.protocol import Platform
from chaos.services.embedding.files import cached_folder, missing_files
from chaos.services.model import configured_models
from chaos.store.database import WAIT_SECONDS, Database
from chaos.workflows.triage.judging import Triage

log = logging.getLogger(__name__)

TOKEN_FILE = "console_token"


async def serve_alone(app: App, stop: asyncio.Event) -> None:
    """Serve until `stop` is set. It takes no lock and does no job, so a `listen` may run beside it."""
    async with AsyncExitStack() as stack:
        triage, fault = None, ""
        try:
            triage = await stack.enter_async_context(app.triage(app.repo_path))
        except ChaosError as error:  # An operator whose agent cannot run needs the other pages most.
            fault = app.mask(str(error))
            log.error("the agent cannot run, so the console cannot try messages", extra={"error": fault})
        await stack.enter_async_context(serving(app, triage, (), fault))
        if triage and triage.models:
            await triage.servers.refresh()
        app.database.spare_this_thread()
        log.info("ready")
        await stop.wait()


@asynccontextmanager
async def serving(
    app: App, triage: Triage | None, platforms: Sequence[Platform], fault: str = ""
) -> AsyncIterator[web.Application]:
    settings, filing = app.settings, app.filing()
    host, port = settings.console_host, settings.console_port
    token, token_place = _token(app)
    with closing(Database(app.home.database)) as database:
        known = dict.fromkeys(settings.platforms) | {platform.name: platform for platform in platforms}
        deps = Dependencies(
            database=database,
            health=Health(database, known, [model.label for model in configured_models(settings)]),
            access=app.access,
            memory=app.memory,
            listing=Listing(app.home, app.mask),
            commit=partial(app.database.commit, seconds=WAIT_SECONDS),
            filing=filing,
            silent_filing=app.silent_filing,
            requests=app.requests,
            withheld=app.withheld,
            questions=app.maintainer_commands.questions,
            problems=app.problems,
            problem_filing=app.problem_filing,
            look_up_issue=app.look_up_issue,
            settings=settings,
            not_set_up=partial(_not_set_up, app),
            mask=app.mask,
            wording=app.wording,
            conversations=app.conversations_on(triage) if triage else None,
            sandbox="failed" if triage is None else "on" if app.launcher.sandboxed else "off",
            fault=fault,
        )
        async with api_routes(app, deps.conversations) as api:
            site = application(deps, Sessions(token, port), api)
            async with running(site, host, port):
                address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
                log.info("the console is listening", extra={"address": address, "sign_in_with": token_place})
                yield site


def _not_set_up(app: App) -> list[str]:
    settings = app.settings
    is_ready = {
        "model": bool(configured_models(settings)),
        "repository": app.repo_path is not None,
        "github": settings.can_file,
        "embedding": app.embedder is not None and bool(settings.embedding_model or not missing_files(cached_folder())),
    }
    return [name for name, ready in is_ready.items() if not ready]


def _token(app: App) -> tuple[str, str]:
    """The token, and where the operator finds it."""
    configured = app.settings.console_token
    place = "CONSOLE_TOKEN" if configured else str(app.home.state / TOKEN_FILE)
    return own_token(app.home, TOKEN_FILE, configured, app.mask), place
