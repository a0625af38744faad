"""Keep what Chaos would have said in a shadow chat, beside what people then replied.

Such a chat is not served, so nothing can be sent to it. Its messages end here, in place of the commit that would make
requests, count reports and leave a turn. A line waits in memory until the message before it has a would-be answer.
"""

import logging
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field, replace

from chaos.domain.messages import Chat, Message
from chaos.domain.turns import TurnRecord
from chaos.domain.verdict import Run, Verdict
from chaos.store.messages import SHADOW, MessageTable
from chaos.store.shadow import ShadowTable
from chaos.workflows.inbox.access import ChatAccess
from chaos.workflows.inbox.vulnerabilities import RecentVulnerabilities
from chaos.workflows.requests.continuing import WITHHELD_SECONDS

log = logging.getLogger(__name__)

MOST_REPLIES = 5
REPLY_SECONDS = 15 * 60
MOST_OPEN = 200
"""In one chat, the latest messages to which a line may be a reply."""


@dataclass
class Shadow:
    access: ChatAccess
    messages: MessageTable
    table: ShadowTable
    vulnerabilities: RecentVulnerabilities
    _open: dict[str, deque[tuple[Message, list[Message]]]] = field(
        default_factory=lambda: defaultdict(lambda: deque(maxlen=MOST_OPEN)), init=False
    )

    def covers(self, seq: int, message: Message) -> bool:
        """Whether a waiting message came to a shadow chat, or its chat has been put in shadow since."""
        return self.table.is_waiting(seq) or self.access.only_reads(message)

    def await_replies(self, message: Message) -> None:
        self._open[message.chat.address].append((replace(message, text="", quote="", attachments=()), []))

    def hear(self, line: Message, may_be_asking: bool) -> None:
        """Take a masked line as a reply to the messages just before it."""
        for question, replies in self._open[line.chat.address]:
            if len(replies) < MOST_REPLIES and _follows(line, question) and line not in replies:
                self.table.add_reply(question, line)
                replies.append(line)
        if may_be_asking:
            self.await_replies(line)

    def note_vulnerability(self, line: Message) -> None:
        """The classifier may have missed it, so it and its sender's next lines may have been kept as replies."""
        self.vulnerabilities.note(line)
        for _, replies in self._open[line.chat.address]:
            replies[:] = [each for each in replies if each.sender != line.sender]
        self.table.remove_replies(line.sender, time.time() - WITHHELD_SECONDS)

    def forget(self, chat: Chat, message_id: str) -> None:
        """A recalled line may have been taken as a reply."""
        for _, replies in self._open.get(chat.address, ()):
            replies[:] = [each for each in replies if each.id != message_id]
        self.table.remove_reply(chat, message_id)

    def keep(self, seq: int, message: Message, verdict: Verdict, record: TurnRecord, run: Run) -> None:
        """It needs a transaction. No request stands for a vulnerability here, so its words are not kept at all."""
        self.messages.answer(seq, message, verdict.intent, verdict.reply, SHADOW)
        self.messages.record_turn(seq, replace(record, offered=(), amended=()))
        self.messages.record_run(seq, run)
        if verdict.withheld:
            self.note_vulnerability(message)
            log.warning("a shadow chat has a possible vulnerability", extra={"seq": seq, "chat": message.chat.address})
        if verdict.withheld or self.vulnerabilities.continues(message):
            self.table.withhold(seq, message, time.time() - WITHHELD_SECONDS)
        replies = next((lines for each, lines in self._open[message.chat.address] if each.id == message.id), [])
        for line in replies:
            self.table.add_reply(message, line)


def _follows(line: Message, question: Message) -> bool:
    """People reply without quoting, so all that is soon said in sight of a question counts."""
    is_in_sight = line.thread == question.thread or all(each.thread in ("", each.id) for each in (line, question))
    return is_in_sight and line.id != question.id and 0 <= line.sent_at - question.sent_at <= REPLY_SECONDS
