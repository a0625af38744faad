"""The commands with which a maintainer inspects requests and settles those in doubt or withheld."""

import asyncio
from datetime import datetime
from typing import Annotated

import typer

commands = typer.Typer(help="Inspect requests, and settle those in doubt or withheld.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="REQUEST", help="A request's id, or the code shown in the chat.")]


def _when(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment).astimezone():%Y-%m-%d %H:%M:%S}"


@commands.command("list")
def list_requests(
    state: Annotated[str | None, typer.Option(help="Only this state, such as issue_unknown or withheld.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the list as JSON.")] = False,
) -> None:
    """List requests, newest first."""
    from chaos.app import App
    from chaos.cli.output import console, print_json
    from chaos.domain.requests import State
    from chaos.store.ledger import DamagedRecordError

    if state and state not in [*State, "damaged"]:
        raise typer.BadParameter(f"use one of {', '.join(State)}, damaged", param_hint="--state")
    ledger, rows = App.load_existing().ledger, []
    for request_id in ledger.all_ids():
        row = {"id": request_id, "code": "", "state": "damaged", "created": "", "chat": "", "title": "", "url": ""}
        try:
            request = ledger.named(request_id)
            row.update(code=request.code, state=request.state, created=_when(request.created_at))
            row.update(chat=request.origin.chat.address, title=request.draft.title, url=request.issue_url)
        except DamagedRecordError:
            pass
        if state in (None, row["state"]):
            rows.append(row)
    if json:
        print_json(rows)
        return
    for row in rows:
        console().print("{id}  {code:4}  {state:14}  {created}  {chat}  {title}  {url}".format(**row).rstrip())
    if not rows:
        console(stderr=True).print("No requests.")


@commands.command()
def show(name: Name) -> None:
    """Show a request: its state, its history and its text."""
    from chaos.app import App
    from chaos.cli.output import console
    from chaos.domain.requests import PRIVATE

    ledger, out = App.load_existing().ledger, console()
    request = ledger.named(name)
    facts = {
        "Request": f"{request.id} ({request.code}), revision {request.revision}",
        "State": f"{request.state} {request.reason}",
        "Reporter": f"{request.reporter} in {request.origin.chat.address}",
        "Issue": request.issue_url or "none",
        "Marker": request.marker,
    }
    for label, text in facts.items():
        out.print(f"{label + ':':10}{text}")
    out.print()
    for change in ledger.history(request.id):
        out.print(f"{_when(change.at)}  {change.event:12}  {change.state:14}  {change.actor}")
    # A withheld report is never published, and a maintainer needs all of it.
    body = "\n\n".join(request.report.words) if request.state in PRIVATE else request.draft.body
    out.print(f"\n{request.draft.title}\n\n{body}")


@commands.command()
def resolve(
    name: Name,
    issue: Annotated[int | None, typer.Option(metavar="NUMBER", min=1, help="The issue that it became.")] = None,
    abandon: Annotated[bool, typer.Option("--abandon", help="You checked, and there is no issue.")] = False,
) -> None:
    """Settle a request in doubt. The reporter is told, and it never creates an issue again."""
    from chaos.app import App
    from chaos.cli.output import console

    if (issue is not None) == abandon:
        raise typer.BadParameter("give either --issue NUMBER or --abandon")
    app = App.load_existing()
    request = asyncio.run(app.filing().resolve(app.ledger.named(name), issue, "command line"))
    console().print(f"{request.id} is now {request.state}. {request.issue_url}".strip())


@commands.command()
def cancel(name: Name) -> None:
    """End an open request: a draft, or a confirmed one that still waits for GitHub. The reporter is told."""
    from chaos.app import App
    from chaos.cli.output import console

    app = App.load_existing()
    console().print(f"{app.requests.cancel(app.ledger.named(name), 'command line').id} is cancelled.")


@commands.command()
def release(name: Name) -> None:
    """Say that a withheld report is no vulnerability. Its reporter gets a draft, and decides whether to file it."""
    from chaos.app import App
    from chaos.cli.output import console

    is_new = App.load_existing().withheld.release(name, "command line")
    console().print(f"{name} is released. Its reporter gets the draft." if is_new else f"{name} was already released.")


@commands.command()
def handled(name: Name) -> None:
    """Say that a withheld report is dealt with. It stays private, and no longer needs a person."""
    from chaos.app import App
    from chaos.cli.output import console

    is_new = App.load_existing().withheld.mark_handled(name, "command line")
    console().print(f"{name} is handled, and stays private." if is_new else f"{name} was already handled.")
