"""What the built-in reasoner offers for a question, a bug or a wish. The host words it in the person's language.

A search cannot tell when it is right. So a passage is given as the answer only when it stands clear, and otherwise the
person gets pages to choose from.
"""

from typing import Any

from . import thresholds
from .phrases import asks_about_code, tells_of_a_crash

Hit = dict[str, Any]


def offer(kind: str, found: dict[str, Any]) -> dict[str, Any]:
    """`kind` is "question", "bug" or "feature", and `found` is what the host's searches gave, best first.

    At most one of `workaround`, `quote` and `pages` is set. The last two hold places in the list of passages.
    """
    issue, named_code = _known_issue(kind, found["issues"]), _code_asked_about(kind, found)
    code = [hit["path"] for hit in _files(found, thresholds.CODE_FOR_REPORT) if hit["is_pinpointed"]]
    has_workaround, passages = _has_workaround(issue), _best_of_each_page(kind, found)
    if has_workaround or (passages and passages[0]["strength"] < _bar(kind, found, issue, bool(code))):
        passages = []
    is_clear = _stands_clear(passages)
    if named_code and not is_clear:
        passages = []
    room = thresholds.ROOM_BESIDE_ISSUE if issue else thresholds.ROOM
    quoted = _to_quote(passages, is_clear, room)
    linked = [] if quoted else [hit["place"] for hit in passages if hit["has_link"]]
    return {
        "stage": "try" if has_workaround or quoted or linked else None,
        "issue": issue["id"] if issue else "",
        "is_sure": bool(issue and issue["strength"] >= thresholds.SURE_ISSUE),
        "related": _related(found["issues"]),
        "code": code,
        "workaround": has_workaround,
        "quote": quoted["place"] if quoted else None,
        "room": thresholds.ROOM_WITHOUT_LINK if is_clear or has_workaround else room,
        "pages": linked[: 1 if is_clear else thresholds.MOST_PAGES],
        "is_clear": is_clear,
        "named_code": named_code,
    }


def _known_issue(kind: str, issues: list[Hit]) -> Hit | None:
    bar = thresholds.SURE_ISSUE if kind == "question" else thresholds.POSSIBLE_ISSUE
    return next((hit for hit in issues if hit["strength"] >= bar), None)


def _has_workaround(issue: Hit | None) -> bool:
    return bool(issue and not issue["was_tried"] and 0 < issue["workaround"][0] <= thresholds.LONGEST_WORKAROUND)


def _related(issues: list[Hit]) -> list[str]:
    best = max((hit["strength"] for hit in issues), default=0.0)
    close = [hit["id"] for hit in issues if hit["strength"] >= best * thresholds.RELATED_SHARE]
    return close[: thresholds.MOST_RELATED] if best >= thresholds.POSSIBLE_ISSUE else []


def _best_of_each_page(kind: str, found: dict[str, Any]) -> list[Hit]:
    """Without what was tried. A new question may still be answered by a passage that was just shown."""
    is_new_question = kind == "question" and not found["is_follow_up"]
    tried = [] if is_new_question else [hit for hit in found["passages"] if hit["was_tried"]]
    by_page: dict[str, Hit] = {}
    for place, hit in enumerate(found["passages"]):
        # A page that did not help is offered again only for another section that fits well.
        is_seen = any(hit["page"] == each["page"] for each in tried)
        if hit in tried or (is_seen and hit["strength"] < thresholds.PASSAGE_FOR_REPORT):
            continue
        best = by_page.setdefault(hit["page"], {**hit, "place": place, "has_twin": False})
        best["has_twin"] |= best["place"] != place and hit["strength"] > best["strength"] - thresholds.ALIKE
    return list(by_page.values())


def _bar(kind: str, found: dict[str, Any], issue: Hit | None, has_code: bool) -> float:
    """The strength that the best passage needs for any to be offered."""
    if kind == "question":
        return thresholds.PASSAGE_FOR_QUESTION
    if issue:  # A reporter whose problem is known is not sent to a manual that fits it less well.
        return max(thresholds.PASSAGE_FOR_REPORT, float(issue["strength"]))
    passages = found["passages"]
    may_be_a_setting = kind == "bug" and not (has_code or tells_of_a_crash(found["query"]))
    is_cheap = passages[0]["has_link"] and not any(hit["was_tried"] for hit in passages)
    return thresholds.PAGES_FOR_TROUBLE if may_be_a_setting and is_cheap else thresholds.PASSAGE_FOR_REPORT


def _to_quote(passages: list[Hit], is_clear: bool, room: tuple[int, int]) -> Hit | None:
    """What has a link is quoted whole or not at all. The rest is quoted even in doubt, since a title helps nobody."""
    if not passages:
        return None
    best = passages[0]
    if best["has_link"]:
        # Where two sections of the page fit alike, the page is right and the choice between them is a guess.
        return best if is_clear and not best["has_twin"] and _fits(best["whole"], room) else None
    if is_clear:
        return best
    alike = [hit for hit in passages if hit["strength"] > max(best["strength"] - thresholds.ALIKE, 0)]
    guesses = [hit for hit in alike if not hit["has_link"] and hit["is_trusted"] == best["is_trusted"]]
    rooms = room, thresholds.ROOM_WITHOUT_LINK
    return next((hit for each in rooms for hit in guesses if _fits(hit["least"], each)), None)


def _fits(size: list[int], room: tuple[int, int]) -> bool:
    return size[0] <= room[0] and size[1] <= room[1]


def _stands_clear(passages: list[Hit]) -> bool:
    if not passages or passages[0]["strength"] < thresholds.CLEAR_PASSAGE:
        return False
    best, *others = passages
    # What a user once said casts no doubt on the manual.
    rivals = (hit for hit in others if hit["is_trusted"] or not best["is_trusted"])
    return all(best["strength"] - hit["strength"] >= thresholds.CLEAR_LEAD for hit in rivals)


def _code_asked_about(kind: str, found: dict[str, Any]) -> list[str]:
    bar = thresholds.CODE_FOR_QUESTION if kind == "question" else thresholds.CODE_FOR_REPORT
    return [hit["path"] for hit in _files(found, bar)] if asks_about_code(found["text"]) else []


def _files(found: dict[str, Any], bar: float) -> list[Hit]:
    return [hit for hit in found["code"] if hit["strength"] >= bar][: thresholds.MOST_FILES]
