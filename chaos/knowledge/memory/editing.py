"""Changing some words of a memory file, and nothing else in it.

A maintainer edits the masked text. What was masked, the other front matter, the encoding and the line ends are kept.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from chaos.domain.errors import ChaosError, Refusal
from chaos.domain.redaction.masking import SECRET
from chaos.domain.text import decode, well_formed
from chaos.knowledge.memory.entries import front_matter_end, opens_front_matter, with_fields
from chaos.knowledge.memory.folder_index import read_regular_file
from chaos.knowledge.memory.placeholders import carried_over, filled, placeholders, within

_MARKS = re.compile(rf"{re.escape(SECRET)}|\ufffd+")
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252")


class Edit(NamedTuple):
    """New words for a span of the text that is shown."""

    start: int
    end: int
    text: str


class MemoryFile:
    """A file that `read_entry` accepts."""

    def __init__(self, path: Path, mask: Callable[[str], str]) -> None:
        self._mask = mask
        self._data = read_regular_file(path)
        content = decode(self._data, "It")
        cut = front_matter_end(content)
        self._head, self._body = content[:cut], content[cut:]
        # A terminal escape would be dropped without a mark, and so be lost.
        self.text = mask(well_formed(self._body.replace("\x1b", "\ufffd")))
        """What follows the front matter, as a maintainer may see it."""

    def changed(self, edits: Sequence[Edit] = (), fields: Mapping[str, str] | None = None) -> bytes:
        """The file's new content. The edits must not overlap."""
        body = self._edited(sorted(edits)) if edits else self._body
        head = self._head
        if fields or (not head and opens_front_matter(body)):
            head = with_fields(head, {name: self._mask(value) for name, value in (fields or {}).items()})
        return self._encoded(head + body if head.endswith("\n") or not head else f"{head}\n{body}")

    def _edited(self, edits: list[Edit]) -> str:
        text, pieces, at = self.text, [], 0
        hidden = placeholders(self._body, text, _MARKS)
        if filled(text, hidden) != self._body:
            raise Refusal("Saving would change what is masked in this file. Edit the file itself.", "entry_masked")
        for start, end, typed in edits:
            shown = self._mask(typed)
            # A credential that was typed just now stays masked.
            marks = [each for each in placeholders(typed, shown, _MARKS) if _MARKS.fullmatch(each.value)]
            kept = carried_over(text[start:end], within(hidden, start, end), shown, marks)
            # So does one that has lost the name by which it was recognised.
            if (seen := self._mask(filled(shown, kept))) != shown:
                is_secret = (shown[each.start : each.end] == SECRET for each in kept)
                bare = (seen.count(each.value) > shown.count(each.value) for each in kept)
                kept = [each for each, *signs in zip(kept, is_secret, bare, strict=True) if not all(signs)]
            pieces += [filled(text[at:start], within(hidden, at, start)), filled(shown, kept)]
            at = end
        return "".join([*pieces, filled(text[at:], within(hidden, at, len(text)))])

    def _encoded(self, content: str) -> bytes:
        """As the file was encoded, if that can be read back. Otherwise as UTF-8."""
        for encoding in _ENCODINGS:
            with suppress(UnicodeError, ChaosError):
                before = self._data.decode(encoding)
                if re.sub(r"\r\n?", "\n", before.removeprefix("\ufeff")) == self._head + self._body:
                    mark = "\ufeff" * before.startswith("\ufeff")
                    line_end = "\r\n" if 2 * before.count("\r\n") > before.count("\n") else "\n"
                    data = (mark + content.replace("\n", line_end)).encode(encoding)
                    if decode(data, "It") == content:
                        return data
        return content.encode()
