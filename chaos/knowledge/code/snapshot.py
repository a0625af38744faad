"""Copies of the source that never change once made, so that a sandbox sees one consistent tree.

A snapshot is a folder named `<source>-<state>`, holding `repo/` and a manifest, which is written last. Whoever uses
one holds a shared lock on the folder. The lock ends with its process, and only unlocked snapshots are removed.
Callers take turns (see `Repository`) to make, open and remove snapshots.
"""

import fcntl
import hashlib
import logging
import os
import shutil
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import orjson

from chaos.config.home import private_folder
from chaos.domain.errors import ChaosError
from chaos.domain.redaction.masking import without_private_keys
from chaos.domain.text import decode
from chaos.knowledge.code.source import Listing, read_file

log = logging.getLogger(__name__)

_FORMAT = 4
"""Raise it when masking hides more, so that stored copies are masked anew."""
_OTHER_SOURCES_KEPT = 2
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")

Mask = Callable[[str], str]
Manifest = dict[str, tuple[str, str]]
"""Each source path's stamp, and the digest of its copy: empty for a file that was left out."""


class Snapshot:
    """A finished snapshot, safe from removal for as long as this object lives."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tree = folder / "repo"
        self.digests = {path: digest for path, (_, digest) in _manifest(folder).items() if digest}
        descriptor = os.open(folder, os.O_RDONLY)
        self.release = weakref.finalize(self, os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        os.utime(folder)

    def text(self, path: str) -> str:
        return read_file(self.tree, path).decode(errors="replace")


def snapshot_name(listing: Listing) -> str:
    return f"{_digest(os.fsencode(listing.root))}-{_digest(orjson.dumps([_FORMAT, listing.stamps]))}"


def source_of(name: str) -> str:
    """The part of a snapshot's name that all snapshots of one source share."""
    return name.partition("-")[0]


def take_snapshot(listing: Listing, parent: Path, mask: Mask) -> Snapshot:
    folder = private_folder(parent) / snapshot_name(listing)
    finished = _manifest(folder)
    if finished and all(os.path.lexists(f"{folder}/repo/{path}") for path, entry in finished.items() if entry[1]):
        return Snapshot(folder)
    earlier = (path.parent for path in parent.glob(f"{source_of(folder.name)}-*/manifest-{_FORMAT}.json"))
    shutil.rmtree(folder, ignore_errors=True)
    manifest = _fill(folder / "repo", listing, max(earlier, key=os.path.getmtime, default=folder), mask)
    _write(folder / f"manifest-{_FORMAT}.json", orjson.dumps(manifest))
    return Snapshot(folder)


def remove_unused(current: Snapshot) -> None:
    """Keep what is in use, and the latest snapshot of a few other sources, which a command may ask for again."""
    seen = {source_of(current.folder.name)}
    folders = [folder for folder in current.folder.parent.glob("*-*") if folder.is_dir()]
    for folder in sorted(folders, key=os.path.getmtime, reverse=True):
        if source_of(folder.name) not in seen and len(seen) <= _OTHER_SOURCES_KEPT:
            seen.add(source_of(folder.name))
            continue
        descriptor = os.open(folder, os.O_RDONLY)
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder, ignore_errors=True)
        os.close(descriptor)


def mask_lines(text: str, mask: Mask) -> str:
    """Mask, leaving every line at its number even where a key of many lines became one word."""
    return mask(without_private_keys(text))


def _fill(tree: Path, listing: Listing, previous: Path, mask: Mask) -> Manifest:
    private_folder(tree)
    known, manifest = _manifest(previous), {}
    for path, stamp in listing.stamps.items():
        old_stamp, digest = known.get(path, ("", ""))
        if stamp != old_stamp or (digest and not _link(previous / "repo" / path, tree / path)):
            digest = _copy(listing.root, path, tree, mask)
        manifest[path] = (stamp, digest)
    return manifest


def _link(old: Path, new: Path) -> bool:
    private_folder(new.parent)
    try:
        os.link(old, new, follow_symlinks=False)
    except OSError:
        return False
    return True


def _copy(root: Path, path: str, tree: Path, mask: Mask) -> str:
    """Copies are masked UTF-8, so nothing that reads them later can come upon a key."""
    try:
        data = read_file(root, path)
        if b"\0" in data and not data.startswith(_UTF16_MARKS):
            return ""
        text = decode(data, "It")
    except (ChaosError, OSError) as error:
        log.warning("Left %s out of the repository snapshot: %s", path, error)
        return ""
    data = mask_lines(text, mask).encode(errors="replace")
    _write(tree / path, data)
    return _digest(data)


def _write(path: Path, data: bytes) -> None:
    private_folder(path.parent)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(data)


def _manifest(folder: Path) -> Manifest:
    try:
        entries = orjson.loads((folder / f"manifest-{_FORMAT}.json").read_bytes())
    except (FileNotFoundError, orjson.JSONDecodeError):
        return {}
    return {path: (stamp, digest) for path, (stamp, digest) in entries.items()}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
