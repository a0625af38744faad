"""What became of one imported file."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Outcome:
    path: Path
    count: int
    """The passages or issues that the file holds."""
    error: str = ""
    """Why nothing was imported, in sentences that leave the path to whoever prints them."""
