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
# No key is shorter than the first lookahead asks, which lets ordinary words be passed over quickly.
_KNOWN_SHAPE = re.compile(
    r"""(?=[\w.:-]{15})(?:(?<![A-Za-z0-9])|(?<=\\n)|(?<=%20|%3D|%22)|(?<=[Kk]ey)|(?<=[Tt]oken))(?:
        (?:sk|as_sk|sk_live|sk_test|rk_live|gsk|xai|tvly|pplx|nvapi|whsec|GOCSPX|dckr_pat)
        [-_](?=[\w-]{0,40}[A-Z0-9]|[a-z]{20})[\w-]{16,}
      | (?:gh[pousr]|hf|npm|r8)_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{16,} | pypi-AgE[\w-]{20,}
      | xox[abeprs]-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | (?:LTAI|AKID)[A-Za-z0-9]{12,}
      | [tu]-(?=[A-Za-z_.]{0,20}\d)[\w.]{30,} | [0-9a-f]{32}\.[A-Za-z0-9]{16}\b | \d{8,10}:AA[\w-]{30,}
      | SG\.[\w-]{22}\.[\w-]{43} | ya29\.[\w.-]{20,}
      | (?:(?<![\w-])eyJ[\w-]{8,}+|eyJ[\w-]{8,200}+)\.[\w-]{8,}+\.[\w-]{8,}
    )""",
    re.ASCII | re.VERBOSE,
)
# In each of these, group 1 is what stays and the rest of the match is the secret. Before it stands a part that every
# match holds, in lower case: looking for that is far quicker than trying the pattern at each character.
_INTRODUCED = [
    (cue, re.compile(pattern, re.ASCII | re.IGNORECASE))
    for cue, pattern in (
        ("authorization", r"(authorization[\"']?\s{0,3}[:=]\s{0,3}[\"']?(?:bearer|basic|token) {1,3})[\w.~+/=-]{8,}"),
        ("bearer", r"(\bbearer {1,3})(?=[a-z_.-]{0,40}\d)[\w.~+/=-]{12,}"),
        ("cookie:", r"(\bcookie: {0,3})[\w.-]{1,80}=[^\n\"']{8,}"),
        ("://", r"(://[^\s/:@]{0,100}:)(?!\[secret\]|(?:pass|password|<\w+>|\$?\{\w+\})@)[^\s/]{1,200}(?=@)"),
        ("hook", r"(/bot/v2/hook/|hooks\.slack\.com/services/|/api/webhooks/)[\w/-]{16,}"),
        ("=", r"([?&](?:key|sig|signature|ticket|access_key)=)[\w%.~+/=-]{12,}"),
        ("curl", r"(\bcurl\b[^\n]{0,200}? (?:-u|--user) {1,3}[\"']?[\w.@-]{1,64}:)(?![$\[])[^\s\"']{4,}"),
        ("mysql", r"(\bmysql(?:dump)?\b[^\n]{0,200}? (?-i:-p))(?![$\[])[!-~]{4,}"),
        ("--", r"(--(?:password|token|api-key|secret) {1,3})(?=[a-z_-]{0,40}\d)[!-~]{6,}"),
    )
]
_VALUE = r"[\w!#$%&*+./=?@^~-]"
# The first lookahead holds each name's first character, and is only there for speed.
_ASSIGNED = re.compile(
    rf"""(?=[pstka密口秘令])
        (?P<name>passw(?:or)?d|passphrase|pwd|(?<=[a-z]_)pass|secret|token|key(?:_base)?|session_?id|(?<=")auth(?=")
          | 密码|口令|密钥|秘钥|令牌)
        (?P<link>(?:\\?["']\]?|\*\*|`)?(?::[ ]str)?[ \t]{{0,24}}
                 (?:=>|:=|[:=：＝]|是|为|\bis\b)(?:\*\*[ ])?[ \t：:]{{0,24}}
                 (?P<quote>\\?["'“`])?
          | (?P<loose>[ ]|[:：][ ]?\r?\n[ \t]{{0,24}}|(?<=[码令钥牌])) | >(?=[^<\s]{{6,500}}</))
        (?P<value>(?!\$[A-Z_]+\b|\$[a-z_]+\b){_VALUE}{{6,200}}+)(?![(\[])""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_REST_OF_VALUE = re.compile(rf"{_VALUE}*", re.ASCII)
_REST_OF_QUOTE = re.compile(r"""[^\n"'”`\\]{0,200}(?=\\?["'”`](?!\w))""", re.ASCII)
# An attribute, a path, a snake_case name for a credential, or a type such as Ed25519PrivateKey.
_CODE = re.compile(
    r"[A-Za-z_]+(?:\.[A-Za-z_]\w*)+|[./~].*/.*|[a-z_]*_(?:password|passwd|pwd)"
    r"|(?:[A-Z][a-z]+\d*)+(?:Key|Token)(?:Types?)?"
)


def _is_credential(match: re.Match[str]) -> bool:
    """Tell `password: hunter22` from `password: incorrect`, `token = self.token` and `key: user_1`."""
    name, link, value = match["name"], match["link"], match["value"].rstrip(".!?")
    if _CODE.fullmatch(value):
        return False
    has_digit = bool(re.search(r"\d", value))
    random_looking = has_digit and len(value) >= 16 and not value.isdigit()
    is_password = name.lower().startswith(("p", "密码", "口令"))
    if name.lower() == "pass":
        return has_digit and not value.replace(".", "").isdigit() and match["loose"] is None
    if match["loose"] is not None:
        return random_looking or (has_digit and is_password)
    before = match.string[max(0, match.start() - 12) : match.start()]
    if name.lower() == "key" and not re.search(r"(?i)(api|access|secret|private|app|auth|license)[ _-]?$", before):
        return random_looking
    if name.lower().startswith(("session", "auth")):
        return random_looking
    if name.isupper() and link == "=":
        return True
    if is_password:
        return has_digit or bool(match["quote"]) or not name.isascii() or (link in ("=", ">") and value != name)
    return (has_digit and len(value) >= 8) or (bool(match["quote"]) and len(value) >= 12)


def _mask_assigned(text: str) -> str:
    """A harmless value is searched again, since it may be the next name, as in `token password: hunter22`."""
    parts, kept, position = [], 0, 0
    while match := _ASSIGNED.search(text, position):
        position = match.end("name")
        if _is_credential(match):
            parts += [text[kept : match.start("value")], SECRET]
            quoted = _REST_OF_QUOTE.match(text, match.end()) if match["quote"] else None
            kept = position = (quoted or _REST_OF_VALUE.match(text, match.end()) or match).end()
    return "".join([*parts, text[kept:]])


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
        lowered = text.lower()
        for cue, pattern in _INTRODUCED:
            if cue in lowered:
                text = pattern.sub(rf"\1{SECRET}", text)
        return _mask_assigned(text)
