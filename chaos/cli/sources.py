"""What `import` and `sync` do with folders and sites, and what they say of it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

import typer

from chaos.app import App
from chaos.cli.output import console
from chaos.cli.progress import Show, progress
from chaos.domain.errors import ChaosError
from chaos.domain.text import well_formed
from chaos.knowledge.importers.documents import UNPUBLISHED, import_documents
from chaos.knowledge.importers.entries import ImportedEntries
from chaos.knowledge.importers.following import Following, changes
from chaos.knowledge.importers.outcome import Outcome
from chaos.knowledge.importers.web.addresses import is_address, public


def imported(
    app: App,
    typed: Sequence[str],
    url: str | None,
    generator: str,
    allow_contacts: bool,
    exclude: Sequence[str],
    replaces: bool,
    show: Show,
) -> Iterator[Outcome]:
    for address in filter(is_address, typed):
        public(address)  # A mistyped address is refused before anything is imported.
    base = url and _base(app, url)
    for are_sites, group in groupby(typed, is_address):
        if are_sites:
            from chaos.knowledge.importers.sites import import_site

            for address in group:
                yield from import_site(address, ImportedEntries(app.memory), show, exclude, replaces)
        else:
            yield from import_documents(list(map(Path, group)), app.memory, base, generator, allow_contacts, exclude)


def drop(app: App, typed: Sequence[str], with_entries: bool) -> None:
    following = Following(app.memory)
    for source in typed:
        name = public(source) if is_address(source) else source
        origins = following.unfollow(source)
        outcomes = list(following.remove(source)) if with_entries else []
        for origin in origins:
            console().print(well_formed(f"{origin} is no longer followed."))
        for outcome in outcomes:
            warn(app, outcome)
        if not (origins or outcomes):
            followed = ", ".join(each.origin for each in following.sources()) or "nothing"
            raise ChaosError(well_formed(app.mask(f"{name} is not among the imports. Chaos follows {followed}.")))
        if with_entries:
            app.memory.reindex(None)
            console().print(well_formed(f"{name}: documents removed: {changes(outcomes)['removed']}"))
        if any(outcome.error for outcome in outcomes):
            raise typer.Exit(1)


def refresh(app: App) -> None:
    following, failed = Following(app.memory), []
    for source in following.sources():
        with progress("Reading") as (_, show):
            outcomes = following.refresh(source, show)
        for outcome in outcomes:
            is_as_before = not outcome.change and bool(outcome.count or outcome.passed_over == UNPUBLISHED)
            warn(app, outcome, notes=not is_as_before)
        counts = ", ".join(f"{name}: {count}" for name, count in changes(outcomes).items())
        console().print(well_formed(f"{source.origin}: documents {counts}"))
        failed += [source.origin] if any(outcome.error for outcome in outcomes) else []
    if failed:
        advice = "If it is gone for good, run `chaos import --unfollow` or `--remove` on it."
        raise ChaosError(well_formed(f"Not all of {', '.join(failed)} could be read. {advice}"))


def warn(app: App, outcome: Outcome, notes: bool = True, print_line: Callable[[str], None] | None = None) -> None:
    lines = {
        "error": [outcome.error],
        "waiting": [outcome.waiting],
        "conflict": outcome.conflicts,
        "note": outcome.notes if notes else (),
    }
    for kind, texts in lines.items():
        for text in filter(None, texts):
            (print_line or console(stderr=True).print)(well_formed(app.mask(f"{kind}: {outcome.path}: {text}")))


def _base(app: App, url: str) -> str:
    base = public(url).removesuffix("/index.html").rstrip("/") + "/"
    if "#/" in url:
        # Docsify puts a page's path after the `#`.
        base += "#" + quote(url.strip().partition("#")[2].partition("?")[0], safe="/%").rstrip("/") + "/"
    if app.mask(base) != base:
        raise ChaosError("The path of --url holds a key, which every link would show.")
    if "@" in url.split("/")[2] or "?" in url:
        console(stderr=True).print(f"note: Links leave out the login or query of --url, and start with {base}")
    return base
