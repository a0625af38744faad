"""Ask a model about one message, and accept its reply, return it once, or reject it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import ValidationError

from chaos.agent.files import NO_MATCHES
from chaos.agent.phrases import says_it_does_not_know
from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.evidence import QUERY_CHARACTERS, MemoryHit
from chaos.domain.reading import Reading
from chaos.domain.redaction.removals import private_words
from chaos.domain.text import shorten
from chaos.domain.verdict import Run
from chaos.sandbox.pool import Mounts, Sandboxes
from chaos.services.completions import ModelError
from chaos.services.dialogue import Dialogue, Limits, Tool
from chaos.services.model import Model
from chaos.workflows.triage.case import Case
from chaos.workflows.triage.checking import Checker
from chaos.workflows.triage.evidence import Sources
from chaos.workflows.triage.lookups import Lookups
from chaos.workflows.triage.pages import missing_link, source_of
from chaos.workflows.triage.pictures import attachment_notes
from chaos.workflows.triage.prompt import opening
from chaos.workflows.triage.proposals import Proposal, proposed_by, second_problem
from chaos.workflows.triage.tools import Finish, triage_tools


@dataclass(frozen=True)
class ModelRun:
    case: Case
    settings: Settings
    sources: Sources
    sandboxes: Sandboxes
    mounts: Mounts
    outside_tools: Mapping[str, Tool]
    wording: Wording
    run: Run

    async def readings(self, model: Model, with_images: bool, seconds: float) -> list[Reading]:
        """Raises `ModelError` or `TimeoutError` if the model gives no reply that can be sent."""
        case, settings, deadline = self.case, self.settings, time.monotonic() + seconds
        lookups = Lookups(self.sources, self.wording, case.message.chat.key, case.language, list(case.passages))
        dialogue = Dialogue(
            model,
            opening(self.wording, case, with_images, self.sources.product.name),
            {**triage_tools(self.wording, lookups), **self.outside_tools},
            Limits(settings.rcm_max_steps, settings.rcm_max_tokens, settings.llm_timeout_seconds),
            self.wording,
            self.sources.masked,
            self.run,
        )
        false: list[str] = []
        for _ in range(2):
            if false:
                dialogue.send_back(self.wording.render("prompts/false_citations.md", citations=false))
            finish = await self._finish(dialogue, deadline - time.monotonic())
            results = [text for _, text in dialogue.results if text != NO_MATCHES]
            private = (*(words for turn in case.context.turns for words in turn.private), *self.run.private)
            checker = Checker(case, self.sources, self.wording, "\n".join([case.found, *results]).strip(), private)
            proposal = proposed_by(finish, case.context, case.evidence)
            if not (false := checker.false_citations(proposal)):
                self.run.route, self.run.model = "model", model.label
                proposal, source = self._sourced(proposal, finish, lookups.shown, bool(results))
                checker = replace(checker, source=source)
                self.run.sourced = source is not None or lookups.has_found(dialogue.results)
                notes = attachment_notes(case.message, self.wording, case.language, with_images)
                return self._each_subject(checker, replace(proposal, notes=(*proposal.notes, *notes)), finish)
        self.run.false_citations += false
        raise ModelError("its reply was rejected, since it cited what does not exist")

    async def _finish(self, dialogue: Dialogue, seconds: float) -> Finish:
        try:
            finish = Finish.model_validate(
                await self.sandboxes.run(self.mounts, {"route": "agent"}, dialogue.handle, seconds)
            )
        except ValidationError:
            raise ModelError("no reply within RCM_MAX_STEPS and RCM_MAX_TOKENS") from None
        # A name may be the whole of a reply to a question, but not the whole of a report.
        is_new = finish.intent in ("bug", "feature", "question") and not finish.amends
        said = "\n".join([*(turn.own for turn in self.case.context.turns if not is_new), self.case.message.text])
        named = private_words(finish.private, shorten(said, QUERY_CHARACTERS))
        self.run.private = tuple(dict.fromkeys([*self.run.private, *named]))
        return finish

    def _sourced(
        self, proposal: Proposal, finish: Finish, shown: Sequence[MemoryHit], has_results: bool
    ) -> tuple[Proposal, MemoryHit | None]:
        """With the passage that its help rests on, or with a warning if it answers a question from nothing."""
        is_question = proposal.intent == "question" and proposal.stage != "ask"
        is_help = proposal.stage == "try" or (proposal.stage is None and proposal.intent in ("question", "follow_up"))
        may_guess = finish.page is None and is_help and finish.supported and not proposal.issue
        named = self.sources.memory.manual.page(finish.page or "")
        source = source_of(finish.reply, finish.page, shown, named) if finish.page or may_guess else None
        has_source = source or has_results or self.case.evidence.has_support or self.case.context.turns
        if is_question and finish.supported and not has_source:
            warning = self.wording.say(self.case.language, "unsupported")
            notes = () if says_it_does_not_know(finish.reply) else (warning,)
            return replace(proposal, unanswered=True, is_gap=True, notes=notes), None
        page, passages = missing_link(finish.reply, source), (source.title,) if source else ()
        is_gap = is_question and not finish.supported
        return replace(proposal, page=page, passages=passages, unanswered=is_gap, is_gap=is_gap), source

    def _each_subject(self, checker: Checker, proposal: Proposal, finish: Finish) -> list[Reading]:
        """A vulnerability is withheld whole, and an addition to a draft or an issue takes the whole message."""
        message, context = self.case.message, self.case.context
        is_new = proposal.act in ("report", "wish", "question") and not checker.is_vulnerability(proposal)
        if not (is_new and (both := second_problem(finish, message.text))):
            return [checker.reading(proposal)]
        first, second, other = both
        parts = replace(message, text=first), replace(message, text=second, quote="", attachments=())
        cases = [replace(self.case, context=replace(context, message=part)) for part in parts]
        return [replace(checker, case=cases[0]).reading(proposal), replace(checker, case=cases[1]).reading(other)]
