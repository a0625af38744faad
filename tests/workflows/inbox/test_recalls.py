"""A recall withdraws a message, and whatever unconfirmed was made from it."""

import asyncio
import threading
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from chaos.app.listening import orchestrator_for
from chaos.app.watching import watching
from chaos.domain.messages import Attachment, Message
from chaos.domain.requests import State
from tests.support.records import message
from tests.support.standins.model import echo, finishes, message_of

REPORT = "Exporting the Globex quote crashes with ValueError, version 2.3.1"


def think(request):
    text = message_of(request)
    if "crashes" in text:
        return finishes("bug", "That is a bug.", title=text, summary=text)
    return finishes("follow_up", "Noted.") if text.startswith("Also") else echo(request)


class Chat:
    def __init__(self, app, inbox):
        self.app, self.inbox = app, inbox

    async def idle(self):
        while self.inbox._tasks:
            await asyncio.wait(self.inbox._tasks)

    async def send(self, said):
        said = said if isinstance(said, Message) else message(said)
        assert await self.inbox.admit(said) == "queued"
        await self.idle()
        return said

    async def hear(self):
        items = await self.app.outbox.lease("qq", 0)
        for item in items:
            self.app.outbox.settle(item.id, "sent")
        return "\n".join(item.text for item in items)

    async def recall(self, said):
        await self.inbox.recall(said.chat, said.id)

    @property
    def states(self):
        return [self.app.ledger.get(each).state for each in self.app.ledger.all_ids()]

    def rows_with(self, word):
        columns = {"messages": "message", "requests": "record", "reports": "text || title"}
        sql = "SELECT 1 FROM {} WHERE instr({}, ?)"
        return [table for table, column in columns.items() if self.app.database.rows(sql.format(table, column), word)]


@pytest.fixture
def chatting(chaos, github, model):
    model.default = think

    @asynccontextmanager
    async def running(**settings):
        app = chaos.app(**settings)
        async with app.triage(app.repo_path) as triage:
            inbox = orchestrator_for(app, triage, watching(app, triage))
            async with inbox.working([]):
                yield Chat(app, inbox)

    return running


async def test_a_draft_that_was_shown_can_no_longer_be_filed_and_its_words_are_gone(chatting):
    async with chatting() as chat:
        other, report = await chat.send(message("How do I sign in?", who="2")), await chat.send(REPORT)
        assert "Globex" in await chat.hear()
        chat.app.archive.flush()
        await chat.recall(report)
        assert await chat.hear() == ""
        await chat.send("/issue")
        assert "withdrawn, since it may hold words" in await chat.hear()
        assert (chat.states, chat.rows_with("Globex")) == ([State.CANCELLED], [])
        chat.app.archive.flush()
        archived = "".join(file.read_text() for file in chat.app.archive.folder(report.chat.key).iterdir())
        assert "Globex" not in archived and other.text in archived


async def test_replies_that_wait_or_are_with_a_sender_are_withdrawn(chatting):
    async with chatting() as chat:
        report = await chat.send(REPORT)
        leased = await chat.app.outbox.lease("qq", 0)
        await chat.recall(report)
        assert leased and not any(chat.app.outbox.is_unsettled(item.id) for item in leased)
        chat.app.archive.flush()
        assert not any(b"Globex" in file.read_bytes() for file in chat.app.archive.folder(report.chat.key).iterdir())


async def test_a_recall_that_overtakes_its_message_keeps_it_out(chatting):
    async with chatting() as chat:
        await chat.recall(report := message(REPORT))
        await chat.recall(report)
        assert await chat.inbox.admit(report) == "duplicate"


@pytest.mark.parametrize("change", ["Also, it happens for our customer Initech", "Title: Initech cannot export"])
async def test_recalling_a_change_withdraws_the_draft_and_says_so(chatting, change):
    async with chatting() as chat:
        await chat.send(REPORT)
        await chat.hear()
        said = await chat.send(change)
        assert "Initech" in await chat.hear()
        await chat.recall(said)
        assert "is withdrawn" in await chat.hear()
        assert (chat.states, chat.rows_with("Initech")) == ([State.CANCELLED], [])


async def test_recalling_something_else_leaves_the_draft(chatting):
    async with chatting() as chat:
        before = await chat.send("/help")
        await chat.send(REPORT)
        removal = await chat.send('Remove "Globex" from the draft')
        others = await chat.send(message("How do I sign in?", who="2"))
        for said in (before, removal, others, message("A line that Chaos never had")):
            await chat.recall(said)
        assert chat.states == [State.OFFERED]


async def test_a_confirmed_report_stays(chatting):
    async with chatting() as chat:
        report = await chat.send(REPORT)
        await chat.hear()
        await chat.send("/issue")
        await chat.recall(report)
        assert chat.states == [State.CREATING_ISSUE]
        assert chat.rows_with("Globex") == ["messages", "requests", "reports"]


async def test_an_answer_that_was_being_made_with_the_recalled_words_in_view_is_made_again(chatting, model):
    released = threading.Event()

    def slow(request):
        released.wait(60)
        return finishes("question", "You said Globex." if "Globex" in str(request) else "I know of no customer.")

    async with chatting() as chat:
        first = await chat.send("How do I export for Globex?")
        await chat.hear()
        model.default, asked = slow, len(model.requests)
        await chat.inbox.admit(message("Which customer did I mean?"))
        while len(model.requests) == asked:
            await asyncio.sleep(0.01)
        await chat.recall(first)
        released.set()
        await chat.idle()
        assert (await chat.hear()).startswith("I know of no customer.")


async def test_recalling_ones_own_quoted_log_withdraws_its_draft_and_says_so(chatting):
    log = Attachment("a.log", "text", "ERROR export failed for customer Umbrella")
    async with chatting() as chat:
        await chat.send(message("Exporting crashes", attachments=(log,), quote_is_own=True, quoted_id="log"))
        others = await chat.send(message("What is this?", who="2", quote="export failed", quoted_id="log"))
        assert "Umbrella" in await chat.hear()
        await chat.inbox.recall(others.chat, "log")
        assert (await chat.hear()).count("The message that you quoted was recalled") == 1
        assert (chat.states, chat.rows_with("Umbrella")) == ([State.CANCELLED], [])
        assert chat.rows_with("What is this?") != []


async def test_an_overheard_report_is_no_longer_counted(chatting):
    async with chatting(WATCHED_CHATS="qq:100") as chat:
        line = replace(message(REPORT), mentioned=False)
        assert chat.app.reports.add(line, "bug", REPORT)
        await chat.recall(line)
        assert chat.rows_with("Globex") == []


async def test_a_chat_that_is_not_let_in_leaves_no_record(chatting):
    async with chatting(ALLOWED_CHATS="qq:200") as chat:
        await chat.recall(message(REPORT))
        assert chat.app.database.rows("SELECT 1 FROM seen") == []
