"""Write what is known only in memory. A platform does not say it again, so the write waits for a full disk."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable

from chaos.store.database import Database

log = logging.getLogger(__name__)

WRITE_AGAIN_SECONDS = 1


async def record(database: Database, write: Callable[[], None]) -> None:
    while True:
        try:
            return await database.commit(write)
        except sqlite3.OperationalError as error:
            log.error("the store cannot write", extra={"error": error})
            await asyncio.sleep(WRITE_AGAIN_SECONDS)
