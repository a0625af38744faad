"""Importing into a home's memory, and looking at the result."""

from chaos.config.home import Home
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.importers.documents import import_documents
from chaos.knowledge.importers.entries import ImportedEntries
from chaos.knowledge.importers.following import Following
from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.records import Record, Records
from chaos.knowledge.importers.sites import import_site
from chaos.knowledge.memory.hits import hits_of
from chaos.knowledge.memory.library import Memory


class Imports:
    def __init__(self, folder):
        self.memory = Memory(Home(folder), Masker())
        self.following = Following(self.memory)
        self.records = Records(self.memory.home)

    def files(self, *paths, **options):
        return list(import_documents(paths, self.memory, **options))

    def as_before(self, file, text):
        """Store this text for the file unchecked, as an older release did."""
        entries = ImportedEntries(self.memory)
        name = entries.name(file.stem, str(file))
        entries.put(name, Record(str(file)), entries.entry(Document(text), file.name, ""))
        return name

    def site(self, url, progress=lambda *_: None, **options):
        return list(import_site(url, ImportedEntries(self.memory), progress, **options))

    def refresh(self):
        return [each for source in self.following.sources() for each in self.following.refresh(source)]

    def entries(self):
        return {entry.source: entry for entry in map(self.memory.read, self.memory.files(None))}

    def texts(self):
        return {source: entry.text for source, entry in self.entries().items()}

    def addresses(self):
        """Of each passage, by its text."""
        return {hit.text: hit.url for entry in self.entries().values() for hit in hits_of(entry, "", str)}

    def file_with(self, words):
        [file] = [file for file in self.memory.files(None) if words in file.read_text()]
        return file

    def edit(self, old, new):
        file = self.file_with(old)
        file.write_text(file.read_text().replace(old, new))


def errors(outcomes):
    return [outcome.error for outcome in outcomes if outcome.error]


def conflicts(outcomes):
    return [conflict for outcome in outcomes for conflict in outcome.conflicts]


def changed(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text
