"""The definitions in source files, as tree-sitter finds them.

Grammars are C code, and an odd file can crash one or keep it busy for minutes. So they run in a process of their own,
which also parses ahead while the index is written. A file that ends that process costs only its own syntax tree.
"""

import json
import logging
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from chaos.knowledge.code.grammars import grammar_of
from chaos.services.child_process import ChildError, ChildProcess

log = logging.getLogger(__name__)

_MAX_FAILURES = 20
_SILENCE_SECONDS = 300
"""The parser limits its own CPU time for each file. This is for one that hangs without using any."""


class Definition(NamedTuple):
    """A function, method or type. Lines count from zero."""

    first: int
    last: int
    name: str


Parsed = list[Definition] | None
"""None for a file that has no grammar or does not parse."""


def definitions(tree: Path, paths: Sequence[str]) -> Generator[Parsed, None, None]:
    """One result for each path, in order. Closing the generator ends the parser's process."""
    with closing(_parse_all(tree, [path for path in paths if grammar_of(path)])) as results:
        for path in paths:
            yield next(results, None) if grammar_of(path) else None


def _parse_all(tree: Path, paths: list[str]) -> Generator[Parsed, None, None]:
    done = 0
    for _ in range(_MAX_FAILURES):
        with closing(ChildProcess("chaos.knowledge.code.parser", may_log=True)) as parser, suppress(ChildError):
            parser.send(json.dumps([str(tree / path) for path in paths[done:]]).encode())
            while done < len(paths):
                rows = json.loads(parser.receive(_SILENCE_SECONDS))
                done += 1
                yield None if rows is None else [Definition(*row) for row in rows]
            return
        log.warning("The parser stopped at %s, so its symbols are found by keywords and indentation.", paths[done])
        done += 1
        yield None
    log.warning("The parser stopped %d times, and is not used for the remaining files.", _MAX_FAILURES)
