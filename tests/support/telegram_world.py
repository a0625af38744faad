"""`listen` on Telegram, with the stand-ins around it. It is slow to start, so tests share one."""

import itertools
import json
from contextlib import ExitStack, contextmanager

from tests.support.feishu_world import REPORT, TITLE
from tests.support.in_process import InProcess
from tests.support.installation import Installation
from tests.support.standins.github import FakeGitHub
from tests.support.standins.model import FakeModel, finishes, message_of
from tests.support.standins.telegram import TOKEN, FakeTelegram

_numbers = itertools.count(1000)


def basic_group():
    return -next(_numbers)


def supergroup():
    return -1_001_000_000_000 - next(_numbers)


def person():
    return 5_100_000_000 + next(_numbers)


class World(ExitStack):
    """The model repeats a message, and takes REPORT for a bug."""

    def __init__(self, folder, kind=InProcess, **settings):
        super().__init__()
        self.chaos = Installation(folder)
        self.telegram = self.enter_context(FakeTelegram())
        self.github = self.enter_context(FakeGitHub())
        self.model = self.enter_context(FakeModel())
        self.model.default = _think
        self.chaos.settings.update({**self.telegram.settings, **self.github.settings, **self.model.settings})
        limits = {"PERSON_HOURLY_MESSAGES": "1000", "PERSON_DAILY_ISSUES": "1000"}
        self.service = kind(self.chaos, PLATFORMS="telegram", **limits, **settings)

    def start(self):
        self.enter_context(self.service)
        return self

    @contextmanager
    def case(self):
        """One test's turn: a group of its own, no issues or faults left over, and no malformed call or leaked key."""
        telegram, logged, mistakes = self.telegram, len(self.service.log), len(self.telegram.mistakes)
        telegram.chat = supergroup()
        self.github.issues.clear()
        for table in ("reports", "heard", "issues"):  # Else REPORT would be proposed as the same as an earlier one.
            self.service.rows(f"DELETE FROM {table}")
        yield self
        telegram.heal()
        print(self.service.log[logged:])
        self.settle()
        self.model.script.clear()
        assert telegram.mistakes[mistakes:] == []
        assert [sent.text for sent in telegram.sent() if sent.has_link_preview] == []
        assert TOKEN not in self.service.log

    def settle(self):
        """Wait until every admitted message is answered and nothing is left to send."""
        busy = (
            "SELECT 1 FROM messages WHERE state GLOB '*waiting' UNION ALL"
            " SELECT 1 FROM requests WHERE state IN ('creating_issue', 'joining') UNION ALL"
            " SELECT 1 FROM outbox WHERE state IN ('waiting', 'leased')"
        )
        self.telegram.until(lambda: not self.service.rows(busy))

    def endings(self, message):
        """How each item for a message was settled."""
        self.settle()
        sql = (
            "SELECT state FROM outbox WHERE json_extract(item, '$.to.chat.id') = ?"
            " AND json_extract(item, '$.to.message_id') GLOB ? ORDER BY position"
        )
        return [state for (state,) in self.service.rows(sql, str(message.chat), f"*/{message.id}")]

    def prompt(self, message):
        """Wait for a message's answer, and return all that the model was last shown of a message."""
        self.telegram.answer(message)
        return json.dumps(self.model.requests[-1]["messages"][1], ensure_ascii=False)

    def offer(self, text=REPORT, **fields):
        """Report a bug, and return the report and its card."""
        report = self.telegram.mention(text, **fields)
        return report, self.telegram.card(report)


def _think(request):
    text = message_of(request)
    if text.startswith("Also"):
        return finishes("bug", "Noted.", amends=True, system="Ubuntu 24.04")
    if REPORT in text:
        return finishes("bug", "That is a bug.", title=TITLE, summary=text[:200])
    return finishes("chatter", f"re: {text[:200]}")
