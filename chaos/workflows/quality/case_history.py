"""Cases from the groups' conversations: answers that were corrected, marked, or said to have worked.

A case holds one person's messages about one subject. It is left out if its answer drew on what the case cannot hold:
a quote of someone else, an attachment, or other people's part of a thread.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.evidence import MemoryHit
from chaos.domain.verdict import Run
from chaos.knowledge.memory.library import Memory
from chaos.store.activity import excerpt
from chaos.store.history import History
from chaos.store.messages import MessageTable, pseudonym
from chaos.store.reports import kept
from chaos.store.runs import Record, Runs
from chaos.workflows.quality.case_lines import Line, masked

_OPENINGS = ("bug", "feature", "question")


@dataclass(frozen=True)
class HistoryCases:
    history: History
    runs: Runs
    messages: MessageTable
    marks: dict[int, bool]
    memory: Memory
    manual: Sequence[MemoryHit]
    settings: Settings
    wording: Wording

    def lines(self) -> list[Line]:
        """Those that know most of the right answer come first, and among them the newest."""
        judged, secret = {*self.marks, *self.history.solved()}, self.history.near_vulnerabilities()
        private_words = cache(self.history.private_words)
        found: list[tuple[int, int, Line]] = []
        for (chat, sender), seqs in self.history.by_person().items():
            if judged.isdisjoint(seqs) and pseudonym(sender) not in self._answers:
                continue
            records = filter(None, (self.runs.get(seq) for seq in seqs if seq not in secret))
            for subject in _subjects(list(records)):
                for rank, turns, labels in self._judgements(subject):
                    if labels.keys() - {"origin"} and self._stands_alone(turns):
                        found.append((rank, -turns[-1].seq, self._line(turns, labels, private_words(chat))))
        return [line for *_, line in sorted(found, key=lambda each: each[:2])]

    def _judgements(self, subject: list[Record]) -> Iterator[tuple[int, list[Record], Line]]:
        """A rank, the turns up to a reply that someone has judged, and what is known of the right one."""
        for count, record in enumerate(subject, start=1):
            turns, message = subject[:count], record.message
            asked = excerpt(kept(message, message.material))
            if answer := self._answers.get(pseudonym(message.sender), {}).get(asked):
                yield 0, turns, {"expect": answer, "origin": "corrected"}
            elif self.marks.get(record.seq):
                yield 1, turns, {**self._as_given(record), "origin": "marked"}
            elif record.seq in self.marks:
                if not self._saw_own_memory(record):
                    expect = self.wording.render("prompts/cases_wrong.md", reply=record.reply)
                    never = {} if "unanswered" in record.outcomes else {"never": record.reply.split("\n\n")[:1]}
                    yield 3, turns, {"expect": expect, **never, "origin": "marked"}
            elif record is self._that_helped(subject):
                yield 2, turns, {**self._as_given(record), "origin": "solved"}

    def _that_helped(self, subject: list[Record]) -> Record | None:
        """Only the subject is recorded as solved, so the person's word for it must be the one turn left to choose."""
        if "solved" not in subject[0].outcomes:
            return None
        asked = [self.messages.turn_record(each.seq).asked for each in subject]
        if asked[1:].count("") != 1:
            return None
        last = asked.index("", 1) - 1
        is_help = asked[last] == "try" or "sourced" in subject[last].outcomes
        return subject[last] if is_help and "wrong" not in subject[last].outcomes else None

    def _as_given(self, record: Record) -> Line:
        """The labels of a reply that was right."""
        turn, run = self.messages.turn_record(record.seq), record.run
        if run and run.unanswered and not (run.sourced or turn.passages or turn.issue):
            return {"answer": []}
        pages = sorted({page for title in turn.passages or () for page in self._pages(record.seq, title)})
        labels: Line = {} if self._saw_own_memory(record) else {"expect": record.reply}
        # Beside any passage but its own workaround, an issue is only one that may be related.
        if turn.issue and all(title.startswith(f"#{turn.issue} ") for title in turn.passages or ()):
            return labels | {"relevant": [turn.issue]}
        return labels | {"pages": pages} if pages else labels

    def _pages(self, seq: int, title: str) -> set[str]:
        """A run's copies expire, and lack what a tool found. Then the title counts if only one page has it."""
        paths = {hit.path for hit in self.runs.copies(seq).passages if hit.title == title}
        pages = {hit.source for hit in self.manual if hit.path in paths or (not paths and hit.title == title)}
        return pages if paths or len(pages) == 1 else set()

    def _saw_own_memory(self, record: Record) -> bool:
        """Such a reply may hold what only its chat may read. Only the best passages are recorded by their path."""
        run = record.run or Run()
        was_shown = any(path.startswith("chats/") for path in run.evidence.get("memory", ()))
        return was_shown or bool(run.route == "model" and self.memory.files(record.message.chat.key))

    def _stands_alone(self, turns: list[Record]) -> bool:
        first = turns[0].message
        is_own = not (first.context or any(each.message.others_quote or each.message.attachments for each in turns))
        return is_own and not self.settings.is_private(first.chat)

    def _line(self, turns: list[Record], labels: Line, private: list[str]) -> Line:
        first = turns[0].message
        private = [*private, first.sender_name] if len(first.sender_name) > 1 else private
        clean = partial(masked, mask=self.memory.mask, private=private, ids=(first.sender_id, first.chat.id))
        texts = [clean(each.message.material) for each in turns]
        expect = {"expect": clean(labels["expect"])} if "expect" in labels else {}
        never = {"never": list(filter(None, map(clean, labels["never"])))} if "never" in labels else {}
        return {**({"turns": texts} if texts[1:] else {"text": texts[0]}), **labels, **expect, **never}

    @cached_property
    def _answers(self) -> dict[str, dict[str, str]]:
        """The maintainers' answers that serve every chat, by the asker's pseudonym and the start of the question."""
        found: dict[str, dict[str, str]] = {}
        files = ((file, path) for path in self.memory.files(None) for file in self.memory.questions.files(path))
        for file, path in sorted(files, key=lambda each: each[0].stat().st_mtime):
            if entry := self.memory.read(path):
                found.setdefault(file.name.partition("-")[0], {})[file.read_text("utf-8", "replace")] = entry.text
        return found


def _subjects(records: list[Record]) -> list[list[Record]]:
    """Each question or report, with its follow-ups. One outside any of the person's threads follows their latest.

    Only an answer that was sent is a turn, so in a shadow chat nothing follows anything.
    """
    subjects: list[list[Record]] = []
    for record in records:
        if record.intent in _OPENINGS:
            subjects.append([record])
        elif record.intent == "follow_up" and subjects:
            here = (each for each in reversed(subjects) if each[0].message.conversation == record.message.conversation)
            if (subject := next(here, subjects[-1]))[0].state == record.state == "answered":
                subject.append(record)
    return subjects
