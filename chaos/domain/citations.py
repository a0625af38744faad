"""Find the paths, lines and issue numbers that a text cites, and remove those that do not exist."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from chaos.domain.evidence import Issue

_SOURCE = "py|pyi|js|mjs|cjs|jsx|ts|tsx|vue|svelte|go|rs|java|kt|scala|swift|cc|cpp|hpp|cs|rb|php|dart|lua|sh|sql|c|h"
_LINE_AFTER = (
    r"(?P<tick>`)?(?::|#L|,? (?P<bracket>\()?(?:at |on )?(?:lines? |L)| ?(?:的 ?第?|第) ?(?=[\d–-]+ ?行))"
    r"(?P<line>\d{1,9})(?:[-–]L?(?P<end>\d{1,9}))?(?::\d+)?(?: ?行)?(?(bracket)\))"
)
# Chinese is part of a path only between its slashes and its extension; elsewhere it is the sentence around it.
_PATH = r"[/\\]?[\w.@-]++(?:[/\\](?:[\w.@\u4e00-\u9fff-]{1,40}?(?=[/\\]|\.[a-z]))?[\w.@-]*+)*+"
_CITATION = re.compile(
    rf"""\[(?P<label>[^\[\]\n]{{1,200}})\]\((?P<target>[^()\s]{{1,500}})\)
    | (?<![\w/.~-])(?P<mark>_{{1,3}}|~~)(?P<marked>(?:[^\n_~]|(?<=[a-z\d])_(?=[a-z\d])){{1,500}}+)
      (?P=mark)(?![\w/]|\.\w)
    | (?P<url>https?://[!#-'*-;=?-Z_a-z~]+(?<![.,;:!?]))
    | (?<![\w&/])(?<!step[ ])(?<!option[ ])(?<!color:[ ])
      (?:(?P<repository>[\w.-]{{1,60}}/[\w.-]{{1,100}})?\#|issues?[ ]\#?|GH-)(?P<issue>[1-9]\d{{0,11}})\b
    | (?:\blines?[ ](?P<before>\d{{1,9}})[ ](?:of|in)[ ](?P<opening>`)?)?
      (?<![\w./\\~$%@-])(?<!:(?=[/\\]))(?P<path>{_PATH})(?-x:{_LINE_AFTER})?""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_ISSUE_URL = re.compile(r"/(?:issues|pull)/(\d+)")
_FILE_URL = re.compile(r"/blob/[^/]+/([^#?]+)(?:#L(\d+))?")
_FENCED = re.compile(r"(```.*?```)", re.DOTALL)
_THEIR_FILE = re.compile(
    r"(?i)(?:\b(?:create|add|your|named|called)(?: an?| new| own| file)*|新建|创建|你的|一个)\W{0,2}$"
)


class Tree(Protocol):
    def resolve(self, path: str) -> str | None: ...
    def has_name(self, basename: str) -> bool: ...
    def line_count(self, path: str) -> int: ...


@dataclass(frozen=True)
class Citations:
    tree: Tree | None
    issue: Callable[[str], Issue | None]
    seen: str
    """The evidence and tool results. A file that documents name, such as a user's settings file, is no citation."""
    said: str
    """The person's own words. Their own files and links may be named back to them."""
    placeholder: str

    def location(self, cited: str) -> tuple[str, int] | None:
        """The real path and line that `path:line` means. The line is 0 when it is missing or past the file's end."""
        path, _, rest = cited.strip().partition(":")
        real = self.tree.resolve(path.replace("\\", "/").lstrip("/")) if self.tree else None
        if self.tree is None or real is None:
            return None
        line = int(number[0]) if (number := re.match(r"\d{1,9}", rest)) else 0
        return real, line if line <= self.tree.line_count(real) else 0

    def check(self, text: str) -> str:
        parts = _FENCED.split(text)
        return "".join(self._check(part, fenced=bool(index % 2)) for index, part in enumerate(parts))

    def _check(self, text: str, fenced: bool) -> str:
        def judge(match: re.Match[str]) -> str:
            if match["label"]:
                label, target = self._check(match["label"], fenced), match["target"]
                return f"[{label}]({target})" if self._check(target, fenced) == target else label
            if match["mark"]:  # Markdown's emphasis, whose marks would otherwise read as part of a name.
                return match["mark"] + self._check(match["marked"], fenced) + match["mark"]
            if match["url"]:
                return match[0] if self._url_exists(match[0]) else self.placeholder
            if match["issue"]:
                return match[0] if fenced or self._issue_exists(match) else self.placeholder
            # An example may name any file; only a path with a line claims to be the product's.
            return match[0] if fenced and not match["line"] else self._path(match)

        return _CITATION.sub(judge, text)

    def _was_shown(self, text: str) -> bool:
        return bool(re.search(rf"(?<![\w.-]){re.escape(text)}(?!\w)", f"{self.seen}\n{self.said}", re.ASCII))

    def _issue_exists(self, match: re.Match[str]) -> bool:
        issue = self.issue(match["issue"])
        if match["repository"]:
            return self._was_shown(match[0]) or bool(issue and f"/{match['repository']}/" in issue.url)
        is_grey = re.fullmatch(r"#(\d\d)\1\1", match[0])
        return bool(issue or is_grey)

    def _url_exists(self, url: str) -> bool:
        if self._was_shown(url):
            return True
        if number := _ISSUE_URL.search(url):
            issue = self.issue(number[1])
            return bool(issue and issue.url.lower() == url[: number.end()].lower())
        if file := _FILE_URL.search(url):
            found = self.location(f"{file[1]}:{file[2] or 0}")
            return found is not None and found[1] == int(file[2] or 0)
        return True

    def _path(self, match: re.Match[str]) -> str:
        path, line = match["path"].rstrip("."), int(match["line"] or match["before"] or 0)
        if not _looks_like_a_file(path, bool(line)):
            return match[0]
        # What must stay when the reference goes: the code marks around it, or the full stop after it.
        opening, closing = match["opening"] or "", match["tick"] or match["path"][len(path) :]
        if found := self.location(f"{path}:{max(line, int(match['end'] or 0))}"):
            real, last_line = found
            if last_line or not line:
                return match[0].replace(path, real, 1) if line or "/" in path else match[0]
            return opening + (f"{real}:{line}" if self.location(f"{real}:{line}") == (real, line) else real) + closing
        if self.tree and self.tree.has_name(path):
            return opening + path + closing
        if line:
            return match[0] if self._was_shown(f"{path}:{line}") else opening + self.placeholder + closing
        is_theirs = self._was_shown(path) or _THEIR_FILE.search(match.string[: match.start()][-30:])
        return match[0] if is_theirs else self.placeholder + closing


def _looks_like_a_file(path: str, has_line: bool) -> bool:
    """True of `src/app.py` and `app.toml:3`; false of `and/or`, `Node.js`, `/etc/app.toml` and `example.com:8080`."""
    first, *rest = re.split(r"[/\\]", path)
    if re.fullmatch(r"[\w.-]+\.(?:com|org|net|io|cn|dev|ai)", first):
        return False
    if has_line:
        return bool(re.search(rf"(?:\.(?:{_SOURCE}|md|json|toml|ya?ml|html|css|txt)|[a-z]file)$", path)) or bool(
            rest and re.search(r"\w\.[a-z]\w{0,7}$", path)
        )
    if not first or re.fullmatch(r"(?:[A-Z][a-z\d]+|node|vue|next|react)\.js", first):
        return False
    return bool(re.search(rf"\w\.(?:{_SOURCE}{'|md|rst' if rest else ''})$", path)) or (first == "repo" and "." in path)
