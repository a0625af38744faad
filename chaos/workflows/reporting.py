"""What a triaged message means for its sender's requests: a new one, an amendment, or nothing."""

import re
import time
from dataclasses import dataclass, replace

from chaos.domain.evidence import Issue
from chaos.domain.messages import Message
from chaos.domain.requests import FILING, Event, Request, State
from chaos.domain.standing import Standing, is_regression, says_it_persists
from chaos.domain.verdict import Report, Verdict
from chaos.knowledge.ranking.wording import likeness
from chaos.workflows.amending import adds_to, amended
from chaos.workflows.evidence import NAMED_ISSUE
from chaos.workflows.following import Following, has_subject, says_me_too
from chaos.workflows.requests import Requests

RECENT_SECONDS = 3600

_DROPPED = (State.CANCELLED, State.EXPIRED, State.ABANDONED)
_UNSETTLED = (State.OFFERED, *FILING)


@dataclass(frozen=True)
class Subject:
    """The sender's request that a message may be about."""

    request: Request | None = None
    is_pointed_at: bool = False


@dataclass(frozen=True)
class Reporting:
    requests: Requests
    following: Following

    def subject_of(self, message: Message) -> Subject:
        """The request that a message quotes, or else its conversation's latest, while that is unsettled or recent."""
        if quoted := self.requests.quoted_in(message):
            is_own = quoted.reporter == message.sender_id and quoted.state not in _DROPPED
            return Subject(quoted, True) if is_own else Subject()
        for request in self.requests.of(message):
            is_live = request.state in _UNSETTLED or time.time() - request.created_at < RECENT_SECONDS
            if request.origin.conversation == message.conversation and request.state not in _DROPPED and is_live:
                return Subject(request, bool(message.thread))
        return Subject()

    def without_own_words(self, message: Message) -> Message:
        """People reply by quoting Chaos. That is context, and not something that they reported."""
        start = re.sub(r"\W", "", message.quote[:80])
        if not start:
            return message
        said = (re.sub(r"\W", "", text) for text in self.requests.outbox.latest_texts(message.conversation))
        if self.requests.quoted_in(message) or any(
            start[len(start) // 2 :] in text for text in said if len(start) > 16
        ):
            return replace(message, quote="", context=f"{message.context}\n{message.quote}".strip())
        return message

    def settle(self, message: Message, verdict: Verdict, subject: Subject) -> tuple[Verdict, Request | None]:
        """Act on a verdict. Returns it as it is to be said, and the request to show after it. Needs a transaction."""
        request = subject.request and self.requests.ledger.get(subject.request.id)
        report = verdict.report
        if report is None:
            return verdict, None
        if request and adds_to(request.report, message, verdict, subject.is_pointed_at):
            return self._amend(request, amended(request.report, report, verdict), message, verdict)
        if verdict.withheld or (request and _continues_withheld(request, report)):
            return self._withhold(request, report, message, verdict)
        is_only_a_number = NAMED_ISSUE.search(message.text) and not has_subject(message.text)
        is_follow_up = verdict.intent == "follow_up" or (verdict.intent == "question" and is_only_a_number)
        if is_follow_up or (verdict.intent == "bug" and self.following.is_about_own_fix(message, verdict, request)):
            return self._follow_up(request, report, message, verdict)
        if verdict.intent not in ("bug", "feature"):
            return verdict, None
        return verdict, self._offer(report, message, verdict, verdict.match)

    def _offer(self, report: Report, message: Message, verdict: Verdict, issue: Issue | None) -> Request | None:
        requests, considered = self.requests, self._considered(verdict)
        match = Standing.of(issue) if issue else requests.unfinished_twin(report, FILING)
        if match and is_regression(match, message.text, report.version):
            # The issue that was opened when it first came back.
            later = (each for each in verdict.related if each.state == "open" and each.title.endswith(match.title))
            if successor := next(later, None):
                return requests.start(message, report, considered=considered, match=Standing.of(successor))
            title = requests.views.wording.say(report.language, "regression_title", title=match.title)
            related = tuple(dict.fromkeys([match.topic, *report.related]))
            report = replace(report, intent="bug", title=title, related=related)
            return requests.start(message, report, considered=(*considered, match.topic), reason="regression")
        return requests.start(message, report, considered=considered, match=match)

    def _considered(self, verdict: Verdict) -> tuple[str, ...]:
        """A model has read every candidate. Rules cannot rule out a recent problem that is put in other words."""
        recent = self.requests.subscriptions.recent_gists() if verdict.mode == "builtin" else {}
        named = verdict.report.related if verdict.report else ()
        return tuple(each.id for each in verdict.related if each.id in named or each.id not in recent)

    def _follow_up(
        self, request: Request | None, report: Report, message: Message, verdict: Verdict
    ) -> tuple[Verdict, Request | None]:
        following = self.following
        issue = following.issue_meant(message, verdict, request)
        if issue is None:
            if request and request.state in FILING:
                return replace(verdict, reply=self.requests.views.status(request)), None
            return following.without_news(verdict, message), None
        has_it_too = says_me_too(message.text) and not following.is_subscribed(message, issue)
        is_back = says_it_persists(message.text) and is_regression(Standing.of(issue), message.text, report.version)
        offer = self._offer(replace(report, intent="bug"), message, verdict, issue) if has_it_too or is_back else None
        if offer is None:
            return following.with_news(verdict, issue), None
        # The offer states where the issue stands.
        return verdict if verdict.mode == "model" else replace(verdict, reply=self.requests.say(offer, "sorry")), offer

    def _amend(
        self, request: Request, report: Report, message: Message, verdict: Verdict
    ) -> tuple[Verdict, Request | None]:
        requests = self.requests
        if verdict.withheld or request.state == State.WITHHELD:
            return self._withhold(request, report, message, verdict)
        verdict = replace(verdict, intent="follow_up", is_new=False)
        if request.issue_id and request.state != State.OFFERED:
            verdict, offer = self._follow_up(request, verdict.report or report, message, verdict)
            issue = requests.issues.get(request.issue_id)
            note = requests.say(request, "already_linked") if not offer and issue and issue.state == "open" else ""
            return replace(verdict, reply=f"{verdict.reply}\n{note}".strip()), offer
        if request.state != State.OFFERED:
            return replace(verdict, reply=requests.say(request, "too_late_to_amend")), None
        if verdict.mode == "builtin":
            verdict = replace(verdict, reply=requests.say(request, "noted"))
        revised = requests.drafted(report, request.origin, request.reporter, request.match)
        return verdict, requests.move_quietly(
            request, Event.AMEND, message.sender, revision=request.revision + 1, **revised
        )

    def _withhold(
        self, request: Request | None, report: Report, message: Message, verdict: Verdict
    ) -> tuple[Verdict, Request | None]:
        """An open draft goes too: "is that a security hole?" names no report, and a draft made public stays public."""
        withheld = self.requests.start(message, report, State.WITHHELD)
        assert withheld is not None
        verdict = replace(verdict, withheld=True, is_new=False, reply=self.requests.views.status(withheld))
        if request and request.state == State.OFFERED:
            return verdict, self.requests.move_quietly(request, Event.WITHHOLD, "chaos", reason="draft_withdrawn")
        return verdict, None


def _continues_withheld(request: Request, report: Report) -> bool:
    """The way to exploit a hole reads like an ordinary bug, so any word in common is enough."""
    return request.state == State.WITHHELD and report.intent == "bug" and likeness(report.gist, request.report.gist) > 0
