"""What became of one file or page of an import."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Change = Literal["added", "changed", "removed", ""]
EXCLUDED = "excluded"


@dataclass(frozen=True)
class Outcome:
    path: Path | str
    """The file, or the page's address."""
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
    change: Change = ""
    """What became of a document's memory file."""
    conflicts: tuple[str, ...] = ()
    """The corrections that wait for a decision, since their source has changed."""
    is_document: bool = True
    """False where nothing was read: for a document that its source no longer has, or a note on a whole site."""
    waiting: str = ""
    """Why the file is not imported without the operator's consent, and how to give it."""
    is_held: bool = False
    """Most of a source's text would have gone, so the operator is asked."""
    url: str = ""
    """Where a file is published."""
