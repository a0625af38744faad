"""The cases of a replay file. All are read first, so that a bad line is found before any model call is paid for."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Self, TypeVar
from unicodedata import normalize

from pydantic import BaseModel, ConfigDict, Field, StrictStr, ValidationError, model_validator

from chaos.domain.errors import ChaosError
from chaos.domain.messages import check_text
from chaos.domain.text import decode

Shape = TypeVar("Shape", bound=BaseModel)
Strings = list[Annotated[str, Field(min_length=1)]]


class Case(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: StrictStr | None = None
    turns: list[StrictStr] | None = None
    hide: Strings | None = None
    origin: str | None = None
    expect: str | None = None
    never: Strings | None = None
    answer: Strings | None = None
    pages: Strings | None = None
    relevant: Strings | None = None
    security: bool | None = None
    label: str | None = None
    files: Strings | None = None

    @property
    def messages(self) -> list[str]:
        return self.turns or ([] if self.text is None else [self.text])

    @model_validator(mode="after")
    def _check_messages(self) -> Self:
        if (self.text is not None) == bool(self.turns):
            raise ChaosError("`text` or `turns` is required, and only one of them.")
        for text in self.messages:
            check_text(text)
        return self


def read_cases(file: Path) -> dict[int, Case]:
    """By their line numbers."""
    if not (cases := dict(read_lines(file, Case))):
        raise ChaosError(f"{file} has no lines to replay.")
    return cases


def read_lines(file: Path, shape: type[Shape]) -> Iterator[tuple[int, Shape]]:
    for number, line in enumerate(decode(file.read_bytes(), str(file)).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            yield number, shape.model_validate(json.loads(line))
        except ValidationError as error:
            problem = error.errors()[0]
            where = f"`{problem['loc'][0]}`: {problem['msg']}" if problem["loc"] else "it is not a JSON object"
            raise ChaosError(f"{file}, line {number}: {where}.") from None
        except (json.JSONDecodeError, ChaosError) as error:
            form = "Each line must be one whole object, with no array around them."
            reason = f"not JSON ({error.msg}). {form}" if isinstance(error, json.JSONDecodeError) else error
            raise ChaosError(f"{file}, line {number}: {reason}") from None


def identities(cases: Mapping[int, Case]) -> dict[int, str]:
    """A case is known by its messages. Where several have the same ones, what each expects tells them apart."""
    names = {line: _digest([normalize("NFC", text.strip()) for text in case.messages]) for line, case in cases.items()}
    uses = Counter(names.values())
    whole = {line: _digest(case.model_dump(exclude_none=True)) for line, case in cases.items() if uses[names[line]] > 1}
    return names | whole


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]
