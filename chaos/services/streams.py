"""Put a streamed chat completion together, as the body that a call without streaming would have got. No I/O."""

import re
from io import StringIO
from typing import Any

import orjson
from pydantic import BaseModel

from chaos.domain.bounded_json import bounded
from chaos.services.completions import ModelError

_STREAM = re.compile(r"\s*(?:data|event|id|retry)?:")
_DATA = re.compile(r"(?m)^data:(.*)")


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _Call(BaseModel, extra="allow"):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Delta(BaseModel, extra="allow"):
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: Any = None
    error: Any = None


def is_stream(body: str) -> bool:
    """The body decides, since some servers ignore what was asked for."""
    return bool(_STREAM.match(body))


def joined(body: str) -> str:
    """Raises `ModelError` for a stream that broke off: half an answer may say the opposite of the whole."""
    events = [data for line in _DATA.findall(body) if (data := line.strip())]
    try:
        chunks = [_Chunk.model_validate_json(bounded(data)) for data in events if data != "[DONE]"]
    except ValueError:
        raise ModelError("the stream holds something that is not a chunk", passing=True) from None
    if error := next((chunk.error for chunk in chunks if chunk.error), None):
        return orjson.dumps({"error": error}).decode()
    choices = [chunk.choices[0] for chunk in chunks if chunk.choices]
    ending = next((choice.finish_reason for choice in choices if choice.finish_reason), None)
    if not ending and "[DONE]" not in events:
        raise ModelError("the stream broke off", passing=True)
    usage = next((chunk.usage for chunk in reversed(chunks) if chunk.usage), None)
    message = _message([choice.delta for choice in choices if choice.delta])
    whole = {"choices": [{"message": message, "finish_reason": ending}], "usage": usage}
    return orjson.dumps(whole, default=StringIO.getvalue).decode()


def _message(deltas: list[_Delta]) -> dict[str, Any]:
    message: dict[str, Any] = {}
    calls: list[dict[str, Any]] = []
    for delta in deltas:
        for name, value in (delta.model_extra or {}).items():
            _add(message, name, value, is_text=name != "role")
        for piece in delta.tool_calls or ():
            call, function = _call_of(piece, calls), piece.function or _Function()
            for name, value in {"id": piece.id, **(piece.model_extra or {})}.items():
                _add(call, name, value)
            _add(call["function"], "name", function.name)
            _add(call["function"], "arguments", function.arguments, is_text=True)
    return {**message, "tool_calls": calls}


def _call_of(piece: _Call, calls: list[dict[str, Any]]) -> dict[str, Any]:
    """The call that a piece continues, or a new one. Gemini gives no index, and Ollama may give each call index 0."""
    call = next((each for each in reversed(calls) if piece.index in (None, each["index"])), None)
    is_named = bool(piece.function and piece.function.name)
    if call is None or (is_named and (piece.id != call.get("id") if piece.id else piece.index is None)):
        calls.append(call := {"index": piece.index, "function": {}})
    return call


def _add(whole: dict[str, Any], name: str, value: Any, is_text: bool = False) -> None:
    """Text and lists grow, objects are merged, and any other value is replaced unless the new one is empty."""
    old = whole.get(name)
    if is_text and isinstance(value, str):
        whole[name] = text = old if isinstance(old, StringIO) else StringIO()
        text.write(value)
    elif isinstance(old, dict) and isinstance(value, dict):
        for key, inner in value.items():
            _add(old, key, inner)
    elif isinstance(old, list) and isinstance(value, list):
        old.extend(value)
    elif value or (old is None and value is not None):
        whole[name] = value
