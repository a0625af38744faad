"""The commands with which a maintainer lets chats in, puts them in shadow, or keeps them out."""

from typing import Annotated, Literal

import typer

commands = typer.Typer(help="List the chats, and let them in, shadow them or keep them out.", no_args_is_help=True)

Address = Annotated[str, typer.Argument(help="Such as qq:123 or feishu:oc_abc, as `chats list` shows it.")]


@commands.command("list")
def list_chats(json: Annotated[bool, typer.Option("--json", help="Print the list as JSON.")] = False) -> None:
    """List the chats that are allowed, in shadow, ignored or waiting."""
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
def shadow(address: Address) -> None:
    """Work out each answer in a chat, and send none. The console's Quality page shows them."""
    _decide(address, "shadow")


@commands.command()
def ignore(address: Address) -> None:
    """Stop serving a chat, even one that the settings name. It is sent nothing more."""
    _decide(address, "ignored")


def _decide(typed: str, state: Literal["allowed", "shadow", "ignored"]) -> None:
    from chaos.app import App
    from chaos.cli.output import console
    from chaos.domain.commands import address_in

    if (address := address_in(typed)) is None:
        raise typer.BadParameter("write it as qq:123 or feishu:oc_abc", param_hint="ADDRESS")
    app = App.load()
    is_known = app.access.approvals.is_known(address)
    app.access.approvals.decide(address, state)
    shadowed = "in shadow. It is sent nothing, and the console's Quality page shows what Chaos would have said"
    console().print(f"{address} is {shadowed if state == 'shadow' else state}.")
    if not is_known:
        note = f"note: The Chaos in {app.home.root} has not heard from that chat yet, so check the address."
        console(stderr=True).print(note)
