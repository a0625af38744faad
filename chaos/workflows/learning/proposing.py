"""Runs of the memory route. A model's only tool is `finish`, so it knows nothing but what it is shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.errors import ChaosError
from chaos.domain.verdict import Run
from chaos.sandbox.pipe import refuse_calls
from chaos.sandbox.pool import BUILTIN_SECONDS, Mounts, Sandboxes
from chaos.services.completions import MODERATED, ModelError
from chaos.services.dialogue import Dialogue, Limits, Tool
from chaos.services.model import Model, describe
from chaos.store.outages import Outages
from chaos.store.token_usage import TokenUsage

STEPS = 3

Shape = TypeVar("Shape", bound=BaseModel)


class OutageError(ChaosError):
    """No model answered, and one may later."""


@dataclass(frozen=True)
class Proposer:
    """Asks the models, from inside a sandbox, what to remember or how to tidy it."""

    settings: Settings
    models: Sequence[Model]
    sandboxes: Sandboxes
    mounts: Callable[[str, bool], Mounts]
    """What a chat's sandbox may read, given the chat and whether it has folders of its own."""
    wording: Wording
    mask: Callable[[str], str]
    usage: TokenUsage
    outages: Outages

    @property
    def has_model(self) -> bool:
        return bool(self.models)

    async def propose(self, chat: str, prompt: str, material: str, shape: type[Shape], keep: bool) -> Shape | None:
        """What the first model to answer proposes, given `prompts/<prompt>.md` and `.json`. None if it is unusable."""
        settings, wording, mounts = self.settings, self.wording, self.mounts(chat, keep)
        opening = [
            {"role": "system", "content": wording.render(f"prompts/{prompt}.md")},
            {"role": "user", "content": self.mask(material)},
        ]
        tools = {"finish": Tool({"type": "function", "function": wording.json(f"prompts/{prompt}.json")}, shape)}
        limits = Limits(STEPS, settings.rcm_max_tokens, settings.llm_timeout_seconds)
        faults, seconds = [], settings.rcm_run_timeout_seconds
        for model in self.models:
            run = Run()
            dialogue = Dialogue(model, opening, tools, limits, wording, self.mask, run)
            try:
                with model.attempt(self.outages, self.mask):
                    proposed = await self.sandboxes.run(mounts, {"route": "memory"}, dialogue.handle, seconds)
                return shape.model_validate(proposed)
            except ValidationError:
                continue
            except (ModelError, TimeoutError) as error:
                # Text that a provider refuses would be refused on every later attempt too.
                if not (isinstance(error, ModelError) and (error.blames_input or MODERATED in str(error))):
                    faults.append(f"{model.name}: {describe(error)}")
            finally:
                await self.usage.record(run)
        if faults:
            raise OutageError(self.mask(f"No model answered ({'; '.join(faults)})."))
        return None

    async def fixes_by_rule(self, chat: str, turns: list[dict[str, Any]]) -> Any:
        job = {"route": "fixes", "turns": turns}
        return await self.sandboxes.run(self.mounts(chat, True), job, refuse_calls, BUILTIN_SECONDS)
