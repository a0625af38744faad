"""Put the pages behind the gate, and serve them."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager

from aiohttp import web
from aiohttp.typedefs import Middleware

from chaos.console.access import Access, add_headers
from chaos.console.dependencies import Dependencies
from chaos.console.memory import MemoryPages
from chaos.console.monitoring import Monitoring
from chaos.console.needs import NeedPages
from chaos.console.overview import Overview
from chaos.console.pages import FOLDER, Pages
from chaos.console.problems import ProblemPages
from chaos.console.quality import QualityPages
from chaos.console.questions import QuestionPages
from chaos.console.requests import RequestPages
from chaos.console.runs import RunPages
from chaos.console.sessions import Sessions
from chaos.console.submissions import Submissions
from chaos.console.trying import Trying
from chaos.platforms.ports import serving

MAX_BODY_BYTES = 4 * 1024 * 1024
"""The longest message fits, at the twelve bytes that a form may spend on a character."""
MAX_FORM_FIELDS = 5000


def application(deps: Dependencies, sessions: Sessions, in_front: Sequence[Middleware] = ()) -> web.Application:
    """`in_front` may answer a request before the console's gate sees it."""
    pages = Pages(deps.wording, sessions)
    access = Access(pages)
    submissions = Submissions(pages, access.explain_errors)
    middlewares = *in_front, access.explain_errors, access.guard, submissions.run_once
    app = web.Application(client_max_size=MAX_BODY_BYTES, client_max_fields=MAX_FORM_FIELDS, middlewares=middlewares)
    app.on_response_prepare.append(add_headers)
    app.on_shutdown.append(submissions.stop)
    app.add_routes(submissions.routes())
    app.add_routes([*access.routes(), *Monitoring(deps).routes(), web.get("/console.css", _stylesheet)])
    work = NeedPages, QuestionPages, ProblemPages, RunPages, RequestPages, MemoryPages
    for section in (Overview, *work, QualityPages, Trying):
        app.add_routes(section(deps, pages).routes())
    return app


async def _stylesheet(request: web.Request) -> web.FileResponse:
    return web.FileResponse(FOLDER / "console.css")


def running(app: web.Application, host: str, port: int) -> AbstractAsyncContextManager[None]:
    return serving(web.AppRunner(app, access_log=None, shutdown_timeout=0.2), host, port, "The console", "CONSOLE")
