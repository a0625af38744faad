"""Cut a file of any language into passages that each lie within one definition.

Keywords and indentation stand in for a parser: nearly all code is indented, whatever its syntax.
"""

import re
from dataclasses import dataclass

_MAX_LINES = 50
_MAX_LINE_LENGTH = 400

_NOT_CONTROL = r"(?!(?:if|else|elif|for|foreach|while|switch|catch|with|return|new|throw|await|case|match|assert)\b)"
_DEFINITION = re.compile(
    rf"""(?:(?:export|default|public|private|protected|internal|static|final|abstract|async|pub(?:\(\w+\))?|open
             |override|sealed|data|unsafe|suspend|partial|local|inline|typedef|declare)\ )*+
        (?: (?:def|class|function\*?|fn|fun|func|sub|struct|enum(?:\ class)?|interface|trait|impl|module|object|type
              |record|defp|defmodule|protocol|extension)
            \ (?:\([^()]*\)\ )?(?:\w+[.:])?([\w$]+)(?=[?!]?\s*(?:[(<{{:=\[;]|$)
                                                     |\ (?:extends|implements|struct|interface|for|do)\b)
          | (?:const|let|var)\ ([\w$]+)(?::[^=]+)?\ =\ (?:async\ )?(?:function\b|\(.*=>|\w+\ =>|\($)
          | {_NOT_CONTROL}(?:[\w<>\[\],*&:?]++\ ){{0,5}}[*&]*(?:\w+::)*{_NOT_CONTROL}([\w$]+)
            \((?:[^()"']*\)[\w\ :<>\[\],.|?]*\{{\s*$)
          | {_NOT_CONTROL}(?:[A-Z][\w<>:]*|void|int|bool|char|long|double|float|string)\ [*&]*(?:\w+::)*(\w+)
            \((?:[^()"']*\)|[^()"']*,)\s*$
        )""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Passage:
    line: int
    text: str
    symbol: str
    """The enclosing definition, such as `Exporter.save`."""
    defines: str
    """The name whose definition starts here, if any."""


def passages(text: str) -> list[Passage]:
    lines = text.removesuffix("\n").split("\n")
    starts = [(0, "", "")]
    scopes: list[tuple[int, str]] = []
    for number, line in enumerate(lines):
        code = line.lstrip()
        name, moved = "", False
        # Brackets, comments and the like say nothing about where a definition ends.
        if code[:1].isalpha() or code[:1] in ("_", "$"):
            indent = len(line) - len(code)
            while scopes and scopes[-1][0] >= indent and code != "end":
                scopes.pop()
                moved = True
            if len(code) < _MAX_LINE_LENGTH and (match := _DEFINITION.match(code)):
                name = match[match.lastindex or 0]
                scopes.append((indent, name))
        if name or moved or number - starts[-1][0] >= _MAX_LINES:
            start = number
            # Comments and decorators belong to what follows them.
            while start - 1 > starts[-1][0] and lines[start - 1].lstrip().startswith(("#", "/", "*", "@")):
                start -= 1
            starts.append((start, ".".join(scope for _, scope in scopes), name))
    ends = [start for start, _, _ in starts[1:]] + [len(lines)]
    return [
        Passage(start + 1, "\n".join(lines[start:end]), symbol, name)
        for (start, symbol, name), end in zip(starts, ends, strict=True)
        if end > start
    ]
