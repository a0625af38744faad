"""Choices, strangers, faults and restarts in any order, through the real workflows and SQLite."""

import asyncio
import itertools
import tempfile
import time
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from chaos.app import App
from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.domain.choices import Click
from chaos.domain.github import Created, InDoubt, NotCreated
from chaos.domain.messages import Chat, Message
from chaos.domain.reading import Reading
from chaos.domain.requests import Event, RefusedError, State
from chaos.domain.verdict import Report, Run
from chaos.workflows.requests.summoning import Summoning
from tests.support.previews import unseen_words

FAULTS = ["none", "refused", "stored, doubt", "lost, doubt", "die early", "stored, die", "lost, die"]
SETTINGS = {
    "TARGET_REPO": "acme/app",
    "GITHUB_TOKEN": "unused",
    "GITHUB_API_URL": "http://127.0.0.1:9",
    "SYNERGY_BOT_OPEN_ID": "ou_developer",
    "PERSON_DAILY_ISSUES": "100",
}
CHAT = Chat("feishu", "app", "group", "oc_group")


class KilledError(Exception):
    pass


class Outside:
    """GitHub and the development bot, at the workflows' own seams, so that thousands of steps take seconds."""

    def __init__(self):
        self.issues, self.fault, self.lagging, self.summons = [], "none", False, []

    def prepare(self):
        if self.fault == "die early":
            raise KilledError

    def create_issue(self, title, body, labels, issue_type):
        if self.fault == "none" or "stored" in self.fault:
            self.issues.append(body)
        if "die" in self.fault:
            raise KilledError
        outcomes = {"none": Created(len(self.issues), "url"), "refused": NotCreated("invalid")}
        return outcomes.get(self.fault, InDoubt("502"))

    def find_issue(self, marker, since):
        found = [Created(n, "url") for n, body in enumerate(self.issues, 1) if body.startswith(marker)]
        return found[0] if found and not self.lagging else None

    async def summon(self, origin, request, key):
        self.summons.append(key)
        return self.fault == "none"


class Requests(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.runner = tempfile.TemporaryDirectory(), asyncio.Runner()
        self.outside, self.app, self.shown = Outside(), None, []
        self.lengths = itertools.count(1)  # Each report has a word of its own.
        self.restart()

    def teardown(self):
        self.app.database.close()
        self.runner.close()
        self.folder.cleanup()

    @rule()
    def restart(self):
        if self.app:
            self.app.database.close()
        self.app = app = App(Home(Path(self.folder.name)), Settings.model_validate(SETTINGS))
        self.choosing = app.choosing
        self.filing = replace(app.filing(), github=self.outside, longest_pause=0)
        self.summoning = Summoning(app.requests, app.ledger, app.views, {"feishu": self.outside})
        self.summoning.recover()

    def message(self, text, sender="reporter"):
        return Message(CHAT, uuid.uuid4().hex, sender, "", text, time.time())

    def everything(self):
        return [self.app.ledger.named(name) for name in self.app.ledger.all_ids()]

    @initialize()
    def begin(self):
        self.report(False)
        self.deliver("sent")

    @rule(amends=st.booleans())
    def report(self, amends):
        message = self.message("it crashes")
        report = Report("bug", "en", "It crashes", (f"detail {'x' * next(self.lengths)}",))
        reading = Reading("detail", "Noted.", report, "request") if amends else Reading("report", "", report)

        async def read(context):
            return [reading], Run()

        triage = SimpleNamespace(read=read, sources=None, models=())
        conversations = self.app.conversations_on(triage)
        self.runner.run(conversations.respond(*conversations.take_typed(message)))

    @rule(outcome=st.sampled_from(["sent", "unknown"]))
    def deliver(self, outcome):
        for item in self.runner.run(self.app.outbox.lease("feishu", 0)):
            self.app.outbox.settle(item.id, outcome)
            if outcome == "sent":
                self.shown.append(item.text)

    @rule(
        word=st.sampled_from(["/issue", "/issue", "/issue", "/dev", "/cancel"]), stranger=st.booleans(), data=st.data()
    )
    def type_a_choice(self, word, stranger, data):
        before = self.everything()
        text = f"{word} {before[data.draw(st.integers(0, len(before) - 1))].code}"
        context = self.app.contexts.read(self.message(text, "stranger" if stranger else "reporter"))
        self.choosing.settles(context, time.time())
        assert not stranger or self.everything() == before

    @rule(event=st.sampled_from(Event), stranger=st.booleans(), old=st.booleans())
    def click(self, event, stranger, old):
        request = self.everything()[0]
        self.shown.append(request.draft.body if not (old or stranger) else "")
        click = Click(request.id, event, request.revision - old, CHAT.address, "stranger" if stranger else "reporter")
        if not self.choosing.clicked(click).accepted:
            assert self.everything()[0] == request
        else:
            assert not stranger
            assert event in request.choices

    @rule(fault=st.sampled_from(FAULTS))
    def confirm_and_work(self, fault):
        self.click(Event.CREATE_ISSUE, False, False)
        self.work(fault, True)

    @rule(fault=st.sampled_from(FAULTS), lagging=st.booleans())
    def work(self, fault, lagging):
        self.outside.fault, self.outside.lagging = fault, lagging
        try:
            for work in (self.filing.file_confirmed, self.filing.reconcile, self.summoning.send_confirmed):
                self.runner.run(work())
        except KilledError:
            self.restart()

    @rule()
    def give_up(self):
        with suppress(RefusedError):
            self.runner.run(self.filing.resolve(self.everything()[-1], None, "maintainer"))

    @invariant()
    def no_second_issue_and_no_false_word(self):
        made = Counter(body.split("\n")[0] for body in self.outside.issues)
        for request in self.everything():
            maybe = request.state in (State.CREATING_ISSUE, State.ISSUE_UNKNOWN, State.ABANDONED)
            assert made[request.marker] in ((0, 1) if maybe else (int(request.state == State.ISSUE_CREATED),))
        assert not any(unseen_words("", body.split("\n", 1)[1], self.shown) for body in self.outside.issues)
        assert len(set(self.outside.summons)) == len(self.outside.summons)


TestRequests = Requests.TestCase
TestRequests.settings = settings(max_examples=40, stateful_step_count=25)
