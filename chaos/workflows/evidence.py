"""Gather what is known about a message before a reasoner sees it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from chaos.agent.intent import classify
from chaos.domain.evidence import MAX_CANDIDATES, STRONG, Evidence, IssueHit, MemoryHit
from chaos.domain.messages import Message, Turn
from chaos.domain.text import shorten
from chaos.knowledge.archive import Archive
from chaos.knowledge.code.repository import Repository
from chaos.knowledge.issues import KnownIssues
from chaos.knowledge.leanings import Leanings
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.palace import Palace
from chaos.knowledge.ranking.wording import likeness
from chaos.knowledge.skills import Skills
from chaos.sandbox.pool import Mounts
from chaos.store.issues import IssueTable
from chaos.store.subscriptions import Subscriptions

QUERY_CHARACTERS = 20_000
ALIKE = 0.3
"""The likeness at which a report is proposed as the same as a recent one. The bar is low: outages come in bursts."""

NAMED_ISSUE = re.compile(r"(?:#|/issues/|\bissue ?)(\d{1,12})\b", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Sources:
    """Everything that can be searched. The methods block, so call them off the event loop."""

    issues: IssueTable
    known: KnownIssues
    memory: Memory
    archive: Archive
    repository: Repository | None
    skills: Skills
    leanings: Leanings
    palace: Palace
    subscriptions: Subscriptions

    def gather(self, message: Message, turns: Sequence[Turn]) -> Evidence:
        query = shorten(message.material, QUERY_CHARACTERS)
        if turns and classify(message.text, True) == "follow_up":
            # "Still broken on 2.1" names no subject: that is in the turn which it follows up.
            subject = next((turn for turn in reversed(turns) if turn.intent not in ("follow_up", "chatter")), turns[0])
            query = f"{shorten(subject.text, QUERY_CHARACTERS)}\n{query}"
        found = self.search(query, message.chat.key)
        numbers = dict.fromkeys(NAMED_ISSUE.findall(message.text)[:MAX_CANDIDATES])
        named = [IssueHit(issue, 1.0) for number in numbers if (issue := self.issues.get(number))]
        issues = [*named, *(hit for hit in found.issues if hit.issue.id not in numbers)][:MAX_CANDIDATES]
        skills, leanings = self.skills.fitting(query), self.leanings.of(shorten(message.material, QUERY_CHARACTERS))
        return Evidence(tuple(issues), found.memory, found.code, tuple(turns), skills, leanings)

    def search(self, query: str, chat: str, source: str = "all") -> Evidence:
        return Evidence(
            issues=tuple(self.similar_issues(query)) if source in ("all", "issues") else (),
            memory=self._recall(query, chat) if source in ("all", "memory") else (),
            code=tuple(self.repository.search(query)) if self.repository and source in ("all", "code") else (),
        )

    def similar_issues(self, query: str) -> list[IssueHit]:
        """The search's hits, and whatever people have reported lately, which a model may recognise in other words."""
        hits = self.known.search(query)
        found = {hit.issue.id: hit.strength for hit in hits}
        recent = []
        for topic, gists in self.subscriptions.recent_gists().items():
            if issue := self.issues.get(topic):
                alike = max(likeness(query[:600], gist) for gist in gists)
                recent.append(IssueHit(issue, max(STRONG + alike / 2 if alike >= ALIKE else 0, found.get(topic, 0))))
        recent = sorted(recent, key=lambda hit: -hit.strength)[:4]
        others = [hit for hit in hits if all(hit.issue.id != each.issue.id for each in recent)]
        # Within the first eight, which are all that a model is shown.
        ranked = sorted(
            [*others[:4], *recent], key=lambda hit: -hit.strength if hit in recent and hit.strength >= STRONG else 0
        )
        return [*ranked, *others[4:]][:MAX_CANDIDATES]

    def _recall(self, query: str, chat: str) -> tuple[MemoryHit, ...]:
        """MemPalace takes seconds, so it is asked only when words have found nothing worth naming."""
        hits = self.memory.search(query, chat)
        if self.palace.enabled and not any(hit.strength >= STRONG for hit in hits):
            by_meaning = self.palace.search(query, self.memory)
            hits = [*by_meaning, *(hit for hit in hits if all(hit.text != other.text for other in by_meaning))]
        return tuple(hits)

    def mounts(self, chat: str, keep: bool = True) -> Mounts:
        """What a chat's sandbox may read. A chat that is not kept has no folders of its own."""
        snapshot = self.repository.snapshot if self.repository else None
        if not keep:
            return Mounts(chat, snapshot, self.memory.home.memory / "shared", None, None)
        return Mounts(chat, snapshot, *self.memory.folders(chat), self.archive.folder(chat))
