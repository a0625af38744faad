"""Render `templates/console/`. Every value is escaped, the wording included."""

import re
import secrets
from datetime import datetime
from functools import partial
from urllib.parse import urlencode

from aiohttp import web
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from chaos.config.home import SHIPPED
from chaos.config.wording import Wording
from chaos.console.replies import as_shown
from chaos.console.sessions import Sessions
from chaos.domain.errors import Refusal
from chaos.domain.text import Language, clip
from chaos.workflows.maintainers.problems import ProblemError

FOLDER = SHIPPED / "templates" / "console"
LANGUAGE_COOKIE = "chaos_language"
YEAR = 365 * 24 * 3600
_ANCHOR = re.compile(r" \{[#.][^\s{}]+\}$", re.MULTILINE)


def redirect(path: str) -> web.Response:
    return web.Response(status=303, headers={"Location": path})


class Pages:
    def __init__(self, wording: Wording, sessions: Sessions) -> None:
        self.sessions = sessions
        self._wording = wording
        self._jinja = Environment(
            loader=FileSystemLoader(FOLDER),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._jinja.filters.update(clip=clip, when=_when, figure="{:,}".format, compact=_compact)
        self._jinja.filters.update(as_shown=as_shown, status_in=_status_in, without_anchors=partial(_ANCHOR.sub, ""))
        self._jinja.tests.update(web_address=lambda url: url.startswith(("https://", "http://")))

    def render(self, request: web.Request, name: str, /, status: int = 200, **values: object) -> web.Response:
        language, session = _language(request), self.sessions.of(request)
        done = request.query.get("done", "")
        shared = {
            "language": language,
            "t": partial(self._say, language),
            "about": partial(self._about, language),
            "link": partial(_link, request),
            "section": request.path.strip("/").partition("/")[0] or "overview",
            "csrf": session.csrf if session else "",
            "once": secrets.token_hex(8),
            "done": done if self._wording.has(f"console/{language}/done_{done}") else "",
            "error": "",
        }
        if isinstance(error := values.get("error"), Refusal):
            values["error"] = self._say(language, f"refused_{error.reason}", **error.values)
        elif isinstance(error, ProblemError):
            values["error"] = error.said.text(self._wording, language)
        text = self._jinja.get_template(f"{name}.html").render(shared | values)
        response = web.Response(text=text, status=status, content_type="text/html")
        if request.query.get("lang") == language:
            response.set_cookie(LANGUAGE_COOKIE, language, max_age=YEAR, httponly=True, samesite="Strict")
        return response

    def _say(self, language: Language, key: str, /, **values: object) -> str:
        return self._wording.render(f"console/{language}/{key}", **values)

    def _about(self, language: Language, platform: str, key: str, /, **values: object) -> str:
        """A platform that the bridge brings has no words of its own, and goes by the name that it was given."""
        template = f"platforms/{language}/{platform}_{key}"
        return self._wording.render(template, **values) if self._wording.has(template) else platform


def _language(request: web.Request) -> Language:
    chosen = request.query.get("lang") or request.cookies.get(LANGUAGE_COOKIE)
    return "zh" if (chosen or request.headers.get("Accept-Language", "")).lower().startswith("zh") else "en"


def _link(request: web.Request, /, **changes: object) -> str:
    """This page, with some of its query changed. An empty value is left out."""
    values = {**request.query, "done": "", "removed": "", "lang": "", **changes}
    page = "/".join(request.rel_url.raw_path.split("/")[:3])  # Without an action, which only takes a POST.
    return f"/{page.lstrip('/')}?" + urlencode(
        {name: value for name, value in values.items() if value}, errors="replace"
    )


def _when(moment: float, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    return datetime.fromtimestamp(moment).astimezone().strftime(form)


def _status_in(fault: str) -> int:
    """The HTTP status with which a model's fault begins, or 0."""
    return int(found[1]) if (found := re.search(r"\bHTTP (\d{3})", fault)) else 0


def _compact(count: float) -> str:
    size, unit = next(((size, unit) for size, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if count >= size), (1, ""))
    return f"{count / size:.1f}".removesuffix(".0") + unit
