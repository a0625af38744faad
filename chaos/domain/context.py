"""What surrounds a message. It is read from the database once, and decisions are then made from these values."""

from dataclasses import dataclass

from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin
from chaos.domain.requests import OPEN, Request, State, has_lapsed
from chaos.domain.text import Language
from chaos.domain.turns import Hold, Turn
from chaos.domain.verdict import Draft


@dataclass(frozen=True)
class News:
    """What Chaos has told a chat of an issue, unasked."""

    issue_id: str
    is_comment: bool
    text: str
    at: float
    conversation: str


@dataclass(frozen=True)
class Follower:
    """Someone whose report is in the problem of an issue, or who has joined another's request."""

    topic: str
    person: str
    origin: Origin
    language: Language
    told: str
    """The stage that they last heard of. Empty if they have not heard of this issue."""
    since: float
    """When they first heard of it."""
    awaits: str
    """The request that they joined, until they are told what became of it."""
    linked_at: float
    """When a maintainer last gave their problem this issue, or else 0."""

    @property
    def reporter(self) -> str:
        return self.person.partition(":")[2]


@dataclass(frozen=True)
class Context:
    """A message in its conversation."""

    message: Message
    """If it quotes Chaos, the quote has become context: it is nothing that the sender reported."""
    turns: tuple[Turn, ...] = ()
    requests: tuple[Request, ...] = ()
    """The sender's sound requests in this chat, newest first."""
    request_ids: tuple[str, ...] = ()
    """The same, with the damaged ones."""
    quoted: Request | None = None
    """The request, anyone's in this chat, whose draft the message quotes."""
    subject: Request | None = None
    """The sender's request that the message may be about."""
    offered: tuple[str, ...] = ()
    """The ids of the requests whose choices were the last thing put to the sender."""
    asked: Hold = ""
    """What the reasoner waits to hear from the sender."""
    group: tuple[Turn, ...] = ()
    """What others in the group have just asked, oldest first."""
    other: Turn | None = None
    """The other person's report or question that "same here" would mean."""
    others_request: Request | None = None
    others_issue: str = ""
    """The issue that their problem has now. A maintainer may have corrected the one that they filed or joined."""
    news: News | None = None
    """The news that the message quotes, or else the latest that its sender has not replied to."""
    quotes_news: bool = False
    quoted_issues: tuple[str, ...] = ()
    """The numbers in what the message quotes."""
    follows: tuple[Follower, ...] = ()
    """What the sender follows in this chat, newest first."""
    topical: tuple[str, ...] = ()
    """The topics that this chat has lately been told of or has joined, newest first."""
    is_overdue: bool = False
    """It has waited so long that the built-in reasoner should answer."""

    @property
    def subject_turn(self) -> Turn | None:
        """The turn that a follow-up would continue."""
        return next((turn for turn in reversed(self.turns) if turn.opens_subject), None)

    @property
    def open_requests(self) -> list[Request]:
        return [each for each in self.requests if each.state in OPEN and not has_lapsed(each, self.requests[0])]

    @property
    def open_draft(self) -> Draft | None:
        return self.subject.draft if self.subject and self.subject.state == State.OFFERED else None

    @property
    def points_at_subject(self) -> bool:
        """Whether the message quotes its subject or stands in its thread."""
        is_in_thread = (
            self.subject and self.message.thread and self.subject.origin.conversation == self.message.conversation
        )
        return bool(self.subject and (self.quoted or is_in_thread))

    def is_following(self, topic: str) -> bool:
        return any(each.topic == topic for each in self.follows)


@dataclass(frozen=True)
class TrackerState:
    """What a decision may rely on. A model may take minutes, so the requests are read again after it.

    The defaults are for someone who can choose nothing and be told nothing later, such as a caller of the API.
    """

    can_offer: bool = False
    """Whether the sender could file or summon. Without either, a request has no choice but to cancel."""
    can_follow: bool = False
    """Whether Chaos would learn of a change to an issue, and could tell the sender."""
    subject: Request | None = None
    others_request: Request | None = None
    being_filed: tuple[str, ...] = ()
    """The topics of the requests, from any chat, that are confirmed and have no issue yet."""
    has_maintainers: bool = False
    """Whether there is a chat in which maintainers hear of unanswered questions."""
    writes_to: str | None = None
    """The repository in which Chaos can comment, if there is one."""
