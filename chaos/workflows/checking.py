"""Turn what a reasoner proposed into a verdict: keep what can be verified, and word what it left to the host."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from chaos.agent.builtin import title_of
from chaos.agent.intent import classify_with
from chaos.config.wording import Wording
from chaos.domain.citations import Citations
from chaos.domain.evidence import MAX_CANDIDATES, PLAUSIBLE, STRONG, CodeHit, Evidence, Issue
from chaos.domain.messages import Message
from chaos.domain.text import Language, clip, clip_between_words, shorten
from chaos.domain.verdict import Draft, Intent, Mode, Proposal, Report, Verdict
from chaos.domain.vulnerability import looks_like_vulnerability
from chaos.knowledge.ranking.wording import share_found
from chaos.workflows.evidence import QUERY_CHARACTERS, Sources

REPLY_CHARACTERS = 6_000


@dataclass(frozen=True)
class Case:
    """One message on its way to a verdict."""

    message: Message
    language: Language
    evidence: Evidence
    open_draft: Draft | None = None


@dataclass(frozen=True)
class Checker:
    case: Case
    sources: Sources
    wording: Wording
    mask: Callable[[str], str]
    seen: str = ""
    """The evidence and tool results that the reasoner was shown."""

    def model_verdict(self, proposal: Proposal) -> Verdict:
        intent = proposal.intent or self._intent_by_rule
        verdict = self._verdict(proposal, intent, "model")
        reply = self._checked(proposal.reply, REPLY_CHARACTERS)
        if verdict.intent == "question" and not (proposal.supported and (self.seen or self.case.evidence.turns)):
            return replace(verdict, reply=f"{reply}\n\n{self._say('unsupported')}", unanswered=True)
        return replace(verdict, reply=reply)

    def builtin_verdict(self, proposal: Proposal, outage: bool) -> Verdict:
        verdict = self._verdict(proposal, proposal.intent or "question", "builtin")
        reply = self._say(
            "builtin",
            intent=verdict.intent,
            issues=self._issues(proposal.related),
            memory=[hit for index, hit in enumerate(self.case.evidence.memory) if str(index) in proposal.memory],
            guess=next((hit for hit in self.case.evidence.memory if hit.strength >= PLAUSIBLE), None),
            code=self._code(proposal.code),
        )
        unanswered = verdict.intent == "question" and not proposal.memory
        note = self._say("model_down" if outage else "no_model")
        return replace(verdict, reply=self.mask(f"{reply}\n\n{note}"), unanswered=unanswered)

    def _verdict(self, proposal: Proposal, intent: Intent, mode: Mode) -> Verdict:
        evidence = self.case.evidence
        issues, code = self._issues([proposal.duplicate_of, *proposal.related]), self._code(proposal.code)
        withheld = proposal.security or looks_like_vulnerability(shorten(self.case.message.material, QUERY_CHARACTERS))
        intent = "bug" if withheld else intent
        strong = [hit.issue for hit in evidence.issues if hit.strength >= STRONG]
        # A model has read the candidates, so its choices lead; the rules only confirm the search's own order.
        chosen_issues, chosen_code = (issues, code) if mode == "model" else ([], [])
        ranked_issues = dict.fromkeys([*chosen_issues, *(hit.issue for hit in evidence.issues)])
        ranked_code = [*chosen_code, *(h for h in evidence.code if all(h.path != c.path for c in chosen_code))]
        return Verdict(
            intent,
            "",
            mode,
            related=tuple(ranked_issues)[:MAX_CANDIDATES],
            code=tuple(ranked_code)[:MAX_CANDIDATES],
            report=self._report(proposal, intent, issues, code),
            is_new=intent in ("bug", "feature") and not (withheld or self._issues([proposal.duplicate_of])),
            match=next(iter([*self._issues([proposal.duplicate_of]), *strong]), None),
            has_own_title=mode == "model" and bool(proposal.title),
            amends=proposal.amends,
            withheld=withheld,
        )

    @cached_property
    def _intent_by_rule(self) -> Intent:
        evidence = self.case.evidence
        return cast(Intent, classify_with(dict(evidence.leanings), self.case.message.material, bool(evidence.turns)))

    def _report(self, proposal: Proposal, intent: Intent, issues: list[Issue], code: list[CodeHit]) -> Report:
        message, repository = self.case.message, self.sources.repository
        files = [file.content for file in message.attachments if file.kind == "text"]
        words = [message.text, message.quote, *files]
        return Report(
            intent,
            self.case.language,
            title=" ".join((self._checked(proposal.title, 120) or title_of(message.material)).split()),
            words=tuple(shorten(text, QUERY_CHARACTERS) for text in words if text),
            summary=self._checked(proposal.summary, 1200),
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
        return "\n".join([*(turn.text for turn in self.case.evidence.turns), self.case.message.material])

    @cached_property
    def _citations(self) -> Citations:
        return Citations(
            self.sources.repository,
            self.sources.issues.get,
            self.seen,
            self._said,
            self._say("removed_citation"),
        )

    def _checked(self, text: str, limit: int) -> str:
        return self._citations.check(clip_between_words(self.mask(text), limit))

    def _if_said(self, value: str) -> str:
        """A version or a system, only if the person gave each part of it."""
        parts = re.findall(r"\d+(?:\.\d+)*|[a-z]+|[^\W\d_]", value.casefold())
        pattern = r"\W{0,3}".join(map(re.escape, (part for part in parts if part not in ("v", "version"))))
        return clip(value, 80) if pattern and re.search(rf"(?<![\d.]){pattern}(?!\.?\d)", self._said.casefold()) else ""

    def _if_grounded(self, text: str, limit: int) -> str:
        """A step or an expectation may be reworded, but not made up."""
        return self._checked(text, limit) if share_found(text, self._said) >= 0.3 else ""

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
