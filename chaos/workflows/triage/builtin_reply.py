"""The host's side of a reply without a model: what the built-in reasoner is told, and its offer in words. No I/O."""

from typing import Any, NamedTuple

from chaos.config.wording import Wording
from chaos.domain.evidence import Evidence, Issue, MemoryHit
from chaos.domain.messages import Message
from chaos.domain.text import Language, clip
from chaos.knowledge.memory.excerpts import excerpt, readable
from chaos.knowledge.memory.hits import TITLE_STEP
from chaos.knowledge.tracker.issue_text import without_links, workaround_in
from chaos.platforms.plain_text import without_long_anchor


class _Workaround(NamedTuple):
    title: str
    text: str
    is_maintainers: bool


def found_in(message: Message, evidence: Evidence) -> dict[str, Any]:
    """What `chaos.agent.offers.offer` chooses from, as JSON.

    `whole`, `least` and `workaround` are sizes: of a passage, of its shortest excerpt, and of a workaround's.
    """
    return {
        "text": message.text[:1000],
        "query": evidence.query[:4000],
        "is_follow_up": evidence.subject is not None,
        "passages": [
            {
                # Each row of a FAQ is an answer of its own, and one that has no address is on no page.
                "page": hit.url.partition("#")[0] or f"{hit.path} {hit.title}",
                "strength": hit.strength,
                "is_trusted": hit.trust == "trusted",
                "has_link": bool(hit.url),
                "whole": _size(readable(hit.text, evidence.query)),
                "least": _size(excerpt(hit.text, evidence.query, 0, 0)),
                "was_tried": evidence.was_tried(hit.title),
            }
            for hit in evidence.memory
        ],
        "issues": [
            {
                "id": hit.issue.id,
                "strength": hit.strength,
                "workaround": _size(excerpt((workaround := _workaround(hit.issue)).text, evidence.query, 0, 0)),
                "was_tried": evidence.was_tried(workaround.title),
            }
            for hit in evidence.issues
        ],
        "code": [
            {"path": hit.path, "strength": hit.strength, "is_pinpointed": hit.is_pinpointed} for hit in evidence.code
        ],
    }


def worded(
    wording: Wording, language: Language, kind: str, offer: dict[str, Any], evidence: Evidence
) -> tuple[str, tuple[str, ...]]:
    """The reply, and the titles of what it gives to try. The reply is empty for a report with nothing to try."""

    def say(key: str, **values: object) -> str:
        return wording.say(language, key, kind=kind, is_clear=offer["is_clear"], **values)

    code = [hit for hit in evidence.code if hit.path in offer["named_code"]]
    parts = [say("builtin_code", code=code)] if code else []
    titles: tuple[str, ...] = ()
    if offer["workaround"]:
        issue = next(hit.issue for hit in evidence.issues if hit.issue.id == offer["issue"])
        title, text, is_maintainers = _workaround(issue)
        text, titles = excerpt(text, evidence.query, *offer["room"]), (title,)
        parts.append(say("builtin_workaround", issue=issue, text=text, is_maintainers=is_maintainers))
    elif offer["quote"] is not None:
        hit = evidence.memory[offer["quote"]]
        text, titles = excerpt(hit.text, evidence.query, *offer["room"]), (hit.title,)
        parts.append(say("builtin_quote", hit=hit, title=_heading(hit), text=text, link=without_long_anchor(hit.url)))
    elif pages := [evidence.memory[place] for place in offer["pages"]]:
        titles = tuple(hit.title for hit in pages)
        parts.append(say("builtin_pages", pages=[(_short_title(hit), without_long_anchor(hit.url)) for hit in pages]))
    elif kind == "question" and not code:
        parts.append(say("builtin_nothing", has_issue=bool(offer["issue"])))
    if titles and kind != "question":
        parts.append(say("builtin_did_it_help"))
    return "\n".join(parts), titles


def marked(reply: str, mark: str) -> str:
    """The mark shares the last line only with a sentence, so that it is never copied with a link or a command."""
    if not (reply and mark):
        return reply or mark
    return f"{reply}{' ' * reply[-1].isascii()}{mark}" if reply[-1] in ".?!。？！" else f"{reply}\n{mark}"


def _size(text: str) -> tuple[int, int]:
    """In characters and lines."""
    return len(text), len(text.splitlines())


def _heading(hit: MemoryHit) -> str:
    """Nothing, where the title is only the text's own opening, as that of a remembered note is."""
    opening = hit.title.rstrip("…。.")
    return "" if not hit.url and hit.text.startswith(opening) else _short_title(hit)


def _short_title(hit: MemoryHit) -> str:
    """The page and the nearest heading."""
    page, *headings = hit.title.split(TITLE_STEP)
    return TITLE_STEP.join(clip(part, 60) for part in (page, *headings[-1:]))


def _workaround(issue: Issue) -> _Workaround:
    """Anyone can write an issue or a comment, so only a maintainer's keeps its links. After a release, one upgrades."""
    title, comment = f"#{issue.id} {issue.title}", issue.workaround
    if issue.released_in:
        return _Workaround(title, "", False)
    if comment and comment.is_maintainers:
        return _Workaround(title, comment.text, True)
    return _Workaround(title, workaround_in(issue.body) or without_links(comment.text if comment else ""), False)
