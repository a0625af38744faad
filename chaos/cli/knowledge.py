"""The commands that give Chaos something to know."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chaos.knowledge.importers.outcome import Outcome
from chaos.knowledge.importers.web.addresses import is_address
from chaos.knowledge.importers.web.links.names import Generator

if TYPE_CHECKING:
    from chaos.app import App


def import_files(
    paths: Annotated[list[str], typer.Argument(metavar="PATH|URL...", help="Files, folders or sites.")],
    issues: Annotated[bool, typer.Option("--issues", help="The files hold issues, as JSON or JSON lines.")] = False,
    url: Annotated[
        str | None, typer.Option(metavar="BASE", help="Where the folder, or a file's folder, is published.")
    ] = None,
    generator: Annotated[
        Generator | None, typer.Option(help="What publishes it, for anchors and unlisted pages.")
    ] = None,
    allow_contacts: Annotated[
        bool, typer.Option("--allow-contacts", help="Let users learn the contact details that these files hold.")
    ] = False,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Leave out these pages, in refreshes too. May be repeated.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Accept that most of the earlier text goes.")] = False,
    unfollow: Annotated[bool, typer.Option("--unfollow", help="Stop refreshing these; keep their entries.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Stop refreshing these; remove their entries.")] = False,
) -> None:
    """Import documents or a documentation site into memory, or known issues. `sync` refreshes folders and sites.

    Documents are Markdown, MDX, reStructuredText, text, HTML, PDF and DOCX files, and tables in CSV, TSV or XLSX.
    """
    from chaos.app import App
    from chaos.cli import sources
    from chaos.cli.indexing import index_with_progress
    from chaos.cli.output import console
    from chaos.cli.progress import progress
    from chaos.knowledge.importers.issues import import_issues

    if sum((issues, url is not None, unfollow, remove)) > 1:
        raise typer.BadParameter("Give only one of --issues, --url, --unfollow and --remove.")
    if (issues or url is not None) and any(map(is_address, paths)):
        raise typer.BadParameter("--issues and --url go with files and folders, not with a site's address.")
    if generator and not url:
        raise typer.BadParameter("--generator needs --url.")
    if exclude and (issues or unfollow or remove or any(map(os.path.isfile, paths))):
        raise typer.BadParameter("--exclude goes with an import of folders or sites. Put quotes around a GLOB.")
    app = App.load()
    if unfollow or remove:
        sources.drop(app, paths, with_entries=remove)
        return
    unit = ("issue", "issues") if issues else ("entry", "entries")
    with progress("Importing") as (note, show):
        if issues:
            outcomes = import_issues(list(map(Path, paths)), app.issues, app.mask)
        else:
            outcomes = sources.imported(app, paths, url, generator or "", allow_contacts, exclude or (), replace, show)
        done = _follow(app, outcomes, unit, note, show)
    if any(outcome.count or outcome.change for outcome in done):
        index_with_progress(app)
    console().print(_summary(done, unit))
    if any(outcome.error for outcome in done):
        raise typer.Exit(1)


def _follow(
    app: "App",
    outcomes: Iterable[Outcome],
    unit: tuple[str, str],
    note: Callable[[str], None],
    show: Callable[[int, int], None],
) -> list[Outcome]:
    """Run the import, with a line for each file."""
    from chaos.cli.output import console
    from chaos.cli.sources import warn
    from chaos.domain.text import well_formed

    out = console()
    say = note if out.is_terminal and console(stderr=True).is_terminal else out.print
    done = []
    for outcome in outcomes:
        done.append(outcome)
        if outcome.total:
            show(min(len(done), outcome.total), outcome.total)
        if outcome.change == "removed":
            say(well_formed(f"{outcome.path}: removed"))
        elif outcome.is_document and not (outcome.error or outcome.passed_over):
            say(well_formed(f"{outcome.path}: {_counted(outcome.count, *unit)}{outcome.url and f', {outcome.url}'}"))
        warn(app, outcome, print_line=note)
    return done


def _summary(outcomes: Sequence[Outcome], unit: tuple[str, str]) -> str:
    from chaos.domain.text import well_formed

    counts = [each.count for each in outcomes if each.is_document and not (each.error or each.passed_over)]
    noun = "page" if all(is_address(str(outcome.path)) for outcome in outcomes) else "file"
    parts = [f"Imported {_counted(sum(counts), *unit)} from {_counted(len(counts), noun, f'{noun}s')}."]
    if removed := sum(outcome.change == "removed" for outcome in outcomes):
        parts.append(f"{removed} removed.")
    if waiting := sum(bool(outcome.waiting) for outcome in outcomes):
        parts.append(f"{_counted(waiting, 'file waits', 'files wait')} for your consent.")
    if failed := sum(bool(outcome.error) for outcome in outcomes):
        parts.append(f"{failed} failed.")
    if kinds := Counter(outcome.passed_over for outcome in outcomes if outcome.passed_over):
        detail = ", ".join(f"{kind}: {count}" for kind, count in kinds.most_common())
        parts.append(f"{kinds.total()} passed over and not read ({detail}).")
    return well_formed(" ".join(parts))


def _counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"
