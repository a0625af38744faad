"""`listen`'s daily refresh of imported folders and sites.

It runs in a process of its own: parsing would hold up the event loop, and a thread could not be stopped.
"""

import asyncio
import json
import logging
import os
from contextlib import aclosing

from chaos.app.wiring import App
from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.following import Following, changes
from chaos.knowledge.importers.records import Followed
from chaos.services.child_process import ChildError, ChildProcess
from chaos.services.parent_process import ParentProcess

log = logging.getLogger("chaos.app.refreshing")


async def refresh_due(app: App) -> None:
    if not await asyncio.to_thread(Following(app.memory).due):
        return
    # The child needs the settings, the proxies, and the keys, which it masks in what it imports.
    environment = {**os.environ, **app.settings.secrets, "CHAOS_HOME": str(app.home.root)}
    async with aclosing(ChildProcess("chaos.app.refreshing", may_log=True)) as child:
        try:
            await child.in_thread(child.ask, json.dumps(environment).encode(), None)
        except ChildError:
            raise ChaosError("The refresh ended before it was done. `chaos sync` shows more.") from None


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


def main() -> None:
    parent = ParentProcess()
    os.environ.update(json.loads(parent.receive()))
    os.nice(10)
    following = Following(App.load(service=True).memory)
    for source in following.due():
        _refresh(following, source)
    parent.send(b"done")


if __name__ == "__main__":
    main()
