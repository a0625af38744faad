"""Make an attachment of a file's bytes. Its name and its sender's word for its type are not believed."""

import base64
import re

import filetype

from chaos.domain.errors import ChaosError
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS, Attachment
from chaos.domain.packed_logs import is_packed, unpack
from chaos.domain.redaction.masking import shorten_masked
from chaos.domain.text import clip, clip_between_words, decode

MAX_ATTACHMENT_BYTES = 10 * 1024 * 1024
MAX_ATTACHMENTS = 10

_SEEN_BY_MODELS = ("image/jpeg", "image/png", "image/gif", "image/webp")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_NULS = re.compile(rb"\n?\0+(?:\r?\n)?")
_CONTROL_BYTE = re.compile(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]")
"""Those that a terminal's output holds are not among them."""
_HEADER_BYTES = 4096
_MOST_RUNS_OF_NULS = 10_000


def read_attachment(name: str, data: bytes | None) -> Attachment:
    """`data` is None for a file that could not be fetched."""
    name = clip(" ".join(name.split()), 100) or "file"
    if data is None or len(data) > MAX_ATTACHMENT_BYTES:
        return Attachment(name, "unreadable")
    kind = filetype.guess_mime(data) if data else None
    if kind in _SEEN_BY_MODELS:
        return Attachment(name, "image", f"data:{kind};base64,{base64.b64encode(data).decode()}")
    if is_packed(data):
        return _unpacked(name, data)
    if (text := _text(data)) is None:
        return Attachment(name, "unreadable")
    return Attachment(name, "text", shorten_masked(text, MAX_MESSAGE_CHARACTERS))


def _unpacked(name: str, data: bytes) -> Attachment:
    """Several texts each stand under their name."""
    read = [(path, _text(content)) for path, content in unpack(name, data)]
    texts = [(path, text.strip("\n")) for path, text in read if text and not text.isspace()]
    if not texts:
        return Attachment(name, "unreadable")
    left_out = clip_between_words(", ".join(path for path, text in read if text is None), 200)
    return Attachment(name, "text", _joined(texts, MAX_MESSAGE_CHARACTERS), left_out=left_out)


def _joined(texts: list[tuple[str, str]], room: int) -> str:
    """Short texts stay whole, and the long ones share what is left."""
    parts = [f"==> {clip_between_words(name, 100)} <==\n{text}" if len(texts) > 1 else text for name, text in texts]
    for done, place in enumerate(sorted(range(len(parts)), key=lambda place: len(parts[place]))):
        parts[place] = shorten_masked(parts[place], room // (len(parts) - done) - 2)
        room -= len(parts[place]) + 2
    return "\n\n".join(parts)


def _text(data: bytes | None) -> str | None:
    if data is None or is_packed(data) or data.startswith(b"%PDF"):
        return None
    try:
        if (marked := data.lstrip(b"\0")).startswith(_UTF16_MARKS):
            # In UTF-16 a NUL byte is mostly half of a character. The last one may be left over from the padding.
            has_spare = len(marked) % 2 and marked.endswith(bytes(3))
            data = (marked[:-1] if has_spare else marked).decode("utf-16").encode()
        return decode(_without_nuls(data) if b"\0" in data else data, "It")
    except (ChaosError, UnicodeDecodeError):
        return None


def _without_nuls(data: bytes) -> bytes:
    """A power cut or a rotation leaves runs of NULs in a log, and each becomes a line's end."""
    text, runs = _NULS.subn(b"\n", data.strip(b"\0"), _MOST_RUNS_OF_NULS)
    if not text or runs > data.count(b"\n") or _CONTROL_BYTE.search(text, 0, _HEADER_BYTES):
        raise ChaosError("It is binary data.")
    return text
