"""The built-in reasoner, for when no model answers: what a message does, and what is worth offering for it.

The host words the offer in the person's language.
"""

from typing import Any

from .acts import Heard, act_of
from .offers import offer
from .phrases import asks_how_to, is_asking
from .thresholds import MOST_TRIES, ONE_WORD, SUBJECT

_KINDS = {"report": "bug", "wish": "feature", "question": "question"}


def reason(job: dict[str, Any]) -> dict[str, Any]:
    """`kind` is set where the offer is to be worded."""
    heard, found = Heard(**job["heard"]), job["found"]
    act = act_of(heard)
    if act == "news":
        return _about_news(heard, offer("bug", found))
    # A question publishes nothing. "How do I keep strangers out?" must not be answered as a report of a hole.
    if act in _KINDS and job["is_suspect"] and asks_how_to(heard.prose):
        return _offering("question", "question", offer("question", found)) | {"security": False}
    if act in _KINDS:
        offered = offer(_KINDS[act], found)
        is_thin = act != "question" and job["substance"] < SUBJECT and not offered["is_sure"]
        return {"act": act, "stage": "ask"} if is_thin else _offering(act, _KINDS[act], offered)
    if act == "me_too" and job["other_intent"]:
        offered = offer(job["other_intent"], found)
        return _offering(act, job["other_intent"], offered) | ({} if offered["workaround"] else {"issue": ""})
    is_for_the_draft = act == "detail" and heard.earlier == "turn" and job["has_draft"]
    if act in ("failed", "detail") and job["awaits_help"] and not is_for_the_draft:
        offered = offer(heard.earlier_intent, found)
        if offered["stage"] and job["tries"] < MOST_TRIES:
            return _offering(act, heard.earlier_intent, offered)
        return {"act": act, "stage": "file", **{key: offered[key] for key in ("issue", "is_sure", "related", "code")}}
    return {"act": act}


def _offering(act: str, kind: str, offered: dict[str, Any]) -> dict[str, Any]:
    related = offered["related"] if offered["issue"] else []
    return {**offered, "act": act, "kind": kind, "related": related}


def _about_news(heard: Heard, offered: dict[str, Any]) -> dict[str, Any]:
    """In "any news on the printing crash?" the last issue that was talked about may be another."""
    has_words = heard.substance >= ONE_WORD
    is_named = has_words and is_asking(heard.prose) and heard.news >= ONE_WORD
    issue = offered["issue"] if has_words and heard.news >= ONE_WORD else ""
    return {"act": "question", "continues": True, "points_back": not is_named, "issue": issue}
