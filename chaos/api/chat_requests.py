"""Read a chat completion request. Fields that tune a model, and tools, are accepted and ignored."""

from itertools import groupby
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from chaos.api.errors import ApiError, invalid
from chaos.domain.bounded_json import TooManyValuesError, parse_json
from chaos.workflows.inbox.consulting import Question


def _as_parts(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else [] if content is None else content


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[list[_Part], BeforeValidator(_as_parts)] = []

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content if part.type == "text")


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    messages: list[_Message] = Field(max_length=1000)
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    user: str | None = None
    safety_identifier: str | None = None

    @classmethod
    def read(cls, body: bytes) -> "ChatRequest":
        try:
            return cls.model_validate(parse_json(body))
        except ValidationError as error:
            raise invalid(error) from None
        except TooManyValuesError:
            raise
        except ValueError:
            raise ApiError(400, "invalid_request", "The body is not JSON.") from None

    def question(self) -> Question:
        """The last user message. Only users and the assistant have spoken: a system prompt is left out whole."""
        spoken = [each for each in self.messages if each.role in ("user", "assistant")]
        while spoken and spoken[-1].role != "user":
            spoken.pop()
        if not spoken:
            raise ApiError(400, "invalid_request", "messages: There is no user message.")
        *before, last = spoken
        kinds = {part.type for part in last.content}
        if kinds - {"text", "image_url"} or kinds == {"image_url"}:
            raise ApiError(400, "unsupported_content", "Chaos reads only text here. Paste the text of a file or image.")
        return Question(last.text, self.safety_identifier or self.user or "", _turns(before), "image_url" in kinds)


def _turns(messages: list[_Message]) -> list[tuple[str, str]]:
    """A chat box's own greeting answers nothing, and is left out."""
    turns: list[tuple[str, str]] = []
    for role, run in groupby(messages, lambda each: each.role):
        text = "\n".join(each.text for each in run)
        if role == "user":
            turns.append((text, ""))
        elif turns:
            turns[-1] = turns[-1][0], text
    return [turn for turn in turns if turn[0].strip()]
