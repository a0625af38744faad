"""Cases from the tracker: the closed issues of which a maintainer wrote "Duplicate of #12"."""

import re
from collections.abc import Callable, Iterator

from chaos.domain.issue_body import own_words
from chaos.store.history import History
from chaos.store.issues import IssueTable
from chaos.workflows.quality.case_lines import Line, masked

_DUPLICATE_OF = re.compile(r"(?im)^duplicate of (?:#|(?P<tracker>https?://\S+/issues/))(?P<id>\d+)(?:$|\.$|\. |。)")


def duplicate_cases(history: History, issues: IssueTable, mask: Callable[[str], str]) -> Iterator[Line]:
    """Where maintainers named more than one original, the last one stands."""
    named = {number: found for number, text in history.remarks_on_duplicates() if (found := _DUPLICATE_OF.search(text))}
    for number, found in named.items():
        duplicate, original = issues.get(number), issues.get(found["id"])
        if not (duplicate and original and duplicate.state == "closed" and duplicate.id != original.id):
            continue
        if original.url.lower().startswith((found["tracker"] or "").lower()):
            text = masked(f"{duplicate.title}\n{own_words(duplicate.body)}", mask)
            yield {"text": text, "relevant": [original.id], "hide": [duplicate.id], "origin": "duplicate"}
