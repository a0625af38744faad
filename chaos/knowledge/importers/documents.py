"""Files and folders into trusted, shared memory. Each document is one memory file, and a folder is followed."""

import os
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from chaos.config.loading import crawler_contact
from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.contacts import lists_people
from chaos.knowledge.importers.entries import ImportedEntries
from chaos.knowledge.importers.files import NoTextError, Source, import_each
from chaos.knowledge.importers.losses import held_back
from chaos.knowledge.importers.markdown.document import DRAFT, Document
from chaos.knowledge.importers.outcome import EXCLUDED, Outcome
from chaos.knowledge.importers.readers import SUFFIXES, read_document
from chaos.knowledge.importers.records import Followed, Published, Record, is_excluded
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
    paths: Sequence[Path],
    memory: Memory,
    url: str | None = None,
    generator: str = "",
    allow_contacts: bool = False,
    exclude: Sequence[str] = (),
) -> Iterator[Outcome]:
    """`url` is where each folder, or each file's folder, is published. Without it or `exclude`, earlier ones hold."""
    return _Import(ImportedEntries(memory), url, generator, allow_contacts, exclude).run(paths)


def refresh_folder(folder: Path, memory: Memory) -> Iterator[Outcome]:
    if os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises where permission is missing.
        yield from _Import(ImportedEntries(memory, is_refresh=True), None, "", False, ()).run([folder])
    else:
        yield Outcome(folder, 0, "The folder cannot be found, so nothing was changed.")


class _Import:
    def __init__(
        self, entries: ImportedEntries, url: str | None, generator: str, allow_contacts: bool, exclude: Sequence[str]
    ) -> None:
        self._entries, self._records = entries, entries.records
        self._url, self._generator, self._allow_contacts = url, generator, allow_contacts
        self._exclude = cache(lambda folder: list(exclude or self._followed(folder).exclude))
        # Importing a folder that holds Chaos's home must not make one chat's memory everyone's.
        self._private = [path.resolve() for path in entries.memory.home.data]
        self._sites: dict[Published, Site] = {}
        self._folders: dict[Path, Published | None] = {}
        """Those in which a file was read."""
        self._left_out: set[Path] = set()
        self._read: dict[str, tuple[str, Callable[[], Outcome]]] = {}
        """A refresh writes nothing until it has read all. By its name, each document's text and what writes it."""

    def run(self, paths: Sequence[Path]) -> Iterator[Outcome]:
        yield from import_each(paths, SUFFIXES, self._take, avoid=self._private)
        for folder, published in self._folders.items():
            origins = {name: Path(record.origin) for name, record in self._records.all().items()}
            origins = {name: file for name, file in origins.items() if file.is_relative_to(folder)}
            gone = {name for name, file in origins.items() if file in self._left_out or _is_deleted(file)}
            if self._entries.is_refresh:
                before = self._entries.texts(origins)
                after = before | dict.fromkeys(gone, "") | {name: text for name, (text, _) in self._read.items()}
                if held := held_back(str(folder), before, after):
                    yield held
                    return
                yield from (write() for _, write in self._read.values())
            else:
                self._records.follow(Followed(str(folder), time.time(), published, self._exclude(folder)))
            yield from (self._entries.withdraw(name, str(origins[name])) for name in sorted(gone))
        for published, site in self._sites.items():
            if site.notes and not self._entries.is_refresh:
                yield Outcome(published.folder, 0, notes=site.notes, is_document=False)
        yield from self._entries.conflicts()

    def _take(self, source: Source) -> Outcome:
        # A link is published where it lies, and not where it leads.
        origin, file = source.path.resolve(), source.path.parent.resolve() / source.path.name
        folder = source.folder.resolve() if source.folder else file.parent
        of_folder, name = self._published(folder), self._entries.name(origin.stem, str(origin))
        if is_excluded(self._exclude(folder) if source.folder else (), folder.name, os.path.relpath(file, folder)):
            self._left_out.add(origin)
            self._folders[folder] = of_folder
            return Outcome(origin, 0, passed_over=EXCLUDED)
        data = source.read()
        if any(origin.is_relative_to(path) for path in self._private):
            raise ChaosError("The file is part of Chaos's own data. To share it, import a copy.")
        document = DRAFT if _DRAFTS in Path(source.name).parts else read_document(data, source.path.suffix.lower())
        before = self._records.get(name)
        published = of_folder if self._url is not None or not before else before.published or of_folder
        if source.folder and not document.error:
            self._folders[folder] = of_folder
        # Consent is for the files that need it now, and not for one that gains such details later.
        has_consent = bool(before and before.allows_contacts)
        needs_consent = not has_consent and lists_people(f"{document.title}\n{document.markdown}")
        waits = needs_consent and not self._allow_contacts
        self._records.set_waiting(name, str(origin), waits)
        record = Record(str(origin), published, " ".join(document.hidden), has_consent or needs_consent)
        if waits or document.error or (document.hidden and not document.markdown.strip()):
            return self._withhold(name, record, before, document, waits)
        if not document.markdown.strip():
            self._left_out.add(origin)
            # Whoever names a blank file expects text in it. A folder may hold any number of them.
            raise (NoTextError if data.strip() or source.folder else ChaosError)("The file holds no text.")
        url = ""
        if published and published.url:
            site = self._site(published)
            document, url = site.linked(file, document), site.address(file)
        cited_as = before.source if before and self._entries.is_refresh else source.name
        entry = self._entries.entry(document, cited_as, url)
        write = partial(self._entries.put, name, record, entry, (*document.notes, *document.hidden))
        if not self._entries.is_refresh:
            return write()
        self._read[name] = entry.text, write
        return Outcome(origin, 0, is_document=False)

    def _withhold(self, name: str, record: Record, before: Record | None, document: Document, waits: bool) -> Outcome:
        """While a file waits or has a fault, its earlier entry stays, if that holds nothing private or hidden."""

        def is_safe(entry: Entry) -> bool:
            hides_no_more = before and record.hidden in ("", before.hidden)
            return bool((waits or document.error) and hides_no_more) and not (waits and lists_people(entry.text))

        outcome = self._entries.withdraw(name, record.origin, keeps_copy=False, stays=is_safe)
        outcome = replace(outcome, error=outcome.error or document.error, notes=(*document.hidden, *outcome.notes))
        if waits:
            return replace(outcome, waiting=_WAITS.format(shlex.quote(record.origin)))
        return outcome if outcome.error else replace(outcome, passed_over=UNPUBLISHED)

    def _followed(self, folder: Path) -> Followed:
        return self._records.following(str(folder)) or Followed(str(folder), 0)

    def _published(self, folder: Path) -> Published | None:
        if self._url is not None:
            return Published(str(folder), self._url, self._generator)
        if folder in self._folders:
            return self._folders[folder]
        return next(filter(None, (self._followed(each).published for each in (folder, *folder.parents))), None)

    def _site(self, published: Published) -> "Site":
        from chaos.knowledge.importers.web.links.site import Site

        if published not in self._sites:
            records = self._records.all().values()
            earlier = {Path(each.origin): each.url for each in records if each.published == published and each.url}
            self._sites[published] = Site(published, earlier, crawler_contact(self._entries.memory.home))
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
