"""The campaign: many lives under faults, then one calm life in which everything must come to rest."""

import itertools
import sqlite3
import threading
import time
from collections import Counter, deque
from contextlib import ExitStack, suppress
from random import Random

from pydantic import TypeAdapter

from chaos.domain.outgoing import Outgoing
from chaos.platforms.plain_text import as_plain_text
from tests.campaign import checks, faults
from tests.campaign.carriers import Events, Plugin
from tests.campaign.episodes import MODEL_TIMEOUT_SECONDS, QQ_AWAY, SIGTERM, Episodes
from tests.campaign.lives import Lives
from tests.campaign.onebot import OneBot
from tests.campaign.people import (
    FEISHU_CHATS,
    HELP,
    MAINTAINERS,
    QQ_CHATS,
    STAFF_CHAT,
    WATCHED_CHATS,
    OnFeishu,
    OnQQ,
    address_of,
    heard_on_qq,
    new_topic,
)
from tests.campaign.plots import Plots
from tests.campaign.promises import situations
from tests.campaign.record import DUMP_END, NO_MODEL, REPOSITORY_KEY, STAFF, TAG, Record
from tests.campaign.telegram import OnTelegram, Telegram, as_text
from tests.support.installation import Installation

CARRIERS = "bridge", "onebot", "onebot-forward", "telegram"
CONNECT_EVERY = 4
"""The SDK connects after the rest is ready, and the other lives do not wait for it."""
CROWD_EVERY = 40
PLOT_EVERY = 4
EPISODES_A_LIFE = 0.3
STOP_SECONDS = 30
"""What the systemd unit allows."""
PATIENCE_SECONDS = 180
"""Chaos paces its writes to GitHub, so the last life may need minutes for those that are owed."""
QUIET_SECONDS = 3
NEWS_SECONDS = 30
SETTLING_SECONDS = 25
"""Chaos looks for a missing send for 20 seconds, which is far longer than most lives."""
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
    "ALLOWED_CHATS": ",".join(map(address_of, (*QQ_CHATS, *FEISHU_CHATS, STAFF_CHAT))),
    "WATCHED_CHATS": ",".join(map(address_of, WATCHED_CHATS)),
    "MAINTAINERS": ",".join(map("qq:{}".format, MAINTAINERS)),
    "MAINTAINERS_CHAT": address_of(STAFF_CHAT),
    "MAINTAINERS_LANGUAGE": "en",
    "DIGEST_INTERVAL_SECONDS": "0",
    "SYNC_INTERVAL_SECONDS": "1",
    "LLM_TIMEOUT_SECONDS": str(MODEL_TIMEOUT_SECONDS),
    "MESSAGE_MAX_AGE_SECONDS": "86400",
    "MEMORY_QUIET_SECONDS": "20",
    "MEMORY_SHARING": "approved",
}
_BUSY = (
    "SELECT 'message', seq FROM messages WHERE state = 'waiting'"
    " UNION ALL SELECT 'item', id FROM outbox WHERE state IN ('waiting', 'leased')"
    " UNION ALL SELECT state, id FROM requests WHERE state IN ('creating_issue', 'joining', 'summoning')"
)
_ANSWERED_BY_DRAFT = (
    "SELECT json_extract(item, '$.to.message_id') FROM outbox"
    " WHERE json_extract(item, '$.kind') = 'answer' AND json_extract(item, '$.revision') > 0"
)
_DOUBTS = "SELECT value FROM platform_notes WHERE key GLOB 'doubt:*'"


class Campaign(ExitStack):
    def __init__(self, folder, seed, carrier="bridge"):
        super().__init__()
        self.seed, self.record, self.counts = seed, Record(), Counter()
        self.people, self.topics, self.asked = [], [], Counter()
        self.active = deque(maxlen=40)
        """The latest of those who act by themselves. The others do what a plot has them do."""
        self.random = self._random("people")
        self.chaos = Installation(folder)
        (self.chaos.repo / ".env").write_text(f"API_KEY={REPOSITORY_KEY}\n")
        self.chaos.commit()
        self.lives = Lives(self.chaos, self.counts, **SETTINGS)
        self.fate = faults.Fate(self._random("faults"), self.counts, self.lives)
        self.episodes = Episodes(self.fate, self.lives, self._random("episodes"))
        self.feishu = self.enter_context(faults.Feishu(self.fate, self.record.reacted))
        self.github = self.enter_context(faults.GitHub(self.fate, self.record, self.people))
        model = self.enter_context(faults.Model(self.fate, self.record))
        self.chaos.settings.update({**self.feishu.settings, **self.github.settings, **model.settings})
        self.guest = OnTelegram if carrier == "telegram" else OnQQ
        if carrier == "telegram":
            self.qq = self.enter_context(Telegram(self._random("QQ"), self.fate, self.lives))
            self.lives.settings |= self.qq.settings
        elif carrier != "bridge":
            is_forward = carrier == "onebot-forward"
            self.qq = self.enter_context(OneBot(self._random("QQ"), self.fate, self.record.repeats, is_forward))
            self.lives.settings |= {**self.qq.settings, "PLATFORMS": "feishu,onebot", "ONEBOT_PAUSE_SECONDS": "0.02"}
        else:
            self.qq = Plugin(self.lives, self._random("QQ"), self.fate, self.record.troubles)
        self.enter_context(self.lives)
        self.events = Events(self.feishu, self._random("Feishu"), self.counts, self.record.troubles)
        self.plots = Plots(self, self._random("plots"))

    def run(self, kills, seconds, episodes=EPISODES_A_LIFE, progress=lambda: None):
        started, plan = time.monotonic(), self._random("lives")
        for life in itertools.count():
            if self.counts["kills"] >= kills or time.monotonic() - started > seconds or self.record.troubles:
                break
            stage = "connected" if life % CONNECT_EVERY == 0 else plan.choice(["starting", *["ready"] * 4])
            self._arrive(QQ_CHATS, plan.choice([0, 1, 1]))
            self._arrive(FEISHU_CHATS, 8 if life % CROWD_EVERY == 0 else int(stage == "connected"))
            if life % PLOT_EVERY == 0:
                self.plots.begin_next()
            self.plots.pass_by()
            self._live(stage, [] if stage == "starting" else self.episodes.deal(episodes), plan)
            self._note_what_is_kept()
            if plan.random() < 0.2:
                self._close_issues(1)
            if plan.random() < 0.5:
                self._comment(1)
            progress()
        self._settle()
        self.counts["seconds"] = round(time.monotonic() - started)
        return self.recorded()

    def enter(self, chat, topic, *id_):
        kind, carrier = (OnFeishu, self.events) if chat in FEISHU_CHATS else (self.guest, self.qq)
        self.people.append(kind(len(self.people), chat, self._random(len(self.people)), topic).join(carrier, *id_))
        return self.people[-1]

    def can_write(self, person):
        is_up = self.lives.stage != "starting"
        return is_up and self.feishu.link.connections if person.chat in FEISHU_CHATS else is_up or self.qq.keeps_history

    def _random(self, purpose):
        return Random(f"{self.seed} {purpose}")

    def _live(self, stage, episodes, plan):
        span, aim = plan.uniform(0.05, 1.2), plan.choice([*AIMS, *self.qq.aims, *[""] * 4])
        if stage != "starting" and (plan.random() < 0.3 or aim.startswith("a GitHub write")):
            span += 1.2  # The model's SDK loads for a second after a start, and a write is a long way from a start.
        if stage != "starting" and aim in self.qq.aims and not episodes:
            span += 4  # The send ends this life, and on a busy machine it comes late.
        self.qq.is_away = QQ_AWAY in episodes
        unheard = self._arrive(QQ_CHATS, 3 if self.qq.is_away else 0)
        self._start(skip_leases=plan.random() < 0.3)
        if stage == "connected":
            self._until(lambda: self.lives.stage == stage, "Feishu did not connect")
        elif stage == "ready":
            self._until(lambda: self.lives.stage != "starting", "it did not start")
        if stage != "starting" and not episodes and plan.random() < 0.3:
            self._let_doubts_settle()
        self._wait(span * plan.random() if episodes else 0)
        span = max([span, *map(self.episodes.begin, episodes)])
        self._stop(span) if SIGTERM in episodes else self._kill(span, "" if episodes else aim)
        self.episodes.end_life()
        self.events.hang_up()
        self.qq.is_away = False
        self.record.stale += [
            reply for one in unheard for sent in one.sent for reply in self.episodes.age_replies(one.id, sent)
        ]

    def _let_doubts_settle(self):
        doubts, end = set(self.lives.rows(_DOUBTS)), time.monotonic() + SETTLING_SECONDS
        self._until(lambda: time.monotonic() > end or not doubts & set(self.lives.rows(_DOUBTS)))

    def _wait(self, seconds):
        end = time.monotonic() + seconds
        self._until(lambda: time.monotonic() >= end)

    def _kill(self, seconds, aim):
        """By a timer, so that it can also come in the middle of a call to the bridge."""
        timer = threading.Timer(seconds, self.lives.kill, ["a random time"])
        self.fate.aim, self.fate.may_strike = aim, True
        timer.start()
        self._until(lambda: False, "it was not killed")
        timer.cancel()
        timer.join()
        self.fate.aim, self.fate.may_strike = "", False
        self.lives.kill()

    def _stop(self, seconds):
        self._wait(seconds)
        self.lives.ask_to_stop()
        deadline = time.monotonic() + STOP_SECONDS
        while self.lives.process.poll() is None and time.monotonic() < deadline:
            self._carry()
        if (code := self.lives.process.poll()) != 0:
            self.record.troubles.append(f"after SIGTERM its exit code was {code}: {self.lives.log[-1000:]}")
        self.lives.kill()

    def _start(self, skip_leases):
        if skip_leases and isinstance(self.qq, Plugin) and self.chaos.home.database.exists():
            # As after a minute's downtime.
            with suppress(sqlite3.OperationalError):  # The first life may have ended before there were tables.
                self.lives.rows("UPDATE outbox SET due_at = 0 WHERE channel = 'qq' AND state = 'leased'")
        self.lives.start()

    def _arrive(self, chats, count):
        for _ in range(count):
            is_known = self.topics and self.random.random() < 0.3
            self.topics.append(self.random.choice(self.topics[-8:]) if is_known else new_topic(self.random))
            self.active.append(self.enter(self.random.choice(chats), self.topics[-1]))
        return self.people[len(self.people) - count :]

    def _note_what_is_kept(self):
        """After each life, since what is stored and later removed was stored all the same."""
        kept = self.chaos.stored_bytes().decode("latin-1") + self.lives.log
        self.record.kept |= {tag[0] for tag in TAG.finditer(kept)}

    def _open_issues(self):
        wrong = {ruling.wrong for ruling in self.record.rulings}
        return [
            each["number"] for each in self.github.issues if each["state"] == "open" and each["number"] not in wrong
        ]

    def _close_issues(self, count):
        open_ = self._open_issues()
        for number in self.random.sample(open_, min(count, len(open_))):
            self.github.close(number, self.random.choice(["completed", "not_planned"]))

    def _comment(self, count):
        """A stranger and a maintainer, on the newest open issues. Twice at most: a third notice may have to wait."""
        for number in [each for each in self._open_issues() if self.asked[each] < 2][-count:]:
            self.asked[number] += 1
            self.github.comment_on(number, is_maintainers=False)
            self.github.comment_on(number, is_maintainers=True)

    def _until(self, condition, complaint="", acting=True):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (self.lives.is_killed or condition()):
            if self.lives.process.poll() is not None and not self.lives.is_killed:
                return self.record.troubles.append(f"it died by itself: {self.lives.log[-1000:]}")
            if time.monotonic() > deadline:
                return self.record.troubles.append(complaint)
            if acting:
                self.plots.advance()
                for person in self.active:
                    if not person.is_done and self.can_write(person):
                        person.act()
            self._carry()
        return None

    def _carry(self):
        self.qq.carry()
        self.events.carry()
        time.sleep(0.05)

    def _settle(self):
        self.fate.is_calm = True
        self._start(skip_leases=True)
        self._until(lambda: self.lives.stage == "connected", "Feishu did not connect")
        self.plots.begin_the_rest()
        self._rest(acting=True)
        self._comment(4)
        self._rest(acting=True)
        self._close_issues(max(1, len(self._open_issues()) // 2))
        self._rest(acting=False)
        self.lives.kill()
        self._note_what_is_kept()
        self.record.survivors = self.lives.survivors()
        mistakes = *self.feishu.mistakes, *getattr(self.qq, "mistakes", ())
        self.record.troubles += [f"a malformed call was refused: {mistake}" for mistake in mistakes]

    def _rest(self, acting):
        """On a busy machine, a sync may outlast the quiet. So news that is still owed gets more time."""
        self._wait_for_quiet(acting)
        deadline = time.monotonic() + NEWS_SECONDS
        while not self.record.troubles and time.monotonic() < deadline and checks.is_news_owed(self.recorded()):
            self._wait_for_quiet(acting)

    def _wait_for_quiet(self, acting):
        """The database says when to stop waiting. It has no say in any check."""
        busy_at = time.monotonic()

        def is_at_rest():
            nonlocal busy_at
            if self.qq.waiting or self.events.waiting or self.lives.rows(_BUSY):
                busy_at = time.monotonic()
            return time.monotonic() - busy_at > QUIET_SECONDS

        self._until(is_at_rest, "it did not come to rest", acting)

    def recorded(self):
        record, github, repo = self.record, self.github, self.chaos.repo
        admitted = *self.qq.admitted, *(message.id for message in self.events.admitted)
        record.admitted = [message for message in admitted if message not in self.plots.overheard]
        record.heard = [heard for person in self.people for heard in person.heard()]
        record.heard += [heard_on_qq(STAFF, alert) for alert in self.qq.alerts]
        record.people = {person.number: person.id for person in self.people}
        record.chats = {person.id: str(person.chat) for person in self.people}
        record.chosen = {person.id: set(person.chosen) for person in self.people}
        record.counted = [person.partition(":")[2] for (person,) in self.lives.rows("SELECT person FROM reports")]
        record.bodies = {issue["number"]: issue["body"] for issue in github.issues}
        record.stored = [entry["body"] for entry in (*github.issues, *self._own_comments())]
        record.collected = self.qq.collected(record.stale)
        record.places = {person.id: person.place for person in self.people}
        record.issues = {issue["number"]: issue["state"] for issue in github.issues}
        record.files = {f"src/{path.name}": len(path.read_text().splitlines()) for path in repo.glob("src/*")}
        record.ids = sorted({id_ for person in self.people for id_ in (person.id, person.chat_id)})
        record.log = self.lives.log
        record.owed = list(self._owed())
        record.answered_by_draft = [message for (message,) in self.lives.rows(_ANSWERED_BY_DRAFT)]
        record.counts = dict(sorted({**self.counts, **self._totals()}.items()))
        return record

    def _owed(self):
        stale = {reply.item for reply in self.record.stale}
        for (stored,) in self.lives.rows("SELECT item FROM outbox WHERE channel IN ('qq', 'telegram')"):
            item = TypeAdapter(Outgoing).validate_json(stored)
            if item.id not in stale and (as_text(item) or not item.to.chat.capabilities.has_cards):
                yield item.to.message_id, as_plain_text(item)

    def _own_comments(self):
        return [comment for comment in self.github.comments if comment["user"]["login"] == self.github.login]

    def _totals(self):
        record = self.record
        answers = [heard.texts[0] for heard in checks.answers(record)]
        in_doubt = self.lives.rows("SELECT 1 FROM requests WHERE state = 'issue_unknown'")
        return {
            f"{self.qq.name} messages": len(self.qq.admitted),
            "Feishu messages": len(self.events.admitted),
            "answers": len(answers),
            "answers in text without the model": sum(text.endswith(NO_MODEL) for text in answers),
            "answers that were a draft": len(record.answered_by_draft),
            "answers that were a card": sum(heard.kind == "card" for heard in checks.answers(record)),
            "answers that were apologies": checks.apologies(record),
            f"{self.qq.name} replies": len(record.owed),
            **{f"QQ sends found {each}": record.log.count(f'"finding":"{each}"') for each in ("posted", "missing")},
            "model requests": len(record.prompts),
            "model requests with archive lines": sum(".jsonl:" in prompt.text for prompt in record.prompts),
            "model requests with memory lines": sum("memory/chat/" in prompt.text for prompt in record.prompts),
            "memory entries learned": len(list(self.chaos.home.memory.glob("chats/*/*.md"))),
            "config dumps pasted": sum(DUMP_END in person.opening for person in self.people),
            "config dumps published, masked": sum(DUMP_END in body for body in record.stored),
            "stale replies": len(record.stale),
            "GitHub writes": len(record.writes),
            "issues": len(record.issues),
            "comments": len(self._own_comments()),
            "additions posted": sum("ERROR step" in comment["body"] for comment in self._own_comments()),
            "maintainers' comments": self.asked.total(),
            "comments relayed": checks.relays(record).total(),
            "reports held for help": sum(text.endswith(HELP) for text in answers),
            "requests left in doubt": len(in_doubt),
            "issues closed": sum(state == "closed" for state in record.issues.values()),
            "closures told": checks.closures(record)[0].total(),
            **situations(record),
        }
