"""Try a model as a triage run would use it: the same prompt and tools, a call, and a result of the greatest size."""

from chaos.config.wording import Wording
from chaos.domain.context import Context
from chaos.domain.evidence import Evidence
from chaos.domain.text import clip
from chaos.domain.verdict import Run
from chaos.knowledge.memory.manual import Contents
from chaos.platforms.terminal import typed
from chaos.services.completions import ModelError
from chaos.services.dialogue import RESULT_CHARACTERS
from chaos.services.model import Model
from chaos.workflows.triage.case import Case
from chaos.workflows.triage.prompt import opening

NO_CALL = "it answered without calling a tool"


async def round_trip(model: Model, wording: Wording, seconds: float, run: Run) -> None:
    """Raises `ModelError` or `TimeoutError`. All that the model reads is invented, and no tool is run."""
    case = Case(Context(typed(wording.render("prompts/round_trip.md"), "doctor")), Evidence())
    transcript = opening(wording, case, "", False, "", Contents())
    tools = [{"type": "function", "function": tool} for tool in wording.json("prompts/tools.json")]
    completion = await model.complete(transcript, tools, seconds, run)
    if not completion.calls:
        raise ModelError(NO_CALL)
    transcript.append(completion.as_message())
    text = clip(wording.render("prompts/round_trip_result.md"), RESULT_CHARACTERS // len(completion.calls))
    result = wording.render("prompts/tool_result.md", text=text)
    transcript += [{"role": "tool", "tool_call_id": call.id, "content": result} for call in completion.calls]
    await model.complete(transcript, tools, seconds, run)
