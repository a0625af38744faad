"""Answer a question that Chaos could not, or correct an answer that was marked wrong."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from aiohttp import web

from chaos.console.dependencies import Dependencies
from chaos.console.forms import field, number, ticked
from chaos.console.pages import Pages, redirect
from chaos.domain.errors import ChaosError, Refusal
from chaos.domain.evidence import MemoryHit
from chaos.store.chats import Chats
from chaos.store.needs import Needs
from chaos.store.reports import Reports, StoredReport
from chaos.store.runs import Runs

LONGEST_ANSWER = 4000
LISTED = 100
"""The other questions with which one can be merged."""


@dataclass(frozen=True)
class AnswerForm:
    """Who waits for an answer, and what is ticked and typed."""

    number: int
    askers: list[StoredReport]
    labels: Mapping[str, object]
    wrong_entries: dict[str, MemoryHit]
    chosen: list[int]
    retire: list[str]
    text: str = ""

    @property
    def told(self) -> int:
        return len({each.person for each in self.askers if each.origin and each.seq in self.chosen})


def answer_form(deps: Dependencies, seq: int) -> AnswerForm:
    """It blocks. The answer to a private question may be personal, so at first no users' group is ticked for it."""
    askers = deps.questions.askers(seq)
    private = [each for each in askers if deps.questions.private_chat(each)]
    chosen = private if any(each.seq == seq for each in private) else askers
    labels = Chats(deps.database).labels(each.origin.chat for each in askers if each.origin)
    wrong = deps.questions.wrong_entries(askers)
    return AnswerForm(seq, askers, labels, wrong, [each.seq or 0 for each in chosen], list(wrong))


class QuestionPages:
    def __init__(self, deps: Dependencies, pages: Pages) -> None:
        self._deps = deps
        self._pages = pages

    def routes(self) -> list[web.RouteDef]:
        path = "/questions/{number:[0-9]{1,18}}"
        return [web.get(path, self._show), web.post(path, self._act)]

    async def _show(self, request: web.Request, error: ChaosError | str = "", **typed: Any) -> web.Response:
        wanted, database = int(request.match_info["number"]), self._deps.database

        def read() -> dict[str, object]:
            form = replace(answer_form(self._deps, wanted), **typed)
            leading = [int(each.key) for each in Needs(database).all() if each.kind in ("answers", "corrections")]
            found = filter(None, map(Reports(database).question, sorted(leading, reverse=True)[:LISTED]))
            return {
                "record": Runs(database).get(wanted),
                "form": form,
                "others": [each for each in found if each not in form.askers],
            }

        values = await asyncio.to_thread(read) | {"number": wanted, "error": error}
        return self._pages.render(request, "question", 400 if error else 200, **values)

    async def _act(self, request: web.Request) -> web.Response:
        wanted, deps = int(request.match_info["number"]), self._deps
        action, text = await field(request, "action"), (await field(request, "text")).replace("\r\n", "\n")
        chosen, retire = list(map(number, await ticked(request, "asker"))), await ticked(request, "retire")
        try:
            if action in ("merge", "split"):
                other = number(await field(request, "other")) if action == "merge" else None
                await deps.commit(partial(self._regroup, wanted, chosen, other))
                return redirect(f"/questions/{wanted if other else chosen[0]}?done=questions_{action}")
            if len(text) > LONGEST_ANSWER:
                raise Refusal("The answer is too long for a chat.", "long_answer", limit=LONGEST_ANSWER)
            if not action:  # Nothing was offered to tick.
                form = await asyncio.to_thread(answer_form, deps, wanted)
                chosen, retire = form.chosen, form.retire
            if await deps.commit(partial(deps.questions.answer, wanted, deps.mask(text), chosen, retire)) is None:
                raise Refusal("The question is not open.", "question_closed")
        except ChaosError as error:
            return await self._show(request, error, text=text, chosen=chosen, retire=retire)
        return redirect("/needs?done=answered")

    def _regroup(self, wanted: int, chosen: list[int], other: int | None) -> None:
        """Merge with another question, or else split the chosen ones off."""
        askers, theirs = self._deps.questions.askers(wanted), self._deps.questions.askers(other or wanted)
        if not (askers and theirs):
            raise Refusal("The question is not open.", "question_closed")
        if other:
            self._deps.problems.merge([askers[0].problem, theirs[0].problem])
        else:
            self._deps.problems.split(askers[0].problem, [each.id for each in askers if each.seq in chosen])
