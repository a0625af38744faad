"""What a checked verdict comes to: the reply, and a new request, an amendment or neither. No I/O."""

from dataclasses import replace

from chaos.agent.builtin import title_of
from chaos.agent.phrases import is_asking, says_it_persists, says_me_too
from chaos.domain.context import Context, TrackerState
from chaos.domain.evidence import Issue
from chaos.domain.issue_status import IssueStatus, issue_numbers
from chaos.domain.requests import FILING, PRIVATE, NewRequest, Request, State
from chaos.domain.verdict import Report, Verdict
from chaos.platforms.views import Views
from chaos.workflows.requests.amending import adds_to, amended
from chaos.workflows.requests.continuing import continues_withheld
from chaos.workflows.tracker.following import fix_meant, has_subject, issue_meant
from chaos.workflows.tracker.regressions import is_regression
from chaos.workflows.triage.adding import addition
from chaos.workflows.triage.decision import Amendment, Decision
from chaos.workflows.triage.helping import after_help
from chaos.workflows.triage.others_words import for_maintainers, without_the_quote
from chaos.workflows.triage.private_words import kept_private
from chaos.workflows.triage.situation import Situation


def decide(context: Context, state: TrackerState, verdict: Verdict, views: Views) -> Decision:
    if verdict.report is None:
        return Decision(verdict)
    now = _Decider(context, state, verdict, verdict.report, views)
    return kept_private(now, without_the_quote(now, now.decide()))


class _Decider(Situation):
    def decide(self) -> Decision:
        message, verdict, subject = self.context.message, self.verdict, self.state.subject
        is_added = bool(subject and adds_to(subject.report, message, verdict, self.context.points_at_subject))
        adds_to_withheld = is_added and subject is not None and subject.state in PRIVATE
        continues = continues_withheld(message.material, self.state.now, self.context.requests)
        is_told = verdict.intent == "bug" or (verdict.intent == "follow_up" and not is_asking(message.text[:2000]))
        if continues and (is_told or is_added) and not (verdict.withheld or adds_to_withheld):
            # It is about the withheld report, so a draft on another subject stays open.
            return replace(self._withhold(self.report), withdrawn=None)
        may_add = not (continues or adds_to_withheld)
        if not verdict.withheld and (
            decision := self._after_news() or (may_add and addition(self)) or self._echo() or after_help(self)
        ):
            return decision
        if subject and is_added and not subject.is_addition:
            return self._amend(subject, amended(subject.report, self.report, verdict))
        if verdict.withheld:
            return self._withhold(self.report)
        is_only_a_number = issue_numbers(message.text) and not has_subject(message.text)
        if verdict.intent == "follow_up" or (verdict.intent == "question" and is_only_a_number):
            return self._follow_up(verdict)
        if verdict.intent not in ("bug", "feature"):
            return Decision(verdict)
        if (held := self.hold()) == "ask":
            thin = replace(self.report, related=(), code=())  # Whatever a search for "it crashed" finds is chance.
            return Decision(replace(verdict, is_new=True, is_held=True), NewRequest(thin, held=held))
        new = replace(self.offer(self.report, verdict.match), held=held)
        is_only_a_guess = verdict.match is not None and not verdict.is_sure
        return Decision(replace(verdict, is_new=new.match is None or is_only_a_guess, is_held=bool(new.held)), new)

    def _after_news(self) -> Decision | None:
        if issue_numbers(self.context.message.text) or self.context.echoed or not fix_meant(self.context, self.state):
            return None
        return self._follow_up(replace(self.verdict, intent="follow_up"))

    def _echo(self) -> Decision | None:
        """After another's report, "same here" means that report. Only its own reporter can publish its words."""
        turn, theirs, verdict = self.context.echoed, self.state.echoed, replace(self.verdict, is_new=False)
        if turn is None:
            return None
        if theirs and theirs.state in PRIVATE:
            return Decision(replace(verdict, reply=self.views.status(theirs), sources=(), unanswered=False))
        if turn.intent == "question":
            return Decision(replace(verdict, intent="question"))
        verdict = replace(verdict, intent="follow_up")
        if issue_meant(self.context, verdict, self.state):
            return self._follow_up(verdict)
        is_open = theirs is not None and theirs.state in (State.OFFERED, *FILING)
        title = theirs.report.title if theirs and is_open else title_of(turn.text)
        said = self.say("echo", title=title, is_open=is_open, can_offer=self.state.can_offer)
        reply = f"{verdict.reply}\n\n{said}" if verdict.stage == "try" else said
        return Decision(replace(verdict, reply=reply), followed=theirs if is_open else None)

    def _follow_up(self, verdict: Verdict) -> Decision:
        text, state = self.context.message.text, self.state
        verdict = replace(verdict, is_new=False)
        issue = issue_meant(self.context, verdict, state)
        if issue is None:
            if state.subject and state.subject.state in FILING:
                return Decision(replace(verdict, reply=self.views.status(state.subject)))
            return Decision(self._without_news(verdict))
        has_it_too = says_me_too(text) and not state.sender_has_joined(issue)
        is_back = says_it_persists(text) and is_regression(IssueStatus.of(issue), text, self.report.version)
        if not (state.can_offer and (has_it_too or is_back)):
            return Decision(self._with_news(verdict, issue))
        # The offer itself states the issue's status.
        new = self.offer(replace(self.report, intent="bug"), issue)
        return Decision(replace(verdict, is_new=new.match is None), new, "" if verdict.mode == "model" else "sorry")

    def _with_news(self, verdict: Verdict, issue: Issue) -> Verdict:
        """The host states the issue's status itself, so that a release is claimed only on evidence."""
        news = self.views.issue_status(IssueStatus.of(issue), self.report.language)
        return replace(verdict, reply=f"{verdict.reply}\n{news}" if verdict.mode == "model" else news)

    def _without_news(self, verdict: Verdict) -> Verdict:
        """The search's issues are left out, since they may be for an earlier turn."""
        number = next(iter(issue_numbers(self.context.message.text)), "")
        if verdict.mode == "model" or (verdict.stage == "try" and not number):
            return verdict
        return replace(verdict, reply=self.say("unknown_issue", number=number))

    def _amend(self, request: Request, report: Report) -> Decision:
        if self.verdict.withheld or request.state in PRIVATE:
            return self._withhold(report)
        verdict = replace(self.verdict, intent="follow_up", is_new=False)
        if request.state == State.OFFERED:
            reply = verdict.reply if verdict.mode == "model" else self.views.say(request, "noted")
            return Decision(replace(verdict, reply=reply), amendment=Amendment(request, report))
        if not request.issue_id:
            return Decision(replace(verdict, reply=self.views.say(request, "too_late_to_amend")))
        decision, issue = self._follow_up(verdict), self.state.first_issue([request.issue_id])
        is_repeat = self.verdict.intent in ("bug", "feature")
        if decision.new or not (is_repeat and issue and issue.state == "open"):
            return decision
        reply = f"{decision.verdict.reply}\n{self.views.say(request, 'already_linked')}"
        return Decision(replace(decision.verdict, reply=reply))

    def _withhold(self, report: Report) -> Decision:
        """An open draft is withdrawn too: "is that a security hole?" may mean it, and publishing cannot be undone."""
        subject = self.state.subject
        return Decision(
            replace(self.verdict, withheld=True, is_new=False),
            NewRequest(for_maintainers(report, self.context.message), State.WITHHELD),
            "state_withheld",
            withdrawn=subject if subject and subject.state == State.OFFERED else None,
        )
