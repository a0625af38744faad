"""The process that runs tree-sitter for `definitions`.

It is sent a list of files, as JSON. It answers each file with a list of `[first line, last line, name]`, or with `null`
if the file does not parse.
"""

import importlib
import json
import resource
import signal
from functools import cache
from pathlib import Path

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from chaos.knowledge.code.grammars import grammar_of
from chaos.services.parent_process import ParentProcess

_CPU_SECONDS = 0.5
_CPU_SECONDS_PER_MB = 3.0
_MAX_ERROR_SHARE = 0.1
"""Macros and new syntax leave small errors in sound files, and the tree around them is still right."""


@cache
def _load(module: str, function: str, query: str) -> tuple[Parser, Query]:
    language = Language(getattr(importlib.import_module(module), function)())
    return Parser(language), Query(language, f"{query}\n(ERROR) @error")


def _parse(data: bytes, parser: Parser, query: Query) -> list[tuple[int, int, str]] | None:
    found, broken, broken_until = [], 0, 0
    for _, captures in QueryCursor(query).matches(parser.parse(data).root_node):
        if "error" in captures:
            start, end = captures["error"][0].byte_range
            broken += max(0, end - max(start, broken_until))
            broken_until = max(broken_until, end)
        else:
            node, name = captures["definition"][0], _innermost(captures["name"][0])
            text = data[name.start_byte : name.end_byte].decode(errors="replace")
            found.append((node.start_point[0], node.end_point[0], text))
    return None if broken > _MAX_ERROR_SHARE * len(data) else found


def _innermost(node: Node) -> Node:
    """The bare name: `save` in `*Store::save(int fd)`."""
    while True:
        inner = node.child_by_field_name("declarator") or node.child_by_field_name("name")
        if inner is None and node.type.endswith("_declarator") and node.named_children:
            inner = node.named_children[-1]
        if inner is None:
            return node
        node = inner


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    parent = ParentProcess()
    for file in json.loads(parent.receive()):
        grammar = grammar_of(file)
        assert grammar
        parser, query = _load(*grammar)
        data = Path(file).read_bytes()
        # The timer's signal ends this process even inside C code. It counts CPU time, so a busy machine loses nothing.
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS + _CPU_SECONDS_PER_MB * len(data) / 1e6)
        found = _parse(data, parser, query)
        signal.setitimer(signal.ITIMER_PROF, 0)
        parent.send(json.dumps(found).encode())


if __name__ == "__main__":
    main()
