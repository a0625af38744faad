"""Try a model as a triage run would use it: the same prompt and tools, a call, and as much text as evidence adds."""

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.context import Context
from chaos.domain.evidence import Evidence
from chaos.domain.verdict import Run
from chaos.platforms.terminal import typed
from chaos.services.completions import ModelError
from chaos.services.dialogue import RESULT_CHARACTERS
from chaos.services.model import Model
from chaos.workflows.triage.case import Case
from chaos.workflows.triage.prompt import opening

NO_CALL = "it answered without calling a tool"


async def round_trip(model: Model, wording: Wording, settings: Settings, run: Run) -> None:
    """Raises `ModelError` or `TimeoutError`. All that the model reads is invented, and no tool is run."""
    seconds = settings.llm_timeout_seconds
    # The contents list may add half to the evidence, and a token is three bytes.
    characters = max(RESULT_CHARACTERS, settings.llm_evidence_tokens * 9 // 2)
    case = Case(Context(typed(wording.render("prompts/round_trip.md"), "doctor")), Evidence())
    transcript = opening(wording, case, False, "")
    tools = [{"type": "function", "function": tool} for tool in wording.json("prompts/tools.json")]
    completion = await model.complete(transcript, tools, seconds, run)
    if not completion.calls:
        raise ModelError(NO_CALL)
    transcript.append(completion.as_message())
    text = wording.render("prompts/round_trip_result.md", characters=characters // len(completion.calls))
    result = wording.render("prompts/tool_result.md", text=text)
    transcript += [{"role": "tool", "tool_call_id": call.id, "content": result} for call in completion.calls]
    await model.complete(transcript, tools, seconds, run)
