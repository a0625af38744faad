"""Take out of other chats' sight what an earlier release, or an earlier setting, put there without approval.

Each file shows whether it needs mending, so one that comes back from a backup or an undo is mended too.
"""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from chaos.agent.builtin import title_of
from chaos.domain.errors import ChaosError
from chaos.domain.text import decode
from chaos.knowledge.memory.entries import GROUP, LEARNED, REMEMBERED, REMEMBERED_NAME, front_matter_end, with_fields
from chaos.knowledge.memory.folder_index import read_entry, read_regular_file
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.questions import UNKNOWN, was_cut_from

log = logging.getLogger(__name__)

NO_CHAT = "awaiting-approval"
"""A folder among the chats' that no chat reads. It takes an entry whose own chat no longer has a copy."""

_EARLIER_ORIGIN = re.compile(rb"(?m)^origin: remembered\r?$")
_QUESTION_BELOW = re.compile(r"(?m)\n+^(?:\(In answer to: |（原问题：)(.*)[)）]$")

Changes = Iterator[tuple[Path, bytes | None]]


def mend(memory: Memory, shares_unapproved: bool, answered: Callable[[], list[str] | None]) -> None:
    """No entry is lost, and each keeps its id. `answered` gives all that maintainers answered, if that is known."""
    answered = cache(answered)

    def changes() -> Changes:
        yield from _recalled(memory, shares_unapproved)
        for path in _earlier_entries(memory):
            with suppress(ChaosError):  # A broken file serves nobody, and is mended once it is repaired.
                yield from _without_question(memory, path, answered)

    # Usually there is nothing to do, and then a start does not wait for the lock.
    if any(changes()):
        with memory.journal.locked():
            memory.journal.apply(files := dict(changes()))
        log.info("memory was mended", extra={"files": len(files)})


def _recalled(memory: Memory, shares_unapproved: bool) -> Changes:
    """What a group taught goes back to that group."""
    in_chats = cache(lambda: {path.name for chat in memory.scopes() if chat for path in memory.files(chat)})
    for path in (memory.home.memory / "shared").glob(f"{LEARNED}*.md"):
        entry = memory.read(path)
        if entry and entry.origin == GROUP and entry.trust != "trusted" and not (shares_unapproved and entry.restated):
            if path.name not in in_chats():
                yield memory.path(path.stem, NO_CHAT), path.read_bytes()
            yield path, None


def _earlier_entries(memory: Memory) -> Iterator[Path]:
    for folder in "shared", "chats/*":
        for path in memory.home.memory.glob(f"{folder}/{REMEMBERED_NAME}*.md"):
            with suppress(ChaosError, OSError):
                if _EARLIER_ORIGIN.search(read_regular_file(path)):
                    yield path


def _without_question(memory: Memory, path: Path, answered: Callable[[], list[str] | None]) -> Changes:
    """An answer had its question as the title, and at first below its text too.

    Nothing in the file tells such a title from one that a maintainer typed. In doubt it is kept as a question.
    """
    content = decode(read_regular_file(path), "It")
    title, cut = read_entry(path).title, front_matter_end(content)
    questions, text = _QUESTION_BELOW.findall(content[cut:]), _QUESTION_BELOW.sub("", content[cut:])
    fields = {"origin": REMEMBERED}
    if title and title != title_of(text) and not was_cut_from(title, [text]):
        asked = questions or answered()
        if asked is None or title in asked or was_cut_from(title, asked):
            fields["title"], questions = title_of(memory.mask(text)), questions or [title]
    for question in questions:
        yield memory.questions.path(path, UNKNOWN, question), question.encode()
    yield path, (with_fields(content[:cut], fields) + text).encode()
