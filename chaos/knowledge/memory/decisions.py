"""A maintainer's decision on a correction to an imported document. It blocks."""

from dataclasses import replace

from chaos.domain.errors import Refusal
from chaos.knowledge.memory.copies import all_corrections
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.files import read_entry
from chaos.knowledge.memory.hits import TITLE_STEP
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.phrasings import set_phrasings


def settle(memory: Memory, correction_id: str, keeps: bool) -> None:
    """Drop a correction, or keep one that waits: in place of the source's new text, or else as an entry."""
    with memory.journal.locked():
        if not (found := all_corrections(memory.home.memory).get(correction_id.strip().lower())):
            raise Refusal("That correction has changed or is gone. List them again.", "no_correction")
        copy, correction = found
        if keeps and correction.state != "waits":
            return
        present = read_entry(copy.served) if copy.served.exists() else None
        source, overlay = copy.read(present)
        others = [each for each in overlay.corrections if each != correction]
        if keeps and correction.successor:
            others.append(correction.moved_to(correction.successor))
        elif keeps and correction.text:
            curation, title = Curation(memory), TITLE_STEP.join(correction.target.headings)
            opened = curation.open(curation.add(title, correction.passage))
            set_phrasings(memory, opened, "\n".join(correction.questions))
        copy.write(present and source, replace(overlay, corrections=others))
    memory.reindex(None)
