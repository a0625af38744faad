"""Hide credentials before text is stored, logged, shown to a model or sent to a chat.

Every pattern is bounded or anchored at a word's start, so that masking stays linear on hostile input.
ASCII mode matters: in Chinese text a key often follows a character with no space between.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from chaos.domain.redaction.assignments import named_credentials
from chaos.domain.redaction.credentials import looks_random
from chaos.domain.redaction.spans import Span, as_read, as_written, matches, replaced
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
                     |(?<=[Tt]oken)|(?<=bot)|(?<=\[m))(?:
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
_SAMPLE = r"(?:\[secret\]|pass|password|%s|<\w+>|\$?\{\w*\})@"
# In each of these, the group is the secret. Before it stands a part that every match holds, in lower case: looking for
# that is far quicker than trying the pattern at each character.
_INTRODUCED = [
    (cue, re.compile(pattern, re.ASCII | re.IGNORECASE))
    for cue, pattern in (
        ("authorization", r"authorization[\"']?\s{0,3}[:=]\s{0,3}[\"']?(?:bearer|basic|token) {1,3}([\w.~+/=-]{8,})"),
        ("bearer", r"\bbearer {1,3}(?=[a-z_.-]{0,40}\d)([\w.~+/=-]{12,})"),
        ("://", rf"://[^\s/:@]{{0,100}}:(?!{_SAMPLE})([^\s/]{{1,200}}|(?!\d*/|[${{])[^\s@\"',]{{1,200}})(?=@)"),
        # An address with no scheme, as Go's database drivers and proxies take it.
        (
            "@",
            rf":(?<=\w:)(?!//|[\w.-]{{1,64}}:{_SAMPLE})(?!{_SAMPLE})((?:(?!://)[!#-&(-~]){{1,100}}?)"
            r"@(?:(?:tcp[46]?|unix)?\(|/\w|(?:[a-z][\w.-]{0,100}|\d+(?:\.\d+){3}):\d{2,5}\b)",
        ),
        ("hook", r"(?:/bot/v2/hook/|hooks\.slack\.com/services/|/api/webhooks/)([\w/-]{16,})"),
        ("=", r"[?&](?:key|sig|signature|ticket|access_key)=([\w%.~+/=-]{12,})"),
        ("curl", r"\bcurl\b[^\n]{0,200}? (?:-u|--user) {1,3}[\"']?[\w.@-]{1,64}:(?![$\[])([^\s\"']{4,})"),
        ("mysql", r"\bmysql(?:dump)?\b[^\n]{0,200}? (?-i:-p)(?![$\[])([!-~]{4,})"),
        ("curl", r"(?<!\S)(?-i:-b) {1,3}[\"']([\w.-]{1,80}=[^\n\"']{8,})"),
        *(
            (cue, rf"\b{program}\b[^\n|;&]{{0,200}}? (?-i:{option}) {{0,3}}[\"']?(?![$\[<-])([^\s\"']{{4,}})")
            for cue, program, option in _PASSWORD_OPTIONS
        ),
    )
]
# A word on its own. A part of a path, a file's name or a block of Base64 is an id or data.
_LONG_WORD = re.compile(r"(?<![\w/+.%\\-])[\w-]{32,128}+(?![/+=(]|\.\w|[\w-])", re.ASCII)
_OF_AN_ADDRESS = re.compile(r"://\S*\Z")
_ADDRESS = re.compile(r"(?:://[\w.:@\[\]-]{1,300}+|GET |POST |url: )/[\w.~%:@+=/-]{16,}", re.ASCII)
_SEGMENT = re.compile(r"(?<=/)[\w-]{16,}+(?!\.(?!send\b)\w)", re.ASCII)
# Nothing in its shape tells a page's id from a key, so the words before it in the address decide.
_OF_A_PAGE = re.compile(
    r"\b(?:git(?:hub|lab|ee)\w*|doc\w*|wiki|help|manual|guides?|blog|pages?|articles?|posts?|\w*sheets?|forms?|files?"
    r"|folders?|drive|share|images?|assets|videos?|channel)\b|/(?:[a-z]|base)/"
)
_OF_AN_API = re.compile(r"/(?:v\d|api|\w*hooks?|send|push|keys?|tokens?)/\Z")


def without_private_keys(text: str) -> str:
    """Every line stays at its number."""
    return replaced(text, as_written(matches(_PRIVATE_KEY, as_read(text)), text), SECRET, keeps_lines=True)


def _introduced_keys(text: str) -> Iterator[Span]:
    lowered = text.lower()
    return (span for cue, pattern in _INTRODUCED if cue in lowered for span in matches(pattern, text))


def _random_words(text: str) -> Iterator[Span]:
    """With no name beside it, a key is told from a hash or a UUID by having capitals, small letters and digits."""
    for word in _LONG_WORD.finditer(text):
        is_key = all(re.search(kind, word[0]) for kind in ("[G-Z]", "[g-z]", "[0-9]")) and looks_random(word[0])
        if is_key and not _OF_AN_ADDRESS.search(text, max(0, word.start() - 300), word.start()):
            yield word.span()


def _keys_in_paths(text: str) -> Iterator[Span]:
    """A hash or a UUID counts as a key only where an API takes one."""
    for address in _ADDRESS.finditer(text):
        for segment in _SEGMENT.finditer(text, *address.span()):
            before = text[max(address.start(), segment.start() - 300) : segment.start()]
            may_be_key = re.search("[G-Z]", segment[0]) or _OF_AN_API.search(before)
            if may_be_key and not _OF_A_PAGE.search(before) and looks_random(segment[0]):
                yield segment.span()


class Masker:
    """Masks Chaos's own keys by value, and anyone else's by their shape, place, name or randomness."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known: list[str] = []
        self.learn(*known)

    def learn(self, *values: str) -> None:
        # Local model servers take placeholders such as "none" or "ollama" for a key; those are ordinary words.
        self._known = sorted({*self._known, *(value for value in values if len(value) >= 8)}, key=len, reverse=True)

    def own_keys_misread(self, text: str) -> Iterator[Span]:
        """Chaos's own keys as recognition gives them: in any case, with look-alikes, spaces and line breaks."""
        for value in self._known:
            if len(letters := re.findall(r"[^\W_]", value.lower())) >= 8:
                alike = (next((f"[{group}]" for group in _LOOK_ALIKES if each in group), each) for each in letters)
                yield from matches(re.compile(r"[\W_]{0,3}".join(alike), re.IGNORECASE), text)

    def key_shapes(self, text: str) -> str:
        """Hide only what is surely a key. It is for text that is already public, where a password is a sample."""
        return replaced(text, self._found(text), SECRET)

    def __call__(self, text: str) -> str:
        return replaced(text, self.secrets(text), SECRET)

    def secrets(self, text: str) -> list[Span]:
        """Where they stand. The spans may overlap."""
        return self._found(text, _introduced_keys, named_credentials, _random_words, _keys_in_paths)

    def _found(self, text: str, *guesses: Callable[[str], Iterable[Span]]) -> list[Span]:
        plain = as_read(text)
        found = [span for search in (self._sure_keys, *guesses) for span in search(plain)]
        # A colour code may be all that parts a key from the word before it, so the text is also searched as written.
        return found if plain == text else [*as_written(found, text), *self._sure_keys(text)]

    def _sure_keys(self, text: str) -> Iterator[Span]:
        own = (re.compile(re.escape(value)) for value in self._known if value in text)
        return (span for pattern in (*own, _PRIVATE_KEY, _KNOWN_SHAPE) for span in matches(pattern, text))


def shorten_masked(text: str, limit: int) -> str:
    """Mask before the cut, which can part a key from its name. A first, much wider cut bounds the work."""
    return text if len(text) <= limit else shorten(Masker()(shorten(text, 3 * limit)), limit)
