"""The earlier turns of a conversation, and what Chaos did in each."""

from dataclasses import dataclass
from typing import Literal

from chaos.domain.text import Language

Hold = Literal["", "try", "ask"]
"""What Chaos waits to hear: how something to try went, or the answer to a question."""


@dataclass(frozen=True)
class TurnRecord:
    """What Chaos asked, offered and cited in one turn. Later turns read this, and never the text that was sent."""

    asked: Hold = ""
    offered: tuple[str, ...] = ()
    """The ids of the requests whose choices it put to the person."""
    amended: tuple[str, ...] = ()
    """The ids of the requests that it added words to, be they shown or still held."""
    issue: str = ""
    passages: tuple[str, ...] | None = None
    """Their titles. None for a turn that a caller of the API brings, since only its text is known."""
    is_described: bool = True
    """As in `Reading`."""


@dataclass(frozen=True)
class Turn:
    """An earlier message of a conversation, and what Chaos answered."""

    text: str
    reply: str
    intent: str
    language: Language
    seq: int = 0
    at: float = 0.0
    sender_id: str = ""
    conversation: str = ""
    message_id: str = ""
    own: str = ""
    others_quote: str = ""
    """The two parts of `text`: what its sender may publish, and the rest."""
    private: tuple[str, ...] = ()
    """The words in it that a model said must not be published."""
    record: TurnRecord = TurnRecord()

    @property
    def opens_subject(self) -> bool:
        return self.intent in ("bug", "feature", "question")

    def gave(self, title: str) -> bool:
        return title in (self.reply if self.record.passages is None else self.record.passages)
