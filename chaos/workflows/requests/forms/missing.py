"""What a bug report does not say, and is worth asking the reporter for."""

import re

from chaos.agent.phrases import system_in, version_in
from chaos.domain.verdict import Report

_NUMBERED_STEPS = re.compile(r"(?<![\d.])1[.)、](?!\d).{1,500}?(?<![\d.])2[.)、](?!\d)", re.DOTALL)
_BARE_VERSION = re.compile(
    r"(?<![\w.])(?<!os )(?<!python )(?<!node )(?<!ubuntu )\d{1,4}\.\d{1,3}\.\d{1,4}(?!\.?\d)", re.ASCII | re.IGNORECASE
)


def missing_facts(report: Report) -> tuple[str, ...]:
    """A fact is given when the reasoner found it, or when its shape shows it, as a numbered list does."""
    said = "\n".join(report.words)
    given = {
        "steps": report.steps or _NUMBERED_STEPS.search(said),
        "version": report.version or version_in(said) or _BARE_VERSION.search(said),
        "system": report.system or system_in(said),
    }
    return tuple(name for name, fact in given.items() if not fact) if report.intent == "bug" else ()
