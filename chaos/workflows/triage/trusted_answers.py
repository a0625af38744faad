"""An answer from trusted memory alone, or none. The model gets one call, the passages, and no tool that reads."""

import asyncio
import logging
import time
from dataclasses import dataclass

from pydantic import ValidationError

from chaos.agent.phrases import says_it_does_not_know
from chaos.domain.citations import Citations
from chaos.domain.context import Context
from chaos.domain.evidence import PLAUSIBLE, Evidence, MemoryHit
from chaos.domain.messages import Message
from chaos.domain.text import estimate_tokens, well_formed
from chaos.domain.verdict import Run
from chaos.knowledge.memory.sources import cited_in
from chaos.knowledge.search.term_weights import share_found
from chaos.services.completions import ModelError
from chaos.workflows.triage.case import Case
from chaos.workflows.triage.judging import Triage
from chaos.workflows.triage.pages import missing_link, source_of
from chaos.workflows.triage.prompt import opening
from chaos.workflows.triage.tools import Finish

log = logging.getLogger(__name__)

PASSAGES = 4
REPLY_CHARACTERS = 800
GROUNDED = 0.3
"""How much of a reply the passages must hold, when the model has not said whether they support it."""


@dataclass(frozen=True)
class TrustedAnswers:
    triage: Triage

    def passages(self, question: Message) -> tuple[MemoryHit, ...]:
        """It blocks."""
        hits = self.triage.sources.memory.search(question.text, question.chat.key)
        return tuple(hit for hit in hits if hit.trust == "trusted" and hit.strength >= PLAUSIBLE)[:PASSAGES]

    async def answer(self, question: Message, tokens: int, run: Run) -> tuple[str, bool]:
        """The reply, if there is one within `tokens`, and whether the model took the question for a vulnerability."""
        triage, started = self.triage, time.monotonic()
        passages = await asyncio.to_thread(self.passages, question) if triage.models else ()
        if not passages:
            return "", False
        case = Case(Context(question), Evidence(memory=cited_in(triage.wording, question.language, passages)))
        found = triage.sources.masked(triage.wording.render("prompts/evidence.md", evidence=case.evidence))
        finish = await self._ask(case, found, tokens, run)
        run.evidence, run.seconds = {"memory": [hit.path for hit in passages]}, time.monotonic() - started
        reply = self._checked(finish, case, found) if finish else ""
        run.copies.passages, run.sourced = passages, bool(reply)
        return reply, bool(finish and finish.security)

    async def _ask(self, case: Case, found: str, tokens: int, run: Run) -> Finish | None:
        triage, wording = self.triage, self.triage.wording
        _, asked = opening(wording, case, found, False, triage.sources.product.name)
        transcript = [{"role": "system", "content": wording.render("prompts/unprompted.md")}, asked]
        tools = [{"type": "function", "function": wording.json("prompts/unprompted.json")}]
        size = estimate_tokens(f"{transcript}{tools}")
        for model in triage.models:
            if run.tokens + size > tokens:
                break
            run.route, run.steps = "model", run.steps + 1
            try:
                with model.attempt(triage.outages, triage.mask):
                    completion = await model.complete(transcript, tools, triage.settings.llm_timeout_seconds, run)
                run.model = model.label
                given = next((call.arguments for call in completion.calls if call.name == "finish"), None) or {}
                return Finish.model_validate({name: value for name, value in given.items() if value is not None})
            except ValidationError:
                break
            except (ModelError, TimeoutError) as error:
                run.prompt_tokens += size  # A call that failed may have been paid for.
                run.faults.append(f"{model.label}: {triage.mask(str(error)) or 'no answer before the deadline'}")
                log.warning("the model gave no verdict", extra={"model": model.label, "error": type(error).__name__})
        return None

    def _checked(self, finish: Finish, case: Case, found: str) -> str:
        """A reply that needs correcting or cutting is not worth interrupting a group for."""
        sources = self.triage.sources
        reply = sources.masked(well_formed(finish.reply)).strip()
        has_said = "supported" in finish.model_fields_set
        is_supported = finish.supported if has_said else share_found(reply, found) >= GROUNDED
        is_answer = finish.intent == "question" and finish.stage != "ask" and not says_it_does_not_know(reply)
        if finish.security or not (is_supported and is_answer) or len(reply) > REPLY_CHARACTERS:
            return ""
        pages = tuple(hit.url for hit in case.evidence.memory)
        citations = Citations(sources.repository, sources.issues.get, found, "", sources.product.url, pages)
        page = missing_link(reply, source_of(reply, finish.page, case.evidence.memory))
        return "" if citations.false_in(reply) else f"{reply}\n{page}".strip()
