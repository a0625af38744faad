"""From a message to its reading, spending as little as the message needs: a rule, a model, or the built-in."""

import asyncio
import gc
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from chaos.agent.halves import halves
from chaos.agent.thresholds import HALVES_IN_COMMON, MAY_CONTINUE, ONE_WORD
from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.chatter import plain_chatter
from chaos.domain.context import Context
from chaos.domain.messages import Message, has_words
from chaos.domain.reading import Reading
from chaos.domain.verdict import Report, Run
from chaos.knowledge.intent.chat_classifier import classify
from chaos.knowledge.memory.sources import cited_in
from chaos.knowledge.search.substance import share_in, substance_of
from chaos.sandbox.pipe import refuse_calls
from chaos.sandbox.pool import BUILTIN_SECONDS, Mounts, Sandboxes
from chaos.services.completions import ModelError
from chaos.services.mcp_servers import McpServers
from chaos.services.model import Model, describe
from chaos.store.outages import Outages
from chaos.store.token_usage import TokenUsage
from chaos.workflows.learning.proposing import Proposer
from chaos.workflows.triage.builtin_job import job_for, proposed_by_rules
from chaos.workflows.triage.case import Case
from chaos.workflows.triage.checking import Checker
from chaos.workflows.triage.evidence import Sources
from chaos.workflows.triage.form_answers import OpenForms
from chaos.workflows.triage.model_run import ModelRun
from chaos.workflows.triage.outside_tools import outside_tools
from chaos.workflows.triage.pictures import attachment_notes, unreadable_notes
from chaos.workflows.triage.selection import Selection

log = logging.getLogger(__name__)

THREADS = 16
"""Enough that a burst's messages wait for their vectors together, which the embedding model computes faster."""


@dataclass(frozen=True)
class Triage:
    """Gathers a message's evidence, has a reasoner propose what it means, and checks that."""

    settings: Settings
    sources: Sources
    sandboxes: Sandboxes
    models: Sequence[Model]
    servers: McpServers
    wording: Wording
    mask: Callable[[str], str]
    usage: TokenUsage
    outages: Outages
    _gathering: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(THREADS), init=False)

    @property
    def proposer(self) -> Proposer:
        """For work other than triage, with the same models and sandboxes."""
        runners = self.models, self.sandboxes, self.sources.mounts
        return Proposer(self.settings, *runners, self.wording, self.mask, self.usage, self.outages)

    def warm_up(self) -> None:
        """Load the model's SDK and the classifiers, so that the first message does not wait for them. It blocks."""
        for model in self.models:
            _ = model.client
        classify("加载")
        gc.freeze()  # What is loaded by now stays, so each full collection would walk it for nothing.

    async def read(self, context: Context, keep: bool = True) -> tuple[list[Reading], Run]:
        """A reading for each subject of a masked message, and how they were reached."""
        run, started, message = Run(), time.monotonic(), context.message
        if reply := self._reply_by_rule(message):
            readings = [Reading("small_talk", reply, Report("chatter", message.language, "", ()))]
        else:
            # Only what is counted needs a problem, so a trial and a caller of the API are shown none.
            is_counted = keep and message.chat.capabilities.can_publish
            asks_model = bool(self.models) and not context.is_overdue
            tokens = self.settings.llm_evidence_tokens if asks_model else 0
            case = await self._case(context, is_counted and bool(self.models), tokens)
            evidence = case.evidence
            mounts = self.sources.mounts(message.chat.key, keep)
            by_model = await self._ask_models(case, mounts, run) if asks_model else []
            readings = by_model or [await self._ask_builtin(each, mounts, run) for each in await self._subjects(case)]
            run.sourced = readings[0].gives_help and (evidence.has_support or run.sourced)
            run.copies.passages = readings[0].candidates.passages
            run.evidence = {
                "issues": [hit.issue.id for hit in evidence.best.issues],
                "memory": [hit.path for hit in run.copies.passages],
                "code": [f"{hit.path}:{hit.line}" for hit in evidence.code],
                "skills": [skill.name for skill in evidence.skills],
            }
        run.seconds = time.monotonic() - started
        if not keep:
            await self.usage.record(run)
        return readings, run

    def _reply_by_rule(self, message: Message) -> str:
        """To a courtesy, and to a message of which nothing could be read. Empty for any other."""
        if not (message.quote or message.attachments):
            kind = plain_chatter(message.text) if message.text else "greeting"
            return self.wording.say(message.language, kind) if kind else ""
        if has_words(message.material) or message.has_pictures:
            return ""
        return "\n".join(unreadable_notes(message, self.wording, message.language))

    async def read_by_model(self, message: Message) -> Reading | None:
        """Of a message with no conversation, keeping nothing but the count of its tokens. None if no model answered."""
        readings, run = await self.read(Context(message), keep=False)
        return readings[0] if run.route == "model" else None

    async def _case(self, context: Context, with_problems: bool = False, tokens: int = 0) -> Case:
        """`tokens` is the budget for a model's evidence. The built-in reasoner needs none."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._gathering, self._gather, context, with_problems, tokens)

    def _gather(self, context: Context, with_problems: bool, tokens: int) -> Case:
        evidence = self.sources.gather(context, with_problems, tokens)
        language, source = context.message.language, self.sources.repository
        evidence = replace(evidence, memory=cited_in(self.wording, language, evidence.memory))
        product, draft = self.settings.product, context.open_draft
        forms = OpenForms.of(source.snapshot, product, language, draft) if source else OpenForms()
        if not tokens:
            return Case(context, evidence, forms)
        selection, contents = Selection(self.sources, self.wording), self.sources.memory.manual.contents(tokens // 2)
        found, release = selection.text(evidence, tokens), self.sources.product.latest_release()
        return Case(context, evidence, forms, release, found, tuple(selection.passages), contents)

    async def _subjects(self, case: Case) -> list[Case]:
        """Without a model, a message with two subjects is read half by half. A vulnerability is withheld whole."""
        message, guesses = case.message, case.evidence.guesses
        is_whole = guesses.is_vulnerability or guesses.continues_withheld or case.evidence.subject
        parts = [] if is_whole or message.quote or message.attachments else halves(message.text)
        if not parts or min(map(substance_of, parts)) < ONE_WORD or share_in(parts[1], parts[0]) > HALVES_IN_COMMON:
            return [case]
        cases = [await self._case(Context(replace(message, text=part))) for part in parts]
        is_detail = any(each.evidence.guesses.continues > MAY_CONTINUE for each in cases)
        return [case] if is_detail or any(each.evidence.guesses.is_vulnerability for each in cases) else cases

    async def _ask_models(self, case: Case, mounts: Mounts, run: Run) -> list[Reading]:
        deadline = time.monotonic() + self.settings.rcm_run_timeout_seconds
        tools = outside_tools(self.servers, case.message, self.mask)
        asking = ModelRun(case, self.settings, self.sources, self.sandboxes, mounts, tools, self.wording, run)
        for index, model in enumerate(self.models):
            # A server does not say whether its model takes images, except by refusing them.
            for with_images in (True, False) if case.message.images else (False,):
                # A model that hangs must leave time for the one after it.
                seconds = (deadline - time.monotonic()) / (len(self.models) - index)
                try:
                    with model.attempt(self.outages, self.mask, with_images):
                        return await asking.readings(model, with_images, seconds)
                except Exception as error:  # Whatever went wrong with a model, the next reasoner can still answer.
                    fault = self.mask(describe(error))
                    run.faults.append(f"{model.label}: {fault}")
                    log.warning("the model gave no verdict", extra={"model": model.label, "error": fault})
                    if not (isinstance(error, ModelError) and error.blames_input):
                        break
        return []

    async def _ask_builtin(self, case: Case, mounts: Mounts, run: Run) -> Reading:
        case = replace(case, evidence=case.evidence.best)
        result = await self.sandboxes.run(mounts, job_for(case), refuse_calls, BUILTIN_SECONDS)
        run.route = "builtin"
        notes = attachment_notes(case.message, self.wording, case.language, saw_images=False)
        proposal = replace(proposed_by_rules(result, case, self.wording), notes=notes)
        if notes and not has_words(case.message.material):  # Nothing could be read, so there is nothing else to say.
            proposal = replace(proposal, act="small_talk", reply="\n".join(notes), notes=())
        private = (*(words for turn in case.context.turns for words in turn.private), *run.private)
        return Checker(case, self.sources, self.wording, private=private).reading(proposal)
