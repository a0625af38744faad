"""A conversation in the terminal, choices included."""

import asyncio
import sys
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from chaos.cli.triage import ChatOption
from chaos.domain.errors import ChaosError

if TYPE_CHECKING:
    from chaos.app import App
    from chaos.domain.messages import Message
    from chaos.workflows.inbox.conversation import Conversations


def chat(chat: ChatOption = "local") -> None:
    """Talk to Chaos in the terminal. It can file issues, if you choose to. End with Ctrl-D or /quit."""
    from chaos.app import App
    from chaos.cli.output import console

    app, notes = App.load(), console(stderr=True)
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # Importing it gives input() editing and history.

            readline.parse_and_bind("set enable-bracketed-paste on")  # A pasted log is one message.
    # The loop runs only while a message is answered, so that Ctrl-C at the prompt works as usual.
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        try:
            with notes.status("Bringing the indexes up to date…"):
                conversations = runner.run(stack.enter_async_context(app.conversations()))
                if app.settings.can_file:
                    app.labels.refresh()
            notes.print("Describe a bug, suggest a feature or ask a question. End with Ctrl-D or /quit.", style="dim")
            while (line := _read_line()) not in ("/quit", "/exit"):
                try:
                    if line:
                        runner.run(_take_turn(app, conversations, line, chat))
                except ChaosError as error:
                    notes.print(f"error: {error}")
        finally:
            runner.run(stack.aclose())


def _read_line() -> str:
    try:
        return input("you> " if sys.stdin.isatty() else "").strip()
    except (EOFError, KeyboardInterrupt):
        return "/quit"


async def _take_turn(app: "App", conversations: "Conversations", line: str, chat_id: str) -> None:
    from chaos.cli.output import console, print_verdict
    from chaos.platforms.terminal import typed
    from chaos.workflows.inbox.local_chat import take_turn

    with console(stderr=True).status("Looking into it…"):
        turn = await take_turn(conversations, typed(line, chat_id), partial(_carry_out, app, conversations))
    for item in turn.said:
        if turn.verdict and item.kind == "answer":
            # With nowhere to file it there is no request to show the draft.
            draft = None if app.settings.can_file else turn.verdict.shown_draft
            print_verdict(replace(turn.verdict, reply=item.text), draft, app.launcher.sandboxed)
        else:
            console().print(f"{item.text}\n")


async def _carry_out(app: "App", conversations: "Conversations", message: "Message") -> None:
    """What the service does in the background, done at once for this terminal's own requests."""
    filing = app.filing(conversations.triage)
    for request in app.ledger.of(message.chat.key, message.sender_id):
        if request.state == "joining":
            await app.joining.join(request.id)
        if request.state == "creating_issue":
            await filing.file(request.id)
        if (current := app.ledger.named(request.id)).state == "issue_unknown":
            await filing.look_for(current)
