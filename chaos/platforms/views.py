"""A request in words. Cards and text show the same stored state, and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

from chaos.config.wording import Wording
from chaos.domain.issue_status import IssueStatus
from chaos.domain.requests import PRIVATE, Request, State
from chaos.domain.text import Language
from chaos.domain.verdict import Draft
from chaos.platforms.plain_text import without_marks
from chaos.platforms.preview import Entry, entries, packed

BODY_LINES = 6
"""With a reason, the status, the title, the question and the choices, a one-line report stays within 12 lines."""

_SAYS_IT_ALL = ("draft_withdrawn", "issue_gone", "recalled", "solved", "unlinked")


@dataclass(frozen=True)
class Views:
    wording: Wording
    repository: str
    repository_url: str

    def status(self, request: Request) -> str:
        """Where the request stands, and why."""
        keys = [f"reason_{request.reason}"] if request.reason else []
        if request.state == State.HANDLED:
            keys = ["state_withheld"]
        elif request.is_addition and request.state == State.JOINED:
            keys = ["addition_joined"]
        elif request.is_addition and request.state not in (State.WITHHELD, State.RELEASED):
            keys = [*keys * (request.state == State.OFFERED), f"addition_{request.state}"]
        elif request.state == State.OFFERED and request.match:
            keys.append("state_matched")
        elif request.reason not in _SAYS_IT_ALL:
            keys.append(f"state_{request.state}")
        return "\n".join(self.reply(request.language, key, **self._values(request)) for key in keys)

    def say(self, request: Request, key: str) -> str:
        """A reply about a request, in its reporter's language."""
        return self.reply(request.language, key, status=self.status(request), **self._values(request))

    def reply(self, language: Language, key: str, /, **values: object) -> str:
        return self.wording.say(language, key, **values)

    def summons(self, request: Request) -> str:
        return self.reply(request.language, "summons", draft=request.draft, repository=self.repository)

    def issue_status(self, status: IssueStatus, language: Language) -> str:
        return self.reply(language, f"status_{status.stage}", issue=status)

    def is_on_show(self, request: Request) -> bool:
        """The words of a withheld or dropped draft are not repeated in its chat."""
        return request.state not in (*PRIVATE, State.RELEASED, State.CANCELLED, State.EXPIRED)

    def shown(self, request: Request, lines: int = BODY_LINES) -> Draft | None:
        """What a choice would publish or has published, as plain text. Only a quote's own breaks exceed `lines`."""
        public = self._public(request)
        return public and Draft(public.title, self._plain(request, entries(public.body), public.title, lines))

    def wanted(self, request: Request) -> str:
        """The question for what the draft lacks."""
        if request.state != State.OFFERED or request.match:
            return ""
        return self.reply(
            request.language, "wanted", missing=request.missing, blanks=request.draft.blanks, request=request
        )

    def as_text(self, request: Request, with_code: bool = False, seen: Request | None = None) -> str:
        """The view, with the choices as commands. `with_code` is for someone who has several requests open.

        `seen` is the request as it has surely reached the chat. An amendment to it shows only what changed.
        """
        before = self._public(seen) if seen and seen.topics == request.topics else None
        now = self._public(request)
        if request.state != State.OFFERED or not now:
            parts = [self.status(request)]
        elif before and seen and seen.revision != request.revision:
            parts = self._changes(request, before, now)
        else:
            body = self._plain(request, entries(now.body), now.title, BODY_LINES)
            title = now.title if request.match else self._line(request, self._title(request, now))
            parts = [self.status(request), title, body, "" if before else self.wanted(request)]
        if request.choices:
            parts.append(self.commands(request, with_code))
        return "\n".join(filter(None, parts))

    def commands(self, request: Request, with_code: bool) -> str:
        key = "addition_choices" if request.is_addition else "choices"
        return self.reply(request.language, key, request=request, code=f" {request.code}" if with_code else "")

    def _public(self, request: Request) -> Draft | None:
        if not self.is_on_show(request):
            return None
        if request.match:
            key = "addition_heading" if request.is_addition else "comment_heading"
            heading = self.reply(request.language, key, request=request)
            return Draft(heading, request.comment) if request.comment else None
        return request.draft

    def _changes(self, request: Request, before: Draft, now: Draft) -> list[str]:
        old, new = ([self._title(request, draft), *entries(draft.body)] for draft in (before, now))
        added = [entry for entry in new if entry not in old]
        kept = {"", *(entry.label for entry in new)}
        removed = list(dict.fromkeys(entry.label for entry in old if entry.label not in kept))
        status = self.reply(request.language, "state_revised", added=added, removed=removed, **self._values(request))
        return [status, self._plain(request, added, "", BODY_LINES)]

    def _title(self, request: Request, draft: Draft) -> Entry:
        return Entry(self.reply(request.language, "preview_title"), draft.title)

    def _plain(self, request: Request, shown: Sequence[Entry], title: str, lines: int) -> str:
        """A one-line report is its own title, and is not said twice."""
        same = self.reply(request.language, "preview_as_title")
        texts = [
            self._line(request, Entry(entry.label, same) if entry.text in title and entry.text[12:] else entry)
            for entry in shown
        ]
        return "\n".join(packed(texts, lines))

    def _line(self, request: Request, entry: Entry) -> str:
        return self.reply(request.language, "preview_entry", label=entry.label, text=entry.text)

    def _values(self, request: Request) -> dict[str, object]:
        news = without_marks(self.issue_status(request.match, request.language)) if request.match else ""
        return {"request": request, "news": news, "repository": self.repository, "repository_url": self.repository_url}
