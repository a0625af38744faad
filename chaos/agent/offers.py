"""What the built-in reasoner offers for a question, a bug or a wish. The host words it in the person's language.

A search cannot tell when it is right. So a passage is given as the answer only when it stands clear, and otherwise the
person gets pages to choose from.
"""

from typing import Any

from . import thresholds
from .phrases import asks_about_code

Hit = dict[str, Any]


def offer(kind: str, found: dict[str, Any]) -> dict[str, Any]:
    """`kind` is "question", "bug" or "feature", and `found` is what the host's searches gave, best first.

    At most one of `workaround`, `quote` and `pages` is set. The last two hold places in the list of passages.
    """
    is_question = kind == "question"
    issue = _known_issue(is_question, found["issues"])
    named_code = _code_asked_about(is_question, found)
    has_workaround = bool(issue and issue["has_workaround"] and not issue["was_tried"])
    passages = [] if has_workaround else _passages(is_question, found, issue)
    is_clear = _stands_clear(passages)
    if is_question and named_code and not is_clear:
        passages = []
    # A title without a link is no help to anybody, so a passage with no address is quoted even in doubt.
    quoted = passages[0] if passages and (not passages[0]["has_link"] or (is_clear and passages[0]["fits"])) else None
    linked = [] if quoted else [hit["place"] for hit in passages if hit["has_link"]]
    return {
        "stage": "try" if has_workaround or passages else None,
        "issue": issue["id"] if issue else "",
        "is_sure": bool(issue and issue["strength"] >= thresholds.SURE_ISSUE),
        "related": _related(found["issues"]),
        "code": [hit["path"] for hit in _files(found, thresholds.CODE_FOR_REPORT) if hit["is_pinpointed"]],
        "is_answer": bool(quoted) and is_clear,
        "workaround": has_workaround,
        "quote": quoted["place"] if quoted else None,
        "pages": linked[: 1 if is_clear else thresholds.MOST_PAGES],
        "is_clear": is_clear,
        "named_code": named_code,
    }


def _known_issue(is_question: bool, issues: list[Hit]) -> Hit | None:
    bar = thresholds.SURE_ISSUE if is_question else thresholds.POSSIBLE_ISSUE
    return next((hit for hit in issues if hit["strength"] >= bar), None)


def _related(issues: list[Hit]) -> list[str]:
    best = max((hit["strength"] for hit in issues), default=0.0)
    close = [hit["id"] for hit in issues if hit["strength"] >= best * thresholds.RELATED_SHARE]
    return close[: thresholds.MOST_RELATED] if best >= thresholds.POSSIBLE_ISSUE else []


def _passages(is_question: bool, found: dict[str, Any], issue: Hit | None) -> list[Hit]:
    """The best passage of each page that is worth offering. A new question may be answered by a page just shown."""
    hits = [{**hit, "place": place} for place, hit in enumerate(found["passages"])]
    tried = {hit["page"] for hit in hits if hit["was_tried"] and (found["is_follow_up"] or not is_question)}
    by_page: dict[str, Hit] = {}
    for hit in hits:
        if hit["page"] not in tried:
            by_page.setdefault(hit["page"], hit)
    if is_question:
        best = list(by_page.values())
        return best if best and best[0]["strength"] >= thresholds.PASSAGE_FOR_QUESTION else []
    # A reporter whose problem is known is not sent to a manual that fits it less well.
    bar = max(thresholds.PASSAGE_FOR_REPORT, issue["strength"] if issue else 0.0)
    return [hit for hit in by_page.values() if hit["strength"] >= bar]


def _stands_clear(passages: list[Hit]) -> bool:
    if not passages or passages[0]["strength"] < thresholds.CLEAR_PASSAGE:
        return False
    best, *others = passages
    rivals = (hit for hit in others if hit["is_trusted"] or not best["is_trusted"])
    return all(best["strength"] - hit["strength"] >= thresholds.CLEAR_LEAD for hit in rivals)


def _code_asked_about(is_question: bool, found: dict[str, Any]) -> list[str]:
    bar = thresholds.CODE_FOR_QUESTION if is_question else thresholds.CODE_FOR_REPORT
    return [hit["path"] for hit in _files(found, bar)] if asks_about_code(found["text"]) else []


def _files(found: dict[str, Any], bar: float) -> list[Hit]:
    return [hit for hit in found["code"] if hit["strength"] >= bar][: thresholds.MOST_FILES]
