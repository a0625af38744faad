"""The plugin's own notices, and how a reply is cut to size."""

import re
import tomllib
from pathlib import Path

_BREAKS = (r"\n\n", r"\n", r"[。！？；]|[.!?] ", r"[\s，、]")


def notice(name: str, language: str) -> str:
    notices = tomllib.loads((Path(__file__).parent / "templates/notices.toml").read_text(encoding="utf-8"))
    return str(notices[language][name])


def language_of(text: str) -> str:
    """QQ is mostly Chinese, so English needs English words and no Chinese."""
    return "en" if re.search(r"[A-Za-z]{2}", text) and not re.search(r"[\u3400-\u9fff]", text) else "zh"


def first_part(text: str, limit: int) -> str:
    """The start of `text`, up to the strongest break that leaves a part of reasonable size."""
    if len(text) <= limit:
        return text
    for pattern in _BREAKS:
        ends = [found.end() for found in re.finditer(pattern, text[:limit])]
        if ends and ends[-1] > limit // 3:
            return text[: ends[-1]]
    return text[:limit]
