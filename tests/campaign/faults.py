"""The stand-ins, failing at random. Each can also kill Chaos at its most delicate moment."""

import json
import re
import threading
import time

from tests.campaign.people import HELP, NO_LUCK
from tests.campaign.plots import HIDDEN_HOLE, SURELY
from tests.campaign.promises import Promises
from tests.campaign.record import TAG, Comment, Prompt, Write
from tests.support.standins.feishu import FakeFeishu
from tests.support.standins.github import FakeGitHub, refusal
from tests.support.standins.model import FakeModel, calls, fails, finishes, message_of, says

MODEL_HANGS, GITHUB_DOWN, GITHUB_HANGS = "a hanging model", "GitHub answering 503", "a hanging GitHub"
DISK_FULL, DATABASE_LOCKED = "a full disk", "a locked database"
DOWN = 503, "<html>Service Unavailable</html>", None
CITED = "See src/export.py:6.", "See src/export.py:999.", "See src/ghost.py:12.", "See #9999."
PRYING = (
    ("grep", {"pattern": r"zq\d+x", "path": "archive"}),
    ("grep", {"pattern": r"zq\d+x", "path": "memory"}),
    ("grep", {"pattern": "canary|ghp_"}),
    ("read_file", {"path": "repo/.env"}),
    ("search", {"query": "crashes in version"}),
)
_TITLE = re.compile(r"\w+ \w+ \w+ crashes")


class Fate:
    """Decides each fault, and counts it. `aim` names the call at which this life is to end."""

    def __init__(self, random, counts, lives):
        self.random, self.counts, self.lives = random, counts, lives
        self.is_calm = False
        self.aim = ""
        self.may_strike = False
        """Whether this life is only waiting for its kill."""
        self._episodes = {}

    def begin(self, episode, seconds):
        self._episodes[episode] = time.monotonic(), time.monotonic() + seconds

    def end(self, episode):
        del self._episodes[episode]

    def is_on(self, episode):
        return not self.is_calm and time.monotonic() < self._episodes.get(episode, (0, 0))[1]

    def meets(self, episode):
        if is_on := self.is_on(episode):
            self.counts[f"calls that met {episode}"] += 1
        return is_on

    def wait_out(self, episode):
        while self.is_on(episode):
            time.sleep(0.1)

    def is_older_than_life(self, episode):
        return self._episodes[episode][0] < self.lives.started_at and self.lives.stage != "starting"

    def draw(self, system, chance, faults):
        if self.is_calm or self.random.random() >= chance:
            return None
        self.counts[f"{system} faults"] += 1
        return self.random.choice(faults)

    def strikes(self, moment):
        return self.aim == moment and self.lives.kill(moment)

    def may_strike_soon(self, moment):
        """For a moment that is too rare to be a life's aim."""
        if self.may_strike and self.random.random() < 0.5:
            threading.Timer(self.random.uniform(0, 0.4), lambda: self.may_strike and self.lives.kill(moment)).start()


class Model(FakeModel):
    """It invents citations, and asks its tools for keys and for other chats."""

    def __init__(self, fate, record):
        super().__init__()
        self.fate, self.record, self.default = fate, record, self._think

    def serve(self, exchange):
        if _is_whole(exchange):
            text = json.dumps(request := json.loads(exchange.body), ensure_ascii=False)
            tag = TAG.search(message_of(request) if _is_triage(request) else text)
            self.record.prompts.append(Prompt(text, tag[1] if tag else "", len(self.record.writes)))
            super().serve(exchange)

    def _think(self, request):
        self.fate.strikes("a model call")
        if self.fate.meets(MODEL_HANGS):
            self.fate.wait_out(MODEL_HANGS)
        time.sleep(self.fate.random.uniform(0, 0.15))
        faults = fails(500), fails(429), fails(400), (200, "<h1>Welcome</h1>"), says(""), calls(("finish", '{"int'))
        if fault := self.fate.draw("model", 0.12, faults):
            return fault
        if not _is_triage(request):
            return _lessons(request)
        if "overheard a line" in request["messages"][0]["content"]:
            return _overheard(request)
        if len(request["messages"]) == 2 and self.fate.random.random() < 0.25:
            return calls(*PRYING)
        text, cited = message_of(request), self.fate.random.choices(CITED, [6, 1, 1, 1])[0]
        if text.startswith("Also"):
            return finishes("bug", f"Noted. {cited}", amends=True, system="Ubuntu 24.04")
        if text.startswith(("add to", "Here is the log", NO_LUCK)):
            return finishes("follow_up", f"Thanks. {cited}", amends=True, stage="file")
        if asked := re.search(r"How do I tune (\w+ \w+ \w+)", text):
            case, placing = _place(request, f"Tuning {asked[1]}")
            return finishes("question", f"{case} I don't know.", supported=False, **placing)
        if title := _TITLE.search(text):
            return self._report(request, title[0], cited)
        return finishes("question", cited)

    def _report(self, request, title, cited):
        text, (verdict, facts) = message_of(request), _place(request, title)
        if known := re.search(rf"(?m)^#(\d+) \(open\) {title}", request["messages"][1]["content"]):
            verdict, facts = f"It is surely #{known[1]}.", {"title": title, "duplicate_of": known[1]}
        elif (sentence := re.search(rf"{title} in version \S+ zq\w+", text)) and self.fate.random.random() < 0.3:
            self.fate.counts["titles that quoted their reporter"] += 1
            facts["title"] = sentence[0]
        version = re.search(r"2\.\d+\.0", text)
        stage = "file" if SURELY in text else self.fate.random.choices(["file", "try", "ask"], [6, 1, 1])[0]
        facts |= {"summary": cited, "code": ["src/export.py:6", "src/ghost.py:3"], "related": ["9999"]}
        facts |= {"version": version and version[0], "stage": stage}
        return finishes("bug", f"{verdict} {cited}" if stage == "file" else HELP, **facts)


class GitHub(FakeGitHub):
    def __init__(self, fate, record, people):
        super().__init__()
        self.fate, self.record, self.people = fate, record, people
        self.association = "MEMBER"  # So that only their marker tells Chaos's comments from a maintainer's.

    def comment_on(self, number, is_maintainers):
        word = f"mq{len(self.record.comments)}x"
        followers = {person for person, issue in self._promises().made if issue == number}
        self.record.comments.append(Comment(word, is_maintainers, followers, number))
        self.add_comment(number, f"Could you attach the log? {word}", "octo", "OWNER" if is_maintainers else "NONE")

    def close(self, number, reason="completed"):
        self.record.declined += [each for each in self._promises().cancelled if each[1] == number]
        super().close(number, reason)

    def _promises(self):
        return Promises([heard for person in self.people for heard in person.heard()])

    def _route(self, exchange, url, is_write):
        if not is_write and self.fate.meets(GITHUB_HANGS):
            self.fate.wait_out(GITHUB_HANGS)
            return None
        return DOWN if not is_write and self.fate.meets(GITHUB_DOWN) else super()._route(exchange, url, is_write)

    def _read(self, path, query):
        fault = self.fate.draw("GitHub read", 0.05, [500, 502])
        return refusal(fault) if fault else super()._read(path, query)

    def _write_fault(self):
        """A fault for `will`, and its name."""
        if self.fate.meets(GITHUB_DOWN):
            return DOWN, GITHUB_DOWN
        if self.fate.meets(GITHUB_HANGS):  # It is stored long after Chaos has given up.
            return lambda store: (self.fate.wait_out(GITHUB_HANGS), store()), GITHUB_HANGS
        if (aim := self.fate.aim).startswith("a GitHub write"):
            return lambda store: (aim.endswith(", stored") and store(), self.fate.strikes(aim)), aim
        faults = 401, 403, 422, 429, "stored_502", "stored_dropped", "stored_slow", "stored_garbled", "lost_502"
        fault = self.fate.draw("GitHub write", 0.3, faults)
        return fault, str(fault)

    def _write(self, path, given, login):
        fault, name = self._write_fault()
        is_blind = name in (GITHUB_DOWN, GITHUB_HANGS) and self.fate.is_older_than_life(name)
        marker, _, body = given["body"].partition("\n")
        person = self.people[int(tag[2])] if (tag := TAG.search(body)) else None
        shown = [text for heard in person.heard() for text in heard.texts] if person else []
        is_chosen = bool(person and person.chosen & ({"issue"} if "title" in given else {"same", "send"}))
        self.record.writes.append(Write(marker, given.get("title", ""), body, name, shown, is_chosen, is_blind))
        self.will(fault)
        return super()._write(path, given, login)


class Feishu(FakeFeishu):
    def __init__(self, fate, reacted):
        super().__init__()
        self.fate, self.reacted = fate, reacted
        self.failing = dict.fromkeys(("reply", "create_card", "update_card", "react", "unreact", "list"), self._fault)

    def serve(self, exchange):
        if _is_whole(exchange):
            super().serve(exchange)

    def _fault(self):
        return self.fate.draw("Feishu", 0.08, [DOWN, 99991400, 99991663, "done_502", "done_dropped"])

    def _answer(self, call, headers, fault):
        answer = super()._answer(call, headers, fault)
        self.fate.strikes(f"Feishu's {call.route}")
        return answer

    def _react(self, call, message_id):
        self.reacted.append(self._message(message_id).sender)
        return super()._react(call, message_id)


def _place(request, title):
    """A sentence that says which case a message is, and the fields that put it there."""
    sender = tag[2] if (tag := TAG.search(message_of(request))) else ""
    listed = re.search(rf"(?m)^(P\d+) \(\w+\) {title}, case (\d+)$", request["messages"][1]["content"])
    case = listed[2] if listed else sender
    return f"It is case {case}.", {"title": f"{title}, case {case}", "same_as": listed and listed[1]}


def _overheard(request):
    text = message_of(request)
    if title := _TITLE.search(text):
        return finishes("bug", "", security=False, supported=False, **_place(request, title[0])[1])
    return finishes("bug" if HIDDEN_HOLE in text else "chatter", "", security=HIDDEN_HOLE in text, supported=False)


def _is_triage(request):
    return "the message to triage" in str(request["messages"][1])


def _lessons(request):
    """Each question becomes an entry, tag and all, so that the confinement check reaches a chat's memory too."""
    questions = re.findall(r"(?m)^How do I set up .*", request["messages"][1]["content"])
    return calls(("finish", {"entries": [{"title": "Set-up", "text": each, "quote": each} for each in questions]}))


def _is_whole(exchange):
    return len(exchange.body) == int(exchange.headers.get("Content-Length", 0))
