"""The maintainers' side of Chaos, without a platform."""

import time
import uuid
from types import SimpleNamespace

from chaos.app.alerts import note_outages
from chaos.domain.messages import Chat, Message
from chaos.domain.requests import State
from chaos.domain.verdict import Run
from chaos.store.activity import Activity
from chaos.store.outages import Outages
from chaos.store.problems import ProblemTable
from chaos.workflows.maintainers.alerting import Alerting, MaintainersChat
from chaos.workflows.maintainers.detecting import HOUR
from chaos.workflows.maintainers.grouping import Grouping
from tests.support.records import request_after


class Desk:
    """A real store that is filled directly, and a clock that the test moves."""

    def __init__(self, chaos, monkeypatch, language="en"):
        self.now = time.time() // HOUR * HOUR
        monkeypatch.setattr(time, "time", lambda: self.now)
        github = {"TARGET_REPO": "o/r", "GITHUB_TOKEN": "unused", "GITHUB_API_URL": "http://127.0.0.1:9"}
        self.app = app = chaos.app(MAINTAINERS_CHAT="qq:900", **github)
        self.chat = MaintainersChat("qq:900", language, Activity(app.database), app.outbox, app.wording)
        self.platform = SimpleNamespace(name="feishu", hearing="up")
        self.outages = Outages(app.database)
        self.curation, self.questions = app.maintainer_commands.curation, app.maintainer_commands.questions
        self.start()

    def start(self):
        self.now += 1
        self.alerting = Alerting(self.app.database, self.chat, ["first", "second"])

    def message(self, text, who="10001", chat="100", type="group", account="bot", platform="qq"):
        return Message(Chat(platform, account, type, chat), uuid.uuid4().hex, who, "Ann", text, self.now)

    def receive(self, text, **where):
        return self.app.messages.add(self.message(text, **where), "waiting")

    def finish(self, seq, **run):
        self.now += 0.01
        self.app.messages.answer(seq, self.app.messages.get(seq)[0], "question", "No idea.")
        self.app.messages.record_run(seq, Run(**run))
        return seq

    def ask(self, text="How do I export?", **where):
        return self.leave_open(self.receive(text, **where))

    def leave_open(self, seq):
        self.finish(seq, unanswered=True)
        self.app.reports.ask(self.app.messages.get(seq)[0], seq, "model")
        return seq

    def report(self, text="Login fails", state=State.OFFERED, **where):
        self.finish(self.receive(text, **where))
        return request_after(self.app, self.message(text, **where), state=state)

    def move(self, request, *events, **changes):
        for event in events:
            request = self.app.ledger.move(request, event, "test", **changes)
        return request

    def join(self, topic, text="Login fails", **where):
        self.finish(self.receive(text, **where))
        table = ProblemTable(self.app.database)
        known = [each.number for each in table.of_issue(topic)] or [table.create(issue=topic) if topic else None]
        self.app.reports.add(self.message(text, **where), "bug", text, problem=known[0])
        self.group()

    def group(self):
        Grouping(self.app.database, self.app.recent_reports).group()

    async def sent(self):
        self.items = await self.app.outbox.lease("qq", 0)
        for item in self.items:
            self.app.outbox.settle(item.id, "sent")
        return [item.text for item in self.items]

    async def alerts(self, after=1):
        self.now += after
        await note_outages(self.app, [self.platform])
        await self.alerting.alert()
        return await self.sent()
