"""What a conversation taught: the host checks each proposed entry, and decides its trust and who may read it."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import BaseModel

from chaos.agent.fixes import confirms
from chaos.domain.evidence import QUERY_CHARACTERS
from chaos.domain.markdown import one_line
from chaos.domain.text import shorten, well_formed
from chaos.knowledge.memory.entries import GROUP, LEARNED, PRIVATE, Entry
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.passages import MAX_PASSAGE_CHARACTERS
from chaos.knowledge.memory.sharing import cut_between_details, for_everyone, is_general, named_in
from chaos.knowledge.search.term_weights import share_found
from chaos.knowledge.search.terms import terms
from chaos.services.dialogue import Text
from chaos.store.distillations import Said, Stretch

MOST_ENTRIES = 5
TITLE_CHARACTERS = 120
_GROUNDED_SHARE = 0.5


class Proposed(BaseModel):
    """An entry that a reasoner proposes, with the person's words that support it."""

    title: Text
    text: Text
    quote: Text


class Proposals(BaseModel):
    """A reasoner's answer for one stretch of a conversation."""

    entries: list[Proposed]


@dataclass(frozen=True)
class Lesson:
    """A checked entry, and its file's name."""

    name: str
    entry: Entry


@dataclass(frozen=True)
class Lessons:
    """Stored between the decision and the writing, so later releases must go on reading this shape."""

    chat: str
    lessons: tuple[Lesson, ...]
    withdraws: str = ""
    """Starts the names of earlier entries that are to be private from now on."""


def texts_to_screen(stretch: Stretch, proposals: list[Proposed]) -> list[str]:
    """If any of these reports a vulnerability, what the conversation taught stays in its chat."""
    said = [shorten(turn.message.material, QUERY_CHARACTERS) for turn in (*stretch.earlier, *stretch.new)]
    return [*said, *(f"{proposal.title}\n{proposal.text}" for proposal in proposals)]


def decide(stretch: Stretch, proposals: list[Proposed], private: bool, secret: bool, by_model: bool) -> Lessons:
    """Only a model can restate what was said: a rule can do nothing but quote."""
    turns = [*stretch.earlier, *stretch.new]
    origin, prefix = PRIVATE if private or secret else GROUP, f"{LEARNED}{stretch.conversation[:12]}-"
    lessons: dict[str, Lesson] = {}
    for proposal in proposals:
        witness = next((turn for turn in stretch.new if _holds(turn.message.text, proposal.quote)), None)
        if witness is None or not proposal.title.strip() or not terms(proposal.text):
            continue
        own_words = _grounded(proposal.text, [turn.message.text for turn in turns])
        answers = [text for turn in turns if turn.seq < witness.seq for text in (turn.message.text, turn.reply)]
        if own_words or (confirms(witness.message.text) and _grounded(proposal.text, answers)):
            entry = _entry(proposal, witness, turns, origin)
            name = prefix + hashlib.sha256(f"{entry.title}\n{entry.text}".encode()).hexdigest()[:10]
            # An answer of Chaos's may draw on what only this chat knows, so it waits for a maintainer.
            said = (shorten(turn.message.text, QUERY_CHARACTERS) for turn in turns)
            restated = by_model and own_words and origin == GROUP and is_general(entry, said)
            lessons[name] = Lesson(name, replace(entry, restated=restated))
    withdraws = prefix if secret and not private else ""
    return Lessons(turns[-1].message.chat.key, tuple(lessons.values())[:MOST_ENTRIES], withdraws)


def write(decided: Lessons, memory: Memory, shares_unapproved: bool) -> None:
    """Safe to repeat: a file that is there, perhaps approved or edited since, is left alone. Needs memory's lock."""
    if decided.withdraws:
        _withdraw(decided, memory)
    for lesson in decided.lessons:
        if memory.path(lesson.name).exists():
            continue
        if not memory.path(lesson.name, decided.chat).exists():
            memory.put(lesson.name, lesson.entry, decided.chat)
        if shares_unapproved and lesson.entry.restated:
            memory.put(lesson.name, for_everyone(lesson.entry))


def _withdraw(decided: Lessons, memory: Memory) -> None:
    """A report may turn out to be a vulnerability after its workaround was shared."""
    for path in memory.files(decided.chat):
        entry = memory.read(path) if path.name.startswith(decided.withdraws) else None
        if entry and entry.origin == GROUP:
            memory.journal.apply({memory.path(path.stem): None, path: memory.encoded(replace(entry, origin=PRIVATE))})


def _entry(proposal: Proposed, witness: Said, turns: list[Said], origin: str) -> Entry:
    chat = witness.message.chat
    ids = [value for value in (chat.id, *(turn.message.sender_id for turn in turns)) if len(value) >= 5]
    known = [name for name in {*ids, *(turn.message.sender_name for turn in turns)} if len(name) > 1]
    title = _clip(_title(proposal, turns, known), TITLE_CHARACTERS, known)
    text = _clip(well_formed(proposal.text).strip(), MAX_PASSAGE_CHARACTERS, known)
    people = named_in(f"{title}\n{text}", known)
    date = datetime.fromtimestamp(witness.at).astimezone().date().isoformat()
    return Entry(title, text, f"{chat.platform} {chat.type} chat", date, "unverified", origin, people)


def _title(proposal: Proposed, turns: list[Said], people: list[str]) -> str:
    """A title may come as the start of a message, already cut. Only the message shows what the cut went through."""
    title = one_line(well_formed(proposal.title))
    head = title.removesuffix("…")
    for turn in turns if head else ():
        _, found, rest = one_line(well_formed(turn.message.text)).partition(head)
        if found and (kept := cut_between_details(found + rest, len(found), people)) != found:
            return kept.rstrip() + "…"
    return title


def _clip(text: str, limit: int, people: list[str]) -> str:
    return text if len(text) <= limit else cut_between_details(text, limit - 1, people).rstrip() + "…"


def _holds(text: str, quote: str) -> bool:
    """Spacing, case and punctuation aside."""
    whole, part = ("".join(filter(str.isalnum, words.casefold())) for words in (text, quote))
    return bool(part) and part in whole


def _grounded(text: str, sources: list[str]) -> bool:
    """An entry may be reworded, but not made up, and its numbers must be the ones that were given."""
    source = "\n".join(shorten(part, QUERY_CHARACTERS) for part in sources)
    numbers = {term for term in terms(text) if term.replace(".", "").isdigit() and len(term) > 1}
    return share_found(text, source) >= _GROUNDED_SHARE and numbers <= set(terms(source))
