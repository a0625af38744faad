"""Gather what is known about a message before a reasoner sees it."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from chaos.agent.phrases import is_asking, wants_news
from chaos.agent.thresholds import ONE_WORD, SURELY_ASKS
from chaos.domain.context import Context
from chaos.domain.evidence import (
    MAX_CANDIDATES,
    MAX_SOURCES,
    PLAUSIBLE,
    QUERY_CHARACTERS,
    STRONG,
    Evidence,
    Guesses,
    IssueHit,
    MemoryHit,
)
from chaos.domain.issue_status import PENDING, issue_numbers
from chaos.domain.requests import PRIVATE
from chaos.domain.text import shorten
from chaos.domain.turns import Turn
from chaos.knowledge.archive import Archive
from chaos.knowledge.code.repository import Repository
from chaos.knowledge.intent.chat_classifier import classify
from chaos.knowledge.intent.label_classifier import LabelClassifier
from chaos.knowledge.intent.weighing import likeliest_intent
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.palace import Palace
from chaos.knowledge.product import Product
from chaos.knowledge.published import masked_unless_published
from chaos.knowledge.search.engine import Search
from chaos.knowledge.search.query import Query
from chaos.knowledge.search.substance import has_subject, is_echo, points_back, says_only, substance_of
from chaos.knowledge.skills import Skills
from chaos.knowledge.tracker.issues import KnownIssues
from chaos.knowledge.tracker.reports import RecentReports
from chaos.sandbox.pool import Mounts
from chaos.store.issues import IssueTable
from chaos.workflows.requests.continuing import continues_withheld

MOST_RECENT = 4
TOKENS_FOR_A_PASSAGE, TOKENS_FOR_AN_ISSUE = 120, 250
"""How many are looked for, by the size of a budget. That finds a few more than will fit."""


@dataclass(frozen=True)
class Sources:
    """Everything that can be searched. The methods block, so call them off the event loop."""

    engine: Search
    issues: IssueTable
    known: KnownIssues
    reports: RecentReports
    memory: Memory
    archive: Archive
    repository: Repository | None
    skills: Skills
    label_classifier: LabelClassifier
    palace: Palace
    product: Product
    is_public: Callable[[str], bool]
    """Of an issue, by its id."""

    def gather(self, context: Context, with_problems: bool = False, tokens: int = 0) -> Evidence:
        """`tokens` is the budget that a model's evidence is to fill."""
        looked_at = time.time()
        message, has_turns = context.message, bool(context.turns)
        text = shorten(message.material, QUERY_CHARACTERS)
        query = self.engine.query(text)
        classified, by_labels = classify(text, query.meaning), dict(self.label_classifier.of(text, query.waits))
        odds = classified.intents
        subject = _continued(context, text, likeliest_intent(text, odds, by_labels, True, 0) == "follow_up")
        if subject and (has_subject(subject.text) or not has_subject(text)):
            # "Still broken on 2.1" names no subject: that is in the turn which it follows up.
            says_more = substance_of(text) >= ONE_WORD
            query = self.engine.query(f"{shorten(subject.text, QUERY_CHARACTERS)}\n{text * says_more}")
        found = self._search(query, message.chat.key, "all", tokens)
        lead, may_continue = _manuals_lead(found), has_turns or context.news is not None
        # A question publishes nothing, so a suspicion must not cost it its answer. Beside a draft, it may mean that.
        is_only_asking = odds["question"] > SURELY_ASKS and not context.open_draft
        guesses = Guesses(
            intent=likeliest_intent(text, odds, by_labels, may_continue, lead),
            first_intent=likeliest_intent(text, {**odds, "follow_up": 0.0}, by_labels, False, 0 if subject else lead),
            asks=odds["question"],
            continues=odds["detail"] + odds["follow_up"],
            is_vulnerability=classified.is_vulnerability and not is_only_asking,
            continues_withheld=continues_withheld(text, time.time(), context.requests),
        )
        return replace(
            found,
            guesses=guesses,
            subject=subject,
            query=query.text,
            issues=self._named_first(message.text, found.issues),
            turns=context.turns,
            skills=self.skills.fitting(query),
            problems=self.reports.open_problems(query) if with_problems else (),
            looked_at=looked_at,
            is_cleared=_is_cleared(context),
        )

    def search(self, text: str, chat: str, source: str = "all", tokens: int = 0) -> Evidence:
        """For the model's `search` tool."""
        found = self._search(self.engine.query(text), chat, source, tokens)
        named = (f"#{text}" if text.isdecimal() else text) if source in ("all", "issues") else ""
        return replace(found, issues=self._named_first(named, found.issues), recent=(), query=text)

    def same_problem(self, text: str) -> Evidence:
        """The issues and reports that may be the same problem, from indexes that are wholly up to date."""
        return self._problems(self.engine.query(text, waits=True))

    def masked(self, text: str, rests_on: str = "") -> str:
        """Evidence, a tool's result or a reply, masked but for the samples in public documents and issues.

        The issues are those named in the text, or in what it `rests_on`.
        """

        def published() -> list[str]:
            texts = self.memory.published()
            numbers = filter(self.is_public, set(re.findall(r"#([0-9]+)", f"{text}\n{rests_on}")))
            for issue in filter(None, map(self.issues.get, numbers)):
                texts += [issue.title, issue.body, *(each.text for each in self.issues.comments.on(issue.id))]
            return texts

        return masked_unless_published(text, self.memory.mask, published)

    def mounts(self, chat: str, keep: bool = True) -> Mounts:
        """What a chat's sandbox may read. A chat that is not kept has no folders of its own."""
        snapshot = self.repository.snapshot if self.repository else None
        if not keep:
            return Mounts(chat, snapshot, self.memory.home.memory / "shared", None, None)
        return Mounts(chat, snapshot, *self.memory.folders(chat), self.archive.folder(chat))

    def _named_first(self, text: str, hits: Sequence[IssueHit]) -> tuple[IssueHit, ...]:
        numbers = issue_numbers(text)
        named = [IssueHit(issue, 1.0) for number in numbers if (issue := self.issues.get(number))]
        return (*named[:MAX_CANDIDATES], *(hit for hit in hits if hit.issue.id not in numbers))

    def _search(self, query: Query, chat: str, source: str, tokens: int) -> Evidence:
        return replace(
            self._problems(query, tokens) if source in ("all", "issues") else Evidence(),
            memory=self._recall(query, chat, tokens) if source in ("all", "memory") else (),
            code=tuple(self.repository.search(query.text)) if self.repository and source in ("all", "code") else (),
        )

    def _problems(self, query: Query, tokens: int = 0) -> Evidence:
        """An issue is found by its own text, or by the words in which people have lately reported it."""
        most = max(MAX_CANDIDATES, tokens // TOKENS_FOR_AN_ISSUE)
        hits = {hit.issue.id: hit for hit in self.known.search(query, most)}
        reported = self.reports.compare(query)
        recent = list(filter(None, map(self.issues.get, reported)))
        issues = list(hits.values())
        for issue in recent:
            strength = reported[issue.id]
            if strength >= PLAUSIBLE and not (issue.id in hits and hits[issue.id].strength >= strength):
                issues = [hit for hit in issues if hit.issue.id != issue.id]
                place = next((at for at, hit in enumerate(issues) if hit.strength < strength), len(issues))
                issues.insert(place, IssueHit(issue, strength))
        shown = {hit.issue.id for hit in issues[:MAX_CANDIDATES] if not hit.is_remote}
        return Evidence(
            issues=tuple(issues[:most]),
            recent=tuple(issue for issue in recent if issue.id not in shown)[:MOST_RECENT],
            reported_lately=tuple(reported),
            being_filed=tuple(
                topic for topic in reported if topic.startswith(PENDING) and reported[topic] >= PLAUSIBLE
            ),
            by_meaning=query.meaning is not None,
        )

    def _recall(self, query: Query, chat: str, tokens: int) -> tuple[MemoryHit, ...]:
        """MemPalace takes seconds, so it is asked only when the search has found nothing strong."""
        hits = self.memory.search(query, chat, max(MAX_SOURCES, tokens // TOKENS_FOR_A_PASSAGE))
        if self.palace.enabled and not any(hit.strength >= STRONG for hit in hits):
            from_palace = self.palace.search(query.text, self.memory)
            hits = [*from_palace, *(hit for hit in hits if all(hit.text != other.text for other in from_palace))]
        return tuple(hits)


def _continued(context: Context, text: str, looks_like_a_follow_up: bool) -> Turn | None:
    """The earlier turn whose words the search needs too. A wrong guess changes only what a reasoner is shown."""
    if context.other and is_echo(text):
        return context.other
    names_another = is_asking(text) and substance_of(text) >= ONE_WORD and wants_news(text)
    is_answer = context.turns and context.turns[-1].record.asked and substance_of(text) < ONE_WORD
    if context.turns and (looks_like_a_follow_up or is_answer or points_back(text)) and not names_another:
        return context.subject_turn or context.turns[0]
    return None


def _is_cleared(context: Context) -> bool:
    subject, message = context.subject, context.message
    if message.has_pictures or not (subject and subject.is_released and subject.state not in PRIVATE):
        return False
    return says_only(message.material, "\n".join(subject.report.words))


def _manuals_lead(found: Evidence) -> float:
    """The strength of the best trusted passage, unless a known issue fits the message better."""
    passage = max((hit.strength for hit in found.memory if hit.trust == "trusted"), default=0.0)
    return 0.0 if any(hit.strength >= max(passage, PLAUSIBLE) for hit in found.issues) else passage
