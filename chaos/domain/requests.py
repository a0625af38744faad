"""A request, and the one table that moves it on every platform.

Invariants, and their reasons:
- A pair of state and event that is not in the table is refused and changes nothing, so choices exclude each other.
- The intent to act is a state (`creating_issue`, `summoning`, `joining`), committed before the outside call.
- The attempt is committed apart from the confirmation, just before the POST. After a crash, a confirmation without an
  attempt surely wrote nothing and may proceed; one with an attempt is in doubt.
- A request that is held has not been shown, so no choice can publish it, and it ends without a word.
- An addition is a comment on a known issue. It is posted in `joining`, like the comment of a report that joins one.
- A trial's request takes no choice that publishes, whoever moves it.
- No path leads from `withheld` to a write. Releasing it starts a new request, which its reporter must confirm.
- No path leads from `issue_unknown` back to `creating_issue`: missing the marker proves nothing.
"""

from dataclasses import dataclass, replace
from enum import StrEnum, auto

from chaos.domain.errors import ChaosError
from chaos.domain.issue_status import IssueStatus
from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin
from chaos.domain.text import Language
from chaos.domain.turns import Hold
from chaos.domain.verdict import Draft, Report

LIFE_SECONDS = 13 * 24 * 3600
"""A Feishu card stops taking updates after 14 days, and its last view must still reach it."""
MARKER_START = "<!-- chaos-request:"


class State(StrEnum):
    OFFERED = auto()
    SUMMONING = auto()
    SUMMONED = auto()
    SUMMON_UNKNOWN = auto()
    CREATING_ISSUE = auto()
    ISSUE_CREATED = auto()
    ISSUE_UNKNOWN = auto()
    ABANDONED = auto()
    JOINING = auto()
    JOINED = auto()
    CANCELLED = auto()
    WITHHELD = auto()
    HANDLED = auto()
    RELEASED = auto()
    EXPIRED = auto()


class Event(StrEnum):
    # The reporter's choices. Their values are the actions of a card's buttons.
    SUMMON = auto()
    CREATE_ISSUE = auto()
    SAME = auto()
    DIFFERENT = auto()
    SEND = auto()
    CANCEL = auto()
    END = auto()
    # What happens to a request.
    AMEND = auto()
    WITHHOLD = auto()
    EXPIRE = auto()
    DONE = auto()
    DOUBT = auto()
    NOT_CREATED = auto()
    MATCH_FOUND = auto()
    FOUND = auto()
    GIVE_UP = auto()
    UNLINK = auto()
    RELEASE = auto()
    HANDLE = auto()


TABLE: dict[State, dict[Event, State]] = {
    State.OFFERED: {
        Event.SUMMON: State.SUMMONING,
        Event.CREATE_ISSUE: State.CREATING_ISSUE,
        Event.SAME: State.JOINING,
        Event.DIFFERENT: State.OFFERED,
        Event.SEND: State.JOINING,
        Event.CANCEL: State.CANCELLED,
        Event.AMEND: State.OFFERED,
        Event.WITHHOLD: State.WITHHELD,
        Event.EXPIRE: State.EXPIRED,
    },
    State.SUMMONING: {Event.DONE: State.SUMMONED, Event.DOUBT: State.SUMMON_UNKNOWN},
    State.SUMMON_UNKNOWN: {Event.SUMMON: State.SUMMONING, Event.END: State.CANCELLED, Event.EXPIRE: State.EXPIRED},
    State.CREATING_ISSUE: {
        Event.DONE: State.ISSUE_CREATED,
        Event.NOT_CREATED: State.OFFERED,
        Event.MATCH_FOUND: State.OFFERED,
        Event.DOUBT: State.ISSUE_UNKNOWN,
    },
    State.ISSUE_UNKNOWN: {Event.FOUND: State.ISSUE_CREATED, Event.GIVE_UP: State.ABANDONED},
    State.ISSUE_CREATED: {Event.UNLINK: State.ISSUE_UNKNOWN},
    State.JOINING: {Event.DONE: State.JOINED, Event.NOT_CREATED: State.OFFERED},
    State.WITHHELD: {Event.RELEASE: State.RELEASED, Event.HANDLE: State.HANDLED},
    State.HANDLED: {Event.RELEASE: State.RELEASED},
    State.SUMMONED: {},
    State.ABANDONED: {},
    State.JOINED: {},
    State.CANCELLED: {},
    State.RELEASED: {},
    State.EXPIRED: {},
}
STARTS = (State.OFFERED, State.WITHHELD)
OPEN = (State.OFFERED, State.SUMMON_UNKNOWN)
"""The states that wait for the reporter."""
PRIVATE = (State.WITHHELD, State.HANDLED)
"""Taken for a vulnerability, and not released."""
WRITING = (State.CREATING_ISSUE, State.JOINING)
FILING = (State.CREATING_ISSUE, State.ISSUE_UNKNOWN)
"""Confirmed, with no issue yet and one still possible."""
PUBLISHING = (Event.SUMMON, Event.CREATE_ISSUE, Event.SAME, Event.SEND)
"""The only events that lead to a write or a summons."""


class RefusedError(ChaosError):
    """The table has no such move, or someone else moved first."""


def next_state(state: State, event: Event) -> State:
    if event not in TABLE[state]:
        raise RefusedError(f"A request that is {state} does not take {event}.")
    return TABLE[state][event]


@dataclass(frozen=True)
class NewRequest:
    """What is decided about a request before it is drafted. The fields mean the same as in `Request`."""

    report: Report
    state: State = State.OFFERED
    match: IssueStatus | None = None
    considered: tuple[str, ...] = ()
    reason: str = ""
    held: Hold = ""
    is_addition: bool = False


@dataclass(frozen=True)
class Request:
    id: str
    code: str
    """Four characters that tell one person's requests apart in a chat."""
    marker: str
    """Random, and for life. It is the first line of the issue, by which an issue in doubt is recognised."""
    origin: Origin
    reporter: str
    """The sender's id on the chat's platform."""
    created_at: float
    state: State
    report: Report
    draft: Draft
    missing: tuple[str, ...] = ()
    can_file: bool = False
    can_summon: bool = False
    revision: int = 1
    step: int = 0
    """How many changes have been recorded. A write succeeds only from the step that it read."""
    attempted_at: float | None = None
    reason: str = ""
    """Why the request is where it is, as the key of a reply."""
    issue_id: str = ""
    issue_url: str = ""
    match: IssueStatus | None = None
    """The known problem that this may be. While there is one, the choice is whether it is the same."""
    comment: str = ""
    """What joining would publish. Empty when the report adds nothing."""
    considered: tuple[str, ...] = ()
    """The topics that have been looked at for this report, and are not proposed again."""
    held: Hold = ""
    """Why it is not shown yet."""
    is_addition: bool = False
    """Whether it only adds `comment` to the issue in `match`, and can never become an issue."""
    is_released: bool = False
    """Whether its report was withheld, and a maintainer found it harmless."""

    @property
    def language(self) -> Language:
        return self.report.language

    @property
    def message(self) -> Message:
        """Its report, as if it had been one message."""
        origin, words = self.origin, "\n".join(self.report.words)
        said = Message(origin.chat, origin.message_id, self.reporter, "", words, self.created_at)
        return replace(said, conversation_language=self.language)

    @property
    def choices(self) -> tuple[Event, ...]:
        """What the reporter may choose now."""
        if self.state == State.SUMMON_UNKNOWN:
            return Event.SUMMON, Event.END
        if self.state != State.OFFERED:
            return ()
        if self.is_addition:
            return Event.SEND, Event.CANCEL
        if self.match:
            return Event.SAME, Event.DIFFERENT, Event.CANCEL
        offered = {Event.SUMMON: self.can_summon, Event.CREATE_ISSUE: self.can_file, Event.CANCEL: True}
        return tuple(event for event, available in offered.items() if available)

    @property
    def can_be_cancelled(self) -> bool:
        """By a maintainer. Once a write has been attempted, it may have succeeded."""
        return self.state in OPEN or (self.state == State.CREATING_ISSUE and self.attempted_at is None)

    @property
    def is_worth_offering(self) -> bool:
        """Whether the reporter could do more with it than cancel."""
        return self.can_file or self.can_summon

    @property
    def topics(self) -> list[str]:
        """The issue that it became or joined, then the problem that it may be."""
        return list(filter(None, [self.issue_id, self.match.topic if self.match else ""]))

    def is_barred_from(self, event: Event) -> bool:
        return event in PUBLISHING and not self.origin.chat.capabilities.can_publish

    def public_body(self, text: str) -> str:
        return f"{self.marker}\n{text}"


def has_lapsed(request: Request, newest: Request) -> bool:
    """A request that was never shown lapses when its reporter makes another, in a later message."""
    return bool(request.held) and request.origin != newest.origin
