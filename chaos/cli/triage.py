"""The command that triages one message at the terminal."""

import asyncio
import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from chaos.domain.verdict import Verdict

ChatOption = Annotated[str, typer.Option("--chat", metavar="ID", help="Messages with one id form a conversation.")]


def once(
    text: Annotated[str, typer.Argument(help="The message, or - to read it from standard input.")],
    chat: ChatOption = "",
    json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Triage one message. Shows a draft, and files nothing. With --chat, it is a turn in a conversation."""
    from chaos.api.results import as_json
    from chaos.app import App
    from chaos.cli.output import console, print_json, print_verdict
    from chaos.domain.messages import check_text
    from chaos.domain.text import decode
    from chaos.platforms.terminal import tried, typed
    from chaos.workflows.inbox.local_chat import take_turn

    if text == "-":
        text = decode(sys.stdin.buffer.read(), "The message")
    check_text(text)
    app = App.load()

    async def run() -> tuple["Verdict", bool]:
        """The result, and whether the message was triaged and not settled by rule."""
        with console(stderr=True).status("Bringing the indexes up to date…") as status:
            async with app.conversations() as conversations:
                status.update("Looking into it…")
                if chat:
                    turn = await take_turn(conversations, tried(text, chat))
                    return turn.as_verdict(app.ledger), turn.verdict is not None
                return await conversations.answer(typed(text, "local", alone=True)), True

    verdict, is_triaged = asyncio.run(run())
    if json:
        print_json(as_json(verdict, app.launcher.sandboxed))
    elif not is_triaged:
        console().print(verdict.reply)
    else:  # In a conversation, the reply shows the draft when its time has come.
        print_verdict(verdict, None if chat else verdict.shown_draft, app.launcher.sandboxed)
    if left := app.search.unembedded() if app.search.has_meaning else 0:
        console(stderr=True).print(f"note: {left:,} texts were searched by words alone. `chaos sync` indexes them.")
