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
from chaos.domain.errors import ChaosError
from chaos.domain.evidence import PLAUSIBLE, STRONG
from chaos.domain.messages import Message, Turn
from chaos.domain.text import Language, shorten
from chaos.domain.verdict import Draft, Proposal, Run, Verdict
from chaos.sandbox.pipe import refuse_calls
from chaos.sandbox.pool import Mounts, Sandboxes
from chaos.services.completions import ModelError
from chaos.services.mcp_servers import McpServers
from chaos.services.model import Model
from chaos.workflows.checking import Case, Checker
from chaos.workflows.dialogue import Dialogue, Limits
from chaos.workflows.evidence import QUERY_CHARACTERS, Sources
from chaos.workflows.outside_tools import outside_tools
from chaos.workflows.prompt import opening
from chaos.workflows.threads import QuickWork
from chaos.workflows.tools import Finish, triage_tools

log = logging.getLogger(__name__)

BUILTIN_SECONDS = 30

_PROPOSAL = TypeAdapter(Proposal)


def language_for(message: Message, turns: Sequence[Turn]) -> Language:
    """A bare "v2.1" or a pasted log does not switch a Chinese conversation to English."""
    if any(turn.language == "zh" for turn in turns[-3:]) and (len(message.text.split()) < 4 or "\n" in message.text):
        return "zh"
    return message.language


@dataclass(frozen=True)
class Triage:
    settings: Settings
    sources: Sources
    sandboxes: Sandboxes
    models: Sequence[Model]
    servers: McpServers
    wording: Wording
    mask: Callable[[str], str]
    _gathering: QuickWork = field(default_factory=QuickWork, init=False)

    def warm_up(self) -> None:
        """Load the model's SDK and the indexes, so that the first message does not wait for them. It blocks."""
        for model in self.models:
            _ = model.client
        self.sources.known.search("warm up")
        self.sources.memory.search("warm up", "nobody")
        self.sources.leanings.of("warm up")
        gc.freeze()  # What is loaded by now stays, so each full collection would walk it for nothing.
        gc.set_threshold(20_000)  # At the default, a message's short-lived objects are walked several times over.

    async def judge(
        self, message: Message, turns: Sequence[Turn] = (), open_draft: Draft | None = None, keep: bool = True
    ) -> tuple[Verdict, Run]:
        """The verdict on a masked message, and how it was reached."""
        run, started = Run(), time.monotonic()
        language = language_for(message, turns)
        kind = plain_chatter(message.text) if message.text else "greeting"
        if kind and not (message.quote or message.attachments):
            verdict = Verdict("chatter", self.wording.say(language, kind), "builtin")
        else:
            evidence = await self._gathering.do(lambda: self.sources.gather(message, turns))
            run.evidence = {
                "issues": [hit.issue.id for hit in evidence.issues],
                "memory": [hit.path for hit in evidence.memory],
                "code": [f"{hit.path}:{hit.line}" for hit in evidence.code],
                "skills": [skill.name for skill in evidence.skills],
            }
            case = Case(message, language, evidence, open_draft)
            mounts = self.sources.mounts(message.chat.key, keep)
            verdict = await self._ask_models(case, mounts, run) or await self._ask_builtin(case, mounts, run)
        run.unanswered = verdict.unanswered
        run.seconds = time.monotonic() - started
        return verdict, run

    async def _ask_models(self, case: Case, mounts: Mounts, run: Run) -> Verdict | None:
        deadline = time.monotonic() + self.settings.rcm_run_timeout_seconds
        for index, model in enumerate(self.models):
            # A server does not say whether its model takes images, except by refusing them.
            for with_images in (True, False) if case.message.images and self.settings.llm_images else (False,):
                # A model that hangs must leave time for the one after it.
                seconds = (deadline - time.monotonic()) / (len(self.models) - index)
                try:
                    return await self._ask(model, case, mounts, with_images, seconds, run)
                except Exception as error:  # Whatever went wrong with a model, the next reasoner can still answer.
                    fault = self.mask(_describe(error))
                    run.faults.append(f"{model.name}: {fault}")
                    log.warning("the model gave no verdict", extra={"model": model.name, "error": fault})
                    if not (isinstance(error, ModelError) and error.blames_input):
                        break
        return None

    async def _ask(
        self, model: Model, case: Case, mounts: Mounts, with_images: bool, seconds: float, run: Run
    ) -> Verdict:
        settings, chat = self.settings, case.message.chat.key
        found = self.mask(self.wording.render("prompts/evidence.md", evidence=case.evidence))
        dialogue = Dialogue(
            model,
            opening(self.wording, case, found, with_images),
            triage_tools(self.wording, lambda query, source: self.sources.search(query, chat, source))
            | outside_tools(self.servers, case.message, self.mask),
            Limits(settings.rcm_max_steps, settings.rcm_max_tokens, settings.llm_timeout_seconds),
            self.wording,
            self.mask,
            run,
        )
        result = await self.sandboxes.run(mounts, {"route": "agent"}, dialogue.handle, seconds)
        try:
            proposal = Proposal(**dict(Finish.model_validate(result)))
        except ValidationError:
            raise ModelError("no reply within RCM_MAX_STEPS and RCM_MAX_TOKENS") from None
        run.route, run.model = "model", model.name
        seen = "\n".join([found, *(text for text in dialogue.results if text != "No matches.")]).strip()
        verdict = Checker(case, self.sources, self.wording, self.mask, seen).model_verdict(proposal)
        return self._with_notes(verdict, case, with_images)

    async def _ask_builtin(self, case: Case, mounts: Mounts, run: Run) -> Verdict:
        evidence = case.evidence
        job = {
            "route": "builtin",
            "text": shorten(case.message.material, QUERY_CHARACTERS),
            "earlier": bool(evidence.turns),
            "leanings": evidence.leanings,
            "strong": STRONG,
            "plausible": PLAUSIBLE,
            "issues": [(hit.issue.id, hit.strength) for hit in evidence.issues],
            "memory": [(str(index), hit.strength) for index, hit in enumerate(evidence.memory)],
            "code": [(hit.path, hit.strength) for hit in evidence.code],
        }
        proposal = _PROPOSAL.validate_python(await self.sandboxes.run(mounts, job, refuse_calls, BUILTIN_SECONDS))
        run.route = "builtin"
        verdict = Checker(case, self.sources, self.wording, self.mask).builtin_verdict(proposal, bool(self.models))
        return self._with_notes(verdict, case, saw_images=False)

    def _with_notes(self, verdict: Verdict, case: Case, saw_images: bool) -> Verdict:
        """Add what the host must say itself, such as what was attached and not read."""
        parts = [verdict.reply]
        if verdict.withheld:
            # Whatever a reasoner had to say would only spell the weakness out to the whole group.
            parts = [self.wording.say(case.language, "state_withheld", repository_url=self.settings.repository_url)]
        if case.message.images and not saw_images:
            parts.append(self.wording.say(case.language, "cannot_see_images"))
        if names := [file.name for file in case.message.attachments if file.kind == "unreadable"]:
            parts.append(self.wording.say(case.language, "cannot_read_files", names=names))
        return replace(verdict, reply="\n\n".join(parts))


def _describe(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "no answer before the deadline"
    return str(error) if isinstance(error, ModelError | ChaosError | ImportError) else type(error).__name__
