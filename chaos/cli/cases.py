"""The command that makes a file of cases for `replay`."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum, auto
from statistics import mode
from typing import TYPE_CHECKING, Annotated

import typer

from chaos.domain.errors import ChaosError

if TYPE_CHECKING:
    from chaos.app import App
    from chaos.domain.evidence import MemoryHit
    from chaos.workflows.quality.case_lines import Line
    from chaos.workflows.quality.written_cases import Written

_ORIGINS = ("corrected", "marked", "solved", "duplicate", "model-written")
_NO_CASES = (
    "There are no cases in {}. Mark answers in the console, answer open questions, mirror the tracker with "
    "`chaos sync`, or import a manual and set a chat model."
)


class Language(StrEnum):
    ZH = auto()
    EN = auto()


def cases(
    written: Annotated[int, typer.Option(min=0, max=1000, help="The most questions for a model to write.")] = 30,
    language: Annotated[
        Language | None, typer.Option(help="Of those questions. By default the groups', or else the manual's.")
    ] = None,
) -> None:
    """Print lines for `replay`, made from this home's history, tracker and manual. Personal details are masked."""
    from chaos.app import App
    from chaos.cli.output import console, print_json
    from chaos.workflows.quality.case_lines import distinct

    app, say = App.load(), console(stderr=True).print
    app.memory.reindex(None)
    manual = [hit for page in app.memory.manual.pages for hit in page]
    recorded = _recorded(app, manual)
    by_model, faults = asyncio.run(_written(app, manual, written, language)) if written else ([], [])
    if not ((lines := distinct([*recorded, *by_model])) or faults):
        raise ChaosError(_NO_CASES.format(app.home.root))
    for line in lines:
        print_json(line)
    counts = Counter(line["origin"] for line in lines)
    say(f"Cases: {len(lines)} ({', '.join(f'{counts[origin]} {origin}' for origin in _ORIGINS)})")
    if judged := sum(line.keys().isdisjoint({"pages", "relevant", "answer"}) for line in lines):
        say(f"Scored only by `replay --judge`, since they name no page or issue: {judged}")
    if faults:
        raise ChaosError(f"Model-written questions are missing, and the other cases were printed. {faults[0]}")


def _recorded(app: "App", manual: Sequence["MemoryHit"]) -> list["Line"]:
    from chaos.store.history import History
    from chaos.store.marks import Marks
    from chaos.store.runs import Runs
    from chaos.workflows.quality.case_duplicates import duplicate_cases
    from chaos.workflows.quality.case_history import HistoryCases

    history = History(app.database)
    stores = history, Runs(app.database), app.messages, Marks(app.database).all()
    said = HistoryCases(*stores, app.memory, manual, app.settings, app.wording).lines()
    return [*said, *duplicate_cases(history, app.issues, app.mask)]


async def _written(app: "App", manual: Sequence["MemoryHit"], most: int, chosen: Language | None) -> "Written":
    from chaos.cli.output import console
    from chaos.cli.progress import progress
    from chaos.domain.text import language_of
    from chaos.services.model import configured_models
    from chaos.store.history import History
    from chaos.workflows.quality.written_cases import Written, sample, write_cases

    if not (manual and configured_models(app.settings)):
        why = "no chat model is set" if manual else "no manual is imported"
        console(stderr=True).print(f"note: Model-written questions were skipped, since {why}.")
        return Written([], [])
    language = chosen or mode(History(app.database).languages() or [language_of(hit.text) for hit in manual])
    async with app.triage(None) as triage:
        with progress("Writing questions") as (_, show):
            return await write_cases(triage.proposer, sample(manual, language, most), language, show)
