"""How a write to GitHub can end. Doubt is an outcome of its own: it blocks, and is never retried."""

from dataclasses import dataclass
from typing import Literal

Cause = Literal[
    "unconfigured", "unreachable", "credentials", "forbidden", "not_found", "disabled", "invalid", "rate_limit"
]


@dataclass(frozen=True)
class Created:
    number: int
    url: str


@dataclass(frozen=True)
class NotCreated:
    """Surely nothing was written."""

    cause: Cause
    detail: str = ""
    """For the log. It may quote GitHub."""


@dataclass(frozen=True)
class InDoubt:
    detail: str


Outcome = Created | NotCreated | InDoubt
