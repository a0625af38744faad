"""Make a request of a report: its draft, its comment, its code and the reporter's choices."""

import secrets
import time
from dataclasses import dataclass, replace
from typing import Any

from chaos.config.settings import Settings
from chaos.domain.choices import CODE_ALPHABET
from chaos.domain.issue_status import IssueStatus, is_in_repository
from chaos.domain.messages import Chat, Message
from chaos.domain.outgoing import Origin
from chaos.domain.requests import LIFE_SECONDS, MARKER_START, NewRequest, Request
from chaos.domain.verdict import Draft, Report
from chaos.knowledge.tracker.reports import RecentReports
from chaos.store.issues import IssueTable
from chaos.store.ledger import Ledger
from chaos.workflows.requests.drafting import Drafter
from chaos.workflows.requests.forms.missing import missing_facts


@dataclass(frozen=True)
class RequestBuilder:
    """Builds requests and their revisions. It stores nothing."""

    settings: Settings
    drafter: Drafter
    ledger: Ledger
    issues: IssueTable
    recent: RecentReports

    def build(self, message: Message, new: NewRequest) -> Request:
        return Request(
            id=secrets.token_hex(6),
            code=self._new_code(message.chat),
            marker=f"{MARKER_START}{secrets.token_hex(16)} -->",
            origin=Origin.of(message),
            reporter=message.sender_id,
            created_at=time.time(),
            state=new.state,
            can_file=self.settings.offers_filing(message.chat),
            can_summon=self.settings.may_summon(message),
            reason=new.reason,
            considered=new.considered,
            held=new.held,
            is_addition=new.is_addition,
            **self._drafted(new, message.chat, message.sender_id),
        )

    def revise(self, request: Request, report: Report, match: IssueStatus | None) -> dict[str, Any]:
        """The fields that change in a request's next revision."""
        new = NewRequest(report, match=match, is_addition=request.is_addition)
        return {**self._drafted(new, request.origin.chat, request.reporter), "revision": request.revision + 1}

    def _drafted(self, new: NewRequest, chat: Chat, reporter: str) -> dict[str, Any]:
        report, match = new.report, new.match
        private = () if chat.capabilities.is_local else tuple(filter(None, (chat.id, chat.account, reporter)))
        comment = ""
        if match and self.settings.offers_filing(chat) and (new.is_addition or self._adds_to_issue(report, match)):
            # A comment follows no issue form, and the issue needs no pointers to itself.
            plain = replace(self.drafter, snapshot=lambda: None)
            comment = plain.draft(replace(report, related=(), code=()), private).body
        if new.is_addition:
            return {"report": report, "draft": Draft(report.title, comment), "match": match, "comment": comment}
        draft, form = self.drafter.draft(report, private), self.drafter.form(report)
        # A form that says what it requires is not second-guessed once it has all of that.
        is_complete = any(field.is_required for field in form.fields) and not draft.blanks
        missing = () if is_complete else missing_facts(report)
        return {"report": report, "draft": draft, "missing": missing, "match": match, "comment": comment}

    def _adds_to_issue(self, report: Report, match: IssueStatus) -> bool:
        """Other words for the same thing add nothing. A new version, system, log or way to reproduce it does."""
        issue = self.issues.get(match.topic)
        if issue is None or not is_in_repository(issue, self.settings.target_repo) or match.stage == "released":
            return False
        confirmed = [each.text for topic, each in self.recent.confirmed() if topic == issue.id]
        known = "\n".join([issue.title, issue.body, *confirmed]).casefold()
        facts = [report.version, report.system, *report.steps, *report.words[1:]]
        facts += [text for text in report.words[:1] if len(text.encode()) > 300 or text.count("\n") > 1]
        return any(fact[:300].casefold() not in known for fact in facts)

    def _new_code(self, chat: Chat) -> str:
        """Letters and digits in turn, so that it spells no word and is not found in a quote by chance."""
        while True:
            code = "".join(map(secrets.choice, [CODE_ALPHABET, "23456789"] * 2))
            if not self.ledger.id_by_code(chat.key, code, since=time.time() - LIFE_SECONDS):
                return code
