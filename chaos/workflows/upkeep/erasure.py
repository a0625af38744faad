"""Erase what Chaos keeps of one person.

The rows go last: they are how the rest is found, so an erasure that is cut short is finished by running it again.
"""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import orjson

from chaos.domain.messages import Chat
from chaos.domain.outgoing import Origin
from chaos.domain.requests import Event, Request, State
from chaos.domain.verdict import Draft, Report
from chaos.knowledge.archive import Archive
from chaos.knowledge.archive_files import archive_lock, day_files
from chaos.knowledge.atomic import write_atomically
from chaos.knowledge.memory.entries import LEARNED, REMEMBERED_NAME
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.questions import was_cut_from
from chaos.knowledge.search.engine import Search
from chaos.knowledge.tracker.reports import INDEX
from chaos.store.database import Database
from chaos.store.erasure import ERASED, PersonRows, scrub
from chaos.store.ledger import Ledger
from chaos.store.messages import pseudonym
from chaos.workflows.upkeep.jobs import single_instance
from chaos.workflows.upkeep.resuming import stand_down

# No platform serves it, so a request in doubt that is settled later tells nobody.
_NOWHERE = Origin(Chat("terminal", "", "direct", ERASED), ERASED, ERASED)


class Erasure:
    """Finds and removes one person's data."""

    def __init__(self, person: str, database: Database, archive: Archive, memory: Memory, search: Search) -> None:
        self._search = search
        self._person = person
        self._mark = pseudonym(person).encode()
        self._db = database
        self._ledger = Ledger(database)
        self._archive = archive
        self._memory = memory
        self._home = memory.home

    def survey(self) -> dict[str, int]:
        """How much there is of each kind."""
        rows, lines = self._find()
        return {
            "messages, with their runs": len(rows.messages),
            "outbox items": len(rows.outbox_items()),
            "requests": len(rows.requests),
            "subscriptions": rows.followed,
            "counted reports and questions": len(rows.reports),
            "replies in shadow chats": rows.shadow_replies,
            "archive lines": sum(lines.values()),
            "memory files": len(self._in_memory(rows)),
        }

    def erase(self) -> dict[str, int]:
        # The service holds messages, drafts and indexes in memory, and would write them back.
        with single_instance(self._home):
            self._archive.flush()
            with archive_lock(self._home), self._memory.journal.locked(), self._db.transaction():
                found, (rows, lines) = self.survey(), self._find()
                self._forget(self._in_memory(rows))
                for file in lines:
                    self._rewrite(file)
                for request in self._ledger.sound(rows.requests):
                    self._ledger.rewrite(_emptied(self._stopped(request)))
                rows.remove()
            scrub(self._db)
        return found

    def _find(self) -> tuple[PersonRows, dict[Path, int]]:
        rows, counts = PersonRows(self._db, self._person), {}
        for file in day_files(self._home):
            if lines := [line for line in file.read_bytes().split(b"\n") if self._mark in line]:
                counts[file] = len(lines)
            for line in lines:
                with suppress(orjson.JSONDecodeError):  # A line that was cut short goes all the same.
                    turn = orjson.loads(line)
                    rows.conversations.add(turn["conversation"])
                    rows.said.add(turn["text"])
        return rows, counts

    def _in_memory(self, rows: PersonRows) -> list[Path]:
        """What their conversations taught, their messages that a maintainer kept, and their answered questions."""
        memory, quoted = self._memory, rows.quoted_in_commands()
        starts = tuple(f"{LEARNED}{conversation[:12]}-" for conversation in rows.conversations)

        def is_theirs(path: Path) -> bool:
            entry = memory.read(path) if quoted and path.name.startswith(REMEMBERED_NAME) else None
            return was_cut_from(entry.text, quoted, is_whole=True) if entry else path.name.startswith(starts)

        files = (path for scope in memory.scopes() for path in memory.files(scope))
        return [*filter(is_theirs, files), *memory.questions.asked_by(pseudonym(self._person), list(rows.said))]

    def _forget(self, files: list[Path]) -> None:
        """The undo record and the indexes may also hold entries of theirs that were removed earlier."""
        for file in files:
            file.unlink()
        self._memory.journal.drop_undo()
        for scope in self._memory.scopes():
            self._memory.reindex(scope)
        for index in INDEX, "reports":  # Format 2 kept a second index.
            self._search.forget(index)
        with suppress(FileNotFoundError):
            shutil.rmtree(self._home.indexes / "mempalace")

    def _rewrite(self, file: Path) -> None:
        if rest := b"\n".join(line for line in file.read_bytes().split(b"\n") if self._mark not in line):
            write_atomically(file, rest)
        else:
            file.unlink()

    def _stopped(self, request: Request) -> Request:
        if request.state == State.CREATING_ISSUE and request.attempted_at is None:
            request = self._ledger.move(request, Event.NOT_CREATED, ERASED)
        return stand_down(self._ledger, request, ERASED)


def _emptied(request: Request) -> Request:
    """The marker and the state stay, so that an issue in doubt is still found and never filed again."""
    report = Report(request.report.intent, request.language, ERASED, (), related=request.report.related)
    return replace(request, origin=_NOWHERE, reporter="", report=report, draft=Draft(ERASED, ""), comment="")
