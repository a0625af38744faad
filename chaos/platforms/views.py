"""A request in words. Cards and text show the same stored state, and nothing else."""

from dataclasses import dataclass

from chaos.config.wording import Wording
from chaos.domain.requests import Request, State
from chaos.domain.standing import Standing
from chaos.domain.text import Language
from chaos.domain.verdict import Draft

_SAYS_IT_ALL = ("draft_withdrawn", "issue_gone")


@dataclass(frozen=True)
class Views:
    wording: Wording
    repository: str
    repository_url: str

    def status(self, request: Request) -> str:
        """Where the request stands, and why."""
        keys = [f"reason_{request.reason}"] if request.reason else []
        if request.state == State.OFFERED and request.match:
            keys.append("state_matched")
        elif request.reason not in _SAYS_IT_ALL:
            keys.append(f"state_{request.state}")
        news = self.standing(request.match, request.language) if request.match else ""
        values = {"request": request, "repository": self.repository, "repository_url": self.repository_url}
        return "\n".join(self.wording.say(request.language, key, news=news, **values) for key in keys)

    def standing(self, standing: Standing, language: Language) -> str:
        return self.wording.say(language, f"standing_{standing.stage}", standing=standing)

    def is_on_show(self, request: Request) -> bool:
        """The words of a withheld or dropped draft are not repeated in its chat."""
        return request.state not in (State.WITHHELD, State.CANCELLED, State.EXPIRED)

    def shown(self, request: Request) -> Draft | None:
        """The text that a choice would publish or has published."""
        if not self.is_on_show(request):
            return None
        if request.match:
            heading = self.wording.say(request.language, "comment_heading", request=request)
            return Draft(heading, request.comment) if request.comment else None
        return request.draft

    def wanted(self, request: Request) -> str:
        """The question for what the draft lacks."""
        if request.state != State.OFFERED or request.match:
            return ""
        return self.wording.say(request.language, "wanted", missing=request.missing, request=request)

    def as_text(self, request: Request, with_code: bool = False) -> str:
        """The whole view, with the choices as commands. `with_code` is for someone who has several requests open."""
        parts = [self.status(request)]
        if request.state == State.OFFERED and (shown := self.shown(request)):
            parts += [f"──────\n{shown.title}\n\n{shown.body}\n──────", self.wanted(request)]
        if request.choices:
            parts.append(self.commands(request, with_code))
        return "\n".join(filter(None, parts))

    def commands(self, request: Request, with_code: bool) -> str:
        return self.wording.say(
            request.language, "choices", request=request, code=f" {request.code}" if with_code else ""
        )
