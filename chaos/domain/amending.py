"""Whether a message adds to the sender's open draft, and what the draft is then."""

import re
from dataclasses import replace

from chaos.domain.verdict import Report

MAX_QUOTED = 12

_ADDITION = re.compile(
    r"(?i)^\W*(?:补充|更正|对了|还有|另外补|忘了说|(?:复现)?步骤|期望|预期|版本|系统|环境|日志|报错是|标题"
    r"|(?:(?:the|my) )?(?:steps?|to reproduce|repro|expected|version|system|os|logs?|title)\b"
    r"|(?:i expected|forgot|i forgot|correction|actually|to add|more details?|it also|here(?:'s| is| are))\b)"
)
_ASKING = re.compile(r"#\d|[?？吗没]\W*$")


def reads_as_addition(text: str, is_follow_up: bool) -> bool:
    """The rule for when no model says. A question, or talk of a numbered issue, adds nothing to a draft."""
    return not _ASKING.search(text[-2000:]) and (is_follow_up or bool(_ADDITION.match(text[:200])))


def amended(report: Report, addition: Report) -> Report:
    """What the addition gives replaces what the report had; the reporter's first and latest words are kept."""
    given = {
        name: getattr(addition, name) or getattr(report, name)
        for name in ("title", "summary", "steps", "expected", "version", "system", "related")
    }
    words = tuple(dict.fromkeys([*report.words, *addition.words]))
    located = addition if addition.code and not report.code else report
    return replace(report, **given, words=words[:1] + words[1:][-MAX_QUOTED:], code=located.code, commit=located.commit)
