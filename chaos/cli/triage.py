"""The commands that triage messages at the terminal."""

import asyncio
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chaos.domain.errors import ChaosError

if TYPE_CHECKING:
    from chaos.app import App
    from chaos.domain.verdict import Verdict

ChatOption = Annotated[str, typer.Option("--chat", metavar="ID", help="Messages with one id form a conversation.")]


def once(
    text: Annotated[str, typer.Argument(help="The message, or - to read it from standard input.")],
    chat: ChatOption = "local",
    json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Triage one message. Shows a draft, and files nothing."""
    from chaos.app import App
    from chaos.cli.output import as_json, console, print_json, print_verdict
    from chaos.domain.messages import check_text
    from chaos.domain.text import decode
    from chaos.platforms.terminal import typed

    if text == "-":
        text = decode(sys.stdin.buffer.read(), "The message")
    check_text(text)
    app = App.load()

    async def run() -> "Verdict":
        with console(stderr=True).status("Reading the repository…") as status:
            async with app.conversations() as conversations:
                status.update("Looking into it…")
                return await conversations.answer(typed(text, chat))

    result = _result(app, asyncio.run(run()))
    if json:
        print_json(as_json(*result))
    else:
        print_verdict(*result)


def chat(chat: ChatOption = "local") -> None:
    """Talk to Chaos in the terminal. End with Ctrl-D or /quit."""
    from chaos.app import App
    from chaos.cli.output import console, print_verdict
    from chaos.platforms.terminal import typed

    app, notes = App.load(), console(stderr=True)
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (importing it gives input() editing and history)
    # The loop runs only while a message is answered, so that Ctrl-C at the prompt works as usual.
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        try:
            with notes.status("Reading the repository…"):
                conversations = runner.run(stack.enter_async_context(app.conversations()))
            notes.print("Describe a bug, suggest a feature or ask a question. End with Ctrl-D or /quit.", style="dim")
            while (line := _read_line()) not in ("/quit", "/exit"):
                try:
                    if line:
                        with notes.status("Looking into it…"):
                            verdict = runner.run(conversations.answer(typed(line, chat)))
                        print_verdict(*_result(app, verdict))
                except ChaosError as error:
                    notes.print(f"error: {error}")
        finally:
            runner.run(stack.aclose())


def _read_line() -> str:
    try:
        return input("you> " if sys.stdin.isatty() else "").strip()
    except (EOFError, KeyboardInterrupt):
        return "/quit"


def replay(file: Annotated[Path, typer.Argument(help="JSON lines, each with a `text`.")]) -> None:
    """Triage each line of a file, keeping nothing. Prints one JSON result a line, and scores labelled lines."""
    from rich.progress import track

    from chaos.app import App
    from chaos.cli.output import as_json, console, print_json
    from chaos.cli.scoring import read_cases, scores
    from chaos.platforms.terminal import typed

    cases, app, notes = read_cases(file), App.load(), console(stderr=True)
    results = []

    async def run() -> None:
        async with app.conversations() as conversations:
            quiet = sys.stdout.isatty() or not notes.is_terminal
            for case in track(cases, "Replaying", console=notes, transient=True, disable=quiet):
                results.append(as_json(*_result(app, await conversations.rehearse(typed(case.text, "replay")))))
                print_json(results[-1])

    asyncio.run(run())
    for line in scores(cases, results):
        notes.print(line)


def _result(app: "App", verdict: "Verdict") -> tuple["Verdict", Any, bool]:
    return verdict, app.drafter.draft(verdict.report) if verdict.report else None, app.launcher.sandboxed
