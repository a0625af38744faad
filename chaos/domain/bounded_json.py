"""JSON from outside, whose values are counted before it is parsed.

A limit in bytes is not enough. The two bytes `1,` cost over a kilobyte once a validator has described what is wrong
with them. One count for the whole text bounds every list and object in it, at any depth.
"""

import json
import re
from typing import Any

MAX_VALUES = 50_000

_TO_NEXT_VALUE = r'(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+")*+[,\[{]'
"""Each value inside a list or an object follows a comma or an opening bracket that is outside every string."""


class TooManyValuesError(ValueError):
    def __init__(self, most: int) -> None:
        super().__init__(f"The JSON has too many values. The limit is {most:,}.")


def bounded(text: str, most: int = MAX_VALUES) -> str:
    """The text itself, for a library that does its own parsing."""
    if len(text) > most and re.match(rf"(?:{_TO_NEXT_VALUE}){{{most + 1}}}+", text, re.DOTALL):
        raise TooManyValuesError(most)
    return text


def parse_json(data: str | bytes, most: int = MAX_VALUES, **options: Any) -> Any:
    """Raises only `ValueError`. A lone surrogate is let through, since QQ cuts long texts in the middle of an emoji."""
    text = data if isinstance(data, str) else data.decode("utf-8-sig", "surrogatepass")
    try:
        return json.loads(bounded(text, most), **options)
    except RecursionError:
        raise ValueError("The JSON is nested too deeply.") from None
