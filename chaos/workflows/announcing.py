"""Tell reporters what became of their problem. Each telling is committed with its record, so it happens once."""

from collections import defaultdict

from chaos.config.wording import Wording
from chaos.domain.evidence import Issue
from chaos.domain.outgoing import Outgoing
from chaos.domain.requests import FILING, State
from chaos.domain.standing import PENDING, Standing
from chaos.store.database import Database
from chaos.store.issues import IssueTable
from chaos.store.ledger import Ledger
from chaos.store.outbox import Outbox
from chaos.store.releases import ReleaseTable
from chaos.store.subscriptions import Subscription, Subscriptions

# What happened this long before someone subscribed is history, even if Chaos has only now heard of it.
OLD_SECONDS = 3600


class Announcing:
    def __init__(self, database: Database, ledger: Ledger, outbox: Outbox, wording: Wording) -> None:
        self._db = database
        self._ledger = ledger
        self._outbox = outbox
        self._wording = wording
        self._issues = IssueTable(database)
        self._releases = ReleaseTable(database)
        self._subscriptions = Subscriptions(database)
        self._revision = (-1, 0.0)

    async def announce(self) -> None:
        # An issue in doubt may have been closed before it was found, so a new subscriber can be behind already.
        revision = self._issues.revision(), self._subscriptions.latest()
        audiences: dict[tuple[str, str], list[Subscription]] = defaultdict(list)
        for subscription in self._subscriptions.active(only_pending=revision == self._revision):
            audiences[subscription.topic, subscription.origin.conversation].append(subscription)
        for (topic, _), audience in audiences.items():
            with self._db.transaction():
                if topic.startswith(PENDING):
                    self._follow_request(topic, audience)
                elif issue := self._issues.get(topic):
                    self._follow_issue(issue, audience)
        self._revision = revision

    def _follow_issue(self, issue: Issue, audience: list[Subscription]) -> None:
        standing = Standing.of(issue)
        behind = [subscription for subscription in audience if subscription.told != standing.stage]
        if not behind or standing.stage == "unknown":
            return
        self._subscriptions.mark_told(issue.id, audience[0].origin.conversation, standing)
        if news := [subscription for subscription in behind if self._is_news(issue, standing, subscription)]:
            self._tell(news, "news_reopened" if standing.stage == "open" else f"standing_{standing.stage}", standing)

    def _is_news(self, issue: Issue, standing: Standing, subscription: Subscription) -> bool:
        if standing.stage == "open":
            return subscription.told != "unknown"
        release = self._releases.get(standing.release) if standing.release else None
        happened = release.published_at if release else issue.closed_at
        return happened is None or happened > subscription.created_at - OLD_SECONDS

    def _follow_request(self, topic: str, audience: list[Subscription]) -> None:
        """These people joined someone else's request before it had an issue."""
        request = self._ledger.if_sound(topic.removeprefix(PENDING))
        if request and request.state in FILING:
            return
        if request and request.state != State.OFFERED and (issue := self._issues.get(request.issue_id)):
            self._subscriptions.mark_told(topic, audience[0].origin.conversation, Standing.of(issue))
            self._tell(audience, "news_filed", Standing.of(issue))
            return
        for subscription in audience:
            self._subscriptions.end(subscription.origin.chat.key, subscription.reporter, topic)
        self._tell(audience, "news_not_filed", None)

    def _tell(self, audience: list[Subscription], key: str, standing: Standing | None) -> None:
        first = audience[0]
        text = self._wording.say(first.language, key, standing=standing)
        mentions = tuple(each.reporter for each in audience) if first.origin.chat.type == "group" else ()
        self._outbox.add(Outgoing(first.origin, "notice", text, mentions))
