"""Turn a proposal into the message's reading. A reply passes whole, and a report keeps what can be verified."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from chaos.agent.titles import title_of
from chaos.config.wording import Wording
from chaos.domain.choices import is_bare_answer
from chaos.domain.citations import Citations
from chaos.domain.commands import addition_in
from chaos.domain.evidence import MAX_CANDIDATES, MAX_SOURCES, QUERY_CHARACTERS, CodeHit, Intent, Issue, MemoryHit
from chaos.domain.issue_status import IssueStatus
from chaos.domain.markdown import one_line
from chaos.domain.reading import Candidates, Reading
from chaos.domain.redaction.removals import without
from chaos.domain.text import clip, clip_between_words, shorten, well_formed
from chaos.domain.verdict import Report
from chaos.knowledge.search.substance import has_subject
from chaos.knowledge.search.term_weights import share_found
from chaos.workflows.tracker.regressions import is_regression
from chaos.workflows.triage.case import Case
from chaos.workflows.triage.evidence import Sources
from chaos.workflows.triage.others_words import borrows, copies
from chaos.workflows.triage.pictures import picture_words, title_source
from chaos.workflows.triage.proposals import Proposal
from chaos.workflows.triage.targets import Aim, aim

REPLY_CHARACTERS = 6_000
GROUNDED = 0.3
"""The share of a step's words that the person must have used."""

_INTENTS: dict[str, Intent] = {"report": "bug", "wish": "feature", "me_too": "bug"}


@dataclass(frozen=True)
class Checker:
    """Checks one proposal against the repository, the tracker and the person's own words."""

    case: Case
    sources: Sources
    wording: Wording
    seen: str = ""
    """The evidence and tool results that the reasoner was shown."""
    private: tuple[str, ...] = ()
    """The words that a model has called private, now or earlier in the conversation."""
    source: MemoryHit | None = None
    """The passage that a model's reply rests on."""

    def false_citations(self, proposal: Proposal) -> list[str]:
        """None are looked for in a reply that will not be sent."""
        return [] if self.is_vulnerability(proposal) else self._citations.false_in(self._reply(proposal))

    def is_vulnerability(self, proposal: Proposal) -> bool:
        """The classifier decides only where a model has not: a model that calls it a question has."""
        if self.case.evidence.is_cleared:
            return False
        if proposal.security is not None:
            return proposal.security
        is_harmless = proposal.intent in ("question", "chatter") and not self.case.context.open_draft
        return self.case.evidence.guesses.is_vulnerability and not is_harmless

    def reading(self, proposal: Proposal) -> Reading:
        evidence, message = self.case.evidence, self.case.message
        picked = next(iter(self._issues([proposal.issue])), None)
        target, issue_id = self._aim(proposal, picked)
        issue = self.sources.issues.get(issue_id) if target == "issue" else picked
        issues, code = self._issues([proposal.issue, *proposal.related]), self._code(proposal.code)
        title = one_line(self._if_own(proposal.title, 120))
        report = self._report(proposal, title, issues, code)
        ranked = tuple(dict.fromkeys([*issues, *(hit.issue for hit in evidence.issues)]))[:MAX_CANDIDATES]
        # A model that was shown the open problems overrules the search. Its problem is looked at on confirmation.
        is_judged = evidence.problems and proposal.placing.looked_at
        candidates = Candidates(
            ranked,
            (*code, *(hit for hit in evidence.code if all(hit.path != each.path for each in code)))[:MAX_CANDIDATES],
            self._passages(),
            tuple(each.id for each in ranked if each.id not in proposal.unread),
            () if is_judged else evidence.being_filed,
        )
        # A guess is asked about first, since a regression would name the issue as fact.
        is_sure = issue is not None and (proposal.is_sure or issue != picked)
        may_regress = issue is not None and is_sure and proposal.act in ("report", "wish", "failed", "detail", "me_too")
        return Reading(
            proposal.act,
            self._reply(proposal),
            report,
            "unknown" if target == "issue" and issue is None else target,
            issue,
            is_sure,
            proposal.stage,
            title,
            is_described=not (proposal.act == "me_too" or message.others_quote) or has_subject(message.own.material),
            is_bare_answer=is_bare_answer(message.text) and message.material == message.text,
            unknown_issue="" if issue else issue_id,
            is_regression=bool(may_regress and issue and self._is_regression(proposal, issue, report)),
            is_vulnerability=self.is_vulnerability(proposal),
            unanswered=proposal.unanswered,
            is_gap=proposal.is_gap,
            placing=replace(proposal.placing, title=without(self._if_own(proposal.placing.title, 120), self.private)),
            passages=proposal.passages,
            page=proposal.page,
            notes=proposal.notes,
            candidates=candidates,
        )

    def _passages(self) -> tuple[MemoryHit, ...]:
        first = [self.source] if self.source else []
        others = (hit for hit in self.case.evidence.memory if all(hit.text != each.text for each in first))
        return (*first, *others)[:MAX_SOURCES]

    def _aim(self, proposal: Proposal, picked: Issue | None) -> Aim:
        act, context = proposal.act, self.case.context
        # The steps of an exploit read like an ordinary bug, so without a model's word they stay with the exploit.
        is_telling = act in ("report", "detail", "failed") and proposal.security is None
        if is_telling and self.case.evidence.guesses.continues_withheld:
            return Aim("withheld")
        if act in ("report", "wish", "small_talk") or (act == "question" and not proposal.continues):
            return Aim("nothing")
        return aim(context, act, picked.id if picked else "", proposal.points_back, proposal.about_draft)

    def _is_regression(self, proposal: Proposal, issue: Issue, report: Report) -> bool:
        is_report = proposal.act in ("report", "wish", "me_too")
        text, status = self.case.message.text, IssueStatus.of(issue)
        return is_regression(status, text, report.version, proposal.regression, is_report)

    def _reply(self, proposal: Proposal) -> str:
        return clip_between_words(self._masked(proposal.reply), REPLY_CHARACTERS)

    def _report(self, proposal: Proposal, title: str, issues: list[Issue], code: list[CodeHit]) -> Report:
        message, repository, language = self.case.message.own, self.sources.repository, self.case.language
        files = [file.content for file in message.attachments if file.kind == "text"]
        words = [addition_in(message.text)[1], message.quote, *files, *picture_words(message, self.wording, language)]
        given = proposal.intent if proposal.intent in ("bug", "feature") else "follow_up"
        report = Report(
            "bug" if self.is_vulnerability(proposal) else _INTENTS.get(proposal.act, given),
            language,
            title=title or one_line(title_of(title_source(message))),
            words=tuple(shorten(text, QUERY_CHARACTERS) for text in words if text),
            summary=self._if_own(proposal.summary, 1200),
            steps=tuple(filter(None, (self._if_grounded(step, 200) for step in proposal.steps[:10]))),
            expected=self._if_grounded(proposal.expected, 400),
            version=self._if_said(proposal.version),
            system=self._if_said(proposal.system),
            code=tuple(replace(hit, excerpt="") for hit in code[:5]),
            commit=repository.commit if repository else "",
            related=tuple(issue.id for issue in issues[:5]),
            removed=self.private,
        )
        return self.case.forms.filled(report, message, proposal.fields, self._said)

    @cached_property
    def _said(self) -> str:
        message = self.case.message.own
        earlier = (turn.own for turn in self.case.context.turns if turn.sender_id == message.sender_id)
        return "\n".join([*earlier, message.material, *message.recognised])

    @cached_property
    def _quoted(self) -> str:
        """What the person quoted from others, and what others told Chaos in the same thread."""
        sender = self.case.message.sender_id
        earlier = (turn.others_quote if turn.sender_id == sender else turn.text for turn in self.case.context.turns)
        return "\n".join(filter(None, [*earlier, self.case.message.others_quote]))

    @cached_property
    def _citations(self) -> Citations:
        sources, evidence, context = self.sources, self.case.evidence, self.case.context
        told = [*(turn.reply for turn in (*context.group, *context.turns)), context.news.text if context.news else ""]
        seen = "\n".join([self.seen, *(skill.text for skill in evidence.skills), *told])
        said = "\n".join([self._said, self._quoted, self.case.message.context])
        pages = tuple(hit.url for hit in evidence.memory)
        return Citations(sources.repository, sources.issues.get, seen, said, sources.product.url, pages)

    def _masked(self, text: str) -> str:
        return self.sources.masked(well_formed(text), self.seen)

    def _if_own(self, text: str, limit: int) -> str:
        """A draft takes no false citation, no word from another's post, and no passage from the group."""
        if not text:
            return ""
        checked, context = clip_between_words(self._masked(text), limit), self.case.context
        private = (each for turn in context.group for each in turn.private)
        posts = "\n".join([self._quoted, context.message.context, *private])
        others = "".join([posts, *(turn.text for turn in context.group)])
        # A quoted preview is among the context, and is the sender's own.
        draft = context.open_draft
        own = f"{self._said}\n{draft.title}\n{draft.body}" if draft else self._said
        is_borrowed = copies(checked, others, own) or borrows(checked, posts.strip(), own)
        return "" if is_borrowed or self._citations.false_in(checked) else checked

    def _if_said(self, value: str) -> str:
        """A version or a system may be respelled, as "win11" is, but each of its numbers must be the person's.

        A whole number turns up anywhere, so one that follows a name must follow a word with the same first letter.
        """
        for name, number in re.findall(r"(?:([a-z])[a-z]* ?)?(\d+(?:\.\d+)*)", value.casefold()):
            before = rf"(?:\b{name}[a-z]*|[^ -~])\W{{0,3}}" if name and "." not in number else r"(?<![\d.])"
            if not re.search(rf"{before}{re.escape(number)}(?!\.?\d)", self._said.casefold(), re.ASCII):
                return ""
        return clip(one_line(self._masked(value)), 80)

    def _if_grounded(self, text: str, limit: int) -> str:
        """A step or an expectation may be reworded, but not made up."""
        return self._if_own(text, limit) if text and share_found(text, self._said) >= GROUNDED else ""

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
