"""The commands with which a maintainer inspects, corrects and tidies memory."""

import asyncio
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from chaos.app import App
    from chaos.knowledge.memory.catalogue import Item
    from chaos.knowledge.memory.curation import Curation
    from chaos.knowledge.memory.overlaps import Note
    from chaos.workflows.learning.consolidating import Plan

_HITS = 10

commands = typer.Typer(help="Inspect what Chaos knows, and approve or forget it.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="An entry's or a passage's id, as `list` and `search` show it.")]


def _curation() -> "Curation":
    from chaos.app import App
    from chaos.knowledge.memory.curation import Curation

    return Curation(App.load().memory)


def _say(text: str, stderr: bool = False) -> None:
    from chaos.cli.output import console

    console(stderr).print(text)


def _scope(path: str) -> str:
    return path.removeprefix("chats/").partition("/")[0]


def _line(item: "Item") -> str:
    entry = item.entry
    return f"{item.id}  {entry.trust:10}  {entry.date:10}  {item.chat or 'shared'}  {entry.title or entry.source}"


@commands.command("list")
def list_entries(
    unverified: Annotated[bool, typer.Option("--unverified", help="Only entries that await approval.")] = False,
) -> None:
    """List entries, newest first."""
    items = [item for item in _curation().entries() if not unverified or item.entry.trust == "unverified"]
    _say("\n".join(map(_line, items)) or "No entries.", stderr=not items)


@commands.command()
def search(
    query: Annotated[list[str], typer.Argument(metavar="WORDS...", help="A question, or words from an entry.")],
) -> None:
    """Search shared memory and every chat's."""
    from chaos.app import App
    from chaos.domain.markdown import one_line
    from chaos.domain.text import clip
    from chaos.knowledge.memory.finding import find

    items = list(islice(find(App.load().memory, " ".join(query)), _HITS))
    for entry_id, entry, chat in items:
        _say(f"{entry_id}  {entry.trust:10}  {chat or 'shared'}  {entry.title or entry.source}")
        _say(f"    {clip(one_line(entry.text), 200)}")
    if not items:
        _say("No matches.", stderr=True)


@commands.command()
def show(entry_id: Id) -> None:
    """Show an entry, or one passage of it, in full."""
    from chaos.app import App
    from chaos.knowledge.memory.curation import Curation
    from chaos.knowledge.memory.phrasings import phrasings

    opened = Curation(memory := App.load().memory).open(entry_id)
    item, entry, asked = opened.item, opened.item.entry, phrasings(memory, opened) or []
    facts = {"Entry": item.id, "Trust": entry.trust, "Scope": item.chat or "shared", "Source": entry.source}
    for label, text in [*facts.items(), ("Date", entry.date), *(("Asked", question) for question in asked)]:
        _say(f"{label + ':':8}{text}")
    _say("\n" + f"{entry.title}\n\n{entry.text}".strip())


@commands.command()
def approve(entry_id: Id) -> None:
    """Trust an entry. One from a group is then shared, with its links and commands."""
    item = _curation().approve(entry_id)
    _say(f"{item.id} is trusted, and {f'stays in {item.chat}' if item.chat else 'shared with every chat'}.")


@commands.command()
def forget(entry_id: Id) -> None:
    """Delete an entry or a passage for good. The same advice, learned elsewhere, goes with it."""
    twins = _curation().forget(entry_id)
    _say(f"{entry_id.strip().lower()} is forgotten.")
    for twin in twins:
        _say(f"So is {twin.id}, which said the same.")


@commands.command()
def corrections(
    keep: Annotated[str, typer.Option(metavar="ID", help="Let this one stand although its source has changed.")] = "",
    drop: Annotated[str, typer.Option(metavar="ID", help="Undo this one, and serve the source's text.")] = "",
) -> None:
    """List what was corrected or forgotten in imported documents, or decide on one."""
    from chaos.app import App
    from chaos.knowledge.memory.copies import all_corrections
    from chaos.knowledge.memory.decisions import settle

    memory = App.load().memory
    if keep and drop:
        raise typer.BadParameter("give either --keep or --drop")
    if keep or drop:
        settle(memory, keep or drop, keeps=bool(keep))
        _say(f"{keep or drop} is {'kept' if keep else 'dropped'}.")
        return
    for correction_id, (copy, each) in (found := all_corrections(memory.home.memory)).items():
        _say(f"{correction_id}  {each.state:7}  {' > '.join((copy.name, *each.target.headings))}")
        was = "" if each.is_addition else each.target.text
        texts = {"Was": was, "Yours": each.text.strip() or "(forgotten)", "Now": each.successor and each.successor.text}
        for label in filter(texts.get, texts):
            _say(f"    {label + ':':7}{texts[label]}".replace("\n", "\n" + " " * 11))
    if not found:
        _say("No corrections.", stderr=True)


def consolidate(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and distil nothing.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Bring back what the last tidying removed.")] = False,
) -> None:
    """Distil pending conversations, then merge duplicates, retire what is superseded and flag contradictions."""
    from chaos.app import App

    if dry_run and undo:
        raise typer.BadParameter("give either --dry-run or --undo")
    app = App.load()
    if undo:
        _say("\n".join(f"restored  {name}" for name in app.memory.journal.undo()))
        app.mend(app.memory)
        return
    plan = asyncio.run(_consolidate(app, dry_run))
    _report(app, plan, dry_run)
    if plan.outage:
        _say(f"error: {plan.outage} Memory was tidied by rule alone, and learning waits. Run it again later.", True)
        raise typer.Exit(1)


async def _consolidate(app: "App", dry_run: bool) -> "Plan":
    from chaos.cli.output import console
    from chaos.workflows.learning.proposing import OutageError

    async with app.triage(None) as triage:
        distilling, consolidating = app.distilling(triage), app.consolidating(triage)
        outage, notes = "", console(stderr=True)
        _say(f"Conversations to distil: {await distilling.pending()}")
        if not dry_run:
            try:
                with notes.status("Distilling…"):
                    learned = await distilling.distil_all()
                _say(f"Entries learned: {learned}")
            except OutageError as error:
                outage = str(error)
        with notes.status("Comparing entries…"):
            plan = await consolidating.plan(outage)
        if not dry_run:
            consolidating.apply(plan)
        return plan


def _report(app: "App", plan: "Plan", dry_run: bool) -> None:
    from chaos.domain.markdown import one_line
    from chaos.domain.text import clip, well_formed
    from chaos.knowledge.memory.ids import id_of

    def described(note: "Note") -> str:
        path = well_formed(note.path.relative_to(app.home.memory).as_posix())
        text = clip(one_line(note.entry.text), 160)
        return f"{id_of(path)}  {note.entry.trust}  {_scope(path)}  {note.entry.title}: {text}"

    links = {"merged": "into", "retired": "for", "contradiction": "with", "similar": "to"}
    for found in (*plan.removals, *plan.contradictions):
        _say(f"\n{found.kind:>13}  {described(found.note)}\n{links[found.kind]:>13}  {described(found.other)}")
    if not plan.removals:
        _say("\nNothing to merge or retire.")
    elif dry_run:
        _say("\nThis was a dry run: nothing was changed.")
    else:
        _say(f"\nFiles removed: {len(plan.removals)}. `chaos consolidate --undo` brings them back.")
