"""Whether an overheard line is about the product, and its answer if trusted memory has one.

The model gets one call, the nearest passages and issue titles, and no tool that reads.
"""

import asyncio
import logging
import re
import time
from dataclasses import dataclass, replace

from pydantic import ValidationError

from chaos.agent.phrases import says_it_does_not_know
from chaos.domain.citations import Citations
from chaos.domain.evidence import PLAUSIBLE, STRONG, UNPLACED, Evidence, Intent, Placing
from chaos.domain.messages import Message
from chaos.domain.text import estimate_tokens, shorten, well_formed
from chaos.domain.verdict import Run
from chaos.knowledge.intent.chat_classifier import classify
from chaos.knowledge.memory.sources import cited_in
from chaos.knowledge.search.query import Query
from chaos.knowledge.search.term_weights import share_found
from chaos.services.completions import ModelError
from chaos.services.model import describe
from chaos.workflows.triage.judging import Triage
from chaos.workflows.triage.pages import missing_link, source_of
from chaos.workflows.triage.proposals import placing_of
from chaos.workflows.triage.tools import Finish

log = logging.getLogger(__name__)

PASSAGES, ISSUES = 6, 5
LINE_CHARACTERS, REPLY_CHARACTERS = 2000, 800
NO_REPLY = "-"
GROUNDED = 0.3
"""How much of a reply the passages must hold, when the model has not said whether they support it."""
NEAR = 0.65
"""The similarity to a passage or an issue at which a line is taken to be about the product."""
DOUBTFUL = 0.15
"""The probability of a vulnerability at which a line is dropped. No model checks it, so the bar is lower than usual."""


@dataclass(frozen=True)
class Judgement:
    """What a line is. Without an intent it is not counted."""

    intent: Intent | None = None
    is_vulnerability: bool = False
    reply: str = ""
    placing: Placing = UNPLACED
    issue: str = ""
    """The known issue that it reports."""
    passages: tuple[str, ...] = ()
    """The title of the one on which the reply rests."""


@dataclass(frozen=True)
class OverheardReader:
    triage: Triage

    def counts_without_a_model(self, line: Message) -> bool:
        """Whether a report names the product, or is close to its manual, issues or code. It blocks."""
        sources, query = self.triage.sources, self.triage.sources.engine.query(line.text)
        if classify(line.text, query.meaning).suspicion >= DOUBTFUL:
            return False
        name, evidence = re.escape(sources.product.name), self._nearest(line, query)
        # A search by meaning finds a plausible hit for much that is off topic. There, similarity tells them apart.
        enough = STRONG if query.meaning else PLAUSIBLE
        return bool(
            (name and re.search(rf"(?i)(?<![a-z]){name}(?![a-z])", line.text))
            or max(sources.memory.similarity(query), sources.known.similarity(query)) >= NEAR
            or any(hit.strength >= enough for hits in (evidence.memory, evidence.issues) for hit in hits)
            or (sources.repository and any(hit.strength >= STRONG for hit in sources.repository.search(line.text, 1)))
        )

    async def ask(self, line: Message, tokens: int, run: Run) -> Judgement | None:
        """The model's word, if one is given within `tokens`, and its answer, if that passes the checks."""
        sources, started = self.triage.sources, time.monotonic()
        evidence = await asyncio.to_thread(self._with_problems, line)
        found = sources.masked(self.triage.wording.render("prompts/overheard_evidence.md", evidence=evidence))
        finish = await self._finish(shorten(line.text, LINE_CHARACTERS), found, evidence, tokens, run)
        pages = tuple(hit.url for hit in evidence.memory)
        citations = Citations(sources.repository, sources.issues.get, found, "", sources.product.url, pages)
        reply = self._checked(finish, evidence, citations) if finish and evidence.memory else ""
        run.evidence, run.seconds = {"memory": [hit.path for hit in evidence.memory]}, time.monotonic() - started
        run.copies.passages = evidence.memory
        # Only a sourced answer is sent unasked, so that takes the search's word as well as the model's.
        run.sourced = bool(reply) and any(hit.strength >= PLAUSIBLE for hit in evidence.memory)
        if finish is None:
            return None
        placing, named = placing_of(finish, evidence, line.text), finish.duplicate_of.strip("# ")
        source = source_of(reply, finish.page, evidence.memory) if reply else None
        return Judgement(
            None if finish.security or reply else finish.intent,  # An answered question is no gap in the manual.
            bool(finish.security),
            reply,
            replace(placing, title="" if citations.false_in(placing.title) else sources.masked(placing.title)),
            named if any(hit.issue.id == named for hit in evidence.issues) else "",
            (source.title,) if source else (),
        )

    def _with_problems(self, line: Message) -> Evidence:
        sources, now = self.triage.sources, time.time()
        query = sources.engine.query(line.text)
        return replace(self._nearest(line, query), problems=sources.reports.open_problems(query), looked_at=now)

    def _nearest(self, line: Message, query: Query) -> Evidence:
        sources = self.triage.sources
        trusted = [hit for hit in sources.memory.search(query, line.chat.key) if hit.trust == "trusted"]
        passages = cited_in(self.triage.wording, line.language, trusted[:PASSAGES])
        return Evidence(tuple(sources.known.search(query, ISSUES)), passages)

    async def _finish(self, text: str, found: str, evidence: Evidence, tokens: int, run: Run) -> Finish | None:
        triage, wording = self.triage, self.triage.wording
        shown = {"product": triage.sources.product, "found": found, "problems": evidence.problems}
        asked = wording.render("prompts/overheard_line.md", text=text, **shown)
        system = wording.render("prompts/overheard.md")
        transcript = [{"role": "system", "content": system}, {"role": "user", "content": asked}]
        tools = [{"type": "function", "function": wording.json("prompts/overheard.json")}]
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
                said = {name: value for name, value in given.items() if value not in (None, "")}
                finish = Finish.model_validate({"reply": NO_REPLY} | said)
                return finish if finish.intent or finish.security else None
            except ValidationError:
                break
            except (ModelError, TimeoutError) as error:
                if isinstance(error, TimeoutError):  # A call that was given up may have been paid for.
                    run.prompt_tokens += size
                run.faults.append(f"{model.label}: {triage.mask(describe(error))}")
                log.warning("the model gave no verdict", extra={"model": model.label, "error": type(error).__name__})
        return None

    def _checked(self, finish: Finish, evidence: Evidence, citations: Citations) -> str:
        """A reply that needs correcting or cutting is not worth interrupting a group for."""
        reply = self.triage.sources.masked(well_formed(finish.reply)).strip()
        has_said = "supported" in finish.model_fields_set
        is_supported = finish.supported if has_said else share_found(reply, citations.seen) >= GROUNDED
        is_answer = finish.intent == "question" and reply != NO_REPLY and not says_it_does_not_know(reply)
        if finish.security or not (is_supported and is_answer) or len(reply) > REPLY_CHARACTERS:
            return ""
        page = missing_link(reply, source_of(reply, finish.page, evidence.memory))
        return "" if citations.false_in(reply) else f"{reply}\n{page}".strip()
