"""The command that tries Chaos on a file of cases."""

import asyncio
import sys
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chaos.domain.errors import ChaosError

if TYPE_CHECKING:
    from chaos.app import App
    from chaos.cli.scoring import Played
    from chaos.workflows.quality.pages import Pages
    from chaos.workflows.quality.replay_file import Case
    from chaos.workflows.quality.replaying import Replaying

AgainstOption = Annotated[
    Path | None, typer.Option(metavar="RESULTS", help="An earlier run's output. Exit with 1 if a case got worse.")
]


def replay(
    file: Annotated[Path, typer.Argument(help="JSON lines, each with a `text` or `turns`.")],
    against: AgainstOption = None,
    judge: Annotated[bool, typer.Option("--judge", help="Have the model judge each reply against `expect`.")] = False,
) -> None:
    """Triage each line of a file, keeping no message. Prints one JSON result a line, and scores the replies."""
    from chaos.app import App
    from chaos.cli.output import console
    from chaos.cli.scoring import changes, report, summary_of, warnings
    from chaos.services.model import configured_models
    from chaos.store.replays import Replays
    from chaos.workflows.quality.comparison import read_earlier
    from chaos.workflows.quality.pages import Pages
    from chaos.workflows.quality.replay_file import identities, read_cases

    cases, app, note = read_cases(file), App.load(), console(stderr=True).print
    earlier = read_earlier(against, identities(cases).values()) if against else {}
    if judge and not configured_models(app.settings):
        raise ChaosError("--judge needs a model, and none is set. See docs/models.md.")
    manual = Pages(app.memory)
    played = asyncio.run(_run(app, cases, manual, judge))
    summary = summary_of(played, file.name, judge)
    note(*report(played, summary), sep="\n")
    if against:
        found = changes(played, earlier, manual, judge)
        note("", *(f"{change}: {line}" for change, lines in found.items() for line in lines), sep="\n")
        note(f"against {against}: " + ", ".join(f"{len(lines)} {change}" for change, lines in reversed(found.items())))
    for warning in warnings(played):
        note(warning, style="bold red")
    if summary.unscored < len(played):
        Replays(app.database).keep(summary)
    if found["worse"] if against else any(each.score.outcome == "failed" for each in played):
        raise typer.Exit(1)


async def _run(app: "App", cases: dict[int, "Case"], manual: "Pages", is_judged: bool) -> list["Played"]:
    from chaos.cli.indexing import index_with_progress
    from chaos.workflows.quality.replaying import Replaying

    async with app.conversations(stand_in=None) as conversations:  # The figures must be those of `listen`.
        await asyncio.to_thread(index_with_progress, app)
        return await _play(app, Replaying(conversations, manual, is_judged), cases)


async def _play(app: "App", replaying: "Replaying", cases: dict[int, "Case"]) -> list["Played"]:
    """Each result is printed once those before it are, so an interrupted run keeps its start."""
    from chaos.cli.output import print_json
    from chaos.cli.progress import progress
    from chaos.cli.scoring import Played, brief
    from chaos.workflows.quality.replay_file import identities

    slots, names, finished = asyncio.Semaphore(app.settings.concurrent_runs), identities(cases), count(1)

    async def play(line: int, case: "Case") -> Played:
        async with slots:
            replies, score = await replaying.play(case)
        show(next(finished), len(cases))
        text = " → ".join(brief(app.mask(each)) for each in case.messages)
        return Played(line, names[line], case, text, replies, score._replace(reason=brief(app.mask(score.reason))))

    # On a terminal the results show the progress themselves, and a bar would be drawn over them.
    with nullcontext((None, lambda *_: None)) if sys.stdout.isatty() else progress("Replaying") as (_, show):
        show(0, len(cases))
        tasks = [asyncio.create_task(play(line, case)) for line, case in cases.items()]
        for task in tasks:
            print_json((await task).as_json(app.launcher.sandboxed))
    return [task.result() for task in tasks]
