"""Answer a follow-up with where its issue stands now."""

import re
import time
from dataclasses import dataclass, replace

from chaos.domain.evidence import Issue
from chaos.domain.messages import Message
from chaos.domain.requests import Request
from chaos.domain.standing import Standing
from chaos.domain.verdict import Verdict
from chaos.store.issues import IssueTable
from chaos.workflows.evidence import NAMED_ISSUE
from chaos.workflows.requests import Requests

TOPICAL_SECONDS = 24 * 3600

_ME_TOO = re.compile(
    r"(?i)\bsame (?:here|problem|issue|thing|for me)\b|\b(?:me|for me|here) too\b|\+1\b"
    r"|我也(?:是|一样|遇到|有|碰到|这样)|同样的?问题|俺也一样"
)


def says_me_too(text: str) -> bool:
    return bool(_ME_TOO.search(text[:300]))


@dataclass(frozen=True)
class Following:
    requests: Requests
    issues: IssueTable

    def issue_meant(self, message: Message, verdict: Verdict, request: Request | None) -> Issue | None:
        """The issue that is named, quoted, reported here before, found by search, or else lately talked about."""
        if named := NAMED_ISSUE.findall(message.text):
            return self._first(named)
        linked = [request.issue_id, request.match.topic if request.match else ""] if request else []
        if issue := self._first([*NAMED_ISSUE.findall(message.quote), *linked]) or verdict.match:
            return issue
        if request:
            return None
        followed = self.requests.subscriptions.in_chat(message.chat.key)
        here = [each.topic for each in followed if each.origin.conversation == message.conversation]
        own = [each.topic for each in followed if each.reporter == message.sender_id]
        topical = [each.topic for each in followed if time.time() - each.created_at < TOPICAL_SECONDS]
        return self._first([*here, *NAMED_ISSUE.findall(message.context), *own, *topical])

    def with_news(self, verdict: Verdict, issue: Issue) -> Verdict:
        """The host states the issue's stage itself, so that a release is claimed only on evidence."""
        language = verdict.report.language if verdict.report else "en"
        news = self.requests.views.standing(Standing.of(issue), language)
        note = self.requests.views.wording.say(language, "no_model")
        return replace(verdict, reply="\n\n".join([verdict.reply, news] if verdict.mode == "model" else [news, note]))

    def is_subscribed(self, message: Message, issue: Issue) -> bool:
        own = self.requests.subscriptions.in_chat(message.chat.key, message.sender_id)
        return any(each.topic == issue.id for each in own)

    def _first(self, ids: list[str]) -> Issue | None:
        return next(filter(None, map(self.issues.get, filter(None, ids[:20]))), None)
