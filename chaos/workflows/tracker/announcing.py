"""Tell reporters what became of their problem. Each telling is committed with its record, so it happens once."""

from dataclasses import replace

from chaos.config.wording import Wording
from chaos.domain.context import Follower
from chaos.domain.evidence import Issue
from chaos.domain.issue_status import IssueStatus, closing_comment
from chaos.domain.outgoing import Outgoing
from chaos.domain.requests import FILING, Event, State
from chaos.store.database import Database
from chaos.store.followers import Followers
from chaos.store.issues import IssueTable
from chaos.store.ledger import Ledger
from chaos.store.outbox import Outbox
from chaos.store.releases import ReleaseTable
from chaos.workflows.tracker.relaying import Relaying, audiences, grouped

# What happened this long before someone first heard of an issue is history, even if Chaos has only now heard of it.
OLD_SECONDS = 3600
_CLOSED = ("closed", "fixed")
"""One closing, with or without evidence of a fix. Finding or losing the evidence is not news."""


class Announcing:
    """Tells followers when their problem gets an issue, when that is closed, released or reopened, and of comments."""

    def __init__(self, database: Database, ledger: Ledger, outbox: Outbox, wording: Wording) -> None:
        self._db = database
        self._ledger = ledger
        self._outbox = outbox
        self._wording = wording
        self._issues = IssueTable(database)
        self._releases = ReleaseTable(database)
        self._followers = Followers(database)
        self._relaying = Relaying(database, outbox, wording)
        self._revision: object = None

    async def announce(self) -> None:
        for followers in grouped(self._followers.of_requests(), lambda each: (each.topic, each.origin.conversation)):
            with self._db.transaction():
                self._follow_request(followers)
        revision = self._issues.revision(), self._followers.revision(), self._relaying.revision()
        if revision == self._revision:
            return
        self._followers.forget_unfollowed()
        for followers in grouped(self._followers.of_issues(), lambda each: each.topic):
            with self._db.transaction():
                if issue := self._issues.get(followers[0].topic):
                    self._follow_issue(issue, [each for each in followers if each.told])
                    self._introduce(IssueStatus.of(issue), followers)
        self._revision = revision

    def _introduce(self, status: IssueStatus, followers: list[Follower]) -> None:
        """To those whose problem has got this issue through someone else."""
        new = [each for each in followers if not each.told]
        for audience in audiences(new):
            language = audience[0].language
            news = self._wording.say(language, f"status_{status.stage}", issue=status)
            text = self._wording.render(f"maintainers/{language}/tracked", news=news, issue=status.topic)
            self._send(audience, text, status)
        self._followers.mark_told(new, status)

    def _follow_issue(self, issue: Issue, followers: list[Follower]) -> None:
        """A closing notice quotes the maintainer's reason, unless that was relayed before. It is not said twice."""
        status, reason = IssueStatus.of(issue), closing_comment(issue)
        behind = [each for each in followers if each.told != status.stage and status.stage != "unknown"]
        news = [each for each in behind if self._is_news(issue, status, each)]
        if reason and self._relaying.has_passed(reason):
            status = replace(status, reason="")
        self._relaying.relay(status, followers, reason if news and status.reason else None)
        self._followers.mark_told(behind, status)
        self._followers.stop_waiting(followers)
        for audience in grouped(news, lambda each: each.origin.conversation):
            self._tell(audience, "news_reopened" if status.stage == "open" else f"status_{status.stage}", status)

    def _is_news(self, issue: Issue, status: IssueStatus, follower: Follower) -> bool:
        if status.stage == "open":
            return follower.told != "unknown"
        if status.stage in _CLOSED and follower.told in _CLOSED:
            return False
        release = self._releases.get(status.release) if status.release else None
        happened = release.published_at if release else issue.closed_at
        return happened is None or happened > follower.since - OLD_SECONDS

    def _follow_request(self, audience: list[Follower]) -> None:
        """These people joined someone else's request. They stay in its problem, which may get an issue later."""
        request = self._ledger.if_sound(audience[0].awaits)
        is_offered = request and request.state == State.OFFERED
        is_undecided = is_offered and self._ledger.history(audience[0].awaits)[-1].event != Event.NOT_CREATED
        if not (request and (is_undecided or request.state in (*FILING, State.JOINING))):
            self._followers.stop_waiting(audience)
            self._tell(audience, "news_solved" if request and request.reason == "solved" else "news_not_filed", None)

    def _tell(self, audience: list[Follower], key: str, status: IssueStatus | None) -> None:
        self._send(audience, self._wording.say(audience[0].language, key, issue=status), status)

    def _send(self, audience: list[Follower], text: str, status: IssueStatus | None) -> None:
        to = audience[0].origin
        mentions = tuple(each.reporter for each in audience) if to.chat.type == "group" else ()
        self._outbox.add(Outgoing(to, "notice", text, mentions, issue_id=status.topic if status else ""))
