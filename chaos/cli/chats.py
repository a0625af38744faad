"""The commands with which a maintainer lets chats in, or keeps them out."""

from typing import Annotated, Literal

import typer

commands = typer.Typer(help="List the chats, and let them in or keep them out.", no_args_is_help=True)

Address = Annotated[str, typer.Argument(help="Such as qq:123 or feishu:oc_abc, as `chats list` shows it.")]


@commands.command("list")
def list_chats(json: Annotated[bool, typer.Option("--json", help="Print the list as JSON.")] = False) -> None:
    """List the chats that are allowed, ignored or waiting."""
    from chaos.app import App
    from chaos.cli.output import console, print_json

    chats = App.load().access.listed()
    if json:
        print_json([{"address": address, "state": state} for address, state in chats.items()])
        return
    for address, state in chats.items():
        console().print(f"{state:8} {address}")
    if not chats:
        console(stderr=True).print("No chats yet. Mention the bot in a group while `chaos listen` runs.")


@commands.command()
def allow(address: Address) -> None:
    """Serve a chat. Its people can then learn what the source, the issues and shared memory hold."""
    _decide(address, "allowed")


@commands.command()
def ignore(address: Address) -> None:
    """Stop serving a chat, even one that the settings name. It is sent nothing more."""
    _decide(address, "ignored")


def _decide(typed: str, state: Literal["allowed", "ignored"]) -> None:
    from chaos.app import App
    from chaos.cli.output import console
    from chaos.domain.commands import address_in

    if (address := address_in(typed)) is None:
        raise typer.BadParameter("write it as qq:123 or feishu:oc_abc", param_hint="ADDRESS")
    app = App.load()
    is_known = app.access.approvals.is_known(address)
    app.access.approvals.decide(address, state)
    console().print(f"{address} is {state}.")
    if not is_known:
        note = f"note: The Chaos in {app.home.root} has not heard from that chat yet, so check the address."
        console(stderr=True).print(note)
