"""What the outside world saw of a campaign. The checks read nothing else, but for what Chaos sent or stored."""

import re
from dataclasses import dataclass, field

from tests.support.service import Service
from tests.support.standins.feishu import CREDENTIALS
from tests.support.standins.github import TOKEN
from tests.support.standins.onebot import TOKEN as ONEBOT_TOKEN
from tests.support.standins.telegram import TOKEN as TELEGRAM_TOKEN

TAG = re.compile(r"zq(\d+)x(\d+)x\d+")
"""A word that stands in one message only, and names its chat and its sender."""
COMMENT = re.compile(r"mq\d+x")
"""A word that stands in one comment on GitHub only."""
ANSWER = re.compile(r"aq\d+x")
"""A word that stands in one answer of a maintainer's only."""
CASE = re.compile(r"It is case (\d+)\.")
"""So the model's reply shows where it put a report: a case is named after the person who first reported it."""
SURE_MATCH = re.compile(r"It is surely #(\d+)\.")
STAFF = "staff"
"""Stands for the maintainers' group, where a person or a chat is expected. It may read every chat's words."""
PASTED_KEY = "ghp_" + "Zx9Kq2Lm7Vb4" * 3
REPOSITORY_KEY = "repository-key-canary"
DUMPS = {
    "PurpleOtterLadder": "database:\n  user: widget\n  password: {}",
    "Mary.Jones1984": '{{"smtp": {{"port": 465, "password": "{}"}}}}',
    "7c1e5a90d3b846f2a1c9e07b5d3f8a64": "LOG_LEVEL=debug\nOPENAI_API_KEY_2={}",
    "e4b7a2d9c6f1483b9a0d5c7e2f8b1a36": '"api_keys": [\n  "{}"\n]',
    "k3Jd8sLq0Zx7Vb2Nw5Ty": "headers = {{'Cookie': 'theme=dark; sid={}'}}",
    "AAGt4kPz9Qw2Xn7Lm3Vb8Rc5Yd1Hs6Jf0Ue": "POST https://api.telegram.org/bot7204518836:{}/getMe",
    "Winter2031q": "docker login -u widget -p {} registry.example.org",
}
"""Each credential, and the piece of configuration in which people paste it."""
DUMP_END = "MAX_TOKEN=128000"
"""The last line of each dump. It is no secret, so it shows that a dump got as far as GitHub."""
_OWN_KEYS = REPOSITORY_KEY, TOKEN, *CREDENTIALS, Service.token, ONEBOT_TOKEN, Service.console_token, "model-key-canary"
KEYS = PASTED_KEY, *DUMPS, *_OWN_KEYS, TELEGRAM_TOKEN
PERSONAL = "ann.lee@example.org", "13812345678", "annlee1987", "2946103857"
VULNERABILITY = "SQL injection"
NO_MODEL = "(model unavailable)", "(no model)"
"""One of these ends each answer in text that no model gave, and nothing else."""


@dataclass
class Heard:
    """A message from the bot."""

    person: str
    reply_to: str
    kind: str
    """`answer`, `card`, `notice` or `request`."""
    texts: list[str]
    """A card has one for each of its views."""
    mentions: tuple[str, ...] = ()

    @property
    def audience(self):
        """In a QQ group, one notice may serve several people."""
        return self.mentions or (self.person,)


@dataclass
class Write:
    """A POST that reached GitHub."""

    marker: str
    title: str
    body: str
    fault: str
    shown: list[str]
    """What its reporter had been shown by then."""
    is_chosen: bool
    """Whether its reporter had chosen to publish by then."""
    is_blind: bool = False
    """Whether GitHub had been down since before this life began, so that no read of it can have succeeded."""


@dataclass
class Stale:
    """A reply that waited ten days for QQ."""

    item: str
    reply_to: str
    kind: str
    person: str = ""
    text: str = ""


@dataclass
class Comment:
    """What someone other than Chaos wrote on GitHub."""

    word: str
    is_maintainers: bool
    followers: set[str]
    """The people who had been told by then that they follow its issue."""
    issue: int = 0


@dataclass
class Ruling:
    """A maintainer's work on one problem or question. What came of it is in the replies that they got."""

    maintainer: str
    case: int | None
    people: set[str]
    """All who spoke of it, whether or not the model grouped them."""
    wrong: int = 0
    """The issue that it was linked to by mistake. That stays open until the link has been corrected."""
    word: str = ""
    """Of the answer, if it is a question."""


@dataclass
class Line:
    """What someone said in a watched group, and not to the bot."""

    person: str
    tag: str
    may_count: bool


@dataclass
class Prompt:
    text: str
    chat: str
    writes: int
    """How many writes had reached GitHub by then. Their text is public."""


@dataclass
class Record:
    admitted: list[str] = field(default_factory=list)
    heard: list[Heard] = field(default_factory=list)
    prompts: list[Prompt] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    rulings: list[Ruling] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    counted: list[str] = field(default_factory=list)
    """The sender of each report that Chaos has on record."""
    kept: set[str] = field(default_factory=set)
    """Each tag that was in the home's files or the log after any life."""
    reacted: list[str] = field(default_factory=list)
    """The sender of each Feishu message that got a reaction."""
    declined: list[tuple[str, int]] = field(default_factory=list)
    """Who had been asked about an issue, and had seen their report cancelled, before that issue was closed."""
    stale: list[Stale] = field(default_factory=list)
    collected: list[str] = field(default_factory=list)
    """The id of each item that reached QQ."""
    owed: list[tuple[str, str]] = field(default_factory=list)
    """All that Chaos queued for QQ and that was not made stale: the message that it replies to, and its text."""
    answered_by_draft: list[str] = field(default_factory=list)
    """The messages for which Chaos queued a draft as the only reply. A card does not show whether it is that."""
    repeats: list[str] = field(default_factory=list)
    places: dict[str, str] = field(default_factory=dict)
    """Where each person reads notices: a QQ group, or their own Feishu thread."""
    people: dict[int, str] = field(default_factory=dict)
    """By the number that their tags have."""
    chats: dict[str, str] = field(default_factory=dict)
    """Each person's chat, as their tags name it."""
    chosen: dict[str, set[str]] = field(default_factory=dict)
    stored: list[str] = field(default_factory=list)
    """The body of each issue and comment on GitHub."""
    bodies: dict[int, str] = field(default_factory=dict)
    """Of each issue."""
    issues: dict[int, str] = field(default_factory=dict)
    """Each issue's state."""
    files: dict[str, int] = field(default_factory=dict)
    """The product's files, and their lengths in lines."""
    ids: list[str] = field(default_factory=list)
    """Of people and chats."""
    log: str = ""
    survivors: list[str] = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
