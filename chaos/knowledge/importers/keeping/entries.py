"""Writing and removing the memory files of imported documents, without undoing a maintainer's edits."""

import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from chaos.domain.errors import ChaosError
from chaos.domain.text import clip, well_formed
from chaos.knowledge.atomic import write_atomically
from chaos.knowledge.importers.keeping.merging import merge
from chaos.knowledge.importers.keeping.parts import Outline, digest
from chaos.knowledge.importers.keeping.records import Published, Record, Records
from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.outcome import Change, Outcome
from chaos.knowledge.memory.entries import MAX_FILE_BYTES, Entry, parse, render
from chaos.knowledge.memory.folder_index import read_entry
from chaos.knowledge.memory.ids import id_of
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.passages import passages

_GONE = "The source no longer has this document"


class ImportedEntries:
    def __init__(self, memory: Memory, is_refresh: bool = False) -> None:
        """A refresh leaves out what a maintainer has forgotten. An import that they ask for brings it back."""
        self.memory = memory
        self.records = Records(memory.home)
        self.is_refresh = is_refresh

    def name(self, stem: str, identity: str) -> str:
        """The same for one document however it was reached, and different for a namesake elsewhere."""
        readable = "-".join(re.findall(r"\w+", self.memory.mask(stem)))[:40] or "document"
        return f"{readable}-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:12]}"

    def entry(self, document: Document, source: str, url: str) -> Entry:
        """The document as it would be read back from memory."""
        text = well_formed(document.markdown).strip("\n").rstrip()
        today = datetime.now().astimezone().date().isoformat()
        url = url if self.memory.mask(url) == url else ""
        entry = Entry(well_formed(document.title), text, well_formed(source), today, "trusted", url=url)
        if len(render(entry).encode()) > MAX_FILE_BYTES:
            raise ChaosError(f"The file's text is larger than the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
        return parse(self.memory.encoded(entry).decode(), "")

    def put(
        self,
        name: str,
        origin: str,
        new: Entry,
        published: Published | None = None,
        hidden: str = "",
        allows_contacts: bool = False,
    ) -> Outcome | None:
        """None if the entry has no text. The entry is written before its record, so a crash between loses nothing."""
        if not (count := len(passages(new.text))):
            return None
        record = Record(
            origin,
            new.title,
            new.source,
            new.url,
            Outline.of(new.text),
            published,
            hidden=hidden,
            allows_contacts=allows_contacts,
        )
        notes = []
        replaced: tuple[str, ...] = ()
        with self.memory.journal.locked():
            before, present = self.records.get(name), self._read(name)
            if before and not present and self.is_refresh:
                return Outcome(origin, 0, passed_over="forgotten")
            result, conflicts = _merged(before, present, new, record.outline) if before and present else (new, {})
            if before and present and conflicts and hidden not in ("", before.hidden):
                # An edited part may still hold what the source now hides.
                text = merge(before.outline, present.text, new.text, source_wins=True).text
                if digest(text) != digest(result.text):
                    result, conflicts = replace(result, text=text), {}
                    replaced = (
                        f"Edited parts that may hold hidden text were replaced. They are in {self._copy(name)}.",
                    )
            change: Change = "added" if not present else "" if _same(result, present) else "changed"
            if before and not present:
                notes.append("Its entry had been forgotten or deleted, and is back.")
            elif not before and present and digest(present.text) != digest(new.text):
                notes.append(f"Any edits to its earlier entry cannot be told apart. That is in {self._copy(name)}.")
            elif not (conflicts or replaced or self.is_refresh or _same(result, new)):
                notes.append("The edits to its entry were kept.")
            if change:
                self.memory.put(name, result)
            if (record := replace(record, conflicts=conflicts)) != before:
                self.records.put(name, record)
        return Outcome(
            origin, count, notes=tuple(notes), change=change, conflicts=replaced + self._told(name, conflicts)
        )

    def withhold(self, name: str, origin: str, is_safe: Callable[[Record, Entry], bool]) -> Outcome:
        """Remove the entry of a document that must not be served, edited or not, unless the entry itself is safe."""
        outcome = Outcome(origin, 0, is_document=False)
        with self.memory.journal.locked():
            before, present = self.records.get(name), self._read(name)
            if not present or (before and is_safe(before, present)):
                return outcome
            if not before or (present.title, Outline.of(present.text)) != (before.title, before.outline):
                outcome = replace(outcome, notes=(f"Any edits to its entry are in {self._copy(name)}.",))
            self.memory.path(name).unlink()
            self.records.remove(name)
        return replace(outcome, change="removed")

    def withdraw(self, name: str, record: Record) -> Outcome:
        """Remove the entry of a document that its source no longer has, unless it was edited."""
        outcome = Outcome(record.origin, 0, is_document=False)
        with self.memory.journal.locked():
            try:
                present = self._read(name)
            except ChaosError as error:
                return replace(outcome, error=str(error))
            if not present or (present.title, Outline.of(present.text)) == (record.title, record.outline):
                self.memory.path(name).unlink(missing_ok=True)
                self.records.remove(name)
                return replace(outcome, change="removed" if present else "")
            edit = digest(present.text)
            conflicts = {edit: _GONE} if not record.is_gone or edit in record.conflicts else {}
            self.records.put(name, replace(record, conflicts=conflicts, is_gone=True))
        return replace(outcome, conflicts=self._told(name, conflicts))

    def _read(self, name: str) -> Entry | None:
        try:
            return read_entry(self.memory.path(name))
        except FileNotFoundError:
            return None
        except ChaosError as error:
            raise ChaosError(f"Its entry, memory/shared/{name}.md, must be repaired or deleted. {error}") from None

    def _copy(self, name: str) -> Path:
        copy = self.records.folder / "replaced" / f"{name}.txt"
        write_atomically(copy, self.memory.path(name).read_bytes())
        return copy.relative_to(self.memory.home.root)

    def _told(self, name: str, conflicts: dict[str, str]) -> tuple[str, ...]:
        where = f"entry {id_of(f'shared/{name}.md')}, memory/shared/{name}.md"
        return tuple(f"{what}, but its edited version stays ({where})." for what in dict.fromkeys(conflicts.values()))


def _merged(before: Record, present: Entry, new: Entry, outline: Outline) -> tuple[Entry, dict[str, str]]:
    """The entry to keep, and its open conflicts."""
    text, conflicts = present.text, {}
    if outline != before.outline and Outline.of(present.text) == before.outline:
        text = new.text
    elif outline != before.outline:
        merged = merge(before.outline, present.text, new.text)
        text, conflicts = merged.text, {part.digest: _changed(part.section) for part in merged.conflicts}
    if len({before.title, present.title, new.title}) == 3:
        conflicts[digest(present.title)] = "The source has changed the title"
    fields = {
        name: getattr(new if getattr(present, name) == getattr(before, name) else present, name)
        for name in ("title", "source", "url")
    }
    entry = replace(present, text=text, date=new.date, **fields)
    if before.conflicts:
        edits = {digest(entry.title), *(part.digest for part in outline.cut(text))}
        edits -= {digest(new.title), *outline.digests}
        conflicts |= {edit: what for edit, what in before.conflicts.items() if edit in edits and what != _GONE}
    return entry, conflicts


def _changed(section: str) -> str:
    return f'The source has changed "{clip(section, 80)}"' if section else "The source has changed its opening text"


def _same(one: Entry, other: Entry) -> bool:
    return replace(one, date="") == replace(other, date="")
