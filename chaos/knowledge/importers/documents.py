"""Files and folders into trusted, shared memory. Each document is one memory file, and a folder is followed."""

import os
import shlex
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.contacts import lists_people
from chaos.knowledge.importers.files import NoTextError, Source, import_each
from chaos.knowledge.importers.keeping.entries import ImportedEntries
from chaos.knowledge.importers.keeping.records import Followed, Published, Record
from chaos.knowledge.importers.markdown.document import DRAFT, Document
from chaos.knowledge.importers.outcome import Outcome
from chaos.knowledge.importers.readers import SUFFIXES, read_document
from chaos.knowledge.memory.entries import Entry
from chaos.knowledge.memory.library import Memory

if TYPE_CHECKING:
    from chaos.knowledge.importers.web.links.site import Site

UNPUBLISHED = "draft or hidden"
_DRAFTS = "_drafts"
"""Where Jekyll and Hexo keep the pages that they do not publish."""
_WAITS = (
    "It seems to hold several people's contact details, which any user could then ask for, so it was not imported. "
    "Take them out, or consent with: chaos import --allow-contacts {}"
)


def import_documents(
    paths: Sequence[Path], memory: Memory, url: str | None = None, generator: str = "", allow_contacts: bool = False
) -> Iterator[Outcome]:
    """`url` is where each folder, or each file's folder, is published. Without one, an earlier import's holds."""
    return _Import(ImportedEntries(memory), url, generator, allow_contacts).run(paths)


def refresh_folder(folder: Path, memory: Memory) -> Iterator[Outcome]:
    if os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises where permission is missing.
        yield from _Import(ImportedEntries(memory, is_refresh=True), None, "").run([folder])
    else:
        yield Outcome(folder, 0, "The folder cannot be found, so nothing was changed.")


class _Import:
    def __init__(self, entries: ImportedEntries, url: str | None, generator: str, allow_contacts: bool = False) -> None:
        self._entries, self._records = entries, entries.records
        self._url, self._generator, self._allow_contacts = url, generator, allow_contacts
        # Importing a folder that holds Chaos's home must not make one chat's memory everyone's.
        self._private = [path.resolve() for path in entries.memory.home.data]
        self._sites: dict[Published, Site] = {}
        self._folders: dict[Path, Published | None] = {}
        """Those in which a document was read."""
        self._blank: set[Path] = set()

    def run(self, paths: Sequence[Path]) -> Iterator[Outcome]:
        yield from import_each(paths, SUFFIXES, self._take, avoid=self._private)
        for folder, published in self._folders.items():
            if not self._entries.is_refresh:
                self._records.follow(Followed(str(folder), time.time(), published))
            for name, record in self._records.all().items():
                origin = Path(record.origin)
                if origin.is_relative_to(folder) and (origin in self._blank or _is_deleted(origin)):
                    yield self._entries.withdraw(name, record)

    def _take(self, source: Source) -> Outcome:
        data = source.read()
        origin = source.path.resolve()
        if any(origin.is_relative_to(path) for path in self._private):
            raise ChaosError("The file is part of Chaos's own data. To share it, import a copy.")
        is_draft = _DRAFTS in Path(source.name).parts
        document = DRAFT if is_draft else read_document(data, source.path.suffix.lower())
        name = self._entries.name(origin.stem, str(origin))
        before = self._records.get(name)
        # A link is published where it lies, and not where it leads.
        file = source.path.parent.resolve() / source.path.name
        folder = source.folder.resolve() if source.folder else file.parent
        of_folder = self._published(folder)
        published = of_folder if self._url is not None or not before else before.published or of_folder
        # Consent is for the files that need it now, and not for one that gains such details later.
        has_consent = bool(before and before.allows_contacts)
        needs_consent = not has_consent and lists_people(f"{document.title}\n{document.markdown}")
        waits = needs_consent and not self._allow_contacts
        self._records.set_waiting(name, str(origin), waits)
        if waits or document.error or (document.hidden and not document.markdown.strip()):
            if source.folder and not document.error:
                self._folders[folder] = of_folder
            return self._withhold(name, origin, document, waits)
        url = ""
        if published and published.url:
            site = self._site(published)
            document, url = site.linked(file, document), site.address(file)
        cited_as = before.source if before and self._entries.is_refresh else source.name
        entry, hidden = self._entries.entry(document, cited_as, url), " ".join(document.hidden)
        outcome = self._entries.put(name, str(origin), entry, published, hidden, has_consent or needs_consent)
        if not outcome:
            self._blank.add(origin)
            # Whoever names a blank file expects text in it. A folder may hold any number of them.
            raise (NoTextError if data.strip() or source.folder else ChaosError)("The file holds no text.")
        if source.folder:
            self._folders[folder] = of_folder
        return replace(outcome, notes=(*document.notes, *document.hidden, *outcome.notes), url=url)

    def _withhold(self, name: str, origin: Path, document: Document, waits: bool) -> Outcome:
        """While a file waits or has a fault, its earlier entry stays, if that holds nothing private or hidden."""

        def is_safe(record: Record, entry: Entry) -> bool:
            hides_more = " ".join(document.hidden) not in ("", record.hidden)
            return bool(waits or document.error) and not (hides_more or (waits and lists_people(entry.text)))

        outcome = self._entries.withhold(name, str(origin), is_safe)
        outcome = replace(outcome, error=document.error, notes=(*document.hidden, *outcome.notes))
        if waits:
            return replace(outcome, waiting=_WAITS.format(shlex.quote(str(origin))))
        return outcome if document.error else replace(outcome, passed_over=UNPUBLISHED)

    def _published(self, folder: Path) -> Published | None:
        if self._url is not None:
            return Published(str(folder), self._url, self._generator)
        if folder in self._folders:
            return self._folders[folder]
        followed = (self._records.following(str(each)) for each in (folder, *folder.parents))
        return next((each.published for each in followed if each and each.published), None)

    def _site(self, published: Published) -> "Site":
        from chaos.knowledge.importers.web.links.site import Site

        if published not in self._sites:
            self._sites[published] = Site(published)
        return self._sites[published]


def _is_deleted(file: Path) -> bool:
    """A file that cannot be looked at may still be there."""
    try:
        file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError:
        pass
    return False
