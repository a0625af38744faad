"""Questions that Chaos could not answer, and a maintainer's answer to one."""

import time

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.errors import ChaosError
from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.privacy import without_private_details
from chaos.domain.text import clip
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.entries import GROUP, Entry
from chaos.knowledge.memory.sharing import for_everyone, named_in
from chaos.store.activity import ANSWERED, Activity, excerpt
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database
from chaos.store.outbox import Outbox


class Questions:
    def __init__(
        self, database: Database, outbox: Outbox, wording: Wording, curation: Curation, settings: Settings
    ) -> None:
        self._activity = Activity(database)
        self._answered = Bookmarks(database, ANSWERED)
        self._outbox = outbox
        self._wording = wording
        self._curation = curation
        self._settings = settings

    def answer(self, number: int, text: str) -> bool:
        """Pass an answer on and remember it. False when no such question is open. Call it inside a transaction."""
        if (message := self._activity.open_question(number)) is None:
            return False
        if not (text := text.strip()):
            raise ChaosError("The answer is empty. Write it after the question's number.")
        # Memory is outside the transaction, so it goes first: it may refuse, and a repeat after a crash adds nothing.
        self._remember(message, text)
        self._answered.put(str(number), str(time.time()))
        reply = self._wording.render(f"maintainers/{message.language}/answer", answer=text)
        mentions = (message.sender_id,) if message.chat.type == "group" else ()
        self._outbox.add(Outgoing(Origin.of(message), "notice", reply, mentions))
        return True

    def _remember(self, message: Message, answer: str) -> None:
        chat = message.chat
        # No more than the maintainer was shown.
        asked = excerpt(message.text, (message.sender_id, message.sender_name, chat.id))
        # The maintainer vouches for the answer only, so the question loses its links and commands.
        people = named_in(f"{asked}\n{answer}", [message.sender_name])
        question = clip(for_everyone(Entry("", asked, "", "", "unverified", GROUP, people)).text, 300)
        is_shared = not self._settings.is_private(chat)
        if is_shared:
            answer = without_private_details(answer, (message.sender_id, chat.id))
            answer = for_everyone(Entry("", answer, "", "", "trusted", GROUP, people)).text
        text = self._wording.render(f"maintainers/{message.language}/remembered", question=question, answer=answer)
        self._curation.remember(text, question, None if is_shared else chat.key)
