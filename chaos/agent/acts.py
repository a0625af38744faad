"""What a message does, by phrases and by the host's measurements, for when no model answers.

Adding to a draft or ending one needs a sure sign. In doubt the message is a new report, which its sender can cancel.
"""

from dataclasses import dataclass

from . import phrases
from .fixes import confirms, tells_fix
from .halves import halves
from .thresholds import NO_WORD, ONE_WORD, OTHER_PROBLEM, SAME_WORDS, SUBJECT

_ACTS = {"bug": "report", "feature": "wish", "question": "question", "chatter": "small_talk"}


@dataclass(frozen=True)
class Heard:
    """A message, as the host has measured it."""

    prose: str
    """The sender's own text, without a pasted log."""
    has_material: bool
    """It brings a log, a file or a picture's text."""
    intent: str
    first_intent: str
    """The classifier's guess, and its guess if the message could not be a follow-up."""
    substance: float
    news: float
    """The substance of its words that the earlier subject lacks, less a version and a system."""
    shared: float
    shared_with_other: float
    """The share of its words that are in the earlier subject, and in what another person has just said."""
    earlier: str
    """The kind of that subject: `nothing`, `turn`, `request`, `issue` or `withheld`."""
    earlier_intent: str
    asked: str
    """What Chaos waits to hear: `try`, `ask`, `steps`, `comment` after a maintainer's, or nothing."""
    is_quoting: bool
    """It quotes the subject, or stands in its thread."""
    answers_form: bool
    names_issue: bool
    adds_to_issue: bool


def act_of(heard: Heard) -> str:
    """One of the host's acts, or `news` for a question about something reported earlier."""
    if _has_worked(heard):
        return "worked"
    if heard.adds_to_issue:
        is_aside = _asks_for_news(heard) or phrases.is_only_me_too(heard.prose) or phrases.is_thanks(heard.prose)
        return "news" if is_aside and heard.substance < ONE_WORD and not heard.has_material else "detail"
    if heard.asked == "comment" and _answers_a_maintainer(heard):
        return "detail"
    if _has_it_too(heard):
        return "me_too"
    if _asks_for_news(heard):
        return "news"
    if _has_failed(heard):
        return "detail" if heard.news >= ONE_WORD and heard.earlier in ("request", "withheld") else "failed"
    if heard.earlier != "nothing" and _is_detail(heard):
        return "detail"
    if heard.intent == "follow_up" and (heard.names_issue or phrases.recalls_a_report(heard.prose)):
        return "news"
    if heard.earlier != "nothing" and phrases.will_look(heard.prose):
        return "small_talk"
    names_nothing = heard.substance < NO_WORD and phrases.has_bare_failure(heard.prose)
    return "report" if names_nothing else _ACTS[heard.first_intent]


def _has_worked(heard: Heard) -> bool:
    text = heard.prose
    if heard.asked == "try" and phrases.is_only_yes(text):
        return True
    if heard.earlier != "nothing" and tells_fix(text) and not (phrases.says_it_recurs(text) or halves(text)):
        return True
    if heard.has_material or not confirms(text) or phrases.says_it_failed(text) or phrases.says_it_recurs(text):
        return False
    # It must be their last word. "装好了以后一打开就闪退" and "好了，我去试试" hold the same phrase.
    last = phrases.last_clause(text)
    if phrases.opens_with_success(text):
        return phrases.ends_with_success(last) or phrases.gives_cause(last)
    return heard.intent in ("follow_up", "chatter") and phrases.ends_with_success(last)


def _answers_a_maintainer(heard: Heard) -> bool:
    """To a maintainer's question, "no" or "2.1" is an answer."""
    text = heard.prose
    if heard.has_material:
        return True
    is_another = heard.intent in ("bug", "feature") and heard.substance >= SUBJECT and heard.shared < OTHER_PROBLEM
    is_aside = phrases.wants_news(text) or phrases.is_asking(text) or phrases.will_look(text)
    return not (is_another or is_aside or phrases.is_only_me_too(text) or not text)


def _has_it_too(heard: Heard) -> bool:
    if not phrases.says_me_too(heard.prose) or phrases.is_asking(heard.prose):
        return False
    is_bare = heard.substance < NO_WORD or (heard.names_issue and heard.substance < SUBJECT)
    return is_bare or heard.shared_with_other >= SAME_WORDS


def _asks_for_news(heard: Heard) -> bool:
    if heard.has_material:
        return False
    if heard.names_issue and heard.substance < ONE_WORD and not phrases.says_it_persists(heard.prose):
        return True
    is_follow_up = heard.intent == "follow_up" or heard.substance < ONE_WORD
    return is_follow_up and phrases.wants_news(heard.prose)


def _has_failed(heard: Heard) -> bool:
    """A new report may end in "still doesn't work" too, but it opens with a subject of its own."""
    text = heard.prose
    if not (phrases.says_it_failed(text) or phrases.says_it_persists(text)):
        return False
    if phrases.says_it_is_back(text) and (heard.earlier in ("issue", "nothing") or heard.names_issue):
        return heard.news < (SUBJECT if heard.earlier == "issue" or heard.names_issue else NO_WORD)
    if heard.earlier == "nothing" and not heard.names_issue:
        return False
    answers_the_question = heard.asked == "try" and heard.intent == "follow_up" and phrases.has_bare_failure(text)
    return heard.news < NO_WORD or answers_the_question or phrases.opens_with_failure(text)


def _is_detail(heard: Heard) -> bool:
    text = heard.prose
    lists_its_steps = phrases.lists_steps(text) and (heard.asked == "steps" or heard.shared > 0)
    if heard.answers_form or phrases.says_it_adds(text) or lists_its_steps:
        return True
    # What stays with a withheld report is not published, so there a weak sign is enough.
    if heard.earlier == "withheld" and (heard.intent == "follow_up" or phrases.may_continue_a_report(text)):
        return True
    if heard.substance < NO_WORD and phrases.gives_version_or_system(text) and not heard.has_material:
        return True
    if phrases.will_look(text) or (heard.earlier == "turn" and heard.asked != "ask"):
        return False
    if heard.news < NO_WORD and (heard.has_material or phrases.gives_version_or_system(text)):
        return True
    if phrases.is_asking(text) or phrases.has_question_word(text):
        return False
    if heard.news < NO_WORD:
        return heard.substance >= NO_WORD
    if phrases.narrows_it_down(text):
        return True
    is_a_new_wish = heard.first_intent == "feature" != heard.earlier_intent
    return not is_a_new_wish and (heard.asked == "ask" or (heard.is_quoting and heard.intent == "follow_up"))
