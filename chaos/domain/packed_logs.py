"""The files in a zip, gzip or tar archive. They are read in memory, and never unpacked to disk."""

import gzip
import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from chaos.domain.private_files import PRIVATE_FOLDER, is_private_file

MAX_UNPACKED_BYTES = 50 * 1024 * 1024
MAX_UNPACKED_LINES = 1_000_000
"""Each line costs memory and time, and a few kilobytes can unpack into many millions of short ones."""
MAX_MEMBERS = 1000

_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, OSError, EOFError, ValueError, RuntimeError, OverflowError)
"""Also what an encrypted member raises."""
_OF_A_DOCUMENT_OR_PROGRAM = re.compile(
    r"\[Content_Types]\.xml|mimetype|AndroidManifest\.xml|META-INF/.*|Payload/[^/]+\.app/.*|[^/]+\.dist-info/WHEEL"
)
_NO_FILE = re.compile(r"(?:^|/)(?:$|__MACOSX/|\._[^/]*$|\.DS_Store$)")
"""Folders, and what macOS adds."""
_NAME_OF_A_LOG = re.compile(r"log|crash|err|trace|日志", re.IGNORECASE)
_PAX_PATH = re.compile(rb"\d path=(.*)")


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    read: Callable[[], bytes | None]
    """It gives at most `size` bytes, or None for a member that is encrypted, damaged or no ordinary file."""


def is_packed(data: bytes) -> bool:
    return data.startswith((_ZIP, _GZIP)) or _is_tar(data)


def unpack(name: str, data: bytes) -> Iterator[tuple[str, bytes | None]]:
    """Each file's path and bytes, or None for one that is private, cannot be opened, or does not fit into the limits.

    Logs and small files go first, since the room may run out and a draft quotes little.
    """
    room, lines_left = MAX_UNPACKED_BYTES, MAX_UNPACKED_LINES
    for member in sorted(_files(name, data), key=lambda each: (not _NAME_OF_A_LOG.search(each.name), each.size)):
        content = None
        if member.size <= room and not _is_private(member.name):
            content, room = member.read(), room - member.size
        lines = max(content.count(b"\n"), content.count(b"\r")) if content else 0
        if lines > lines_left:
            content, lines = None, 0
        lines_left -= lines
        yield member.name, content


def _is_private(path: str) -> bool:
    *folders, name = path.split("/")
    return is_private_file(name) or any(map(PRIVATE_FOLDER.fullmatch, folders))


def _files(name: str, data: bytes) -> list[Member]:
    """An archive has none if it is damaged or too large, or if it is really a document or a program."""
    try:
        if data.startswith(_GZIP):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED_BYTES + 1)
            if len(data) > MAX_UNPACKED_BYTES:
                return []
            if not _is_tar(data):
                return [Member(re.sub(r"(?i)\.gz$", "", name), len(data), lambda: data)]
        found = list(islice(_of_tar(data) if _is_tar(data) else _of_zip(data), MAX_MEMBERS + 1))
    except _DAMAGE:
        return []
    if len(found) > MAX_MEMBERS or any(_OF_A_DOCUMENT_OR_PROGRAM.fullmatch(each.name) for each in found):
        return []
    return [each for each in found if not _NO_FILE.search(each.name)]


def _of_zip(data: bytes) -> Iterator[Member]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    for info in archive.infolist():
        # Unless a flag says UTF-8, a name is in its system's encoding, which zipfile takes for code page 437.
        name = info.orig_filename.encode("utf-8" if info.flag_bits & 0x800 else "cp437")
        yield Member(_name(name), info.file_size, partial(_unzipped, archive, info))


def _unzipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes | None:
    # zipfile keeps to a size only for these two methods, and only when `read` is given one.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return None
    try:
        return archive.open(info).read(info.file_size + 1)
    except _DAMAGE:
        return None


def _is_tar(data: bytes) -> bool:
    return data[257:265] in (tarfile.POSIX_MAGIC, tarfile.GNU_MAGIC)


def _of_tar(data: bytes) -> Iterator[Member]:
    """`tarfile.open` is avoided, since before Python 3.11.10 a small archive's headers can keep it busy for hours."""
    stream, long_name = io.BytesIO(data), b""
    while (block := stream.read(tarfile.BLOCKSIZE)) != bytes(tarfile.BLOCKSIZE):
        info = tarfile.TarInfo.frombuf(block, "latin-1", "strict")
        body = stream.read(info.size)
        stream.read(-info.size % tarfile.BLOCKSIZE)
        name, long_name = long_name or info.name.encode("latin-1"), b""
        if info.type == tarfile.GNUTYPE_LONGNAME:
            name, long_name = b"", body.rstrip(b"\0")
        elif info.type in (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGLINK):
            name, long_name = b"", path[1] if (path := _PAX_PATH.search(body)) else b""
        # A folder or a header has no name here, but counts towards the limit on members.
        is_file = info.type in (tarfile.REGTYPE, tarfile.AREGTYPE)
        yield Member("" if info.isdir() else _name(name), len(body), io.BytesIO(body).read if is_file else lambda: None)


def _name(raw: bytes) -> str:
    """Windows in China writes names in GBK, and some of its programs part folders with a backslash."""
    raw = raw[-1000:]
    try:
        name = raw.decode()
    except UnicodeDecodeError:
        name = raw.decode("gb18030", errors="replace")
    return " ".join(name.replace("\\", "/").removeprefix("./").split())
