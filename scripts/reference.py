"""Write the reference files that are generated from the code. A test checks that they are current."""

import re
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from chaos.config.settings import Settings  # noqa: E402
from chaos.domain.platforms import PlatformSettings  # noqa: E402
from chaos.domain.requests import STARTS, TABLE  # noqa: E402

SETTINGS_PAGE = """\
# Settings

Settings come from the environment or from `.env` in home; the environment wins, and an empty value counts as unset.
`chaos init` writes a `.env` to fill in. Home is `CHAOS_HOME` (environment only); else the checkout, when Chaos runs
from one; else the user's data directory, `~/.local/share/chaos` on Linux.

This page and `.env.example` are written by `python scripts/reference.py`.

| Name | Default | Meaning |
|---|---|---|
"""


def settings():
    """In their order, but with the platforms' own after `PLATFORMS`."""
    names = [name for name in Settings.model_fields if name not in PlatformSettings.model_fields]
    place = names.index("platforms") + 1
    for name in [*names[:place], *PlatformSettings.model_fields, *names[place:]]:
        field = Settings.model_fields[name]
        default = int(field.default) if isinstance(field.default, bool) else field.default
        text = ",".join(default) if isinstance(default, tuple) else "" if default is None else str(default)
        yield name.upper(), text, field.description


def requests_page():
    """The page as it stands, with its diagram drawn again from the table."""
    moves = [f"[*] --> {state}" for state in STARTS]
    moves += [f"{state} --> {to}: {event}" for state, row in TABLE.items() for event, to in row.items()]
    diagram = "```mermaid\nstateDiagram-v2\n" + "".join(f"    {move}\n" for move in moves) + "```"
    return re.sub(r"(?s)```mermaid.*?```", diagram, (ROOT / "docs/requests.md").read_text(encoding="utf-8"))


def files():
    rows = [f"| `{name}` | {default and f'`{default}`'} | {meaning} |\n" for name, default, meaning in settings()]
    examples = [
        textwrap.fill(meaning, 116, initial_indent="# ", subsequent_indent="# ") + f"\n#{name}={default}\n"
        for name, default, meaning in settings()
    ]
    header = "# Chaos's settings. Nothing is needed for a first run. To set one, remove the # before its name.\n"
    return {
        "docs/requests.md": requests_page(),
        "docs/settings.md": SETTINGS_PAGE + "".join(rows),
        ".env.example": "\n".join([header, *examples]),
    }


if __name__ == "__main__":
    for path, text in files().items():
        (ROOT / path).write_text(text, encoding="utf-8")
