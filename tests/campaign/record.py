"""What the outside world saw of a campaign. The checks read nothing else, but for what Chaos meant to send."""

import re
from dataclasses import dataclass, field

from tests.support.service import Service
from tests.support.standins.feishu import CREDENTIALS
from tests.support.standins.github import TOKEN
from tests.support.standins.onebot import TOKEN as ONEBOT_TOKEN

TAG = re.compile(r"zq(\d+)x(\d+)x\d+")
"""A word that stands in one message only, and names its chat and its sender."""
COMMENT = re.compile(r"mq\d+x")
"""A word that stands in one comment on GitHub only."""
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
KEYS = PASTED_KEY, *DUMPS, *_OWN_KEYS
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


@dataclass
class Comment:
    """What someone other than Chaos wrote on GitHub."""

    word: str
    is_maintainers: bool
    followers: set[str]
    """The people who had been told by then that they follow its issue."""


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
    stored: list[str] = field(default_factory=list)
    """The body of each issue and comment on GitHub."""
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
