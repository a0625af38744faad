"""The commands with which a maintainer looks after problems."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from chaos.domain.errors import ChaosError

if TYPE_CHECKING:
    from chaos.app import App
    from chaos.workflows.maintainers.problems import Said

commands = typer.Typer(help="See what people report, grouped into problems, and act on it.", no_args_is_help=True)

LINES = 100
ACTOR = "command line"

Name = Annotated[str, typer.Argument(metavar="PROBLEM", help="A problem's number, such as P12.")]


def _number(name: str, letter: str = "P") -> int:
    digits = name.upper().removeprefix(letter)
    if not (digits.isdecimal() and len(digits) < 10):
        raise typer.BadParameter(f"{name} is not a number such as {letter}12")
    return int(digits)


@contextmanager
def _app() -> Iterator["App"]:
    from chaos.app import App
    from chaos.workflows.maintainers.problems import ProblemError

    app = App.load_existing()
    try:
        yield app
    except ProblemError as error:
        raise ChaosError(error.said.text(app.wording, "en")) from None


def _print(app: "App", said: "Said") -> None:
    from chaos.cli.output import console

    console().print(said.text(app.wording, "en"))


@commands.command("list")
def list_problems(
    days: Annotated[int, typer.Option(metavar="N", min=1, max=3650, help="How many days to look back.")] = 30,
    json: Annotated[bool, typer.Option("--json", help="Print the list as JSON.")] = False,
) -> None:
    """List problems and the gaps in the manual, those with the most people first."""
    from chaos.cli.output import print_json

    with _app() as app:
        said = app.problems.listed(days, LINES)
        if json:
            print_json(said.values)
        else:
            _print(app, said)


@commands.command()
def show(name: Name) -> None:
    """Show a problem's reports, masked."""
    with _app() as app:
        _print(app, app.problems.shown(_number(name), 10 * LINES))


@commands.command()
def merge(names: Annotated[list[str], typer.Argument(metavar="PROBLEM...", help="Two or more.")]) -> None:
    """Make one problem of several. If one has an issue, the others' reporters are told of it."""
    with _app() as app:
        with app.database.transaction():
            said = app.problems.merge(list(map(_number, names)))
        _print(app, said)


@commands.command()
def split(
    name: Name,
    reports: Annotated[list[str], typer.Argument(metavar="REPORT...", help="As `show` numbers them, such as R7.")],
) -> None:
    """Move some of a problem's reports to a new problem."""
    with _app() as app:
        with app.database.transaction():
            said = app.problems.split(_number(name), [_number(each, "R") for each in reports])
        _print(app, said)


@commands.command()
def dismiss(name: Name) -> None:
    """Keep a problem, and later reports of it, out of lists and alerts."""
    with _app() as app:
        _print(app, app.problems.dismiss(_number(name)))


@commands.command()
def reopen(name: Name) -> None:
    """List a dismissed problem again."""
    with _app() as app:
        _print(app, app.problems.dismiss(_number(name), False))


@commands.command()
def link(name: Name, issue: Annotated[str, typer.Argument(metavar="ISSUE", help="The issue's number.")]) -> None:
    """Link a problem to an issue. Its reporters are told, and hear what becomes of it."""
    number, issue = _number(name), issue.lstrip("#")
    with _app() as app:
        with suppress(ChaosError, ValueError):  # An imported issue may have any id.
            app.look_up_issue(int(issue))
        with app.database.transaction():
            said = app.problems.link(number, issue, ACTOR)
        _print(app, said)


@commands.command()
def unlink(name: Name) -> None:
    """Undo a wrong link. The problem's reporters no longer follow that issue."""
    with _app() as app:
        with app.database.transaction():
            said = app.problems.unlink(_number(name))
        _print(app, said)


@commands.command()
def file(
    name: Name,
    title: Annotated[str, typer.Option(metavar="TEXT", help="The issue's title.")],
    summary: Annotated[str, typer.Option(metavar="TEXT", help="The problem, in your own words.")] = "",
) -> None:
    """Preview an issue with your summary and the count, and file it. Its reporters are told."""
    from chaos.cli.output import console
    from chaos.domain.requests import State
    from chaos.platforms.terminal import typed

    number = _number(name)
    with _app() as app:
        request = app.problem_filing.draft(number, typed(title, "problems"), app.mask(title), app.mask(summary))
        console().print(f"{request.draft.title}\n\n{request.draft.body}\n")
        if not typer.confirm(f"Publish this in {app.settings.target_repo}?"):
            raise ChaosError("Nothing was filed.")
        with app.database.transaction():
            app.problem_filing.confirm(number, request, ACTOR)
        asyncio.run(app.silent_filing.file(request.id))
        request = app.ledger.named(request.id)
        if request.state != State.ISSUE_CREATED:
            is_waiting = request.state == State.CREATING_ISSUE
            status = app.views.say(request, "github_down") if is_waiting else app.views.status(request)
            values = {"number": number, "request": request, "status": status}
            raise ChaosError(app.wording.render("maintainers/en/not_filed", **values))
        console().print(f"P{number} is filed: {request.issue_url}")
