"""What a report does not say, and is worth asking the reporter for."""

import re

from chaos.agent.phrases import system_in
from chaos.domain.text import shorten
from chaos.domain.verdict import Report

# How people give each fact in their own words.
_GIVEN = {
    "steps": r"\bsteps?\b|reproduce|^ ?1[.)、](?!\d)|\b(?:when(?:ever)?|after|if|every time) (?:i|you|we|\w+ing)\b"
    r"|步骤|(?:点击?|打开|运行|执行|输入|选择|切换|上传|导[入出])[^。\n]{1,30}(?:[后时就]|然后)",
    "expected": r"\b(?:expected|i expect|should|supposed to|instead of)\b|期望|预期|应该|应当|本来|本该|希望",
    "version": r"(?:\bv|\b(?:version|build|release)\W{0,3}|版本[^\d\n]{0,4})\d|\d ?版本?"
    r"|(?<![\w.])(?<!os )(?<!python )(?<!node )(?<!ubuntu )\d{1,4}\.\d{1,3}\.\d{1,4}(?!\.?\d)",
    "wish": r"\b(?:add|support|allow|let|want|wish|would|should|could|can|need)\b|希望|建议|支持|增加|添加|加个|能|想",
}


def gives(sign: str, text: str) -> bool:
    flags = re.ASCII | re.IGNORECASE | re.MULTILINE
    return bool(system_in(text) if sign == "system" else re.search(_GIVEN[sign], text, flags))


def missing_facts(report: Report) -> tuple[str, ...]:
    said = "\n".join(shorten(text, 20_000) for text in report.words)

    def lacks(name: str, sign: str) -> bool:
        return not (getattr(report, name) or gives(sign, said))

    if report.intent == "bug":
        return tuple(name for name in ("steps", "expected", "version", "system") if lacks(name, name))
    return ("expected",) if report.intent == "feature" and lacks("expected", "wish") else ()
