"""`listen` on Feishu and QQ, with the stand-ins around it. It is slow to start, so tests share one."""

import json
import threading
import uuid
from contextlib import ExitStack, contextmanager

from tests.support.installation import Installation
from tests.support.service import Service, eventually
from tests.support.standins.feishu import CREDENTIALS, FakeFeishu
from tests.support.standins.github import FakeGitHub
from tests.support.standins.model import FakeModel, finishes, message_of

REPORT = "export_csv crashes with ValueError: cannot export an empty table"
TITLE = "Export fails on an empty table"
CONNECTED = "Feishu is connected"


class World(ExitStack):
    """The model repeats a message, takes REPORT for a bug, and makes a message that starts with "slow" wait.

    `kind` is `InProcess` for conversations, and `Service` where the process matters.
    """

    def __init__(self, folder, kind=Service, **settings):
        super().__init__()
        self.chaos = Installation(folder)
        self.feishu = self.enter_context(FakeFeishu())
        self.github = self.enter_context(FakeGitHub())
        self.model = self.enter_context(FakeModel())
        self.model.default = self._think
        self.released = threading.Event()
        self.callback(self.released.set)
        self.chaos.settings.update({**self.feishu.settings, **self.github.settings, **self.model.settings})
        limits = {"PERSON_HOURLY_MESSAGES": "1000", "PERSON_DAILY_ISSUES": "1000"}
        self.service = kind(self.chaos, PLATFORMS="feishu,qq", **limits, **settings)

    @property
    def has_model(self):
        return bool((self.chaos.settings | self.service.settings)["LLM_MODEL"])

    def start(self, connected=True):
        before = self.service.log.count(CONNECTED)
        self.enter_context(self.service)
        if connected:
            eventually(lambda: self.service.log.count(CONNECTED) > before)
        return self

    def restart(self):
        self.service.kill()
        self.feishu.link.drop()
        self.start()

    @contextmanager
    def case(self):
        """One test's turn: a group of its own, no issues or faults left over, and no malformed call or leaked key."""
        feishu, logged, mistakes = self.feishu, len(self.service.log), len(self.feishu.mistakes)
        feishu.chat = f"oc_{uuid.uuid4().hex}"
        self.service.wait_until_idle()
        self.released.clear()
        # Else REPORT would be proposed as the same as an earlier test's.
        self.github.issues.clear()
        for table in ("reports", "heard", "issues"):
            self.service.rows(f"DELETE FROM {table}")
        yield self
        self.released.set()
        feishu.heal()
        self.model.script.clear()
        print(self.service.log[logged:])
        assert feishu.mistakes[mistakes:] == []
        self.assert_clean_log()

    def assert_clean_log(self):
        assert not any(secret in self.service.log for secret in CREDENTIALS)
        assert all(json.loads(line)["event"] for line in self.service.log.split("\n")[:-1])

    def prompt(self, message):
        """Wait for a message's answer, and return all that the model was last shown of a message."""
        self.feishu.answer(message)
        return json.dumps(self.model.requests[-1]["messages"][1], ensure_ascii=False)

    def settle(self):
        """Wait until every admitted message is answered and nothing is left to send on Feishu."""
        busy = (
            "SELECT 1 FROM messages WHERE state GLOB '*waiting' UNION ALL"
            " SELECT 1 FROM outbox WHERE channel = 'feishu' AND state IN ('waiting', 'leased')"
        )
        self.feishu.until(lambda: not self.service.rows(busy))

    def offer(self, text=REPORT, **fields):
        """Report a bug, and return the report and its card."""
        report = self.feishu.mention(text, **fields)
        return report, self.feishu.card(report)

    def state(self, value):
        """The stored state of the request that a button's value names."""
        return self.service.rows("SELECT state FROM requests WHERE id = ?", value["request_id"])[0][0]

    def _think(self, request):
        text = message_of(request)
        if text.startswith("slow"):
            self.released.wait()
        if REPORT in text:
            return finishes("bug", "That is a bug.", title=TITLE, summary=text)
        # The answer to a question gains a caveat when nothing supports it.
        return finishes("chatter", f"re: {text[:200]}")
