"""One message with all that a reasoner may be shown."""

from dataclasses import dataclass, field

from chaos.domain.context import Context
from chaos.domain.evidence import Evidence, MemoryHit
from chaos.domain.messages import Message
from chaos.domain.text import Language
from chaos.knowledge.memory.manual import Contents
from chaos.store.releases import Release
from chaos.workflows.triage.form_answers import OpenForms


@dataclass(frozen=True)
class Case:
    context: Context
    evidence: Evidence
    forms: OpenForms = field(default_factory=OpenForms)
    latest_release: Release | None = None
    found: str = ""
    """What a model is first shown of the evidence."""
    passages: tuple[MemoryHit, ...] = ()
    """Those in `found`."""
    contents: Contents = field(default_factory=Contents)

    @property
    def message(self) -> Message:
        return self.context.message

    @property
    def language(self) -> Language:
        return self.message.language
