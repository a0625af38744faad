"""Take out of other chats' sight what an earlier release, or an earlier setting, put there without approval.

Each task runs once. It is recorded after its change and is safe to repeat, so a crash between the two does no harm.
"""

import logging
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from chaos.agent.titles import title_of
from chaos.domain.errors import ChaosError
from chaos.domain.text import decode
from chaos.knowledge.memory.entries import LEARNED, REMEMBERED, REMEMBERED_NAME, front_matter_end, with_fields
from chaos.knowledge.memory.files import read_entry, read_regular_file
from chaos.knowledge.memory.library import RECALL, Memory
from chaos.knowledge.memory.questions import UNKNOWN, was_cut_from

log = logging.getLogger(__name__)

NO_CHAT = "awaiting-approval"
"""A folder among the chats' that no chat reads. It takes an entry whose own chat no longer has a copy."""

_EARLIER_ORIGIN = re.compile(rb"(?m)^origin: remembered\r?$")
_QUESTION_BELOW = re.compile(r"(?m)\n+^(?:\(In answer to: |（原问题：)(.*)[)）]$")

Changes = Iterator[tuple[Path, bytes | None]]


def mend(memory: Memory, sharing: str, answered: Callable[[], list[str] | None]) -> None:
    """No entry is lost, and each keeps its id. `answered` gives all that maintainers answered, if that is known."""
    in_chats = cache(lambda: {path.name for chat in memory.scopes() if chat for path in memory.files(chat)})
    _once(memory, RECALL + sharing, [f"shared/{LEARNED}*.md"], partial(_recalled, memory, sharing, in_chats))
    answers = [f"{folder}/{REMEMBERED_NAME}*.md" for folder in ("shared", "chats/*")]
    _once(memory, "questions", answers, partial(_without_question, memory, cache(answered)))


def _once(memory: Memory, task: str, patterns: list[str], change: Callable[[Path], Changes]) -> None:
    """A file that cannot be read keeps the task open, so that it is mended once it is repaired."""
    if memory.journal.is_done(task):
        return
    with memory.journal.locked():
        files: dict[Path, bytes | None] = {}
        is_complete = True
        for path in [path for pattern in patterns for path in memory.home.memory.glob(pattern)]:
            try:
                files |= dict(change(path))
            except (ChaosError, OSError):
                is_complete = False
        memory.journal.apply(files)
        if is_complete:
            memory.journal.mark_done(task)
    if files:
        log.info("memory was mended", extra={"task": task, "files": len(files)})


def _recalled(memory: Memory, sharing: str, in_chats: Callable[[], set[str]], path: Path) -> Changes:
    """What a group taught goes back to that group."""
    entry = read_entry(path)
    if entry.is_unapproved and not (sharing == "groups" and entry.restated):
        if path.name not in in_chats():
            yield memory.path(path.stem, NO_CHAT), path.read_bytes()
        yield path, None


def _without_question(memory: Memory, answered: Callable[[], list[str] | None], path: Path) -> Changes:
    """An answer had its question as the title, and at first below its text too.

    Nothing in the file tells such a title from one that a maintainer typed. In doubt it is kept as a question.
    """
    if not _EARLIER_ORIGIN.search(stored := read_regular_file(path)):
        return
    content = decode(stored, "It")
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
