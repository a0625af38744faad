"""The commands that give Chaos something to know."""

from pathlib import Path
from typing import Annotated

import typer


def import_files(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    issues: Annotated[bool, typer.Option("--issues", help="The files hold issues, as JSON or JSON lines.")] = False,
) -> None:
    """Import documents into memory, or known issues. Importing again replaces."""
    from chaos.app import App
    from chaos.cli.output import console
    from chaos.knowledge.importers.documents import import_documents
    from chaos.knowledge.importers.issues import import_issues

    app, out, notes = App.load(), console(), console(stderr=True)
    outcomes = import_issues(paths, app.issues, app.mask) if issues else import_documents(paths, app.memory)
    one, many = ("issue", "issues") if issues else ("entry", "entries")
    failed = False
    for outcome in outcomes:
        if outcome.error:
            failed = True
            notes.print(f"error: {outcome.path}: {outcome.error}")
        else:
            out.print(f"{outcome.path}: {outcome.count} {one if outcome.count == 1 else many}")
    if failed:
        raise typer.Exit(1)
