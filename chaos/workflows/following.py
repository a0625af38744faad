"""Answer a follow-up with where its issue stands now."""

import re
import time
from dataclasses import dataclass, replace

from chaos.agent.intent import classify
from chaos.domain.evidence import Issue
from chaos.domain.messages import Message
from chaos.domain.requests import Request
from chaos.domain.standing import Standing, says_it_persists
from chaos.domain.verdict import Verdict
from chaos.knowledge.ranking.wording import share_found, substance, topic_terms
from chaos.store.issues import IssueTable
from chaos.workflows.amending import is_asking
from chaos.workflows.evidence import NAMED_ISSUE
from chaos.workflows.requests import Requests

TOPICAL_SECONDS = 24 * 3600

SUBJECT_WORDS = 1.5
"""With this much said about what is meant, a follow-up is not taken for one on the last issue that was talked about."""

_ME_TOO = re.compile(
    r"(?i)\bsame (?:here|problem|issue|thing|error|bug|for me)\b|\b(?:me|for me|here|this|it) (?:too|as well)\b|\+1\b"
    r"|\b(?:i|i'm|i’m|im|i am|we|we're) also\b|\bhappen(?:s|ing) (?:to|for) me\b"
    r"|[我俺]们?(?:这边?|这里|的)?也(?!想|不知|问)|同样的?(?:问题|情况)"
)
_ASKING_WORDS = re.compile(
    r"(?i)\b(?:news|updates?|progress|status|eta|word|yet|fix(?:ed)?|resolved|solved|released?|merged|shipped|one"
    r"|report(?:ed)?|filed|earlier|last|week|ticket|request|thing|bug|issue|problem|same"
    r"|upgraded?|updated|latest|version|broken|back)\b|[#v]?\d+"
    r"|进展|进度|消息|结果|修复?好?|解决|处理|发布|上线|反馈|提过?|之前|上次|上周|刚才|问题|情况|遇到|碰到|一样|同样|有|没"
    r"|升级到?|更新到?|最新版?|版本|不行|仍然|依然"
)


def says_me_too(text: str) -> bool:
    return bool(_ME_TOO.search(text[:300]))


def has_subject(text: str) -> bool:
    """Whether a text says which problem it means: "any news on the printing crash?" does, and "any news?" does not."""
    return sum(map(substance, set(topic_terms(_subject(text))))) >= SUBJECT_WORDS


def _subject(text: str) -> str:
    return _ASKING_WORDS.sub(" ", _ME_TOO.sub(" ", text[:1000]))


def _asks_after_something(text: str) -> bool:
    clauses = re.split(r"[?？!！,，。\n]|\. ", text[:300])
    return is_asking(text) and any(has_subject(clause) and classify(clause) == "follow_up" for clause in clauses)


@dataclass(frozen=True)
class Following:
    requests: Requests
    issues: IssueTable

    def issue_meant(self, message: Message, verdict: Verdict, request: Request | None) -> Issue | None:
        """The issue that is named, quoted, described, reported here before, or else lately talked about."""
        if named := NAMED_ISSUE.findall(message.text):
            return self._first(named)
        linked = [request.issue_id, request.match.topic if request.match else ""] if request else []
        own = self._first(linked)
        if issue := self._first(NAMED_ISSUE.findall(message.quote)) or self._described(message, verdict, own):
            return issue
        if _asks_after_something(message.text):
            # Only a model can tell that it is the same thing in other words.
            return verdict.match if verdict.mode == "model" else None
        if issue := own or verdict.match:
            return issue
        if request:
            return None
        followed = self.requests.subscriptions.in_chat(message.chat.key)
        here = [each.topic for each in followed if each.origin.conversation == message.conversation]
        theirs = [each.topic for each in followed if each.reporter == message.sender_id]
        topical = [each.topic for each in followed if time.time() - each.created_at < TOPICAL_SECONDS]
        return self._first([*here, *NAMED_ISSUE.findall(message.context), *theirs, *topical])

    def with_news(self, verdict: Verdict, issue: Issue) -> Verdict:
        """The host states the issue's stage itself, so that a release is claimed only on evidence."""
        language = verdict.report.language if verdict.report else "en"
        news = self.requests.views.standing(Standing.of(issue), language)
        note = self.requests.views.wording.say(language, "no_model")
        return replace(verdict, reply="\n\n".join([verdict.reply, news] if verdict.mode == "model" else [news, note]))

    def without_news(self, verdict: Verdict, message: Message) -> Verdict:
        """The search's hits go unsaid: they may be for an earlier turn. Who gave a number is not asked for one."""
        if verdict.mode == "model" or verdict.report is None:
            return verdict
        say, language = self.requests.views.wording.say, verdict.report.language
        named = NAMED_ISSUE.search(message.text)
        reply = say(language, "unknown_issue", number=named[1] if named else "")
        return replace(verdict, reply=f"{reply}\n\n{say(language, 'no_model')}")

    def is_about_own_fix(self, message: Message, verdict: Verdict, request: Request | None) -> bool:
        """A message such as "upgraded, and still broken" reads as a new bug, but it names none."""
        if has_subject(message.text) or not says_it_persists(message.text):
            return False
        issue = self.issue_meant(message, verdict, request)
        return issue is not None and issue.state == "closed" and self.is_subscribed(message, issue)

    def is_subscribed(self, message: Message, issue: Issue) -> bool:
        own = self.requests.subscriptions.in_chat(message.chat.key, message.sender_id)
        return any(each.topic == issue.id for each in own)

    def _described(self, message: Message, verdict: Verdict, own: Issue | None) -> Issue | None:
        """The candidate that best fits this message's own words. The search also went by the turns before it."""
        subject, gists = _subject(message.text), self.requests.subscriptions.recent_gists()

        def fit(issue: Issue) -> float:
            return share_found(subject, "\n".join([issue.title, *gists.get(issue.id, ())]))

        best = max(filter(None, [own, *verdict.related]), key=fit, default=None)
        return best if best and fit(best) >= 0.5 and (has_subject(message.text) or is_asking(message.text)) else None

    def _first(self, ids: list[str]) -> Issue | None:
        return next(filter(None, map(self.issues.get, filter(None, ids[:20]))), None)
