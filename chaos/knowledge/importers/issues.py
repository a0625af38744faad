"""Issues from a tracker's export: a JSON array or JSON lines, also as GitHub's API and `gh` write them."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from chaos.domain.errors import ChaosError
from chaos.domain.evidence import Issue
from chaos.domain.text import decode, well_formed
from chaos.knowledge.importers.files import Source, import_each
from chaos.knowledge.importers.outcome import Outcome
from chaos.store.issues import IssueTable

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SPACE = re.compile(r"\s*")
_COMMA = re.compile(r"\s*,?\s*")
_STATES = {"open": "open", "opened": "open", "reopened": "open", "closed": "closed", "resolved": "closed"}
_REASONS = ("completed", "not_planned", "duplicate")
_MOMENT = TypeAdapter(datetime)


def import_issues(paths: Sequence[Path], table: IssueTable, mask: Callable[[str], str]) -> Iterator[Outcome]:
    def take(source: Source) -> int:
        issues = _parse(decode(source.read(), "The file"), mask)
        table.put(issues)
        return len(issues)

    return import_each(paths, _SUFFIXES, take)


def _parse(text: str, mask: Callable[[str], str]) -> list[Issue]:
    if not text.strip():
        raise ChaosError("The file is empty.")
    issues: dict[str, Issue] = {}
    for start, record in _records(text):
        try:
            if issue := read_issue(record, mask):
                issues[issue.id] = issue
        except ChaosError as error:
            raise _error_at(text, start, str(error)) from None
    return list(issues.values())


def _records(text: str) -> Iterator[tuple[int, object]]:
    """Each record and where it starts. Arrays may follow one another, as the pages of `gh api --paginate` do."""
    decoder = json.JSONDecoder()
    at, in_array = _skip(_SPACE, text, 0), False
    while at < len(text):
        if text[at] == ("]" if in_array else "["):
            at, in_array = _skip(_SPACE, text, at + 1), not in_array
            continue
        try:
            record, end = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            # A line that is cut short is only noticed at the start of the next.
            fault = len(text[: error.pos].rstrip()) if text[error.pos - 1 : error.pos] == "\n" else error.pos
            raise _error_at(text, fault, f"This is not valid JSON ({error.msg}).") from None
        except (ValueError, RecursionError):
            raise _error_at(text, at, "The record is nested too deeply, or holds an overlong number.") from None
        yield at, record
        at = _skip(_COMMA, text, end)
    if in_array:
        raise _error_at(text, len(text.rstrip()), "The array is not closed, so the file may be cut short.")


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    return match.end() if (match := pattern.match(text, at)) else at


def _error_at(text: str, position: int, problem: str) -> ChaosError:
    line = text.count("\n", 0, position) + 1
    column = position - text.rfind("\n", 0, position)
    return ChaosError(f"Line {line}, column {column}: {problem} Nothing was imported from this file.")


def read_issue(record: object, mask: Callable[[str], str]) -> Issue | None:
    """The issue in one record, masked, or None for a pull request."""
    if not isinstance(record, dict):
        raise ChaosError("An issue must be an object with `id` or `number`, `title` and `body`.")
    url = _text(record, "html_url") or _text(record, "url")
    if record.get("pull_request") is not None or re.search(r"/pull/\d+$", url):
        return None
    issue_id, title = _identifier(record), " ".join(_text(record, "title").split())
    if not title:
        raise ChaosError("The issue has no `title`.")
    state = _STATES.get(_text(record, "state").lower(), "")
    issue = Issue(
        issue_id, mask(title), mask(_text(record, "body")), state, mask(url), tuple(map(mask, _labels(record)))
    )
    if state == "open":  # An export may keep the facts of an earlier closing.
        return issue
    reason = (_text(record, "state_reason") or _text(record, "stateReason")).lower().replace(" ", "_")
    reason, released_in = reason if reason in _REASONS else "", mask(_text(record, "released_in"))
    return replace(issue, state_reason=reason, closed_at=_closed_at(record), released_in=released_in)


def _closed_at(record: dict[str, Any]) -> float | None:
    if not (text := _text(record, "closed_at") or _text(record, "closedAt")):
        return None
    try:
        moment = _MOMENT.validate_python(text)
    except ValidationError:
        raise ChaosError("`closed_at` must be a time such as 2026-03-01T08:00:00Z.") from None
    # `gh` writes the year 1 for "never".
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment.year > 1 else None


def _identifier(record: dict[str, Any]) -> str:
    # GitHub's `id` is internal; `number` is the one that people cite.
    value = record.get("id") if record.get("number") in (None, "") else record["number"]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    identifier = well_formed(str(value)).strip().removeprefix("#") if type(value) in (str, int) else ""
    if not re.fullmatch(r"\S{1,100}", identifier):
        raise ChaosError("The issue needs an `id` or `number`: a whole number, or a short text without spaces.")
    return identifier


def _text(record: dict[str, Any], key: str) -> str:
    value = record.get(key)
    if isinstance(value, dict | list | bool):
        raise ChaosError(f"`{key}` must be text.")
    return "" if value is None else well_formed(str(value)).strip()


def _labels(record: dict[str, Any]) -> list[str]:
    labels = record.get("labels") or []
    if isinstance(labels, str):
        labels = labels.split(",")
    if isinstance(labels, list):
        names = [label.get("name") if isinstance(label, dict) else label for label in labels]
        if all(isinstance(name, str) for name in names):
            return [well_formed(str(name)).strip() for name in names if str(name).strip()]
    raise ChaosError("`labels` must be a list of names, or of objects with a `name`.")
