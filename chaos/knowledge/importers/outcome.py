"""What became of one file named for an import."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Outcome:
    path: Path
    count: int
    """The passages or issues that the file holds."""
    error: str = ""
    """Why nothing was imported, in sentences that leave the path to whoever prints them."""
    notes: tuple[str, ...] = ()
    """What was left out of an imported file, or assumed about it."""
    passed_over: str = ""
    """The kind of file that this is, if it was not opened at all."""
    total: int = 0
    """How many outcomes the whole import has, for showing progress."""
