"""Tell reporters what became of their problem. Each telling is committed with its record, so it happens once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from chaos.config.wording import Wording
from chaos.domain.context import Subscription
from chaos.domain.evidence import Issue
from chaos.domain.issue_status import PENDING, IssueStatus, closing_comment
from chaos.domain.outgoing import Outgoing
from chaos.domain.requests import FILING, State
from chaos.store.database import Database
from chaos.store.issues import IssueTable
from chaos.store.ledger import Ledger
from chaos.store.outbox import Outbox
from chaos.store.releases import ReleaseTable
from chaos.store.subscriptions import Subscriptions
from chaos.workflows.tracker.relaying import Relaying

# What happened this long before someone subscribed is history, even if Chaos has only now heard of it.
OLD_SECONDS = 3600
_CLOSED = ("closed", "fixed")
"""One closing, with or without evidence of a fix. Finding or losing the evidence is not news."""


class Announcing:
    """Tells subscribers when their issue is filed, closed, released or reopened, and what maintainers say on it."""

    def __init__(self, database: Database, ledger: Ledger, outbox: Outbox, wording: Wording) -> None:
        self._db = database
        self._ledger = ledger
        self._outbox = outbox
        self._wording = wording
        self._issues = IssueTable(database)
        self._releases = ReleaseTable(database)
        self._subscriptions = Subscriptions(database)
        self._relaying = Relaying(database, outbox, wording)
        self._revision: object = None

    async def announce(self) -> None:
        # An issue in doubt may have been closed before it was found, so a new subscriber can be behind already.
        revision = self._issues.revision(), self._subscriptions.latest(), self._relaying.revision()
        topics: dict[str, list[Subscription]] = defaultdict(list)
        for subscription in self._subscriptions.active(only_pending=revision == self._revision):
            topics[subscription.topic].append(subscription)
        for topic, subscribers in topics.items():
            with self._db.transaction():
                if topic.startswith(PENDING):
                    for audience in _by_conversation(subscribers):
                        self._follow_request(topic, audience)
                elif issue := self._issues.get(topic):
                    self._follow_issue(issue, subscribers)
        self._revision = revision

    def _follow_issue(self, issue: Issue, subscribers: list[Subscription]) -> None:
        """A closing notice quotes the maintainer's reason, unless that was relayed before. It is not said twice."""
        status, reason = IssueStatus.of(issue), closing_comment(issue)
        behind = [each for each in subscribers if each.told != status.stage and status.stage != "unknown"]
        news = [each for each in behind if self._is_news(issue, status, each)]
        if reason and self._relaying.has_passed(reason):
            status = replace(status, reason="")
        self._relaying.relay(status, subscribers, reason if news and status.reason else None)
        for audience in _by_conversation(behind):
            self._subscriptions.mark_told(issue.id, audience[0].origin.conversation, status)
        for audience in _by_conversation(news):
            self._tell(audience, "news_reopened" if status.stage == "open" else f"status_{status.stage}", status)

    def _is_news(self, issue: Issue, status: IssueStatus, subscription: Subscription) -> bool:
        if status.stage == "open":
            return subscription.told != "unknown"
        if status.stage in _CLOSED and subscription.told in _CLOSED:
            return False
        release = self._releases.get(status.release) if status.release else None
        happened = release.published_at if release else issue.closed_at
        return happened is None or happened > subscription.created_at - OLD_SECONDS

    def _follow_request(self, topic: str, audience: list[Subscription]) -> None:
        """These people joined someone else's request before it had an issue."""
        request = self._ledger.if_sound(topic.removeprefix(PENDING))
        is_undecided = request and request.state == State.OFFERED and not request.reason
        if request and (is_undecided or request.state in (*FILING, State.JOINING)):
            return
        if request and request.state != State.OFFERED and (issue := self._issues.get(request.issue_id)):
            self._subscriptions.mark_told(topic, audience[0].origin.conversation, IssueStatus.of(issue))
            self._tell(audience, "news_filed", IssueStatus.of(issue))
            return
        for subscription in audience:
            self._subscriptions.end(subscription.origin.chat.key, subscription.reporter, topic)
        self._tell(audience, "news_solved" if request and request.reason == "solved" else "news_not_filed", None)

    def _tell(self, audience: list[Subscription], key: str, status: IssueStatus | None) -> None:
        first = audience[0]
        text = self._wording.say(first.language, key, issue=status)
        mentions = tuple(each.reporter for each in audience) if first.origin.chat.type == "group" else ()
        self._outbox.add(Outgoing(first.origin, "notice", text, mentions, issue_id=status.topic if status else ""))


def _by_conversation(subscriptions: list[Subscription]) -> Iterable[list[Subscription]]:
    audiences: dict[str, list[Subscription]] = defaultdict(list)
    for subscription in subscriptions:
        audiences[subscription.origin.conversation].append(subscription)
    return audiences.values()
