"""The archive: one JSON line for each answered message, in a folder for each chat and a file for each day."""

import os
from collections import defaultdict
from pathlib import Path

from chaos.config.home import Home, private_folder
from chaos.domain.errors import ChaosError
from chaos.knowledge.archive_files import archive_lock
from chaos.knowledge.atomic import write_atomically
from chaos.store.messages import MessageTable


class Archive:
    def __init__(self, home: Home, messages: MessageTable) -> None:
        self._root = home.archive
        self._messages = messages
        self._lock = archive_lock(home)

    def folder(self, chat: str) -> Path:
        folder = self._root / chat
        if folder.is_symlink():
            raise ChaosError(f"{folder} is a link, which Chaos does not follow. Replace it with a folder.")
        return private_folder(folder)

    def flush(self) -> None:
        """Write out the committed lines. They leave the queue only once they are on disk."""
        with self._lock:
            withdrawn = self._messages.withdrawn_lines.all()  # First, so that each is queued or on disk by now.
            pending: dict[str, dict[int, str]] = defaultdict(dict)
            for number, file, line in self._messages.unarchived():
                pending[file][number] = line
            written: dict[str, int] = {}
            try:
                for file, lines in pending.items():
                    chat, name = file.split("/")
                    _append_once(self.folder(chat) / name, "".join(f"{line}\n" for line in lines.values()).encode())
                    written[file] = max(lines)
            finally:
                if written:
                    self._messages.mark_archived(written)
            for seq, file in withdrawn.items():
                self._take_out(seq, *file.split("/"))
                self._messages.withdrawn_lines.remove(seq)

    def _take_out(self, seq: str, chat: str, first_day: str) -> None:
        start = f'{{"id":{seq},'.encode()
        for file in self.folder(chat).glob("*.jsonl"):
            if file.name >= first_day and not file.is_symlink() and start in (data := file.read_bytes()):
                write_atomically(file, b"\n".join(line for line in data.split(b"\n") if not line.startswith(start)))


def _append_once(path: Path, data: bytes) -> None:
    """Append what the file lacks of `data`: a crash may have left any beginning of it at the file's end."""
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600), "a+b") as file:
        start = max(0, file.seek(0, os.SEEK_END) - len(data) - 1)
        file.seek(start)
        tail = (b"" if start else b"\n") + file.read()
        at = tail.find(b"\n")
        while at >= 0 and not data.startswith(memoryview(tail)[at + 1 :]):
            at = tail.find(b"\n", at + 1)
        # No match means a last line that someone else left unfinished.
        file.write(data[len(tail) - at - 1 :] if at >= 0 else b"\n" + data)
        file.flush()
        os.fsync(file.fileno())
