"""The host's side of one agent run: it keeps the transcript, calls the model, and enforces the limits.

The sandbox can ask for two things only: the model's next step, and a tool from the list. It never names the chat or
the model, and all that it sends is masked and marked as data before a model sees it.
"""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, TypeAdapter, ValidationError

from chaos.config.wording import Wording
from chaos.domain.text import clip, estimate_tokens, well_formed
from chaos.domain.verdict import Run
from chaos.sandbox.pipe import SandboxError
from chaos.services.completions import Call, without_markup
from chaos.services.model import Model

RESULT_CHARACTERS = 14_000

_RESULTS = TypeAdapter(list[str])


def _text(value: Any) -> Any:
    if isinstance(value, dict) and "path" in value:
        return f"{value['path']}:{value.get('line', '')}"
    return without_markup(str(value)) if isinstance(value, str | int | float) else value


Text = Annotated[str, BeforeValidator(_text)]
"""A tool's text argument, which models also give as a number or an object."""


@dataclass(frozen=True)
class Tool:
    """A tool that the model may call."""

    definition: dict[str, Any]
    """As the model is shown it."""
    arguments: type[BaseModel]
    use: Callable[[Any], Awaitable[str]] | None = None
    """None for a tool that the sandbox runs itself."""


@dataclass(frozen=True)
class Limits:
    """What one run may spend."""

    steps: int
    tokens: int
    call_seconds: float


class Dialogue:
    """Serves the sandbox's requests during one run."""

    def __init__(
        self,
        model: Model,
        opening: list[dict[str, Any]],
        tools: Mapping[str, Tool],
        limits: Limits,
        wording: Wording,
        mask: Callable[[str], str],
        run: Run,
    ) -> None:
        self._model = model
        self._transcript = list(opening)
        self._tools = tools
        self._limits = limits
        self._wording = wording
        self._mask = mask
        self._run = run
        self._open_calls: tuple[Call, ...] = ()
        self._host_calls_left = 0
        self._steps = 0
        self._told_to_finish = False
        self.results: list[tuple[str, str]] = []
        """The name of each tool that did not fail, and what it returned."""

    async def handle(self, request: str, arguments: dict[str, Any]) -> Any:
        try:
            if request == "model":
                return await self._step(_RESULTS.validate_python(arguments.get("results")))
            if request == "tool":
                return await self._use(str(arguments.get("tool")), arguments.get("given"))
        except ValidationError:
            pass
        raise SandboxError("The agent sent a request that the host does not serve.")

    def send_back(self, objection: str) -> None:
        """Refuse the model's last step, so that the next run of the loop starts with the objection."""
        answers = [{"role": "tool", "tool_call_id": call.id, "content": objection} for call in self._open_calls]
        self._transcript += answers or [{"role": "user", "content": objection}]
        self._open_calls = ()

    async def _step(self, results: list[str]) -> dict[str, Any] | None:
        """The model's next step, or None when the limits are used up."""
        self._record(results)
        if self._told_to_finish or self._run.tokens >= self._limits.tokens:
            return None
        self._steps += 1
        self._run.steps += 1
        # Each call sends the whole transcript again, so the next two cost at least twice its size.
        size = sum(estimate_tokens(turn["content"]) for turn in self._transcript if isinstance(turn["content"], str))
        if self._steps >= self._limits.steps or self._run.tokens + 2 * size >= self._limits.tokens:
            self._told_to_finish = True
            self._add_to_last_turn(self._wording.render("prompts/last_step.md"))
        definitions = [tool.definition for tool in self._tools.values()]
        completion = await self._model.complete(self._transcript, definitions, self._limits.call_seconds, self._run)
        self._transcript.append(completion.as_message())
        self._open_calls = completion.calls
        self._host_calls_left = len(completion.calls)
        return {"text": completion.text, "calls": [self._validated(call) for call in completion.calls]}

    def _add_to_last_turn(self, text: str) -> None:
        """Mistral refuses a user's turn straight after tool results, and some chat templates refuse two in a row."""
        last = self._transcript[-1]
        is_plain = isinstance(last["content"], str)
        content = f"{last['content']}\n\n{text}" if is_plain else [*last["content"], {"type": "text", "text": text}]
        self._transcript[-1] = last | {"content": content}

    def _record(self, results: list[str]) -> None:
        if len(results) != len(self._open_calls):
            raise SandboxError("The agent did not answer each tool call once.")
        for call, result in zip(self._open_calls, results, strict=True):
            text = clip(self._mask(well_formed(result)), RESULT_CHARACTERS)
            failed = text.startswith("Error:")
            if not failed:
                self.results.append((call.name, text))
            content = self._wording.render("prompts/tool_result.md", text=text)
            self._transcript.append({"role": "tool", "tool_call_id": call.id, "content": content})
            given = clip(self._mask(json.dumps(call.arguments, ensure_ascii=False)), 500)
            self._run.tools.append({"name": clip(call.name, 80), "arguments": given, "failed": failed})
            self._run.copies.results.append(text)
        self._open_calls = ()

    def _validated(self, call: Call) -> dict[str, Any]:
        arguments, error = {}, ""
        if call.name not in self._tools:
            error = f"There is no such tool. The tools are: {', '.join(self._tools)}."
        elif call.arguments is None:
            error = "The arguments are not a JSON object."
        else:
            # Models write null for an argument that they mean to leave out.
            given = {name: value for name, value in call.arguments.items() if value is not None}
            try:
                arguments = self._tools[call.name].arguments.model_validate(given).model_dump(exclude_unset=True)
            except ValidationError as problems:
                error = "; ".join(f"{'.'.join(map(str, p['loc']))}: {p['msg']}" for p in problems.errors())
        return {"name": call.name, "arguments": arguments, "error": error}

    async def _use(self, name: str, given: Any) -> str:
        tool = self._tools.get(name)
        self._host_calls_left -= 1
        if tool is None or tool.use is None or self._host_calls_left < 0:
            raise SandboxError("The agent asked for a tool that the model did not call or the host does not list.")
        return await tool.use(tool.arguments.model_validate(given))
