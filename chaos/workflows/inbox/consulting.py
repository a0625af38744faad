"""Answer another program. It brings its own conversation, so nothing is stored that a later caller could be shown."""

import asyncio
import logging
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from chaos.domain.chatter import plain_chatter
from chaos.domain.choices import asks_for_draft, typed_choice
from chaos.domain.commands import typed_command
from chaos.domain.context import Context
from chaos.domain.language import language_shown
from chaos.domain.messages import Chat, Message, check_text
from chaos.domain.platforms import API
from chaos.domain.text import Language, clip, well_formed
from chaos.domain.turns import Turn, TurnRecord
from chaos.domain.verdict import Run, Verdict
from chaos.knowledge.search.substance import is_echo, points_back
from chaos.platforms.views import Views
from chaos.store.messages import pseudonym
from chaos.workflows.inbox.context import CONTEXT_TURNS
from chaos.workflows.inbox.conversation import Conversations
from chaos.workflows.inbox.results import Outcome, verdict_of
from chaos.workflows.triage.checking import REPLY_CHARACTERS

log = logging.getLogger(__name__)

CHAT = Chat(API, "", "direct", "callers")
"""It has no memory and no archive, so its callers see only what every chat sees."""


@dataclass(frozen=True)
class Question:
    text: str
    caller: str = ""
    """Whose hourly budget it spends."""
    earlier: Sequence[tuple[str, str]] = ()
    """What the person said before and what they were answered, oldest first."""
    has_images: bool = False

    def __post_init__(self) -> None:
        check_text(self.text)

    @property
    def message(self) -> Message:
        """A caller's id may be an e-mail address."""
        return Message(CHAT, uuid.uuid4().hex, pseudonym(well_formed(self.caller)), "", self.text, time.time())


@dataclass(frozen=True)
class Consulting:
    conversations: Conversations

    async def answer(self, question: Question) -> tuple[Verdict, Run]:
        context = await asyncio.to_thread(self._context, question)
        ending, text = _Ending(context, self.conversations.views), context.message.text
        if asks_for_draft(text, "ask") or (
            text.startswith(("/", "／")) and (typed_command(text) or typed_choice(text))
        ):
            return Verdict("chatter", ending.no_commands(), "builtin"), Run()
        outcomes, run = await self.conversations.consult(context)
        verdict = ending.of(outcomes, run, self.conversations.mark(context, run), question.has_images)
        facts = {"intent": verdict.intent, "route": run.route, "steps": run.steps, "tokens": run.tokens}
        log.info("answered", extra={"chat": CHAT.address, **facts, "seconds": round(run.seconds, 3)})
        return verdict, run

    def _context(self, question: Question) -> Context:
        message, turns = question.message.masked(self.conversations.mask), list[Turn]()
        language = None
        for seq, (asked, reply) in enumerate(question.earlier[-CONTEXT_TURNS:], 1):
            text = self._masked_start(asked)
            language = language_shown(text, is_first=language is None) or language
            # No request is ever open, so each subject goes on as a question does: the next answer, then the tracker.
            follows_up = points_back(text) or is_echo(text)
            intent = "chatter" if plain_chatter(text) else "follow_up" if follows_up else "question"
            turn = Turn(text, self._masked_start(reply), intent, language or "en", seq, message.sent_at + seq, own=text)
            turns.append(replace(turn, sender_id=message.sender_id, record=TurnRecord(asked="try")))
        language = language_shown(message.text, is_first=language is None) or language
        return Context(replace(message, conversation_language=language), tuple(turns), asked="try" if turns else "")

    def _masked_start(self, text: str) -> str:
        """The first cut bounds the work of masking; a key that it splits falls to the second."""
        return clip(self.conversations.mask(well_formed(text[: 8 * REPLY_CHARACTERS])).strip(), REPLY_CHARACTERS)


@dataclass(frozen=True)
class _Ending:
    """Where a chat would be shown a draft, a caller is told where to report. No I/O."""

    context: Context
    views: Views

    def of(self, outcomes: Sequence[Outcome], run: Run, mark: str, has_images: bool) -> Verdict:
        """The way out that a chat is given, a maintainer or a command, is not open to a caller."""
        for_callers = [each._replace(decision=replace(each.decision, way_out="")) for each in outcomes]
        verdict = verdict_of(for_callers, run, mark)
        if verdict.withheld:
            return replace(verdict, reply=self._say("api_vulnerability"))
        parts = [verdict.reply, self._say("cannot_see_images") if has_images else ""]
        if ended := [each for each in outcomes if each.decision.way_out or (each.request and not each.request.held)]:
            parts.append(self._where_to_report(all(each.reading.issue for each in ended)))
        return replace(verdict, reply="\n\n".join(filter(None, parts)))

    def no_commands(self) -> str:
        return f"{self._say('api_no_commands')}\n\n{self._where_to_report(has_match=False)}"

    def _where_to_report(self, has_match: bool) -> str:
        """The details of a vulnerability may look like any bug, and must not be sent to the public tracker."""
        url = self.views.repository_url
        warnings = [self.views.reply(each, "api_vulnerability", repository_url=url) for each in get_args(Language)]
        if any(warning in turn.reply for warning in warnings for turn in self.context.turns):
            return self._say("api_vulnerability")
        return self._say("api_report", has_match=has_match)

    def _say(self, key: str, **values: object) -> str:
        return self.views.reply(self.context.message.language, key, repository_url=self.views.repository_url, **values)
