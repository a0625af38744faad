"""From a message to a checked verdict, spending as little as the message needs: rules, a model, or the built-in."""

import gc
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter, ValidationError

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.chatter import plain_chatter
from chaos.domain.context import Context
from chaos.domain.errors import ChaosError
from chaos.domain.evidence import QUERY_CHARACTERS
from chaos.domain.messages import Message, Turn
from chaos.domain.text import Language, shorten
from chaos.domain.verdict import Proposal, Run, Verdict
from chaos.knowledge.intent.chat_classifier import classify
from chaos.knowledge.memory.sources import cited_in
from chaos.sandbox.pipe import refuse_calls
from chaos.sandbox.pool import BUILTIN_SECONDS, Mounts, Sandboxes
from chaos.services.completions import ModelError
from chaos.services.dialogue import Dialogue, Limits
from chaos.services.mcp_servers import McpServers
from chaos.services.model import Model
from chaos.store.token_usage import TokenUsage
from chaos.workflows.triage.builtin_reply import found_in
from chaos.workflows.triage.checking import Case, Checker
from chaos.workflows.triage.evidence import Sources
from chaos.workflows.triage.executor import QuickExecutor
from chaos.workflows.triage.form_answers import OpenForms
from chaos.workflows.triage.lookups import NO_MATCHES, Lookups
from chaos.workflows.triage.outside_tools import outside_tools
from chaos.workflows.triage.pictures import unread_note, unreadable_notes
from chaos.workflows.triage.private_words import hiding, named_by
from chaos.workflows.triage.prompt import opening
from chaos.workflows.triage.tools import Finish, triage_tools
from chaos.workflows.triage.two_problems import halves

log = logging.getLogger(__name__)

_PROPOSAL = TypeAdapter(Proposal)


def language_for(message: Message, turns: Sequence[Turn]) -> Language:
    """A bare "v2.1" or a pasted log does not switch a Chinese conversation to English."""
    if any(turn.language == "zh" for turn in turns[-3:]) and (len(message.text.split()) < 4 or "\n" in message.text):
        return "zh"
    return message.language


@dataclass(frozen=True)
class Triage:
    """Gathers a message's evidence, has a reasoner propose a verdict, and checks it."""

    settings: Settings
    sources: Sources
    sandboxes: Sandboxes
    models: Sequence[Model]
    servers: McpServers
    wording: Wording
    mask: Callable[[str], str]
    usage: TokenUsage
    _gathering: QuickExecutor = field(default_factory=QuickExecutor, init=False)

    def warm_up(self) -> None:
        """Load the model's SDK and the classifiers, so that the first message does not wait for them. It blocks."""
        for model in self.models:
            _ = model.client
        classify("加载")
        gc.freeze()  # What is loaded by now stays, so each full collection would walk it for nothing.

    async def judge(self, context: Context, keep: bool = True) -> tuple[Verdict, Run]:
        """The verdict on a masked message, and how it was reached."""
        run, started, message, turns = Run(), time.monotonic(), context.message, context.turns
        language = language_for(message, turns)
        kind = plain_chatter(message.text) if message.text else "greeting"
        if kind and not (message.quote or message.attachments):
            verdict = Verdict("chatter", self.wording.say(language, kind), "builtin")
        else:
            case = await self._case(context, language)
            evidence = case.evidence
            run.evidence = {
                "issues": [hit.issue.id for hit in evidence.issues],
                "memory": [hit.path for hit in evidence.memory],
                "code": [f"{hit.path}:{hit.line}" for hit in evidence.code],
                "skills": [skill.name for skill in evidence.skills],
            }
            run.copies.passages = evidence.memory
            mounts = self.sources.mounts(message.chat.key, keep)
            by_model = None if context.is_overdue else await self._ask_models(case, mounts, run)
            verdict = by_model or await self._without_model(case, mounts, run)
            verdict = hiding(verdict, [*(words for turn in turns for words in turn.private), *run.private])
            run.sourced = verdict.gives_help and (evidence.has_support or any(not t["failed"] for t in run.tools))
        run.unanswered = verdict.unanswered
        run.seconds = time.monotonic() - started
        if not keep:
            await self.usage.record(run)
        return verdict, run

    async def judge_alone(self, message: Message) -> Verdict:
        """The verdict on a message with no conversation, keeping nothing but the count of its tokens."""
        return (await self.judge(Context(message), keep=False))[0]

    def _forms(self, context: Context, language: Language) -> OpenForms:
        source = self.sources.repository
        return (
            OpenForms.of(source.snapshot, self.settings.product, language, context.open_draft)
            if source
            else OpenForms()
        )

    async def _case(self, context: Context, language: Language) -> Case:
        return await self._gathering.do(lambda: self._gather(context, language), self.sources.engine.has_embedder)

    def _gather(self, context: Context, language: Language) -> Case:
        evidence = self.sources.gather(context)
        evidence = replace(evidence, memory=cited_in(self.wording, language, evidence.memory))
        forms, relayed = self._forms(context, language), context.relay.text if context.relay else ""
        is_released = bool(context.subject and context.subject.is_released)
        release = self.sources.product.latest_release() if self.models else None
        surroundings = context.open_draft, forms, context.group, relayed, is_released, release
        return Case(context.message, language, evidence, *surroundings)

    async def _without_model(self, case: Case, mounts: Mounts, run: Run) -> Verdict:
        """A message with two subjects is judged half by half. A vulnerability is withheld whole."""
        parts = () if case.evidence.is_vulnerability or case.evidence.subject else halves(case.message) or ()
        cases = [await self._case(Context(part), case.language) for part in parts]
        if not (cases and all(each.evidence.stands_alone for each in cases)):
            return await self._ask_builtin(case, mounts, run)
        first = await self._ask_builtin(cases[0], mounts, run, is_last=False)
        return replace(first, also=await self._ask_builtin(cases[1], mounts, run))

    async def _ask_models(self, case: Case, mounts: Mounts, run: Run) -> Verdict | None:
        deadline = time.monotonic() + self.settings.rcm_run_timeout_seconds
        for index, model in enumerate(self.models):
            # A server does not say whether its model takes images, except by refusing them.
            for with_images in (True, False) if case.message.images else (False,):
                # A model that hangs must leave time for the one after it.
                seconds = (deadline - time.monotonic()) / (len(self.models) - index)
                try:
                    with model.health.attempt():
                        return await self._ask(model, case, mounts, with_images, seconds, run)
                except Exception as error:  # Whatever went wrong with a model, the next reasoner can still answer.
                    fault = self.mask(_describe(error))
                    run.faults.append(f"{model.label}: {fault}")
                    log.warning("the model gave no verdict", extra={"model": model.label, "error": fault})
                    if not (isinstance(error, ModelError) and error.blames_input):
                        break
        return None

    async def _ask(
        self, model: Model, case: Case, mounts: Mounts, with_images: bool, seconds: float, run: Run
    ) -> Verdict:
        settings, chat = self.settings, case.message.chat.key
        found = self.sources.masked(self.wording.render("prompts/evidence.md", evidence=case.evidence))
        dialogue = Dialogue(
            model,
            opening(self.wording, case, found, with_images, self.sources.product.name, case.latest_release),
            triage_tools(self.wording, Lookups(self.sources, self.wording, chat, case.language))
            | outside_tools(self.servers, case.message, self.mask),
            Limits(settings.rcm_max_steps, settings.rcm_max_tokens, settings.llm_timeout_seconds),
            self.wording,
            self.sources.masked,
            run,
        )
        result = await self.sandboxes.run(mounts, {"route": "agent"}, dialogue.handle, seconds)
        try:
            proposal = Proposal(**dict(Finish.model_validate(result)))
        except ValidationError:
            raise ModelError("no reply within RCM_MAX_STEPS and RCM_MAX_TOKENS") from None
        run.route, run.model = "model", model.label
        run.private = named_by(proposal, case.message, case.evidence.turns)
        results = [text for text in dialogue.results if text != NO_MATCHES]
        seen, has_source = "\n".join([found, *results]).strip(), case.evidence.has_support or bool(results)
        verdict = Checker(case, self.sources, self.wording, seen).model_verdict(proposal, has_source)
        return self._with_notes(verdict, case, with_images)

    async def _ask_builtin(self, case: Case, mounts: Mounts, run: Run, is_last: bool = True) -> Verdict:
        evidence = case.evidence
        kind = evidence.subject.intent if evidence.subject and evidence.intent == "follow_up" else evidence.intent
        kind = "bug" if kind == "follow_up" else kind
        job = {
            "route": "builtin",
            "text": shorten(case.message.material, QUERY_CHARACTERS),
            "intent": evidence.intent,
            "kind": kind,
            "found": found_in(case.message, evidence),
        }
        result = await self.sandboxes.run(mounts, job, refuse_calls, BUILTIN_SECONDS)
        proposal = _PROPOSAL.validate_python(result)
        run.route = "builtin"
        mark = self.wording.say(case.language, "model_down" if self.models else "no_model") if is_last else ""
        verdict = Checker(case, self.sources, self.wording).builtin_verdict(proposal, kind, result.get("offer"), mark)
        return self._with_notes(verdict, case, saw_images=False)

    def _with_notes(self, verdict: Verdict, case: Case, saw_images: bool) -> Verdict:
        """Add what the host must say itself, such as what was attached and not read."""
        parts = [verdict.reply]
        if verdict.withheld:
            # Whatever a reasoner had to say would only spell the weakness out to the whole group.
            parts = [self.wording.say(case.language, "state_withheld", repository_url=self.settings.repository_url)]
        parts += unread_note(case.message, self.wording, case.language, saw_images)
        parts += unreadable_notes(case.message, self.wording, case.language)
        if parts[1:] and verdict.mode == "builtin" and not case.message.material:
            return replace(verdict, reply="\n".join(parts[1:]), lead="")
        lead = "\n".join([verdict.lead, *parts[1:]]) if verdict.lead and not verdict.withheld else ""
        return replace(verdict, reply="\n".join(parts), lead=lead)


def _describe(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "no answer before the deadline"
    return str(error) if isinstance(error, ModelError | ChaosError | ImportError) else type(error).__name__
