"""Questions that Chaos could not answer, or answered wrongly, and a maintainer's answer to one."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.errors import Refusal
from chaos.domain.evidence import MemoryHit
from chaos.domain.messages import Chat
from chaos.domain.outgoing import Outgoing
from chaos.domain.redaction.privacy import without_private_details
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.entries import GROUP, LEARNED, REMEMBERED_NAME, Entry
from chaos.knowledge.memory.ids import id_of
from chaos.knowledge.memory.journal import Journal
from chaos.knowledge.memory.sharing import for_everyone, named_in
from chaos.store.activity import excerpt
from chaos.store.messages import MessageTable, pseudonym
from chaos.store.outbox import Outbox
from chaos.store.reports import Reports, StoredReport
from chaos.store.runs import Runs

MOST_WORDINGS = 5
"""Of a question, by which its answer is found."""


class Answered(NamedTuple):
    told: int
    waiting: int
    """The people whose questions are grouped with it, and stay open."""
    retired: int


@dataclass(frozen=True)
class Questions:
    """Passes a maintainer's answer to those who asked, and remembers it. Call each change inside a transaction."""

    reports: Reports
    runs: Runs
    messages: MessageTable
    outbox: Outbox
    wording: Wording
    curation: Curation
    journal: Journal
    settings: Settings

    def askers(self, number: int) -> list[StoredReport]:
        """An open question, and those that are grouped with it."""
        asked = self.reports.question(number)
        return self.reports.of_problem(asked.problem) if asked else []

    def wrong_entries(self, questions: Sequence[StoredReport]) -> dict[str, MemoryHit]:
        """By their ids, the entries that were given in an answer marked wrong. A manual is corrected in Memory."""
        found = {}
        for seq in (each.seq for each in questions if each.seq and each.cause == "wrong"):
            given = self.messages.turn_record(seq).passages or ()
            for hit in self.runs.copies(seq).passages:
                if hit.title in given and PurePosixPath(hit.path).name.startswith((REMEMBERED_NAME, LEARNED)):
                    with suppress(Refusal):  # It has been forgotten since.
                        found[self.curation.get(id_of(hit.path)).id] = hit
        return found

    def dismiss(self, numbers: Collection[int]) -> None:
        """They need no answer, and nobody is told."""
        self.reports.remove(filter(None, map(self.reports.question, numbers)))

    def answer(
        self, number: int, text: str, chosen: Collection[int] | None = None, retire: Collection[str] | None = None
    ) -> Answered | None:
        """Pass an answer on, and remember it. None when no such question is open.

        `chosen` and `retire` are the questions and wrong entries that a maintainer ticked, who was also told who will
        read the answer. Without that choice it may be personal: the answer to a private question stays in its chat,
        and other chats get any other without its addresses and names.
        """
        gap = self.askers(number)
        if (asked := next((each for each in gap if each.seq == number), None)) is None:
            return None
        if not (text := text.strip()):
            raise Refusal("The answer is empty. Write it after the question's number.", "no_answer")
        if chosen is None:
            private = self.private_chat(asked)
            answered = [each for each in gap if private in (None, self.private_chat(each))]
            shared = text if private else self._for_everyone(text, asked)
        elif answered := [each for each in gap if each.seq in chosen]:
            shared = text
        else:
            raise Refusal("Nothing is ticked.", "nothing_ticked")
        wrong = [each for each in self.wrong_entries(answered) if retire is None or each in retire]
        # Memory is outside the transaction, so it goes first: it may refuse, and a repeat after a crash adds nothing.
        with self.journal.locked_at_once():
            kept = self._remember(shared, answered, gap)
            for entry_id in (wrong := [each for each in wrong if each not in kept]):
                self.curation.forget(entry_id)
        told = self._tell(answered, asked, text, shared)
        self.reports.remove(answered)
        return Answered(told, len({each.person for each in gap if each not in answered}), len(wrong))

    def private_chat(self, question: StoredReport) -> Chat | None:
        chat = question.origin.chat if question.origin else None
        return chat if chat and self.settings.is_private(chat) else None

    def _for_everyone(self, text: str, asked: StoredReport) -> str:
        record, ids = self.runs.get(asked.seq or 0), (asked.sender_id, asked.origin.chat.id if asked.origin else "")
        people = named_in(text, [record.message.sender_name] if record else [])
        return for_everyone(Entry("", without_private_details(text, ids), "", "", "trusted", GROUP, people)).text

    def _remember(self, text: str, answered: list[StoredReport], gap: list[StoredReport]) -> set[str]:
        """For every chat if a users' group asked, and else for each private chat that did. Gives the entries' ids."""
        public = [each for each in answered if not self.private_chat(each)]
        kept = set()
        for each in (public or answered)[: MOST_WORDINGS if public else None]:
            # "Same here" has no words of its own.
            first, chat = next((other for other in gap if other.id == each.echoes), each), self.private_chat(each)
            question, asker = excerpt(first.text), pseudonym(first.author or first.person)
            kept.add(self.curation.remember_answer(text, question, asker, chat.key if chat else None))
        return kept

    def _tell(self, answered: list[StoredReport], asked: StoredReport, text: str, shared: str) -> int:
        """Each person once, and each chat in one message for a language. Those who were overheard are told nothing."""
        audiences: dict[tuple[Chat, str], list[StoredReport]] = defaultdict(list)
        for each in {each.person: each for each in (*answered, asked) if each.origin and each in answered}.values():
            if each.origin:
                audiences[each.origin.chat, each.language].append(each)
        for (chat, language), audience in audiences.items():
            answer = text if asked.origin and asked.origin.chat == chat else shared
            mentions = tuple(each.sender_id for each in audience) if chat.type == "group" else ()
            if to := audience[0].origin:
                said = self.wording.render(f"maintainers/{language}/answer", answer=answer)
                self.outbox.add(Outgoing(to, "notice", said, mentions))
        return sum(map(len, audiences.values()))
