"""The commands that give Chaos something to know."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chaos.knowledge.importers.outcome import Outcome

if TYPE_CHECKING:
    from chaos.app import App


def import_files(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    issues: Annotated[bool, typer.Option("--issues", help="The files hold issues, as JSON or JSON lines.")] = False,
) -> None:
    """Import documents into memory, or known issues. Importing again replaces.

    Documents are Markdown, text, HTML, PDF and DOCX files, and FAQ tables in CSV, TSV or XLSX.
    """
    from chaos.app import App
    from chaos.cli.output import console
    from chaos.knowledge.importers.documents import import_documents
    from chaos.knowledge.importers.issues import import_issues

    app = App.load()
    outcomes = import_issues(paths, app.issues, app.mask) if issues else import_documents(paths, app.memory)
    unit = ("issue", "issues") if issues else ("entry", "entries")
    done = _follow(app, outcomes, unit)
    if any(outcome.count for outcome in done):
        notes = console(stderr=True)
        with notes.status("Indexing") if notes.is_terminal else nullcontext():
            _build_index(app, issues)
    console().print(_summary(done, unit))
    if any(outcome.error for outcome in done):
        raise typer.Exit(1)


def _follow(app: "App", outcomes: Iterable[Outcome], unit: tuple[str, str]) -> list[Outcome]:
    """Run the import, with a line for each file and, on a terminal, a bar below them."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    from chaos.cli.output import console
    from chaos.domain.text import well_formed

    out, notes = console(), console(stderr=True)
    columns = "Importing", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    done = []
    with Progress(
        *columns, console=notes, transient=True, disable=not notes.is_terminal, redirect_stdout=False
    ) as progress:
        bar = progress.add_task("", total=None)
        # Only the bar's own console can print above it.
        results = notes if out.is_terminal and notes.is_terminal else out
        for outcome in outcomes:
            done.append(outcome)
            progress.update(bar, advance=1, total=outcome.total)
            if outcome.error:
                notes.print(well_formed(app.mask(f"error: {outcome.path}: {outcome.error}")))
            elif not outcome.passed_over:
                results.print(well_formed(f"{outcome.path}: {_counted(outcome.count, *unit)}"))
            for note in outcome.notes:
                notes.print(well_formed(app.mask(f"note: {outcome.path}: {note}")))
    return done


def _build_index(app: "App", issues: bool) -> None:
    """A search builds and saves the index, which the first message would otherwise wait for."""
    from chaos.knowledge.issues import KnownIssues

    if issues:
        KnownIssues(app.issues, app.home).search("index")
    else:
        app.memory.search("index", "import")


def _summary(outcomes: Sequence[Outcome], unit: tuple[str, str]) -> str:
    from chaos.domain.text import well_formed

    counts = [outcome.count for outcome in outcomes if not (outcome.error or outcome.passed_over)]
    parts = [f"Imported {_counted(sum(counts), *unit)} from {_counted(len(counts), 'file', 'files')}."]
    if failed := sum(bool(outcome.error) for outcome in outcomes):
        parts.append(f"{failed} failed.")
    if kinds := Counter(outcome.passed_over for outcome in outcomes if outcome.passed_over):
        detail = ", ".join(f"{kind}: {count}" for kind, count in kinds.most_common())
        parts.append(f"{kinds.total()} passed over and not read ({detail}).")
    return well_formed(" ".join(parts))


def _counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"
