"""Which language a message shows its sender to speak. Most short or pasted text shows none."""

import re

from chaos.domain.logs import log_in
from chaos.domain.text import Language, language_of

_CHARACTERS = 4_000
_PASTED = re.compile(r"```.*?```|`[^`\n]*`|\"[^\"\n]*\"|“[^“”\n]*”|https?://\S+|@\S+|^[/／][a-z]\S*", re.DOTALL)
_ERROR_LINE = re.compile(r"(?im)^(?=.*(?:error|exception|fail|refused|denied|timeout)).*: .*$")
_PERSONAL = re.compile(r"(?i)\b(?:i|my|me|we|anyone)\b(?![/.]\w)|\?\s*$", re.ASCII)
"""A program's message neither speaks of "I" nor ends in a question."""
_WORD = re.compile(r"(?<![\w./-])[A-Za-z']{2,}(?![\w/-]|\.\w)")
_SENTENCE_WORDS = 4


def language_shown(text: str, is_first: bool) -> Language | None:
    """Chinese speakers type "thanks" and paste English errors, so only a person's own sentence changes to English.

    Any word will do in someone's first message, since nothing else is known of them.
    """
    text = text[:_CHARACTERS]
    prose = _PASTED.sub(" ", text.replace(log_in(text), "\n") if log_in(text) else text)
    if language_of(prose) == "zh":
        return "zh"
    if _PERSONAL.search(prose) and len(_WORD.findall(prose)) >= _SENTENCE_WORDS:
        return "en"
    return "en" if is_first and _WORD.search(_ERROR_LINE.sub("", prose)) else None
