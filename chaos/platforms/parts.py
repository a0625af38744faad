"""Cutting a long reply for a platform that limits a message's length."""

import re

_BREAKS = (r"\n\n", r"\n", r"[。！？；]|[.!?] ", r"[\s，、]")


def first_part(text: str, limit: int) -> str:
    """The start of `text`, up to the strongest break that leaves a part of reasonable size."""
    if len(text) <= limit:
        return text
    ends = (max((found.end() for found in re.finditer(pattern, text[:limit])), default=0) for pattern in _BREAKS)
    return text[: next((end for end in ends if end > limit // 3), limit)]
