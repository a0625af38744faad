"""Bringing imported documents in step with their sources."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from chaos.domain.errors import ChaosError
from chaos.domain.text import clip, well_formed
from chaos.knowledge.atomic import write_atomically
from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.migration import earlier_source
from chaos.knowledge.importers.outcome import Change, Outcome
from chaos.knowledge.importers.records import Record, Records
from chaos.knowledge.memory.copies import Copy, Overlay
from chaos.knowledge.memory.corrections import Correction
from chaos.knowledge.memory.entries import MAX_FILE_BYTES, Entry, parse, render
from chaos.knowledge.memory.files import read_entry
from chaos.knowledge.memory.ids import digest
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.lines import lines_in
from chaos.knowledge.memory.passages import passages

_CONFLICT = (
    'The source has changed "{}", which a maintainer had {}, and its new text is served. '
    "To do shows both, or run: chaos memory corrections"
)


class ImportedEntries:
    """For one import or refresh."""

    def __init__(self, memory: Memory, is_refresh: bool = False) -> None:
        """A refresh leaves out a document that was forgotten. An import that a maintainer asks for brings it back."""
        self.memory = memory
        self.records = Records(memory.home)
        self.is_refresh = is_refresh
        self._origins: dict[str, str] = {}
        self._changed: dict[str, Change] = {}
        self._forgotten = self._forgotten_texts() if is_refresh else set()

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

    def texts(self, names: Iterable[str]) -> dict[str, str]:
        """What their sources last gave, but for the documents that were forgotten."""
        copies = (copy for copy in map(self._copy, names) if copy.served.exists())
        return {copy.name: entry.text for copy in copies if (entry := copy.source() or self.memory.read(copy.served))}

    def put(self, name: str, record: Record, new: Entry, notes: tuple[str, ...] = ()) -> Outcome:
        """The entry is written before its record, so that a crash between the two does not pass for a forgetting."""
        copy, outcome = self._copy(name), Outcome(record.origin, len(passages(new.text)), url=new.url)
        with self.memory.journal.locked():
            before, text_digest = self.records.get(name), digest(new.text)
            if self.is_refresh and not copy.served.exists() and (before or text_digest in self._forgotten):
                if (record := replace(before or record, digest=text_digest)) != before:
                    self.records.put(name, record)
                return Outcome(record.origin, 0, passed_over="forgotten")
            try:
                present, source, overlay, on_edits = self._read(copy, before, new.text)
            except ChaosError as error:
                return Outcome(record.origin, 0, str(error))
            new = source if source and replace(source, date=new.date) == new else new
            served = copy.write(new, overlay)
            if (record := replace(record, source=new.source, url=new.url, digest=text_digest)) != before:
                self.records.put(name, record)
        notes += ("Its entry had been forgotten or deleted, and is back.",) if before and not present else on_edits
        is_same = present and served and replace(present, date=served.date) == served
        return self._done(name, replace(outcome, notes=notes), "" if is_same else "changed" if present else "added")

    def withdraw(
        self, name: str, origin: str, keeps_copy: bool = True, stays: Callable[[Entry], bool] = lambda _: False
    ) -> Outcome:
        """Stop serving a document, unless it `stays`. Its corrections wait for a decision."""
        copy, outcome = self._copy(name), Outcome(origin, 0, is_document=False)
        with self.memory.journal.locked():
            try:
                if copy.served.exists() and stays(read_entry(copy.served)):
                    return outcome
                present, _, overlay, notes = self._read(copy, self.records.get(name), "")
            except ChaosError as error:
                return replace(outcome, error=str(error))
            copy.write(None, overlay)
            if present or not self.is_refresh:  # The record of a forgotten document is what keeps it away.
                self.records.remove(name)
            if not keeps_copy:
                copy.previous.unlink(missing_ok=True)
        return self._done(name, replace(outcome, notes=notes), "removed" if present else "")

    def conflicts(self) -> Iterator[Outcome]:
        """For the end of a run, when it is known which corrections have only moved to another page."""
        with self.memory.journal.locked():
            self._hand_over()
        for name, origin in self._origins.items():
            waiting = (each for each in self._copy(name).overlay().corrections if each.state == "waits")
            texts = ((clip(each.target.lines[0], 80), "corrected" if each.text else "forgotten") for each in waiting)
            if conflicts := tuple(_CONFLICT.format(*each) for each in texts):
                yield Outcome(origin, 0, conflicts=conflicts, is_document=False)

    def _forgotten_texts(self) -> set[str]:
        """Their digests. A text that another document still serves was forgotten only as a duplicate."""
        records = self.records.all()
        served = {record.digest for name, record in records.items() if self._copy(name).served.exists()}
        return {record.digest for record in records.values()} - served

    def _hand_over(self) -> None:
        """A correction whose words have left their page follows them to one that has just gained them."""
        copies = list(map(self._copy, self._changed))
        openings = {copy: lines for copy in copies if (lines := [each.target.lines[0] for each in _stray(copy)])}
        for taker, source in ((copy, source) for copy in copies if openings and (source := copy.source())):
            others = (copy for copy in openings if copy is not taker)
            if not (givers := [copy for copy in others if any(line in source.text for line in openings[copy])]):
                continue
            is_new = self._changed[taker.name] == "added" or not taker.previous.exists()
            has, had = lines_in(source.text), [] if is_new else lines_in(read_entry(taker.previous).text)
            for giver in givers:
                if moved := [each for each in _stray(giver) if each.target.places(has) and not each.target.places(had)]:
                    given, taken = giver.overlay(), taker.overlay()
                    taker.write(source, replace(taken, corrections=taken.corrections + moved))
                    left = [each for each in given.corrections if each not in moved]
                    giver.write(giver.source(), replace(given, corrections=left))

    def _read(
        self, copy: Copy, record: Record | None, new_text: str
    ) -> tuple[Entry | None, Entry | None, Overlay, tuple[str, ...]]:
        """What is served, its source and overlay, and a note if its edits could not be told from its source's text."""
        try:
            present = read_entry(copy.served) if os.path.lexists(copy.served) else None
        except ChaosError as error:
            raise ChaosError(f"Its entry, memory/shared/{copy.name}.md, must be repaired or deleted. {error}") from None
        source, overlay = copy.read(present)
        if source and record and record.outline:
            edited = replace(source, **overlay.fields)
            text = earlier_source(record.outline, source.text, new_text)
            source = Entry(record.title, text, record.source, source.date, "trusted", url=record.url)
            migrated = Overlay().edited(source, edited)
            overlay = replace(migrated, corrections=migrated.corrections + overlay.corrections)
            copy.write(source, overlay)
            self.records.put(copy.name, replace(record, title="", outline=None))
        elif present and not record and present.text != new_text:
            kept = self.records.folder / "replaced" / f"{copy.name}.txt"
            write_atomically(kept, copy.served.read_bytes())
            where = kept.relative_to(self.memory.home.root)
            return present, source, overlay, (f"Any edits to its earlier entry cannot be told apart. See {where}.",)
        return present, source, overlay, ()

    def _done(self, name: str, outcome: Outcome, change: Change) -> Outcome:
        self._origins[name] = str(outcome.path)
        if change:
            self._changed[name] = change
            self.memory.expire(None)
        return replace(outcome, change=change)

    def _copy(self, name: str) -> Copy:
        return Copy(self.memory.home.memory, self.memory.path(name).stem)


def _stray(copy: Copy) -> list[Correction]:
    """The corrections whose words are gone from their page, with nothing new in their place."""
    return [each for each in copy.overlay().corrections if each.state != "applies" and not each.successor]
