"""Memory for pages that list all of it: a file is parsed and masked again only when it has changed."""

from pathlib import Path

from chaos.config.home import Home
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.memory.catalogue import Broken, Catalogue, Item
from chaos.knowledge.memory.entries import Entry
from chaos.knowledge.memory.library import Memory


class Listing(Memory):
    def __init__(self, home: Home, mask: Masker) -> None:
        super().__init__(home, mask)
        self._read: dict[Path, tuple[tuple[int, int, int], Entry | None]] = {}

    def entries(self) -> list[Item]:
        """Every readable entry, newest first. It blocks."""
        items = Catalogue(self).items()
        if len(self._read) > 2 * len(items):  # Mostly files that are gone.
            self._read = {path: kept for path, kept in self._read.copy().items() if path.exists()}
        return items

    def broken(self) -> list[Broken]:
        """Each file that cannot be read, and why. It blocks."""
        return Catalogue(self).broken()

    def read(self, path: Path) -> Entry | None:
        try:
            status = path.lstat()
        except OSError:
            return None
        stamp, kept = (status.st_ino, status.st_size, status.st_ctime_ns), self._read.get(path)
        if kept is None or kept[0] != stamp:
            kept = self._read[path] = stamp, super().read(path)
        return kept[1]
