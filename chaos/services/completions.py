"""Read a chat completion as providers really send it. No I/O."""

import re
from dataclasses import dataclass, field
from typing import Any

import orjson
from pydantic import BaseModel

from chaos.domain.bounded_json import bounded
from chaos.domain.text import clip_between_words, well_formed

MAX_CALLS = 16
MODERATED = "Content Exists Risk"

_GOOD_ENDINGS = {"stop", "tool_calls", "function_call", "eos", "eos_token", "stop_sequence", "end_turn", "tool_use"}
"""Providers keep adding ways to break off, so any other `finish_reason` is a failure. Some servers give none."""
_REFUSALS = {"content_filter", "sensitive"}

_BAR = r"\s?[|｜‖]{1,2}\s?"
# People ask about these tags too, so one in code marks, or standing alone inside a sentence, is left as text.
_THINKING = re.compile(r"(?is)(?<!`)<(think|thinking|thought|reasoning)>.*?(?<!`)</\1>|\A\s*<(?:think|thinking)>.*")
_TOOL_MARKUP = re.compile(
    rf"(?i)(?<!`)(?:</?{_BAR}(?:DSML|tool)|<(?:tool_calls?|function_calls?)>\s*(?:[\[{{<]|\Z)"
    r"|</tool_call>|<invoke name=|<function=|\[TOOL_CALLS])"
)
_DSML_CALL = re.compile(rf'(?s)<{_BAR}DSML{_BAR}invoke name="(\w+)"\s*>(.*?)</{_BAR}DSML{_BAR}invoke>')
_DSML_ARGUMENT = re.compile(rf'(?s)parameter name="(\w+)"(?: string="(\w+)")?\s*>(.*?)</{_BAR}DSML')
_JSON_CALL = re.compile(r"(?s)<tool_call>(.*?)</tool_call>")
_PAGE = re.compile(r"(?i)\s*<(?:!doctype|html)\b")


class ModelError(Exception):
    """The model gave nothing usable. The message may quote the provider, so only maintainers may read it."""

    def __init__(self, message: str, *, passing: bool = False, wait: float = 0, blames_input: bool = False) -> None:
        super().__init__(message)
        self.passing = passing
        """Whether the same request may succeed if it is sent again."""
        self.wait = wait
        self.blames_input = blames_input
        """Whether the server refused the request's form, as one that takes no images does."""


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: dict[str, Any] | None
    """None when the model did not write a JSON object."""
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Completion:
    text: str
    calls: tuple[Call, ...]
    extra: dict[str, Any]
    """The provider's own fields, here and on each call."""

    def as_message(self) -> dict[str, Any]:
        """The assistant's turn, to be sent back to the same model.

        DeepSeek refuses one that lost its reasoning, even an empty one, and Gemini one that lost its signature.
        """
        message: dict[str, Any] = {**self.extra, "role": "assistant", "content": self.text}
        if self.calls:
            message["tool_calls"] = [
                {
                    **call.extra,
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": orjson.dumps(call.arguments or {}).decode()},
                }
                for call in self.calls
            ]
        return message


class _Function(BaseModel):
    name: str
    arguments: Any = None


class _Extensible(BaseModel, extra="allow"):
    def extra(self) -> dict[str, Any]:
        """Without the nulls and empty lists that servers add to a reply and may refuse in a request."""
        given = self.__pydantic_extra__
        return {name: value for name, value in given.items() if value not in (None, [])} if given else {}


class _ToolCall(_Extensible):
    id: str | None = None
    type: Any = None
    index: Any = None
    function: _Function


class _Part(BaseModel):
    text: str = ""


class _Message(_Extensible):
    role: Any = None
    content: str | list[_Part] | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Details(BaseModel):
    cached_tokens: int | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_cache_hit_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None

    @property
    def cached_tokens(self) -> int:
        in_details = self.prompt_tokens_details.cached_tokens if self.prompt_tokens_details else 0
        return self.prompt_cache_hit_tokens or in_details or self.cache_read_input_tokens or 0


class Response(BaseModel):
    choices: list[_Choice] | None = None
    usage: Usage | None = None
    error: Any = None

    @classmethod
    def parse(cls, body: str) -> "Response":
        try:
            return cls.model_validate_json(bounded(body))
        except ValueError:
            page = clip_between_words(body.strip(), 200) if _PAGE.match(body) else f"{len(body.strip())} characters"
            raise ModelError(f"the reply is not a chat completion: {page}", passing=True) from None

    def completion(self) -> Completion:
        if not self.choices:
            problem = clip_between_words(str(self.error), 300)
            raise ModelError(f"the reply has no choices: {problem}", passing=MODERATED not in problem)
        message, ending = self.choices[0].message, self.choices[0].finish_reason
        if ending and ending.lower() not in _GOOD_ENDINGS:
            raise ModelError(f"the reply was stopped: {ending[:60]}", passing=ending.lower() not in _REFUSALS)
        content = message.content or ""
        content = _without_thinking(content if isinstance(content, str) else "".join(part.text for part in content))
        made = message.tool_calls or ()
        found = [(c.id, c.function.name, _object(c.function.arguments or {}), c.extra()) for c in made]
        found = (found or [(None, *call, {}) for call in _calls_in_text(content)])[:MAX_CALLS]
        ids = [call[0] for call in found]
        calls = tuple(
            Call(given if given and ids.count(given) == 1 else f"call_{index}", name, arguments, extra)
            for index, (given, name, arguments, extra) in enumerate(found)
        )
        # Words before a leaked call announce it ("let me look"); they are not an answer.
        text = "" if _TOOL_MARKUP.search(content) or _PAGE.match(content) else well_formed(content).strip()
        if not text and not calls:
            raise ModelError(f"the reply is empty or only markup (finish reason: {ending})", passing=True)
        return Completion(text, calls, message.extra())


def without_markup(text: str) -> str:
    """Text that a model put in a tool's argument, cut free of thinking and of leaked calls."""
    return well_formed(_TOOL_MARKUP.split(_without_thinking(text))[0]).strip()


def _without_thinking(text: str) -> str:
    """Some chat templates open the thinking themselves, so that only its closing tag arrives."""
    return re.split(r"(?<!`)</think(?:ing)?>", _THINKING.sub("", text))[-1]


def _json(text: str) -> Any:
    try:
        return orjson.loads(bounded(text))
    except ValueError:
        return text


def _object(value: Any) -> dict[str, Any] | None:
    """Small models encode arguments twice."""
    for _ in range(2):
        value = _json(value) if isinstance(value, str) else value
    return value if isinstance(value, dict) else None


def _calls_in_text(content: str) -> list[tuple[str, dict[str, Any] | None]]:
    """Calls that arrived as text: DeepSeek's markup, `<tool_call>` JSON, a bare call, or bare `finish` arguments."""
    calls: list[tuple[str, dict[str, Any] | None]] = [
        (
            name,
            {key: _json(value) if string == "false" else value for key, string, value in _DSML_ARGUMENT.findall(body)},
        )
        for name, body in _DSML_CALL.findall(content)
    ]
    whole = content.strip().removeprefix("```json").strip("`")
    for call in filter(None, map(_object, _JSON_CALL.findall(content) or [whole])):
        if "name" in call and "arguments" in call:
            calls.append((str(call["name"]), _object(call["arguments"])))
        elif "reply" in call or "intent" in call:
            calls.append(("finish", call))
    return calls
