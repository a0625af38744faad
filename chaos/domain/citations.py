"""Find the paths, lines and issue numbers that a text cites, and remove those that do not exist."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

_SOURCE = "py|pyi|js|mjs|cjs|jsx|ts|tsx|vue|svelte|go|rs|java|kt|scala|swift|cc|cpp|hpp|cs|rb|php|dart|lua|sh|sql|c|h"
_LINE = (
    r"(?P<tick>`)?(?::|#L|,? (?P<bracket>\()?(?:at |on )?lines? | ?的?第 ?)"
    r"(?P<line>\d{1,9})(?:[-–]L?(?P<end>\d{1,9}))?(?::\d+)?(?: ?行)?(?(bracket)\))"
)
_CITATION = re.compile(
    rf"""\[(?P<label>[^\[\]\n]{{1,200}})\]\((?P<target>[^()\s]{{1,500}})\)
    | (?P<url>https?://[!#-'*-;=?-Z_a-z~]+(?<![.,;:!?]))
    | (?<![\w&/])(?:(?:issues?[ ]?)?\#|issues?[ ](?=\d{{2}})|GH-)(?P<issue>\d{{1,12}})\b
    | (?<![\w./\\~$%@:-])(?P<path>[\w.@-]++(?:/[\w.@-]++)*+)(?-x:{_LINE})?""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_ISSUE_URL = re.compile(r"/(?:issues|pull)/(\d+)")
_FILE_URL = re.compile(r"/blob/[^/]+/([^#?]+)(?:#L(\d+))?")
_FENCED = re.compile(r"(```.*?```)", re.DOTALL)


class Tree(Protocol):
    def resolve(self, path: str) -> str | None: ...
    def has_name(self, basename: str) -> bool: ...
    def line_count(self, path: str) -> int: ...


@dataclass(frozen=True)
class Citations:
    tree: Tree | None
    has_issue: Callable[[str], bool]
    seen: str
    """The evidence and tool results. A file that documents name, such as a user's settings file, is no citation."""
    said: str
    """The person's own words. Their files may be named back to them, but not cited as the product's."""
    placeholder: str

    def location(self, cited: str) -> tuple[str, int] | None:
        """The real path and line that `path:line` means. The line is 0 when it is missing or past the file's end."""
        path, _, rest = cited.strip().partition(":")
        real = self.tree.resolve(path) if self.tree else None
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
                label = self._check(match["label"], fenced)
                target = match["target"]
                return f"[{label}]({target})" if self._check(target, fenced) == target else label
            if match["url"]:
                return match[0] if self._url_exists(match[0]) else self.placeholder
            if match["issue"]:
                return match[0] if fenced or self.has_issue(match["issue"]) else self.placeholder
            # An example may name any file; only a path with a line claims to be the product's.
            return match[0] if fenced and not match["line"] else self._path(match)

        return _CITATION.sub(judge, text)

    def _url_exists(self, url: str) -> bool:
        if re.search(re.escape(url) + r"(?!\d)", self.seen):
            return True
        if issue := _ISSUE_URL.search(url):
            return self.has_issue(issue[1])
        if file := _FILE_URL.search(url):
            found = self.location(f"{file[1]}:{file[2] or 0}")
            return found is not None and found[1] == int(file[2] or 0)
        return True

    def _path(self, match: re.Match[str]) -> str:
        path = match["path"].rstrip(".")
        after, tick = match[0][len(path) :], match["tick"] or ""
        if not _looks_like_a_file(path, bool(match["line"])):
            return match[0]
        if found := self.location(f"{path}:{match['line'] or 0}"):
            real, line = found
            if not match["line"]:
                return (real if "/" in path else path) + after
            if line and int(match["end"] or 0) <= (self.tree.line_count(real) if self.tree else 0):
                return real + after
            return (f"{real}:{line}" if line else real) + tick
        if "/" not in path and self.tree and self.tree.has_name(path):
            return path + tick if match["line"] else match[0]
        if not match["line"] and (path in self.seen or ("/" not in path and path in self.said)):
            return match[0]
        return self.placeholder + (tick if match["line"] else after)


def _looks_like_a_file(path: str, has_line: bool) -> bool:
    """True of `src/app.py` and `app.py`; false of `and/or`, `Node.js`, `1.2/1.3` and `example.com:8080`."""
    first = path.split("/")[0]
    if "/" in path:
        is_host = re.fullmatch(r"[\w.-]+\.(?:com|org|net|io|cn|dev|ai)", first)
        return not is_host and bool(re.search(r"\w\.[A-Za-z]\w{0,7}$", path)) and not first.endswith(".js")
    if re.fullmatch(r"(?:[A-Z][a-z]+|node|vue|next|react)\.js", path) and not has_line:
        return False
    return bool(re.fullmatch(rf".+\.(?:{_SOURCE}{'|md|json|toml|ya?ml|html|css|txt' if has_line else ''})", path))
