"""What a decision depends on, and what it leads to, as values."""

from dataclasses import dataclass

from chaos.domain.context import Context, TrackerState
from chaos.domain.issue_status import IssueStatus
from chaos.domain.reading import Reading
from chaos.domain.requests import NewRequest, Request
from chaos.domain.turns import Hold, Turn
from chaos.domain.verdict import Report
from chaos.platforms.views import Views


@dataclass(frozen=True)
class Situation:
    reading: Reading
    context: Context
    state: TrackerState
    views: Views

    def say(self, key: str, **values: object) -> str:
        return self.views.reply(self.reading.report.language, key, **values)

    def status_of(self, issue: IssueStatus) -> str:
        """The host states an issue's status itself, so that a release is claimed only on evidence."""
        return self.views.issue_status(issue, self.reading.report.language)


@dataclass(frozen=True)
class Amendment:
    """An open request, and its report and known issue after the message."""

    request: Request
    report: Report
    match: IssueStatus | None
    held: Hold = ""


@dataclass(frozen=True)
class Decision:
    """All that a message leads to. It has no way to change a reply, but only to follow it or to replace all of it."""

    if_silent: str = ""
    """Said where the reasoner has no reply."""
    lines: tuple[str, ...] = ()
    """Said after the reply."""
    instead: str = ""
    """Said in place of the reply and of all that would follow it."""
    way_out: str = ""
    """Where to turn in a chat, now that Chaos has nothing more to try."""
    new: NewRequest | None = None
    amendment: Amendment | None = None
    reminded: Request | None = None
    """An open draft whose choice the lines put to its reporter again."""
    withdrawn: Request | None = None
    """An open draft that must not be published after all."""
    solved: Request | None = None
    """An open draft that its reporter no longer needs."""
    counted_under: IssueStatus | None = None
    """The known issue that the sender has, or someone else's open draft. They hear what becomes of it."""
    helped: Turn | None = None
    """An earlier question or report that its sender says is solved."""
    failed: Turn | None = None
    """An earlier question or report whose advice did not solve it."""
    unanswered: Turn | None = None
    """An earlier question whose answer did not help."""

    def reply(self, reading: Reading) -> str:
        """Empty when the view of the new request says it all."""
        parts = [reading.reply or self.if_silent, *self.lines, self.way_out, *reading.notes, reading.page]
        return self.instead or "\n".join(filter(None, parts))
