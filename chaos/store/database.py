"""Opening the database, and its transactions."""

import asyncio
import math
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from filelock import FileLock

from chaos.config.home import private_folder
from chaos.domain.errors import ChaosError
from chaos.store.locks import POLL_SECONDS, STANDSTILL_SECONDS, LockedError
from chaos.store.report_migration import FUNCTIONS
from chaos.store.schema import APPLICATION_ID, MIGRATIONS

T = TypeVar("T")

WAIT_SECONDS = 10


class _Pending(NamedTuple):
    work: Callable[[], Any]
    done: asyncio.Future[Any]
    deadline: float


class Database:
    """One connection, which threads take in turn. Keep transactions short, and never wait inside one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._batch: list[_Pending] = []
        self._spared: int | None = None
        self._was_locked = False
        private_folder(path.parent)
        # Two first commands at once must not both create the schema, or meet half of it.
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            if not path.exists():
                self._create()
            self._open(path, inspect(path))

    def _create(self) -> None:
        """Build it under another name, so that an empty file under the real one can only mean lost data."""
        new = self.path.with_suffix(".new")
        new.unlink(missing_ok=True)
        new.touch(mode=0o600)
        self._open(new, 0)
        self.close()
        new.rename(self.path)

    def _open(self, path: Path, version: int) -> None:
        self._connection = sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        self._connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")
        # A message holds its pictures, unpainted, until it is answered. Only some builds of SQLite wipe free pages.
        self._connection.execute("PRAGMA secure_delete=ON")
        for name, function in FUNCTIONS.items():
            self._connection.create_function(name, 1, function)
        for number, statements in enumerate(MIGRATIONS[version:], start=version + 1):
            with self.transaction():
                for statement in statements:
                    self.execute(statement)
                self.execute(f"PRAGMA application_id={APPLICATION_ID}")
                self.execute(f"PRAGMA user_version={number}")

    def spare_this_thread(self) -> None:
        """Call it from a service's loop. A lock then gives its writes `LockedError`, where other threads wait."""
        self._spared = threading.get_ident()

    @contextmanager
    def transaction(self, seconds: float = WAIT_SECONDS) -> Iterator[None]:
        """Commit everything inside together. An inner transaction joins the outer one."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
        with self._writing("BEGIN IMMEDIATE", (), seconds), self._connection:
            yield

    @contextmanager
    def _writing(self, sql: str, values: tuple[object, ...], seconds: float) -> Iterator[sqlite3.Cursor]:
        """Run a statement that needs the write lock. While it waits, other threads have the connection."""
        if threading.get_ident() == self._spared:
            seconds = 0 if self._was_locked else STANDSTILL_SECONDS
        deadline = time.monotonic() + seconds
        while True:
            with self._lock:
                cursor = self._unless_locked(sql, values)
                self._was_locked = cursor is None
                if cursor:
                    yield cursor
                    return
            if time.monotonic() >= deadline:
                raise LockedError("another process holds the database's write lock")
            time.sleep(POLL_SECONDS / 4)

    def _unless_locked(self, sql: str, values: tuple[object, ...]) -> sqlite3.Cursor | None:
        self._connection.execute("PRAGMA busy_timeout=0")
        try:
            return self._connection.execute(sql, values)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            return None
        finally:  # A read still waits, for the moment in which another process repairs the log after a crash.
            self._connection.execute(f"PRAGMA busy_timeout={WAIT_SECONDS * 1000}")

    async def commit(self, work: Callable[[], T], seconds: float = math.inf) -> T:
        """Do `work` in a transaction, and return once it is on disk. Call it from the event loop's thread.

        Work that arrives in one turn of the loop shares a wait for the disk. It must bear being rolled back and redone.
        Behind another writer it keeps its order, and waits up to `seconds`.
        """
        loop = asyncio.get_running_loop()
        done: asyncio.Future[T] = loop.create_future()
        if not self._batch:
            loop.call_soon(self._commit_batch)
        self._batch.append(_Pending(work, done, time.monotonic() + seconds))
        return await done

    def _commit_batch(self) -> None:
        batch, self._batch = [each for each in self._batch if not each.done.cancelled()], []
        try:
            self._commit_together(batch)
        except LockedError as error:
            for each in batch:
                if not each.done.done() and time.monotonic() >= each.deadline:
                    each.done.set_exception(LockedError(*error.args))
            self._batch = [each for each in batch if not each.done.done()]
            if self._batch:
                asyncio.get_running_loop().call_later(POLL_SECONDS, self._commit_batch)

    def _commit_together(self, batch: list[_Pending]) -> None:
        try:
            with self.transaction():
                results = [each.work() for each in batch]
        except LockedError:
            raise
        except Exception as error:  # Taken apart, so that it reaches only the caller whose work raised it.
            if len(batch) == 1:
                batch[0].done.set_exception(error)
            else:
                for each in batch:
                    self._commit_together([each])
        else:
            for each, result in zip(batch, results, strict=True):
                each.done.set_result(result)

    def execute(self, sql: str, *values: object) -> int:
        """Run a statement, and say how many rows it changed."""
        with self._lock:
            if self._connection.in_transaction:
                return self._connection.execute(sql, values).rowcount
        with self._writing(sql, values, WAIT_SECONDS) as cursor:
            return cursor.rowcount

    def rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._lock:
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def inspect(path: Path) -> int:
    """The format version of a database, 0 for a new one. It opens read-only, so a bad one is left as it was found."""
    if not path.exists():
        return 0
    try:
        with closing(
            sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=WAIT_SECONDS)
        ) as connection:
            verdict, version, application, tables = connection.execute(
                "SELECT (SELECT * FROM pragma_quick_check(1)), (SELECT * FROM pragma_user_version),"
                " (SELECT * FROM pragma_application_id), (SELECT count(*) FROM sqlite_schema)"
            ).fetchone()
    except sqlite3.OperationalError as error:
        raise ChaosError(f"The database {path} cannot be opened ({error}). Check its owner and the disk.") from None
    except sqlite3.DatabaseError as error:
        raise _damaged(path, str(error)) from None
    if verdict != "ok":
        raise _damaged(path, verdict.splitlines()[-1])
    if version > len(MIGRATIONS):
        raise ChaosError(
            f"The database {path} has format {version}, which is newer than this Chaos reads ({len(MIGRATIONS)}). "
            "It was left untouched. Upgrade Chaos."
        )
    if application != APPLICATION_ID or not version:
        raise _damaged(path, "it is not a Chaos database" if tables else "it is empty")
    return int(version)


def _damaged(path: Path, reason: str) -> ChaosError:
    return ChaosError(
        f"The database {path} is damaged ({reason}). It was left untouched. "
        "Restore a backup, or move it away to start with an empty one."
    )
