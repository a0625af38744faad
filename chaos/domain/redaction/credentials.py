"""Whether a value is a credential, judged by its name, the way it is written and how random it is."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache


class Kind(Enum):
    """What a name says of its value."""

    PASSWORD = auto()
    """Chosen by a person, so it may be any word."""
    SECRET = auto()
    COOKIE = auto()
    QUALIFIED = auto()
    """A password or a fact about one, as in `PASSWORD_PROD` and `password_policy`."""
    VAGUE = auto()
    """Often harmless, as `key` is, so only a random value counts."""


class Form(Enum):
    """How a value is written."""

    QUOTED = auto()
    ENV = auto()
    """`NAME=value`, in a file or on a command line."""
    LINE = auto()
    """The name and the value are a whole line, as in YAML or INI."""
    FIELD = auto()
    """`name=value` among others, as in a URL, or an XML element."""
    INLINE = auto()
    """Within code or a sentence."""
    LOOSE = auto()
    """Only a space or a line break follows the name."""


@dataclass(frozen=True)
class Assignment:
    name: str
    kind: Kind
    form: Form
    value: str


_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SEGMENT = re.compile(rf"{_WORD.pattern}|\d+")
_PRONOUNCEABLE = re.compile(r"(?i)(?=.*[aeiouy])(?!.*[b-df-hj-np-tv-xz]{5})[a-z]{3,15}")
_HEXADECIMAL = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f-]{16,}", re.IGNORECASE)
_NAMES = (
    (Kind.PASSWORD, r"passw(?:or)?ds?|passphrase|pwd|(?:\w |require|db)pass|masterauth|密码|口令|授权码"),
    (
        Kind.SECRET,
        r"secrets?|token|(?:api|access|secret|private|app|auth|license|master|encryption) ?keys?(?: base)?"
        r"|sess(?:ion)? ?(?:id|key)|\b(?:p?skey|sid)|[密秘]钥|令牌",
    ),
    (Kind.COOKIE, r"cookies?"),
    (Kind.VAGUE, r"keys?|tokens|pass|auth|authorization|credentials?|sess(?:ion|data)|\bsign?|signature"),
)
_ENDS_IN = [(kind, re.compile(rf"(?:{words})$")) for kind, words in _NAMES]
_HOLDS = re.compile(r"(?:passw(?:or)?d|pwd)\b|(?P<vague>(?:secret|token|key|cookie)s?\b)")
_MENTIONS = re.compile(r"\b(?:pass|passw(?:or)?d|passphrase|pwd|secret|token|key|auth|cred(?:ential)?)s?\b")
_QUANTITY = re.compile(r"\b(?:max|min|num|count|limit|total|per|input|output|prompt|completion)\b")
_IDENTIFIER = re.compile(r"[&*!]{0,2}[A-Za-z_$]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)*", re.ASCII)
_PATH = re.compile(r"(?:~|\.\.?)?/[a-z_.][\w.-]*/[\w./-]*")
# A variable, a template, a blank to fill in, an address, a version, a type or a state.
_STANDS_FOR_ONE = re.compile(
    r"""\$(?:[A-Z_][A-Z_\d]*|[a-z_]+|[{(].*) | [#]?\{.*\}? | <.*> | %(?:\w+%|\(.*|[sv]) | \[secret\].*
      | (?:[a-z]{2,4}-)?[*xX.•_-]+ | (?i:your[_ -][a-z_ -]+) | [a-z]+://.* | v?\d+(?:\.\d+){1,3}
      | (?i:true|false|null|none|undefined|empty|(?:in)?(?:correct|valid)|wrong|missing|required|optional|expired
           |unknown|error|failed|(?:dis|en)abled|hidden|redacted|bytes|bool(?:ean)?|number|object|(?:secret|any)?str(?:ing)?)""",
    re.VERBOSE,
)


def words_of(name: str) -> str:
    """`OPENAI_API_KEY_2` and `openaiApiKey` are both "openai api key"."""
    return " ".join(_WORD.findall(name)).lower() if name.isascii() else name


@lru_cache(4096)
def kind_of(name: str) -> Kind | None:
    """A name's last word says what the value is. An earlier one may only say what it is about."""
    words = words_of(name)
    if kind := next((kind for kind, ending in _ENDS_IN if ending.search(words)), None):
        return kind
    held = _HOLDS.search(words)
    return None if held is None else Kind.VAGUE if held["vague"] else Kind.QUALIFIED


def looks_random(value: str) -> bool:
    """Long, of high entropy, and not mostly words as a long name is."""
    if len(value) < 16 or " " in value or not value.isascii():
        return False
    if _HEXADECIMAL.fullmatch(value):
        return True
    entropy = -sum(count / len(value) * math.log2(count / len(value)) for count in Counter(value).values())
    segments = _SEGMENT.findall(value)
    # Random letters often spell three that can be pronounced, so those count only among longer words.
    lengths = [len(each) for each in segments if _PRONOUNCEABLE.fullmatch(each)]
    in_words = sum(length if length > 3 else 1.5 for length in lengths)
    has_long_run = re.search(r"[A-Za-z0-9]{10}", value) is not None
    # A long number says little: names such as Ed25519PrivateKey hold one too.
    in_all = sum(min(len(each), 2) if each.isdigit() else len(each) for each in segments)
    return entropy >= 3 and has_long_run and not value.isdigit() and in_words < 0.6 * in_all


def is_credential(given: Assignment) -> bool:
    kind, value = given.kind, given.value
    if len(value) < 4 or _STANDS_FOR_ONE.fullmatch(value):
        return False
    if _is_reference(given):
        return False
    if looks_random(value) or (given.form is not Form.LOOSE and _is_scrambled(value)):
        return True
    if _PATH.fullmatch(value):
        return False
    if kind is Kind.PASSWORD:
        return _is_password(given)
    if kind is Kind.SECRET:
        return _is_secret(given)
    if kind is Kind.QUALIFIED:
        return len(value) >= 8 and _is_mixed(value) and not re.search(r"[ _./-]", value)
    return len(value) >= 16 and bool(re.search(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16}", value))


def _is_reference(given: Assignment) -> bool:
    """Code that passes a credential along, or a label for one: `token = self.token`, `"password": "Password"`."""
    value, words = given.value, words_of(given.value)
    if given.form is Form.QUOTED:
        return not re.search(r"[^A-Za-z_ -]", value) and f" {words} " in f" {words_of(given.name)} "
    if given.form is Form.ENV or not _IDENTIFIER.fullmatch(value):
        return False
    if "." in value and not re.search(r"\d", value) and not (given.form is Form.LINE and value.istitle()):
        return True
    is_phrase = given.kind is Kind.PASSWORD and given.form is Form.LINE and value.isalpha() and value[0].isupper()
    return not (is_phrase or re.search(r"\d\d$", value) or looks_random(value)) and bool(_MENTIONS.search(words))


def _is_password(given: Assignment) -> bool:
    value, form = given.value, given.form
    if form is Form.QUOTED:
        return not _is_sentence(value)
    if given.name.lower().endswith("_pass") and (form is Form.LOOSE or (value.isdigit() and form is not Form.ENV)):
        # The word has other meanings: `proxy_pass backend1`, `first_pass = 100000`.
        return False
    if form in (Form.ENV, Form.FIELD):
        return True
    if len(value) < 6:
        return form is Form.LINE and not value.isalpha()
    if re.search(r"\d", value):
        return True
    if form is Form.LOOSE:
        return False
    if form is Form.LINE:
        return "_" not in value or not _IDENTIFIER.fullmatch(value)
    return not given.name.isascii() or bool(re.search(r"\w[@#$%!]", value))


def _is_secret(given: Assignment) -> bool:
    value, form = given.value, given.form
    if _is_sentence(value) or (value.isdigit() and _QUANTITY.search(words_of(given.name))):
        return False
    if form is Form.ENV or (given.name.startswith("--") and _is_mixed(value)):
        return len(value) >= 6
    if re.search(r"\d", value):
        return len(value) >= (16 if form is Form.LOOSE else 8)
    if form in (Form.QUOTED, Form.FIELD) and len(value) >= 8 and value.isalpha() and len(_WORD.findall(value)) >= 3:
        return True
    return len(value) >= 12 and (form is Form.QUOTED or (form in (Form.LINE, Form.FIELD) and value.isalpha()))


def _is_scrambled(value: str) -> bool:
    """A key too short to judge by its entropy. Capitals, small letters and digits alternate, and spell few words."""
    if not re.fullmatch(r"(?=.*[a-z])(?=.*[A-Z])[@*]?[A-Za-z0-9]{8,}=*", value):
        return False
    segments = _SEGMENT.findall(value)
    in_words = sum(len(each) for each in segments if _PRONOUNCEABLE.fullmatch(each))
    return not value[0].isalnum() or (len(segments) >= 4 and in_words < len(value) / 2)


def _is_mixed(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def _is_sentence(value: str) -> bool:
    """A message about a password, as a form's error or a translation is. A passphrase has neither mark of one."""
    if not value.isascii():
        return not re.search(r"(?=[A-Za-z]*\d)[!-~]{4}", value)
    return " " in value and (bool(_MENTIONS.search(value.lower())) or bool(re.match(r"[A-Z][a-z]* [a-z]+ ", value)))
