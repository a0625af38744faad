"""One run of the memory route with a model. Its only tool is `finish`, so it knows nothing but what it is shown."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from chaos.domain.errors import ChaosError
from chaos.domain.verdict import Run
from chaos.sandbox.pool import Mounts
from chaos.services.completions import MODERATED, ModelError
from chaos.workflows.dialogue import Dialogue, Limits, Tool
from chaos.workflows.triage import Triage

STEPS = 3

Shape = TypeVar("Shape", bound=BaseModel)


class OutageError(ChaosError):
    """No model answered, and one may later."""


async def propose(triage: Triage, mounts: Mounts, prompt: str, material: str, shape: type[Shape]) -> Shape | None:
    """What the first model to answer proposes, given `prompts/<prompt>.md` and `.json`. None if it cannot be used."""
    settings, wording = triage.settings, triage.wording
    opening = [
        {"role": "system", "content": wording.render(f"prompts/{prompt}.md")},
        {"role": "user", "content": triage.mask(material)},
    ]
    tools = {"finish": Tool({"type": "function", "function": wording.json(f"prompts/{prompt}.json")}, shape)}
    limits = Limits(STEPS, settings.rcm_max_tokens, settings.llm_timeout_seconds)
    faults = []
    for model in triage.models:
        dialogue = Dialogue(model, opening, tools, limits, wording, triage.mask, Run())
        try:
            seconds = settings.rcm_run_timeout_seconds
            return shape.model_validate(
                await triage.sandboxes.run(mounts, {"route": "memory"}, dialogue.handle, seconds)
            )
        except ValidationError:
            continue
        except (ModelError, TimeoutError) as error:
            # Text that a provider refuses would be refused on every later attempt too.
            if not (isinstance(error, ModelError) and (error.blames_input or MODERATED in str(error))):
                faults.append(f"{model.name}: {str(error) or 'no answer before the deadline'}")
    if faults:
        raise OutageError(triage.mask(f"No model answered ({'; '.join(faults)})."))
    return None
