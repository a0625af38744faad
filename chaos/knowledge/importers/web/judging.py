"""Deciding what a crawl means for the pages that were imported before. An outage must not pass for a change."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.keeping.parts import Outline
from chaos.knowledge.importers.web.crawler import Crawl, Visit
from chaos.knowledge.importers.web.scope import identity

Known = Mapping[str, Outline]
"""The pages that are in memory, by identity."""

_ADVICE = {
    "HTTP 401": " If it needs a login, import https://NAME:PASSWORD@HOST/PATH.",
    "no text": " If JavaScript draws its pages, import the folder of their sources with --url.",
}


@dataclass(frozen=True)
class Plan:
    visits: dict[str, Visit]
    """Those that still have a document are to be written."""
    gone: list[str]


def judge(crawl: Crawl, start: str, known: Known, outlines: Known) -> Plan:
    """`outlines` are those of the pages just read. Raises if nothing may be changed."""
    visits = _without_copies(crawl.visits, known, outlines)
    for key in known.keys() & visits.keys():
        target = identity(end.url) if visits[key].redirect and (end := crawl.end_of(visits[key].url)) else ""
        if target in outlines and known[key].opening & outlines[target].opening:
            visits[key] = replace(visits[key], is_gone=True)
        elif target in visits and visits[target].passed_over == "login page":
            visits[key] = replace(visits[key], is_gone=False, passed_over="login page")
    read = [key for key, visit in visits.items() if visit.document]
    if not (read or (known and outlines)):
        raise ChaosError(_why_empty(crawl.end_of(start)))
    lost = [key for key in known if key in visits and not visits[key].document]
    lost = max(lost, _under_one_new_heading(known, outlines), key=len)
    if 2 * len(lost) > len(known) and not _is_reorganised(crawl, lost, visits, known, outlines):
        raise ChaosError(
            f"Of its {len(known)} imported pages, {len(lost)} now answer with an error, a login or another page. "
            "If the site was rebuilt, run `chaos import --remove` on it and import it again."
        )
    return Plan(visits, [key for key in known if key in visits and visits[key].is_gone and not crawl.stopped])


def _without_copies(visits: Mapping[str, Visit], known: Known, outlines: Known) -> dict[str, Visit]:
    """Of pages with the same words, one is kept. If none had them before, they are a notice shown in their place."""
    alike: dict[str, list[str]] = defaultdict(list)
    for key in outlines:
        alike[visits[key].fingerprint].append(key)
    result = dict(visits)
    for keys in alike.values():
        earlier = [key for key in keys if key in known]
        owners = [key for key in earlier if known[key].opening & outlines[key].opening]
        kept = owners or (earlier or keys)[: len(earlier) < 2]
        for key in set(keys) - set(kept):
            result[key] = Visit(visits[key].url, passed_over="same as another page", is_gone=bool(kept))
    return result


def _under_one_new_heading(known: Known, outlines: Known) -> list[str]:
    """A notice may differ from page to page, as by the address that it names, but it keeps nothing of the page."""
    alike: dict[str, list[str]] = defaultdict(list)
    for key in known.keys() & outlines.keys():
        if outlines[key].heading and not outlines[key].shares_with(known[key]):
            alike[outlines[key].heading].append(key)
    return max((keys for keys in alike.values() if len(keys) > 1), key=len, default=[])


def _is_reorganised(crawl: Crawl, lost: list[str], visits: Mapping[str, Visit], known: Known, outlines: Known) -> bool:
    """The site no longer names the lost pages, and some of what it has now is familiar."""
    familiar = {mark for outline in known.values() for mark in outline.opening}
    has_familiar = any(familiar & outlines[key].opening for key in outlines if visits[key].document)
    return has_familiar and all(visits[key].is_gone and key not in crawl.linked for key in lost)


def _why_empty(start: Visit | None) -> str:
    if start and start.passed_over == "redirect elsewhere":
        return f"It redirects to {start.redirect}, which is not below it. If that is the site, import that address."
    if not start or start.error:
        return start.error if start else "No page could be read."
    why = start.passed_over or "no text"
    return f"No page could be read ({why}).{_ADVICE.get(why, '')}"
