"""Hide credentials before text is stored, logged, shown to a model or sent to a chat.

Every pattern is bounded or anchored at a word's start, so that masking stays linear on hostile input.
ASCII mode matters: in Chinese text a key often follows a character with no space between.
"""

import re
from collections.abc import Iterable

from chaos.domain.redaction.assignments import named_credentials
from chaos.domain.redaction.credentials import looks_random
from chaos.domain.text import shorten

SECRET = "[secret]"

_LOOK_ALIKES = ("0o", "1il", "5s", "8b", "2z", "9gq")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:(?!-----).){0,12000}+-----END [A-Z ]{0,50}-----|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)*+)",
    re.DOTALL,
)
# No key is shorter than the first lookahead asks, which lets ordinary words be passed over quickly.
_KNOWN_SHAPE = re.compile(
    r"""(?=[\w.:-]{15})(?:(?<![A-Za-z0-9])|(?<=\\n)|(?<=%20|%3D|%22)|(?<=[Kk]ey)
                     |(?<=[Tt]oken)|(?<=bot))(?:
        (?:sk|as_sk|sk_live|sk_test|rk_live|gsk|xai|tvly|pplx|nvapi|whsec|GOCSPX|dckr_pat)
        [-_](?=[\w-]{0,40}[A-Z0-9]|[a-z]{20})[\w-]{16,}
      | (?:gh[pousr]|hf|npm|r8)_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{16,} | pypi-AgE[\w-]{20,}
      | xox[abeprs]-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | (?:LTAI|AKID)[A-Za-z0-9]{12,}
      | [tu]-(?=[A-Za-z_.]{0,20}\d)(?=[\w.]{0,40}?[A-Za-z0-9]{12})[\w.]{30,}
      | [0-9a-f]{32}\.[A-Za-z0-9]{16}\b | \d{8,12}:AA[\w-]{30,}
      | SG\.[\w-]{22}\.[\w-]{43} | ya29\.[\w.-]{20,}
      | (?:(?<![\w-])eyJ[\w-]{8,}+|eyJ[\w-]{8,200}+)\.[\w-]{8,}+\.[\w-]{8,}
    )""",
    re.ASCII | re.VERBOSE,
)
# A short option means a password only to certain programs.
_PASSWORD_OPTIONS = (
    ("login", "(?:docker|podman|registry|az) login", "-p"),
    ("sshpass", r"sshpass(?= -p)", "-p"),
    ("mongo", "mongo(?:sh|dump|restore)", "-p"),
    ("redis-cli", "redis-cli", "-a"),
)
# In each of these, group 1 is what stays and the rest of the match is the secret. Before it stands a part that every
# match holds, in lower case: looking for that is far quicker than trying the pattern at each character.
_INTRODUCED = [
    (cue, re.compile(pattern, re.ASCII | re.IGNORECASE))
    for cue, pattern in (
        ("authorization", r"(authorization[\"']?\s{0,3}[:=]\s{0,3}[\"']?(?:bearer|basic|token) {1,3})[\w.~+/=-]{8,}"),
        ("bearer", r"(\bbearer {1,3})(?=[a-z_.-]{0,40}\d)[\w.~+/=-]{12,}"),
        (
            "://",
            r"(://[^\s/:@]{0,100}:)(?!\[secret\]|(?:pass|password|<\w+>|\$?\{\w+\})@)"
            r"(?:[^\s/]{1,200}|(?!\d*/|[${])[^\s@\"',]{1,200})(?=@)",
        ),
        ("hook", r"(/bot/v2/hook/|hooks\.slack\.com/services/|/api/webhooks/)[\w/-]{16,}"),
        ("=", r"([?&](?:key|sig|signature|ticket|access_key)=)[\w%.~+/=-]{12,}"),
        ("curl", r"(\bcurl\b[^\n]{0,200}? (?:-u|--user) {1,3}[\"']?[\w.@-]{1,64}:)(?![$\[])[^\s\"']{4,}"),
        ("mysql", r"(\bmysql(?:dump)?\b[^\n]{0,200}? (?-i:-p))(?![$\[])[!-~]{4,}"),
        ("curl", r"((?<!\S)(?-i:-b) {1,3}[\"'])[\w.-]{1,80}=[^\n\"']{8,}"),
        *(
            (cue, rf"(\b{program}\b[^\n|;&]{{0,200}}? (?-i:{option}) {{0,3}}[\"']?)(?![$\[<-])[^\s\"']{{4,}}")
            for cue, program, option in _PASSWORD_OPTIONS
        ),
    )
]
# A word on its own. A part of a path, a file's name or a block of Base64 is an id or data.
_LONG_WORD = re.compile(r"(?<![\w/+.%\\-])[\w-]{32,128}+(?![/+=(]|\.\w|[\w-])", re.ASCII)
_OF_AN_ADDRESS = re.compile(r"://\S*\Z")


def without_private_keys(text: str) -> str:
    """Every line stays at its number."""
    return _PRIVATE_KEY.sub(lambda key: SECRET + "\n" * key[0].count("\n"), text)


def _mask_if_random(word: re.Match[str]) -> str:
    """With no name beside it, a key is told from a hash or a UUID by having capitals, small letters and digits."""
    is_key = all(re.search(kind, word[0]) for kind in ("[G-Z]", "[g-z]", "[0-9]")) and looks_random(word[0])
    if is_key and not _OF_AN_ADDRESS.search(word.string, max(0, word.start() - 300), word.start()):
        return SECRET
    return word[0]


def _mask_named(text: str) -> str:
    parts, kept = [], 0
    for start, end in named_credentials(text):
        parts += [text[kept:start], SECRET]
        kept = end
    return "".join([*parts, text[kept:]])


class Masker:
    """Masks Chaos's own keys by value, and anyone else's by their shape, place, name or randomness."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known: list[str] = []
        self.learn(*known)

    def learn(self, *values: str) -> None:
        # Local model servers take placeholders such as "none" or "ollama" for a key; those are ordinary words.
        self._known = sorted({*self._known, *(value for value in values if len(value) >= 8)}, key=len, reverse=True)

    def own_keys_misread(self, text: str) -> str:
        """Hide Chaos's own keys as recognition gives them: in any case, with look-alikes, spaces and line breaks."""
        for value in self._known:
            if len(letters := re.findall(r"[^\W_]", value.lower())) >= 8:
                alike = (next((f"[{group}]" for group in _LOOK_ALIKES if each in group), each) for each in letters)
                text = re.sub(r"[\W_]{0,3}".join(alike), SECRET, text, flags=re.IGNORECASE)
        return text

    def key_shapes(self, text: str) -> str:
        """Hide only what is surely a key. It is for text that is already public, where a password is a sample."""
        for value in self._known:
            text = text.replace(value, SECRET)
        return _KNOWN_SHAPE.sub(SECRET, _PRIVATE_KEY.sub(SECRET, text))

    def __call__(self, text: str) -> str:
        text = self.key_shapes(text)
        lowered = text.lower()
        for cue, pattern in _INTRODUCED:
            if cue in lowered:
                text = pattern.sub(rf"\1{SECRET}", text)
        return _LONG_WORD.sub(_mask_if_random, _mask_named(text))


def shorten_masked(text: str, limit: int) -> str:
    """Mask before the cut, which can part a key from its name. A first, much wider cut bounds the work."""
    return text if len(text) <= limit else shorten(Masker()(shorten(text, 3 * limit)), limit)
