"""`listen`'s daily refresh of imported folders and sites.

It runs in a process of its own: parsing would hold up the event loop, and a thread could not be stopped.
"""

import asyncio
import json
import logging
import os
import sys
import threading
from contextlib import suppress

from chaos.app.wiring import App
from chaos.config.home import PACKAGE
from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.following import Following, changes
from chaos.knowledge.importers.records import Followed

log = logging.getLogger("chaos.app.refreshing")


async def refresh_due(app: App) -> None:
    if not await asyncio.to_thread(Following(app.memory).due):
        return
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "chaos.app.refreshing"),
        cwd=PACKAGE.parent,  # So that it imports this copy of Chaos.
        env={**os.environ, "CHAOS_HOME": str(app.home.root)},
        stdin=asyncio.subprocess.PIPE,
        start_new_session=True,  # Ctrl-C then reaches only the parent, which stops it in turn.
    )
    assert child.stdin
    # Loading the settings took the keys out of the environment. The child needs them, to mask them in what it imports.
    child.stdin.write(json.dumps(app.settings.secrets).encode() + b"\n")
    try:
        if status := await child.wait():
            raise ChaosError(f"The refresh ended with status {status}. `chaos sync` shows more.")
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()


def _refresh(following: Following, source: Followed) -> None:
    try:
        outcomes = following.refresh(source)
    except Exception:  # One source must neither stop the others nor be crawled again every few minutes.
        log.exception("an import was not refreshed", extra={"source": source.origin})
        following.put_off(source)
        return
    for outcome in outcomes:
        if outcome.error:
            log.warning("an import was not refreshed", extra={"source": outcome.path, "reason": outcome.error})
        if outcome.waiting:
            log.warning("a file waits for consent", extra={"source": outcome.path, "reason": outcome.waiting})
        for conflict in outcome.conflicts:
            log.warning("an edit conflicts with its source", extra={"source": outcome.path, "reason": conflict})
    log.info("checked an import", extra={"source": source.origin, **changes(outcomes)})


def _end_with_the_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    os.environ.update(json.loads(sys.stdin.buffer.readline()))
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    os.nice(10)
    following = Following(App.load(service=True).memory)
    for source in following.due():
        _refresh(following, source)


if __name__ == "__main__":
    main()
