"""The questions by which a maintainer's entry, or a passage of an import, is found. The functions block."""

from dataclasses import replace

from chaos.domain.markdown import one_line
from chaos.domain.text import well_formed
from chaos.knowledge.memory.copies import copy_of
from chaos.knowledge.memory.corrections import Correction, Target
from chaos.knowledge.memory.entries import REMEMBERED_NAME
from chaos.knowledge.memory.files import read_entry
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.lines import lines_in
from chaos.knowledge.memory.opened import Opened


def phrasings(memory: Memory, opened: Opened) -> list[str] | None:
    """Only maintainers may read them. None for what cannot have any."""
    path = opened.document.path
    if path.name.startswith(REMEMBERED_NAME):
        return memory.questions.of(path)
    if not (copy := copy_of(memory.home.memory, path)) or not (opened.part or len(opened.document.parts) == 1):
        return None
    return [question for each in _inside(opened, copy.overlay().corrections) for question in each.questions]


def set_phrasings(memory: Memory, opened: Opened, typed: str) -> None:
    """Each line is one. A passage's are kept with its first correction, or else with one that changes nothing."""
    wanted = list(dict.fromkeys(filter(None, map(one_line, memory.mask(well_formed(typed)).split("\n")))))
    path, text = opened.document.path, opened.document.item.entry.text
    if not opened.text or (present := phrasings(memory, opened)) is None or wanted == list(map(one_line, present)):
        return
    with memory.journal.locked():
        if copy := copy_of(memory.home.memory, path):
            source, overlay = copy.read(read_entry(path))
            if not (inside := _inside(opened, corrections := overlay.corrections)):
                lines, at = lines_in(text), len(lines_in(text[: (opened.part or opened.document.parts[0]).start]))
                corrections += (inside := [Correction(Target.of(lines, at, at + 1), lines[at].text)])
            asked = dict.fromkeys(inside, tuple[str, ...]()) | {inside[0]: tuple(wanted)}
            corrections = [replace(each, questions=asked.get(each, each.questions)) for each in corrections]
            copy.write(source, replace(overlay, corrections=[each for each in corrections if each.matters]))
        else:
            memory.journal.apply(memory.questions.changes(path, wanted))
    memory.reindex(opened.item.chat)


def _inside(opened: Opened, corrections: list[Correction]) -> list[Correction]:
    part = opened.part or opened.document.parts[0]
    return [each for each in corrections if each.is_in("".join(part.headings[-1:]), part.text)]
