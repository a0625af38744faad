"""Small facts about chat text: its language, its size, and how to shorten it."""

import re
from typing import Literal

from chaos.domain.errors import ChaosError

Language = Literal["zh", "en"]

# What editors and spreadsheets on Chinese and English systems write. A wider list only adds wrong guesses:
# short GBK text also reads as UTF-16 without a byte-order mark, so that is left out.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "big5", "cp1252"]
_SURE = 0.045  # For Big5 that it reads as GBK, chardet's confidence stays below this.
_TOO_FEW_TO_BE_SURE = 75  # Chinese characters.
_RUN_OUTSIDE_ASCII = re.compile(r"(?:([^\x00-\x7f])(?!\1)){4,}")  # A repeated sign draws a line, and does not count.
_HAN = re.compile(r"[\u3400-\u9fff]")
_PASTED = re.compile(r"```.*?```|`[^`\n]*`|\"[^\"\n]*\"|“[^“”\n]*”", re.DOTALL)
_ERROR_LINE = re.compile(r"error|exception|fatal|panic|fail|traceback|错误|失败|异常", re.IGNORECASE)
# Half of a key, an address or a phone number is no longer recognised, and so would not be hidden.
_WORD_OR_NUMBER = r"(?:[!-~\d]| (?=\d)){0,200}"


def decode(data: bytes, name: str) -> str:
    """The text of a file that a person saved, with Unix line ends.

    In UTF-8 a bad byte spoils one character, which becomes U+FFFD. In the other encodings it can spoil all the text
    after it, so such a file is refused.
    """
    import chardet

    # Lines of plain ASCII would drown the few that tell, and a log's colour codes would pass for binary data.
    sample = b"".join(line for line in data.splitlines(keepends=True) if not line.isascii()).replace(b"\x1b", b"")
    guess = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    encoding = (guess["encoding"] or "utf-8").lower()
    text = data.decode(encoding, errors="replace")
    text = text.rstrip("\0") or text  # A crash leaves NULs at the end of a log.
    lost = text.count("\ufffd") - data.count("\ufffd".encode())
    foreign = len(text) - len(text.encode("ascii", "ignore"))
    if encoding.startswith("utf-8"):
        is_sound = lost <= 2 + min(len(text) // 10, foreign - lost)
    elif encoding == "windows-1252":
        # chardet is as sure of damaged Chinese as of true French, whose accents come one or two at a time.
        is_sound = not lost and 4 * sum(len(run[0]) for run in _RUN_OUTSIDE_ASCII.finditer(text)) <= foreign
    else:
        is_sound = not lost and (guess["confidence"] >= _SURE or foreign < _TOO_FEW_TO_BE_SURE)
    if "\0" in text or not is_sound:
        cause = "It holds NUL bytes" if "\0" in text else "It is damaged, or in an unusual encoding"
        raise ChaosError(f"{name} is not readable text. {cause}. Save it as UTF-8.")
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def well_formed(text: str) -> str:
    """Replace what cannot be stored or sent: lone surrogates and control characters, terminal escapes included."""
    text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", re.sub(r"\r\n?", "\n", text))
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def language_of(text: str) -> Language:
    """Chinese speakers paste long English errors, so a few Chinese characters outside quotes and code decide."""
    text = text if len(text) < 4000 else f"{text[:2000]}\n{text[-2000:]}"
    own = _PASTED.sub(" ", text)
    if not re.search(r"\w", own):
        own = text
    han = len(_HAN.findall(own))
    return "zh" if han >= 2 or (han and len(own) < 40) else "en"


def mention_of(name: str) -> str:
    """An @ of a person, as one word that public text can hide whole.

    No-break spaces stand for whatever would end the name, or make it look like code, as in `@scope/package`.
    """
    return "@" + re.sub(r"[\s，。；！？/\\+(){}`]+", "\xa0", name.lstrip("@")).strip()


def estimate_tokens(text: str) -> int:
    """A cautious count for budgets: one token a Chinese character, one for three ASCII characters."""
    return len(text.encode(errors="replace")) // 3 + 1


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def clip_between_words(text: str, limit: int) -> str:
    """`clip` for text whose keys or personal details are yet to be hidden."""
    return text if len(text) <= limit else _head(text, limit - 1).rstrip() + "…"


def shorten(text: str, limit: int) -> str:
    """Fit a long log into `limit` characters, keeping its head, its tail and the error lines between them."""
    if len(text) <= limit:
        return text
    gap = "\n[…]\n"
    part = (limit - 2 * len(gap)) // 3
    middle = text[part:-part].split("\n")
    # One line of each shape, so that an error repeated with new timestamps cannot crowd out a rare one.
    errors = {re.sub(r"\d+", "", line): clip_between_words(line, 300) for line in middle if _ERROR_LINE.search(line)}
    tail = re.sub(rf"\A(?:[^\n]{{0,200}}\n(?=.)|{_WORD_OR_NUMBER})", "", text[-part:])
    return gap.join(filter(None, [_head(text, part), clip_between_words("\n".join(errors.values()), part), tail]))


def _head(text: str, length: int) -> str:
    start = text[:length]
    return re.sub(rf"\A{_WORD_OR_NUMBER}", "", start[::-1])[::-1] or start
