"""The campaign: many lives under faults, then one calm life in which everything must come to rest."""

import sqlite3
import time
from collections import Counter
from contextlib import ExitStack, suppress
from random import Random

from tests.campaign import checks, faults
from tests.campaign.carriers import Events, Plugin
from tests.campaign.lives import Lives
from tests.campaign.people import OnFeishu, OnQQ
from tests.campaign.record import REPOSITORY_KEY, Record
from tests.conftest import Installation

CONNECT_EVERY = 20
"""The SDK takes seconds of CPU to connect, so most lives do not wait for it."""
PATIENCE_SECONDS = 90
QUIET_SECONDS = 3
AIMS = (
    "a model call",
    "a GitHub write, stored",
    "a GitHub write, lost",
    "Feishu's reply",
    "Feishu's create_card",
    "Feishu's update_card",
)
SETTINGS = {
    "PLATFORMS": "feishu,qq",
    "SYNC_INTERVAL_SECONDS": "1",
    "MESSAGE_MAX_AGE_SECONDS": "86400",
    "MEMORY_QUIET_SECONDS": "20",
    "MEMORY_SHARING": "approved",
}
_BUSY = (
    "SELECT 'message', seq FROM messages WHERE state = 'waiting'"
    " UNION ALL SELECT 'item', id FROM outbox WHERE state IN ('waiting', 'leased')"
    " UNION ALL SELECT state, id FROM requests WHERE state IN ('creating_issue', 'joining', 'summoning')"
)


class Campaign(ExitStack):
    def __init__(self, folder, seed):
        super().__init__()
        self.seed, self.record, self.counts = seed, Record(), Counter()
        self.people, self.topics = [], []
        self.random = self._random("people")
        self.chaos = Installation(folder)
        (self.chaos.repo / ".env").write_text(f"API_KEY={REPOSITORY_KEY}\n")
        self.chaos.commit()
        self.lives = Lives(self.chaos, self.counts, **SETTINGS)
        self.fate = faults.Fate(self._random("faults"), self.counts, self.lives.kill)
        self.feishu = self.enter_context(faults.Feishu(self.fate))
        self.github = self.enter_context(faults.GitHub(self.fate, self.record, self.people))
        model = self.enter_context(faults.Model(self.fate, self.record))
        self.chaos.settings.update({**self.feishu.settings, **self.github.settings, **model.settings})
        self.enter_context(self.lives)
        self.plugin = Plugin(self.lives, self._random("QQ"), self.counts)
        self.events = Events(self.feishu, self._random("Feishu"), self.counts, self.record.troubles)

    def run(self, kills, seconds):
        started, plan = time.monotonic(), self._random("lives")
        for life in range(kills):
            if time.monotonic() - started > seconds or self.record.troubles:
                break
            self._live("connected" if life % CONNECT_EVERY == 0 else plan.choice(["starting", *["ready"] * 7]), plan)
        self._settle()
        self.counts["seconds"] = round(time.monotonic() - started)
        return self._recorded()

    def _random(self, purpose):
        return Random(f"{self.seed} {purpose}")

    def _live(self, stage, plan):
        span, aim = plan.uniform(0.05, 1.2), plan.choice([*AIMS, *[""] * 4])
        if stage == "ready" and plan.random() < 0.5:
            span += 1.5  # The model's SDK loads for a second after a start, and no message is answered until then.
        if aim.startswith("a GitHub write") and stage != "starting":
            span += 2  # A write is a long way from a start: the mirror catches up first.
        self._start(skip_leases=plan.random() < 0.3)
        self._arrive(OnQQ, self.plugin, plan.choice([0, 1, 1]))
        if stage == "connected":
            self._arrive(OnFeishu, self.events, 8)
            self._until(lambda: self.lives.stage == stage, "Feishu did not connect")
            span += 1
        elif stage == "ready":
            self._until(lambda: self.lives.stage != "starting", "it did not start")
        end, self.fate.aim = time.monotonic() + span, aim
        self._until(lambda: time.monotonic() > end)
        self.fate.aim = ""
        self.lives.kill("a random time")
        self.events.hang_up()
        if plan.random() < 0.2:
            self._close_issues(1)

    def _start(self, skip_leases):
        if skip_leases and self.chaos.home.database.exists():
            # As after a minute's downtime. It is the one write that the campaign makes to the database.
            with suppress(sqlite3.OperationalError):  # The first life may have ended before there were tables.
                self.lives.rows("UPDATE outbox SET due_at = 0 WHERE channel = 'qq' AND state = 'leased'")
        self.lives.start()

    def _arrive(self, kind, carrier, count):
        for _ in range(count):
            chat = self.random.randrange(3) + (3 if kind is OnFeishu else 0)
            self.people.append(kind(len(self.people), chat, self._random(len(self.people)), self.topics).join(carrier))

    def _close_issues(self, count):
        open_ = [issue["number"] for issue in self.github.issues if issue["state"] == "open"]
        for number in self.random.sample(open_, min(count, len(open_))):
            self.github.close(number, self.random.choice(["completed", "not_planned"]))

    def _until(self, condition, complaint="", acting=True):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (self.lives.is_killed or condition()):
            if self.lives.process.poll() is not None and not self.lives.is_killed:
                return self.record.troubles.append(f"it died by itself: {self.lives.log[-1000:]}")
            if time.monotonic() > deadline:
                return self.record.troubles.append(complaint)
            for person in self.people[-40:] if acting and self.lives.stage != "starting" else ():
                if not person.is_done and (isinstance(person, OnQQ) or self.feishu.link.connections):
                    person.act()
            self.plugin.carry()
            self.events.carry()
            time.sleep(0.05)
        return None

    def _settle(self):
        self.fate.is_calm = True
        self._start(skip_leases=True)
        self._until(lambda: self.lives.stage == "connected", "Feishu did not connect")
        self._rest(acting=True)
        self._close_issues(max(1, sum(issue["state"] == "open" for issue in self.github.issues) // 2))
        self._rest(acting=False)
        self.lives.kill()
        self.record.survivors = self.lives.survivors()

    def _rest(self, acting):
        """The database says when to stop waiting. It has no say in any check."""
        busy_at = time.monotonic()

        def is_at_rest():
            nonlocal busy_at
            if self.plugin.waiting or self.events.waiting or self.lives.rows(_BUSY):
                busy_at = time.monotonic()
            return time.monotonic() - busy_at > QUIET_SECONDS

        self._until(is_at_rest, "it did not come to rest", acting)

    def _recorded(self):
        record, github, repo = self.record, self.github, self.chaos.repo
        record.admitted = [*self.plugin.admitted, *(message.id for message in self.events.admitted)]
        record.heard = [heard for person in self.people for heard in person.heard()]
        record.stored = [entry["body"] for entry in (*github.issues, *github.comments)]
        record.issues = {issue["number"]: issue["state"] for issue in github.issues}
        record.files = {f"src/{path.name}": len(path.read_text().splitlines()) for path in repo.glob("src/*")}
        record.ids = sorted({id_ for person in self.people for id_ in (person.id, person.chat_id)})
        record.log = self.lives.log
        record.troubles += [f"Feishu refused a malformed call: {mistake}" for mistake in self.feishu.mistakes]
        record.counts = dict(sorted({**self.counts, **self._totals()}.items()))
        return record

    def _totals(self):
        record = self.record
        answers = [heard.texts[0] for heard in record.heard if heard.kind == "answer"]
        in_doubt = self.lives.rows("SELECT 1 FROM requests WHERE state = 'issue_unknown'")
        return {
            "QQ messages": len(self.plugin.admitted),
            "Feishu messages": len(self.events.admitted),
            "answers": len(answers),
            "answers without the model": sum("no model was used" in text for text in answers),
            "answers that were apologies": sum("have set it aside" in text for text in answers),
            "model requests": len(record.prompts),
            "model requests with archive lines": sum(".jsonl:" in prompt.text for prompt in record.prompts),
            "model requests with memory lines": sum("memory/chat/" in prompt.text for prompt in record.prompts),
            "memory entries learned": len(list(self.chaos.home.memory.glob("chats/*/*.md"))),
            "GitHub writes": len(record.writes),
            "issues": len(record.issues),
            "comments": len(self.github.comments),
            "requests left in doubt": len(in_doubt),
            "issues closed": sum(state == "closed" for state in record.issues.values()),
            "closures told": checks.closures(record)[0].total(),
        }
