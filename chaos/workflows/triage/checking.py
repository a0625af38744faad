"""Turn what a reasoner proposed into a verdict: keep what can be verified, and word what it left to the host."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from chaos.agent.builtin import title_of
from chaos.agent.phrases import says_me_too
from chaos.config.wording import Wording
from chaos.domain.citations import Citations
from chaos.domain.evidence import (
    MAX_CANDIDATES,
    MAX_SOURCES,
    QUERY_CHARACTERS,
    STRONG,
    CodeHit,
    Evidence,
    Intent,
    Issue,
)
from chaos.domain.markdown import one_line
from chaos.domain.messages import Message, Turn
from chaos.domain.text import Language, clip, clip_between_words, shorten, well_formed
from chaos.domain.verdict import Draft, Mode, Proposal, Report, Verdict
from chaos.knowledge.search.term_weights import share_found
from chaos.store.releases import Release
from chaos.workflows.tracker.following import has_subject
from chaos.workflows.triage.builtin_reply import marked, worded
from chaos.workflows.triage.evidence import Sources
from chaos.workflows.triage.form_answers import OpenForms
from chaos.workflows.triage.others_words import borrows, copies
from chaos.workflows.triage.pictures import picture_words, title_source
from chaos.workflows.triage.two_problems import without

REPLY_CHARACTERS = 6_000


@dataclass(frozen=True)
class Case:
    """One message on its way to a verdict."""

    message: Message
    language: Language
    evidence: Evidence
    open_draft: Draft | None = None
    forms: OpenForms = field(default_factory=OpenForms)
    group: tuple[Turn, ...] = ()
    relayed: str = ""
    """A maintainer's comment that the message may reply to."""
    is_released: bool = False
    """Whether a maintainer has found the sender's report harmless."""
    latest_release: Release | None = None


@dataclass(frozen=True)
class Checker:
    """Checks one proposal against the repository, the tracker and the person's own words."""

    case: Case
    sources: Sources
    wording: Wording
    seen: str = ""
    """The evidence and tool results that the reasoner was shown."""

    def model_verdict(self, proposal: Proposal, has_source: bool) -> Verdict:
        verdict = self._both(proposal) or self._verdict(proposal, "model")
        reply = self._checked(proposal.reply, REPLY_CHARACTERS)
        if not reply:  # It held a false citation.
            return replace(verdict, reply=self._say("unsupported"), unanswered=verdict.intent == "question")
        if verdict.intent == "question" and not (proposal.supported and (has_source or self.case.evidence.turns)):
            return replace(verdict, reply=f"{reply}\n{self._say('unsupported')}", unanswered=True)
        return replace(verdict, reply=reply)

    def builtin_verdict(self, proposal: Proposal, kind: str, offer: Any, mark: str) -> Verdict:
        """`mark` says that no model answered."""
        verdict, case = self._verdict(proposal, "builtin"), self.case
        if not offer:
            return replace(verdict, reply=marked(self._say("small_talk"), mark))
        is_thin = verdict.intent in ("bug", "feature") and not has_subject(case.message.material)
        if is_thin and not (offer["issue"] and says_me_too(case.message.text)):
            return replace(verdict, reply=marked(self._say("ask_detail", intent=kind), mark), stage="ask")
        reply = marked(self._masked(worded(self.wording, case.language, kind, offer, case.evidence)[0]), mark)
        is_unanswered = verdict.intent == "question" and not offer["is_clear"]
        return replace(verdict, reply=reply, lead=reply, stage=offer["stage"], unanswered=is_unanswered)

    def _both(self, proposal: Proposal) -> Verdict | None:
        """Each of two problems gets the person's words about it, provided that they really wrote them."""
        message, second = self.case.message, proposal.second
        if not second or second.intent not in ("bug", "feature") or self._is_withheld(proposal):
            return None
        if not (rest := without(message.text, second.words)):
            return None
        other = Proposal(
            second.intent,
            security=False,
            title=well_formed(second.title),
            duplicate_of=well_formed(second.duplicate_of),
        )
        also = self._about(replace(message, text=second.words.strip(), quote="", attachments=()))._verdict(
            other, "model"
        )
        return replace(self._about(replace(message, text=rest))._verdict(proposal, "model"), also=also)

    def _about(self, message: Message) -> "Checker":
        return replace(self, case=replace(self.case, message=message))

    def _is_withheld(self, proposal: Proposal) -> bool:
        """The classifier decides only where a model has not: a model that calls it a question has."""
        if self.case.evidence.is_cleared:
            return False
        if proposal.security is not None:
            return proposal.security
        is_harmless = bool(proposal.reply) and proposal.intent in ("question", "chatter") and not self.case.open_draft
        return self.case.evidence.is_vulnerability and not is_harmless

    def _verdict(self, proposal: Proposal, mode: Mode) -> Verdict:
        evidence = self.case.evidence
        issues, code = self._issues([proposal.duplicate_of, *proposal.related]), self._code(proposal.code)
        withheld = self._is_withheld(proposal)
        intent = "bug" if withheld else proposal.intent or evidence.intent
        # A model has read the candidates, so its choices lead, and no score overrules it when it names no duplicate.
        chosen_issues, chosen_code = (issues, code) if mode == "model" else ([], [])
        match = next(iter(self._issues([proposal.duplicate_of]) if mode == "model" else issues), None)
        is_sure = mode == "model" or any(hit.issue == match and hit.strength >= STRONG for hit in evidence.issues)
        ranked_issues = dict.fromkeys([*chosen_issues, *(hit.issue for hit in evidence.issues)])
        ranked_code = [*chosen_code, *(h for h in evidence.code if all(h.path != c.path for c in chosen_code))]
        report, proposed = self._report(proposal, intent, issues, code), proposal.fields if mode == "model" else None
        report = self.case.forms.filled(report, self.case.message.own, proposed, self._said)
        return Verdict(
            intent,
            "",
            mode,
            related=tuple(ranked_issues)[:MAX_CANDIDATES],
            code=tuple(ranked_code)[:MAX_CANDIDATES],
            report=report,
            answers_form=self.case.forms.is_answered_by(report),
            match=match,
            is_sure=is_sure,
            being_filed=evidence.being_filed,
            sources=evidence.memory[:MAX_SOURCES],
            has_own_title=mode == "model" and bool(proposal.title),
            amends=proposal.amends,
            stage=proposal.stage,
            is_fragment=mode == "builtin" and intent != "chatter" and not evidence.stands_alone,
            withheld=withheld,
        )

    def _report(self, proposal: Proposal, intent: Intent, issues: list[Issue], code: list[CodeHit]) -> Report:
        message, repository = self.case.message.own, self.sources.repository
        files = [file.content for file in message.attachments if file.kind == "text"]
        words = [message.text, message.quote, *files, *picture_words(message, self.wording, self.case.language)]
        return Report(
            intent,
            self.case.language,
            title=one_line(self._if_own(proposal.title, 120) or title_of(title_source(message))),
            words=tuple(shorten(text, QUERY_CHARACTERS) for text in words if text),
            summary=self._if_own(proposal.summary, 1200),
            steps=tuple(filter(None, (self._if_grounded(step, 200) for step in proposal.steps[:10]))),
            expected=self._if_grounded(proposal.expected, 400),
            version=self._if_said(proposal.version),
            system=self._if_said(proposal.system),
            code=tuple(replace(hit, excerpt="") for hit in code[:5]),
            commit=repository.commit if repository else "",
            related=tuple(issue.id for issue in issues[:5]),
        )

    @cached_property
    def _said(self) -> str:
        message = self.case.message.own
        return "\n".join([*(turn.own for turn in self.case.evidence.turns), message.material, *message.recognised])

    @cached_property
    def _quoted(self) -> str:
        """What the person quoted from others."""
        earlier = (turn.others_quote for turn in self.case.evidence.turns)
        return "\n".join(filter(None, [*earlier, self.case.message.others_quote]))

    @cached_property
    def _citations(self) -> Citations:
        sources, evidence = self.sources, self.case.evidence
        replies = (turn.reply for turn in (*self.case.group, *evidence.turns))
        seen = "\n".join([self.seen, *(skill.text for skill in evidence.skills), *replies, self.case.relayed])
        said = "\n".join([self._said, self._quoted, self.case.message.context])
        pages = tuple(hit.url for hit in evidence.memory)
        return Citations(sources.repository, sources.issues.get, seen, said, sources.product.url, pages)

    def _checked(self, text: str, limit: int) -> str:
        clipped = clip_between_words(self._masked(well_formed(text)), limit)
        return "" if self._citations.false_in(clipped) else clipped

    def _masked(self, text: str) -> str:
        return self.sources.masked(text, self.seen)

    def _if_own(self, text: str, limit: int) -> str:
        """A draft takes no word from another's post in the quote or thread, and no passage from the group."""
        checked, case = self._checked(text, limit), self.case
        posts = "\n".join([self._quoted, case.message.context, *(each for turn in case.group for each in turn.private)])
        others = "".join([posts, *(turn.text for turn in case.group)])
        # A quoted preview is among the context, and is the sender's own.
        own = f"{self._said}\n{case.open_draft.title}\n{case.open_draft.body}" if case.open_draft else self._said
        return "" if copies(checked, others, own) or borrows(checked, posts.strip(), own) else checked

    def _if_said(self, value: str) -> str:
        """A version or a system, only if the person gave each part of it."""
        parts = re.findall(r"\d+(?:\.\d+)*|[a-z]+|[^\W\d_]", value.casefold())
        pattern = r"\W{0,3}".join(map(re.escape, (part for part in parts if part not in ("v", "version"))))
        return clip(value, 80) if pattern and re.search(rf"(?<![\d.]){pattern}(?!\.?\d)", self._said.casefold()) else ""

    def _if_grounded(self, text: str, limit: int) -> str:
        """A step or an expectation may be reworded, but not made up."""
        return self._if_own(text, limit) if share_found(text, self._said) >= 0.3 else ""

    def _issues(self, ids: Iterable[str]) -> list[Issue]:
        unique = dict.fromkeys(filter(None, (issue_id.strip("# ") for issue_id in ids)))
        return [issue for issue_id in unique if (issue := self.sources.issues.get(issue_id))]

    def _code(self, cited: Iterable[str]) -> list[CodeHit]:
        found = {hit.path: hit for hit in self.case.evidence.code}
        hits: dict[str, CodeHit] = {}
        for path, line in filter(None, map(self._citations.location, cited)):
            hit = found.get(path, CodeHit(path, 1))
            hits.setdefault(path, hit if line in (0, hit.line) else CodeHit(path, line))
        return list(hits.values())

    def _say(self, key: str, **values: object) -> str:
        return self.wording.say(self.case.language, key, **values)
