"""Make an attachment of a file's bytes. Its name and its sender's word for its type are not believed."""

import base64

import filetype

from chaos.domain.errors import ChaosError
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS, Attachment
from chaos.domain.redaction.masking import shorten_masked
from chaos.domain.text import clip, decode

MAX_ATTACHMENT_BYTES = 10 * 1024 * 1024
MAX_ATTACHMENTS = 10

_SEEN_BY_MODELS = ("image/jpeg", "image/png", "image/gif", "image/webp")


def read_attachment(name: str, data: bytes | None) -> Attachment:
    """`data` is None for a file that could not be fetched."""
    name = clip(" ".join(name.split()), 100) or "file"
    if data is None or len(data) > MAX_ATTACHMENT_BYTES:
        return Attachment(name, "unreadable")
    kind = filetype.guess_mime(data) if data else None
    if kind in _SEEN_BY_MODELS:
        return Attachment(name, "image", f"data:{kind};base64,{base64.b64encode(data).decode()}")
    if kind == "application/pdf":
        return Attachment(name, "unreadable")
    try:
        return Attachment(name, "text", shorten_masked(decode(data, name), MAX_MESSAGE_CHARACTERS))
    except ChaosError:
        return Attachment(name, "unreadable")
