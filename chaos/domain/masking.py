"""Hide credentials before text is stored, logged, shown to a model or sent to a chat.

Every pattern is bounded or anchored at a word's start, so that masking stays linear on hostile input.
ASCII mode matters: in Chinese text a key often follows a character with no space between.
"""

import re
from collections.abc import Iterable

SECRET = "[secret]"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:(?!-----).){0,12000}+-----END [A-Z ]{0,50}-----|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)*+)",
    re.DOTALL,
)
_KNOWN_SHAPE = re.compile(
    r"""(?:(?<![A-Za-z0-9])|(?<=\\n)|(?<=[Kk]ey)|(?<=[Tt]oken))(?:
        (?:sk|as_sk|sk_live|sk_test|rk_live|gsk|xai|tvly)[-_](?=[\w-]{0,40}[A-Z0-9]|[a-z]{20})[\w-]{16,}
      | (?:gh[pousr]|hf|npm)_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{16,} | pypi-AgE[\w-]{20,}
      | xox[abeprs]-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | (?:LTAI|AKID)[A-Za-z0-9]{12,}
      | [tu]-(?=[A-Za-z_.]{0,20}\d)[\w.]{30,} | [0-9a-f]{32}\.[A-Za-z0-9]{16}\b | \d{8,10}:AA[\w-]{30,}
      | (?<![-_])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}
    )""",
    re.ASCII | re.VERBOSE,
)
# In each of these, group 1 is what stays and the rest of the match is the secret.
_INTRODUCED = [
    re.compile(pattern, re.ASCII | re.IGNORECASE)
    for pattern in (
        r"(authorization[\"']?\s{0,3}[:=]\s{0,3}[\"']?(?:bearer|basic|token) {1,3})[\w.~+/=-]{8,}",
        r"(\bbearer {1,3})(?=[a-z_.-]{0,40}\d)[\w.~+/=-]{12,}",
        r"(\bcookie: {0,3})[\w.-]{1,80}=[^\n\"']{8,}",
        r"(://[^\s/:@]{0,100}:)(?!\[secret\])[^\s/]{1,200}(?=@)",
        r"(/bot/v2/hook/|hooks\.slack\.com/services/|/api/webhooks/)[\w/-]{16,}",
        r"([?&](?:key|sig|signature|ticket|access_key)=)[\w%.~+/=-]{12,}",
        r"(--(?:password|token|api-key|secret) {1,3})(?=[a-z_-]{0,40}\d)[!-~]{6,}",
    )
]
_ASSIGNED = re.compile(
    r"""(?P<name>passw(?:or)?d|passphrase|pwd|secret|token|key|密码|口令|密钥|秘钥|令牌)
        (?P<link>\\?["']?[ \t]{0,3}(?:[:=：]|是|为|\bis\b)[ \t：:]{0,3}(?P<quote>\\?["'“])?|[ ])
        (?P<value>[\w!#%&*+./=?@^~-][\w!#$%&*+./=?@^~-]{5,500}+)(?![(\[])""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)


def _is_credential(match: re.Match[str]) -> bool:
    """Tell `password: hunter22` from `password: incorrect`, `token = self.token` and `key: user_1`."""
    name, link, value = match["name"], match["link"], match["value"].rstrip(".!?")
    if re.fullmatch(r"[A-Za-z_]+(?:\.[A-Za-z_]\w*)+|[./~].*/.*", value):
        return False
    has_digit = any(character.isdigit() for character in value)
    random_looking = has_digit and len(value) >= 16 and not value.isdigit()
    is_password = name.lower().startswith(("p", "密码", "口令"))
    if link == " ":
        return random_looking or (has_digit and is_password)
    before = match.string[max(0, match.start() - 12) : match.start()]
    if name.lower() == "key" and not re.search(r"(?i)(api|access|secret|private|app|auth|license)[ _-]?$", before):
        return random_looking
    if name.isupper() and link == "=":
        return True
    if is_password:
        return has_digit or bool(match["quote"]) or not name.isascii() or (link == "=" and value != name)
    return (has_digit and len(value) >= 8) or (bool(match["quote"]) and len(value) >= 12)


def _mask_assigned(match: re.Match[str]) -> str:
    return match["name"] + match["link"] + SECRET if _is_credential(match) else match[0]


class Masker:
    """Masks Chaos's own keys by value, and anyone else's by their shape or by the name that introduces them."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known: list[str] = []
        self.learn(*known)

    def learn(self, *values: str) -> None:
        # Local model servers take placeholders such as "none" or "ollama" for a key; those are ordinary words.
        self._known = sorted({*self._known, *(value for value in values if len(value) >= 8)}, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for value in self._known:
            text = text.replace(value, SECRET)
        text = _KNOWN_SHAPE.sub(SECRET, _PRIVATE_KEY.sub(SECRET, text))
        for pattern in _INTRODUCED:
            text = pattern.sub(rf"\1{SECRET}", text)
        return _ASSIGNED.sub(_mask_assigned, text)
