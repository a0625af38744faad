"""The tools that the host runs for the model: they read the indexes, the mirror and git, which no sandbox holds.

What a tool returns may be cited, so one that finds nothing never repeats what it was asked for.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import BaseModel, Field

from chaos.agent.files import NO_LINES, NO_MATCHES, lines_between
from chaos.config.wording import Wording
from chaos.domain.errors import ChaosError
from chaos.domain.evidence import Evidence, MemoryHit
from chaos.domain.issue_body import filled_fields
from chaos.domain.issue_status import issue_numbers
from chaos.domain.redaction.privacy import without_contact_details
from chaos.domain.text import Language, shorten
from chaos.knowledge.code.repository import Repository
from chaos.knowledge.memory.cutting import packed
from chaos.knowledge.memory.sources import cited_in
from chaos.services.dialogue import Text
from chaos.workflows.triage.evidence import Sources
from chaos.workflows.triage.pages import is_section
from chaos.workflows.triage.selection import Selection

SEARCH_TOKENS = 3_000
PAGE_CHARACTERS = 9_000
ISSUE_CHARACTERS = 8_000
MAX_COMMENTS = 8
MAX_RELEASES = 10
_ISSUES_OF_A_RELEASE = 8


class Search(BaseModel):
    """The arguments of `search`."""

    query: Text = Field(min_length=1, max_length=2000)
    source: Literal["all", "issues", "memory", "code"] = "all"


class ReadPage(BaseModel):
    """The arguments of `read_page`."""

    page: Text = Field(min_length=1, max_length=2000)
    part: int | None = None


class ReadFile(BaseModel):
    """The arguments of `read_file`. The sandbox runs it, unless it names a release."""

    path: str
    start_line: int = 1
    end_line: int | None = None
    release: Text = Field("", max_length=200)


class ReadIssue(BaseModel):
    """The arguments of `read_issue`."""

    number: Text = Field(min_length=1, max_length=200)


class FindSymbol(BaseModel):
    """The arguments of `find_symbol`."""

    name: str = Field(min_length=1, max_length=200)


class ListReleases(BaseModel):
    """`list_releases` has no arguments."""


class ListCommits(BaseModel):
    """The arguments of `list_commits`."""

    path: str = Field("", max_length=1000)
    release: Text = Field("", max_length=200)


@dataclass(frozen=True)
class Lookups:
    """For one chat. The methods block, and raise `ChaosError` for a request that cannot be served."""

    sources: Sources
    wording: Wording
    chat: str
    language: Language = "en"
    shown: list[MemoryHit] = field(default_factory=list)
    """The passages that the model has had. The look-ups add theirs."""
    searches: list[Evidence] = field(default_factory=list)
    """What each search has found."""

    def has_found(self, results: list[tuple[str, str]]) -> bool:
        """Whether a tool brought a source. A search also returns weak matches, and names are no source."""
        texts = {text for tool, text in results if tool not in ("search", "list_files")}
        return bool(texts - {NO_MATCHES, NO_LINES}) or any(each.has_support for each in self.searches)

    def search(self, given: Search) -> str:
        evidence = self.sources.search(given.query, self.chat, given.source, SEARCH_TOKENS)
        # A person's words are often remote from the passage that answers them. A search chooses its own.
        near = (hit for hit in evidence.memory if not hit.is_remote)
        evidence = replace(evidence, memory=cited_in(self.wording, self.language, near))
        self.searches.append(evidence)
        return self._selection.text(evidence, SEARCH_TOKENS) or NO_MATCHES

    def read_page(self, given: ReadPage) -> str:
        """A long page comes in parts. An address with an anchor opens the part that holds its section."""
        if not (page := self.sources.memory.manual.page(given.page)):
            raise ChaosError("The manual has no such page. Take a name from the contents list, or use search.")
        parts = list(packed(page, lambda hit: len(hit.title + hit.anchor + hit.text), PAGE_CHARACTERS, PAGE_CHARACTERS))
        holding = (place for place, part in enumerate(parts, 1) if any(is_section(given.page, hit) for hit in part))
        number = given.part or next(holding, 1)
        if not 1 <= number <= len(parts):
            raise ChaosError(f"The page's last part is {len(parts)}.")
        others = self.wording.render("prompts/page_parts.md", part=number, parts=parts) if parts[1:] else ""
        return f"{self._selection.pages(parts[number - 1])}\n\n{others}".strip()

    def read_file(self, given: ReadFile) -> str:
        path = self._repository.resolve(given.path.strip().strip("/")) or ""
        text = self._repository.history.text(path, given.release.strip())
        return lines_between(enumerate(text.removesuffix("\n").split("\n"), 1), given.start_line, given.end_line)

    def read_issue(self, given: ReadIssue) -> str:
        issue = self.sources.issues.get(next(iter(issue_numbers(given.number)), given.number.strip("# ")))
        if issue is None:
            raise ChaosError("No known issue has that number. Pull requests cannot be opened: grep for the number.")
        body = without_contact_details(shorten(filled_fields(issue.body), ISSUE_CHARACTERS))
        others = [each for each in self.sources.issues.comments.on(issue.id) if each != issue.last_word]
        kept = sorted(others, key=lambda each: (each.is_workaround, each.is_maintainers))[-MAX_COMMENTS:]
        comments = [each for each in others if each in kept]
        return self.wording.render("prompts/issue.md", issue=replace(issue, body=body), comments=comments)

    def find_symbol(self, given: FindSymbol) -> str:
        symbol = self._repository.symbol(given.name)
        return self.wording.render("prompts/symbol.md", symbol=symbol) or NO_MATCHES

    def list_releases(self, _: ListReleases) -> str:
        releases = self.sources.product.releases(MAX_RELEASES)
        if not releases:
            raise ChaosError("No releases are known. The repository may have a changelog.")
        named = {
            release.tag: [issue for number in release.numbers if (issue := self.sources.issues.get(str(number)))]
            for release in releases
        }
        return self.wording.render("prompts/releases.md", releases=releases, issues=named, most=_ISSUES_OF_A_RELEASE)

    def list_commits(self, given: ListCommits) -> str:
        repository, path = self._repository, given.path.strip().strip("/")
        path = repository.resolve(path) or re.sub(r"^(?:\.|repo)(?:/|$)", "", path)
        log = repository.history.log(path, given.release.strip())
        return self.wording.render("prompts/commits.md", log=log, path=path) or NO_MATCHES

    @property
    def _selection(self) -> Selection:
        return Selection(self.sources, self.wording, self.shown)

    @property
    def _repository(self) -> Repository:
        if self.sources.repository is None:
            raise ChaosError("The product's source is not available.")
        return self.sources.repository
