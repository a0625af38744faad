"""Find the references in a text that claim to be the product's and are false.

Four things make that claim: `path:line`, a path under one of the repository's folders, an issue number, and a link to
the tracker or the manual. A false alarm may cost a right answer, so whatever could well be something else passes.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol
from urllib.parse import unquote

from chaos.domain.evidence import Issue

_HAN = r"\u3400-\u9fff"
_FENCED = re.compile(r"```.*?```", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[。！？；\n])|(?<=[.!?;] )(?<!e\.g\. )")

# Chinese has no spaces, so it belongs to an address or a path only where it is a whole name.
_URL = re.compile(
    rf"https?://(?:[!#-'*-;=?-Z_a-z~]|\([\w.]*\)|(?<=/)[{_HAN}]+(?=/|\.html|\.md))+(?<![.,;:!?*_~'])", re.IGNORECASE
)
_NAME = rf"(?:[^\W{_HAN}]|[.@+$-]|\([\w.]{{1,40}}\)|\[[\w.]{{1,40}}\]|(?<=/)[{_HAN}]+(?=[/.])){{1,100}}"
_PATH = re.compile(
    rf"""(?:lines?[ ](?P<before>\d{{1,9}})[ ](?:of|in)[ ]`?)?
    (?<![^\W{_HAN}])(?<![./\\@+$%-])(?![$@])(?P<path>(?:{_NAME}[/\\]){{0,20}}(?:Dockerfile|Makefile|{_NAME}\.
        (?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kt|scala|swift|[ch](?:pp)?|cc|cs|rb|php|dart|lua|ex|zig|sh|sql
          |mdx?|rst|json|toml|ya?ml|html|css)))(?![a-z\d/]|[._-][a-z\d])
    (?:(?:(?P<mark>:L?|\#L)|`?,?[ ]\(?(?:at[ ]|on[ ])?lines?[ ]|`?[ ]?[（的]?第[ ]?(?=[\d–-]+[ ]?行))
       (?P<line>\d{{1,9}})(?:[-–]L?(?P<last>\d{{1,9}}))?(?![a-z\d]|\.\d)(?:[ ]?行)?)?""",
    re.VERBOSE,
)
_WORD_START = re.compile(r"(?<![a-zA-Z\d./\\-])\S")
_HOST_OR_IMAGE = re.compile(r"[\w.-]+\.(?:com|org|net|io|cn|dev)/.*|[\w.-]+\.(?:sh|cc|rs):\d+|(?i:node)\.js:\d+")
# In this pattern and in those for numbers, `\0` stands for the reference in its sentence.
_THEIR_FILE = re.compile(
    r"""(?: \b(?:create|add|put|write|copy|rename|move|save[ ].{0,40}as|new[ ]file|named|called|such[ ]as|touch|cp|mv)\b
          | 新建|创建|新增|保存[为到]|另存|复制|命名|[写放][到入在]|[例比]如 ) [^,，时]{0,60} \0
      | (?:\byour(?:[ ]own|[ ]project)?|你(?:自己|项目)?[的里]|for[ ]example|e\.g\.|[ ]>) \W{0,3} \0
      | \0 \W{0,2} (?:文件)?[中里]?(?:添加|加上|加入|写入)""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)

_NUMBER = re.compile(
    r"(?<![a-z\d&/])(?:(?P<repository>[a-z\d][\w.-]{0,59}/[\w.-]{1,100})?#"
    r"|(?<!can )(?<!will )(?:issue|PR|pull request) ?#?|GH-)(?P<number>[1-9]\d{0,11})(?![a-z\d]|\.\d)",
    re.ASCII | re.IGNORECASE,
)
_PLACE_OR_COLOUR = re.compile(r"#(?:\d|(\d)\1\1|\d{6})|issue \d", re.IGNORECASE)
_POINTS_AT_ISSUE = re.compile(
    r"(?:\b(?:see|in|by|known|duplicate of)|见|在|参考|已知问题)\W{0,3}\0|\0 ?(?:is |was )?(?:fix|已)", re.I
)
_COUNTED = re.compile(r"(?:\b(?:step|option|item|rule|line|row|build|job|worker|order|ticket)|步骤|第)\W?\0", re.I)
_COLOUR = re.compile(r"colou?r|background|gr[ae]y|色|背景", re.IGNORECASE)
_NOT_FOUND = re.compile(
    r"(?:n['’]t|not|\bno|unable)\b.{0,30}(?:find|found|see|exist|issue|record)|[找查搜看]不到|没有|[没未][找查搜看]|不存在|[?？]",
    re.IGNORECASE,
)


class Tree(Protocol):
    """The repository's files."""

    def resolve(self, path: str) -> str | None: ...
    def has_name(self, ending: str) -> bool: ...
    def has_folder(self, folder: str) -> bool: ...
    def line_count(self, path: str) -> int: ...


@dataclass(frozen=True)
class Citations:
    """Checks what one run wrote."""

    tree: Tree | None
    issue: Callable[[str], Issue | None]
    seen: str
    """The evidence and tool results. They name files and pull requests that the repository and the mirror lack."""
    said: str
    """The person's own words. Their files and links may be named back to them, but their numbers prove nothing."""
    repository_url: str = ""
    pages: tuple[str, ...] = ()
    """Addresses in the manual. On their sites, any other page that the run was not shown is taken for invented."""

    def location(self, cited: str) -> tuple[str, int] | None:
        """The real path and line that `path:line` means. The line is 0 when it is missing or past the file's end."""
        path, *number = re.split(r"(?::L?|#L)(\d{1,9})", cited.strip(), maxsplit=1)
        real = self._resolve(path.lstrip("/")) or self._resolve(path.partition(":")[0])
        line = int(number[0]) if number else 0
        return (real, line if self._has_line(real, line) else 0) if real else None

    def false_in(self, text: str) -> list[str]:
        """The false references, each once and as it was written."""
        links = [url for url in _URL.findall(text) if self._is_false_link(url)]
        words = _URL.sub(" ", text)
        return list(dict.fromkeys([*self._false_paths(words), *self._false_numbers(words), *links]))

    def _false_paths(self, text: str) -> Iterator[str]:
        cited = [match for sentence in _SENTENCE_END.split(text) for match in _PATH.finditer(sentence)]
        # A code block is an example, which may name any file.
        theirs = {match["path"] for block in _FENCED.findall(text) for match in _PATH.finditer(block)}
        theirs |= {match["path"] for match in cited if _THEIR_FILE.search(_around(match))}
        for match in cited:
            line = match["last"] or match["line"] or match["before"]
            if (line or match["path"] not in theirs) and self._is_false_path(match, int(line or 0)):
                yield match[0].lstrip("_")

    def _is_false_path(self, match: re.Match[str], line: int) -> bool:
        path, end = match["path"].lstrip("_"), match.end("path")
        # A real path may hold spaces, Chinese or punctuation, so it may start before the match does.
        starts = _WORD_START.finditer(match.string, max(0, end - 200), end - len(path) + 1)
        if real := next(filter(None, (self._resolve(match.string[start.start() : end]) for start in starts)), None):
            quoted = rf"{re.escape(real.rpartition('/')[2])}\D{{1,12}}{line}(?!\d)"
            return not self._has_line(real, line) and not re.search(quoted, self._shown)
        if self._was_shown(path.removeprefix("./")) or (self.tree and self.tree.has_name(match["path"])):
            return False
        folder, *rest = re.split(r"[/\\]", path.removeprefix("./").removeprefix("repo/"))
        is_in_our_folder = bool(rest and self.tree and self.tree.has_folder(folder))
        return is_in_our_folder or bool(match["mark"] and not _HOST_OR_IMAGE.fullmatch(match[0]))

    def _false_numbers(self, text: str) -> Iterator[str]:
        for sentence in _SENTENCE_END.split(_FENCED.sub("\n", text)):
            for match in _NUMBER.finditer(sentence):
                number = match["number"]
                # The person may be told that their number cannot be found, or be asked about it.
                is_doubted = re.search(rf"(?<!\d){number}(?!\d)", self.said) and _NOT_FOUND.search(sentence)
                if self._is_ours(match) and _means_an_issue(match) and not (is_doubted or self._is_known(number)):
                    yield match[0]

    def _is_false_link(self, url: str) -> bool:
        page, ours = page_of(url), re.escape(self.repository_url)
        if issue := re.match(rf"{ours}(?:/-)?/(?:issues|pull)/(\d+)", url, re.IGNORECASE):
            return not self._is_known(issue[1]) and not self._was_shown(url)
        if file := re.match(rf"{ours}(?:/-)?/blob/[^/]+/([^#?]+\.\w+)(?:#L(\d{{1,9}}))?", url, re.IGNORECASE):
            real = self._resolve(unquote(file[1]))
            return not (real and self._has_line(real, int(file[2] or 0))) and not self._was_shown(url)
        # A manual that lives on a code host does not own the rest of that host.
        sites = {page_of(each).partition("/")[0] for each in self.pages if not re.search("/(?:blob|wiki)/", each)}
        return page.partition("/")[0] in sites and not self._was_shown(page)

    def _is_ours(self, number: re.Match[str]) -> bool:
        return not number["repository"] or self.repository_url.lower().endswith(f"/{number['repository'].lower()}")

    def _is_known(self, number: str) -> bool:
        return bool(self.issue(number)) or number in self._numbers_seen

    def _resolve(self, path: str) -> str | None:
        """A backslash is Windows' separator, or Markdown's escape."""
        spellings = dict.fromkeys([path, path.replace("\\", "/"), path.replace("\\", "")])
        return next(filter(None, map(self.tree.resolve, spellings)), None) if self.tree else None

    def _has_line(self, path: str, line: int) -> bool:
        return bool(self.tree and line <= self.tree.line_count(path))

    def _was_shown(self, text: str) -> bool:
        return bool(re.search(rf"(?<![a-z\d]){re.escape(text)}(?![\w-])", self._shown, re.ASCII | re.IGNORECASE))

    @cached_property
    def _shown(self) -> str:
        text = "\n".join([self.seen, self.said, *self.pages])
        return "\n".join([text, unquote(text), text.replace("\\", "/")])

    @cached_property
    def _numbers_seen(self) -> set[str]:
        """Not those of other projects, nor the anchor in `/guide#2-install`."""
        written = (match["number"] for match in _NUMBER.finditer(_URL.sub(" ", self.seen)) if self._is_ours(match))
        linked = rf"(?:{re.escape(self.repository_url)}/(?:issues|pull)/|:(?:issue|pr|pull):`)(\d+)"
        return {*written, *re.findall(linked, self.seen, re.IGNORECASE)}


def _means_an_issue(number: re.Match[str]) -> bool:
    """False for a place in a list, as in "step #2", and for a colour."""
    around = _around(number)
    is_colour = re.fullmatch(r"#(?:\d{3}){1,2}", number[0]) and _COLOUR.search(around)
    if _PLACE_OR_COLOUR.fullmatch(number[0]):
        return bool(_POINTS_AT_ISSUE.search(around)) and not (is_colour or _COUNTED.search(around))
    return not (number[0].startswith("#") and _COUNTED.search(around))


def _around(match: re.Match[str]) -> str:
    return f"{match.string[: match.start()][-120:]}\0{match.string[match.end() :][:120]}"


def page_of(url: str) -> str:
    """An address without the parts that differ between two spellings of one page."""
    return re.sub(r"^https?://(?:www\.)?|(?:/index)?(?:\.html|\.md|/)?(?:[#?].*)?$", "", unquote(url).lower())
