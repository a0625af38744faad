"""Questions that Chaos could not answer, or answered wrongly, and a maintainer's answer to one."""

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.errors import Refusal
from chaos.domain.outgoing import Origin
from chaos.domain.redaction.privacy import without_private_details
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.entries import GROUP, Entry
from chaos.knowledge.memory.journal import Journal
from chaos.knowledge.memory.sharing import for_everyone, named_in
from chaos.store.activity import Activity, excerpt
from chaos.store.database import Database
from chaos.store.messages import pseudonym
from chaos.store.needs import Needs
from chaos.store.outbox import Outbox
from chaos.store.problems import Counted, ProblemTable
from chaos.store.runs import Runs
from chaos.workflows.maintainers.telling import latest_of_each, tell


class Questions:
    """Passes a maintainer's answer to all who asked, and remembers it."""

    def __init__(
        self,
        database: Database,
        outbox: Outbox,
        wording: Wording,
        curation: Curation,
        journal: Journal,
        settings: Settings,
    ) -> None:
        self._activity = Activity(database)
        self._needs = Needs(database)
        self._runs = Runs(database)
        self._problems = ProblemTable(database)
        self._outbox = outbox
        self._wording = wording
        self._curation = curation
        self._journal = journal
        self._settings = settings

    def askers(self, number: int) -> list[Counted]:
        """All who wait for the answer to a question. One whose answer was marked wrong is open again."""
        if not 0 < number < 2**63:
            return []
        if gap := self._problems.asked_with(number):
            return gap
        record = self._runs.get(number) if self._needs.awaits_answer(number) else None
        # What was withheld must not reach memory as the question.
        if record is None or "withheld" in record.outcomes:
            return []
        message = record.message
        said = message.sender, message.language, message.material, number
        return [Counted(0, None, "question", *said, None, "", "", record.received_at, Origin.of(message))]

    def dismiss(self, number: int) -> None:
        """It needs no answer, and nobody is told. Call it inside a transaction."""
        self._close(self.askers(number))
        self._needs.close_message(number)

    def answer(self, number: int, text: str, as_typed: bool = False) -> int | None:
        """Pass an answer on, remember it, and count who is told. None when no such question is open.

        Call it inside a transaction. The answer to a private question may be personal, so it stays in its chat.
        `as_typed` is for a maintainer who was told that every chat will read it: it keeps its addresses and names.
        """
        self._activity.count_questions()
        gap = self.askers(number)
        if (asked := next((each for each in gap if each.seq == number), None)) is None:
            return None
        if not (text := text.strip()):
            raise Refusal("The answer is empty. Write it after the question's number.", "no_answer")
        record, chat = self._runs.get(number), asked.origin.chat if asked.origin else None
        message = record.message if record else None
        names, ids = [message.sender_name] if message else [], (asked.sender_id, chat.id if chat else "")
        # "Same here" has no words of its own.
        author = next((each for each in (asked, *gap) if each.text), asked)
        question = excerpt(message.text if message and asked.text else author.text, (*ids, *names))
        private = chat if chat and self._settings.is_private(chat) else None
        shared = text
        if private:
            gap = [each for each in gap if each.origin and each.origin.chat == private]
        elif not as_typed:
            entry = Entry("", without_private_details(text, ids), "", "", "trusted", GROUP, named_in(text, names))
            shared = for_everyone(entry).text
        # Memory is outside the transaction, so it goes first: it may refuse, and a repeat after a crash adds nothing.
        with self._journal.locked_at_once():
            self._curation.remember_answer(shared, question, pseudonym(author.person), private.key if private else None)
        told = self._tell([*gap, asked], asked, text, shared)
        self._close(gap)
        return told

    def _tell(self, gap: list[Counted], asked: Counted, text: str, shared: str) -> int:
        """Other chats get the answer as memory holds it, without personal details."""

        def reply(each: Counted) -> str:
            is_here = each.origin and asked.origin and each.origin.chat == asked.origin.chat
            return self._wording.render(f"maintainers/{each.language}/answer", answer=text if is_here else shared)

        tell(self._outbox, askers := latest_of_each(gap), reply)
        return len(askers)

    def _close(self, gap: list[Counted]) -> None:
        for each in gap:
            self._needs.close_message(each.seq or 0)
        self._problems.remove(gap)
