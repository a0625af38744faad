"""What a maintainer does with memory, from the command line, a chat or the console. The methods block.

An id names an entry or one part of it. Where a `version` is given, nothing changes unless the words are still those
that were opened.
"""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from chaos.agent.titles import title_of
from chaos.domain.errors import Refusal
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS
from chaos.domain.text import clip, decode, well_formed
from chaos.knowledge.memory.blocks import table_rows
from chaos.knowledge.memory.catalogue import Catalogue, Files, Item, as_approved
from chaos.knowledge.memory.copies import Overlay, copy_of
from chaos.knowledge.memory.editing import rewritten, unmasked
from chaos.knowledge.memory.entries import GROUP, LEARNED, MAINTAINER, REMEMBERED, REMEMBERED_NAME, Entry
from chaos.knowledge.memory.files import read_entry, read_regular_file
from chaos.knowledge.memory.ids import PART, digest, id_of
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.opened import Document, Opened, document_of, plain
from chaos.knowledge.memory.parts import Edit, Part, after, trimmed
from chaos.knowledge.memory.sharing import corrected, for_everyone
from chaos.knowledge.published import mask_for


class Curation:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._root = memory, memory.home.memory

    def entries(self) -> list[Item]:
        """Every readable entry, newest first."""
        return Catalogue(self._memory).items()

    def get(self, entry_id: str) -> Item:
        return self.open(entry_id).item

    def open(self, entry_id: str) -> Opened:
        return self._open(Catalogue(self._memory), entry_id)[1]

    def reopen(self, entry_id: str, text: str) -> Opened | None:
        """The entry or part after someone else has changed it. `text` is close to its old words. None if it is gone."""
        whole, _, key = entry_id.strip().lower().partition(PART)
        try:
            document = self.open(whole).document
        except Refusal:
            return None
        part = next(iter(document.with_key(key)), None) or document.successor(key, text) if key else None
        return Opened.of(document, part) if part or not key else None

    def approved_as(self, opened: Opened) -> Entry | None:
        """The words that approval would share, if they are not those that the entry shows."""
        item = opened.item
        shared = as_approved(item.entry) if item.chat and item.entry.origin == GROUP else item.entry
        return None if (shared.title, shared.text) == (item.entry.title, item.entry.text) else shared

    def approve(self, entry_id: str, title: str | None = None, text: str | None = None, version: str = "") -> Item:
        """Trust a whole entry, with any new words. What a group taught is then shared; anything else stays put."""
        return self._change(entry_id, title, text, version, approves=True)

    def edit(self, entry_id: str, title: str | None, text: str | None, version: str = "") -> Item:
        """Replace the words that are not None. Trust and scope stay. A part gets a new id."""
        return self._change(entry_id, title, text, version, approves=False)

    def forget(self, entry_id: str, version: str = "") -> list[Item]:
        """Remove a part, or an entry and its twins, which are returned."""
        with self._memory.journal.locked():
            catalogue = Catalogue(self._memory)
            files = catalogue.find(entry_id.partition(PART)[0])
            # A broken file cannot be opened, and can be forgotten.
            opened = self._open(catalogue, entry_id, version)[1] if version or PART in entry_id else None
            twins = [] if opened and opened.part else catalogue.twins(files)
            touched = [files, *(catalogue.find(twin.id) for twin in twins)]
            # The last consolidation may hold a duplicate of it, which must not come back.
            self._memory.journal.drop_undo()
            if opened and opened.part:
                edits = [(part.removed, "") for part in opened.document.with_key(opened.part.key)]
                self._save(opened.document, edits, {})
            elif copy := copy_of(self._root, files.path):
                copy.served.unlink()  # First, since without its overlay it would be made again, uncorrected.
                copy.write(None, Overlay())
                copy.previous.unlink(missing_ok=True)
            else:
                paths = [path for each in touched for path in each.paths]
                self._memory.journal.apply(dict.fromkeys([*paths, *self._memory.questions.files(files.path)]))
        self._reindex(*touched)
        return twins

    def remember(self, text: str, title: str = "", chat: str | None = None) -> str:
        """Keep a trusted entry, for the chat with this key or else for all.

        The words may be a user's, quoted, so an entry for all loses its personal details.
        """
        entry = self._new(text, title)
        return self._keep(entry if chat else for_everyone(entry), chat)

    def remember_answer(self, text: str, question: str, asker: str, chat: str | None) -> str:
        """Keep an answer as it is given, and apart from it the question that finds it. `asker` is a pseudonym."""
        return self._keep(self._new(text, ""), chat, asker, question)

    def add(self, title: str, text: str, chat: str | None = None) -> str:
        """As `remember`, for words that a maintainer typed for the purpose. Only credentials are masked."""
        if chat and chat not in self._memory.scopes():
            raise Refusal(f"Memory knows no chat {clip(chat, 60)!r}.", "no_chat")
        entry_id = self._keep(self._new(text, title), chat)
        self._memory.reindex(chat)
        return entry_id

    def _new(self, text: str, title: str) -> Entry:
        text, today = self._memory.mask(_checked(text).strip()), datetime.now().astimezone().date().isoformat()
        return Entry(self._memory.mask(_title(title)) or title_of(text), text, MAINTAINER, today, "trusted", REMEMBERED)

    def _keep(self, entry: Entry, chat: str | None, asker: str = "", question: str = "") -> str:
        def is_free(path: Path) -> bool:
            """A name whose entry has since been edited is passed over."""
            there = self._memory.read(path) if path.exists() else entry
            return bool(there and (_title(there.title), there.text) == (_title(entry.title), entry.text))

        with self._memory.journal.locked():
            names = (REMEMBERED_NAME + digest(f"{n} {entry.text}") for n in itertools.count())
            path = next(filter(is_free, (self._memory.path(name, chat) for name in names)))
            files = {self._memory.questions.path(path, asker, question): question.encode()} if question else {}
            self._memory.journal.apply(files if path.exists() else {**files, path: self._memory.encoded(entry)})
        return id_of(Catalogue(self._memory).relative(path))

    def _open(self, catalogue: Catalogue, entry_id: str, version: str = "") -> tuple[Files, Opened]:
        whole, has_part, key = entry_id.partition(PART)
        files = catalogue.find(whole)
        document = document_of(catalogue.item(files), files)
        parts = document.with_key(key.strip().lower()) if has_part else []
        if has_part and not parts:
            raise Refusal(f"That passage of {files.id} has been changed or removed. Search for it again.", "no_part")
        opened = Opened.of(document, parts[0] if parts else None)
        # A part's key is its version.
        if version not in ("", opened.version) and not parts:
            raise Refusal(f"{files.id} has changed since it was opened, so it is left as it is.", "entry_changed")
        return files, opened

    def _change(self, entry_id: str, title: str | None, text: str | None, version: str, approves: bool) -> Item:
        with self._memory.journal.locked():
            catalogue = Catalogue(self._memory)
            files, opened = self._open(catalogue, entry_id, version)
            title = None if title is None or well_formed(title) == opened.title else _title(title)
            text = None if text is None or plain(text) == plain(opened.text) else _checked(text, len(opened.text))
            text = _row(opened.part, text) if text and opened.part and opened.part.cells else text
            approves = approves and (opened.item.entry.trust != "trusted" or opened.document.is_learned)
            if title is None and text is None and not approves:
                return opened.item
            if not opened.document.is_learned:
                fields = {"trust": "trusted"} if approves else {}
                fields |= {} if title is None or opened.part else {"title": self._memory.mask(title)}
                self._save(opened.document, _edits(opened, title, text), fields)
            else:
                self._write(self._relearned(files, catalogue.full(files), opened.item.entry, title, text, approves))
            document, part = self.open(files.id).document, opened.part
        self._reindex(files, replace(files, chat=document.item.chat))
        return Opened.of(document, part and document.in_place_of(part)).item

    def _save(self, document: Document, edits: list[Edit], fields: dict[str, Any]) -> None:
        """An import gains corrections. Any other file is itself changed."""
        path, shown = document.path, document.item.entry

        def edited(text: str) -> str:
            mask = mask_for(shown, self._memory.mask)
            return unmasked(text, shown.text, after(shown.text, edits), mask) if edits else text

        if copy := copy_of(self._root, path):
            source, overlay = copy.read(present := read_entry(path))
            source = source or present
            copy.write(source, overlay.edited(source, replace(present, text=edited(present.text), **fields)))
        else:
            content = decode(read_regular_file(path), "It")
            self._memory.journal.apply({path: rewritten(content, edited, fields).encode()})

    def _relearned(
        self, files: Files, entry: Entry, shown: Entry, title: str | None, text: str | None, approves: bool
    ) -> dict[Path, Entry | None]:
        if title is not None or text is not None:
            words = shown.title if title is None else title, shown.text if text is None else text.strip()
            entry = corrected(entry, shown, *map(self._memory.mask, words))
        is_public = not files.chat and entry.trust == "trusted"
        entry = replace(entry, trust="trusted") if approves else entry
        if approves and files.chat and entry.origin == GROUP and files.path.name.startswith(LEARNED):
            return {files.copy or self._memory.path(files.path.stem): for_everyone(entry), files.path: None}
        if is_public:
            return {files.path: replace(entry, vouched=())}
        copy = {files.copy: for_everyone(entry)} if files.copy else {}
        return {files.path: entry if files.chat else for_everyone(entry), **copy}

    def _write(self, changes: Mapping[Path, Entry | None]) -> None:
        self._memory.journal.apply({path: self._memory.encoded(e) if e else None for path, e in changes.items()})

    def _reindex(self, *touched: Files) -> None:
        """Words that are gone must not be given in the next answer."""
        for chat in {chat for files in touched for chat in (files.chat, None if files.copy else files.chat)}:
            self._memory.reindex(chat)


def _edits(opened: Opened, title: str | None, text: str | None) -> list[Edit]:
    if opened.part:
        return [edit for part in opened.document.with_key(opened.part.key) for edit in part.edits(title, text)]
    whole = opened.item.entry.text
    return [] if text is None else [(trimmed(whole, 0, len(whole)), text)]


def _row(part: Part, text: str) -> str | None:
    """None if its cells are as they were."""
    header, *rows = table_rows(f"{part.header}\n{text}")
    if len(rows) != 1 or "|" not in text or len(rows[0]) > len(header):
        raise Refusal(f"A row is one line of {len(header)} cells.", "row", cells=len(header))
    return None if rows[0] == part.cells[1] else text


def _title(title: str) -> str:
    return clip(" ".join(well_formed(title).split()), 200)


def _checked(text: str, present: int = 0) -> str:
    """What is already longer than the limit may stay as long as it is."""
    if not (text := plain(text)):
        raise Refusal("The entry is empty. Say what Chaos should remember.", "entry_empty")
    if len(text) > (most := MAX_MESSAGE_CHARACTERS + present * (present > MAX_MESSAGE_CHARACTERS)):
        raise Refusal(f"The entry is over {most:,} characters. Import it as a file instead.", "entry_long", most=most)
    return text
