"""Read what a browser sends."""

import re

from aiohttp import web

from chaos.domain.errors import Refusal
from chaos.domain.text import well_formed

LONGEST_QUERY = 200


async def fields(request: web.Request) -> list[tuple[str, str]]:
    try:
        sent = (await request.post()).items()
    except (ValueError, LookupError):
        raise web.HTTPBadRequest from None
    return [(well_formed(name), well_formed(value)) for name, value in sent if isinstance(value, str)]


async def field(request: web.Request, name: str) -> str:
    return next(iter(await ticked(request, name)), "")


def query(request: web.Request, name: str) -> str:
    return well_formed(request.query.get(name, "")).strip()[:LONGEST_QUERY]


def number(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,17}", text):
        raise Refusal(f"{text[:40]!r} is not a whole number from 1 up.", "not_a_number", text=text[:40])
    return int(text.lstrip("0"))


def position(request: web.Request, name: str, default: int) -> int:
    """Where a page of a list begins."""
    return number(given) if (given := query(request, name)) else default


async def ticked(request: web.Request, name: str) -> list[str]:
    return [value for each, value in await fields(request) if each == name]


def issue_number(text: str) -> int:
    return number(text.strip().removeprefix("#"))
