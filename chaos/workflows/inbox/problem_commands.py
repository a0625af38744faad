"""`/digest` and `/problems`. They quote other chats, so they answer only where maintainers alone can read."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.commands import Command, ProblemCommand, problem_command
from chaos.domain.errors import ChaosError
from chaos.domain.markdown import code_span
from chaos.domain.messages import Message
from chaos.store.activity import Activity
from chaos.workflows.maintainers.digest import LINES_IN_A_CHAT, template_values
from chaos.workflows.maintainers.problems import ProblemError, Problems, Said
from chaos.workflows.requests.problem_filing import ProblemFiling

LISTED = 10
LISTED_DAYS = 30


@dataclass(frozen=True)
class ProblemCommands:
    settings: Settings
    problems: Problems
    filing: ProblemFiling
    activity: Activity
    wording: Wording
    look_up: Callable[[int], object]
    """Fetches one issue afresh. It blocks."""

    async def begin(self, command: Command, message: Message) -> Callable[[], str]:
        """Call the result in the transaction that marks the message answered."""
        given = problem_command(command.argument)
        if command.name == "problems" and given.verb == "link" and len(given.numbers) == 2:
            with suppress(ChaosError):  # The maintainer may have opened the issue a moment ago.
                await asyncio.to_thread(self.look_up, given.numbers[1])

        def finish() -> str:
            try:
                said = self._digest(command) if command.name == "digest" else self._run(given, message)
            except ProblemError as error:
                said = error.said
            return said.text(self.wording, self.settings.maintainers_language, code_span)

        return finish

    def _digest(self, command: Command) -> Said:
        days, now = max(int(re.sub(r"\D", "", command.word) or 1), 1), time.time()
        return Said("digest", template_values(self.activity.digest(now - days * 24 * 3600, now, LINES_IN_A_CHAT)))

    def _run(self, given: ProblemCommand, message: Message) -> Said:
        problems = self.problems
        match given.verb, given.numbers:
            case "", []:
                return problems.listed(LISTED_DAYS, LISTED)
            case "", [number]:
                return problems.shown(number, 2 * LISTED)
            case "merge", [_, _, *_]:
                return problems.merge(given.numbers)
            case "split", [number, *reports]:
                return problems.split(number, reports)
            case "dismiss" | "reopen", [number]:
                return problems.dismiss(number, given.verb == "dismiss")
            case "link", [number, issue]:
                return problems.link(number, str(issue), message.sender)
            case "unlink", [number]:
                return problems.unlink(number)
            case "file", [number]:
                title, _, summary = given.text.partition("\n")
                request = self.filing.draft(number, message, title.strip(), summary.strip())
                self.filing.start(number, request, message.sender)
                return Said("problem_drafted", {"number": number, "code": request.code})
        return Said("problems_help", {})
