"""Opening the database, and its transactions."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from chaos.config.home import private_folder
from chaos.domain.errors import ChaosError
from chaos.store.schema import APPLICATION_ID, MIGRATIONS

T = TypeVar("T")
_Batch = list[tuple[Callable[[], Any], asyncio.Future[Any]]]


class Database:
    """One connection, which threads take in turn. Keep transactions short, and never await inside one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._batch: _Batch = []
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
        self._connection = sqlite3.connect(path, timeout=10, isolation_level=None, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        self._connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")
        for number, statements in enumerate(MIGRATIONS[version:], start=version + 1):
            with self.transaction():
                for statement in statements:
                    self.execute(statement)
                self.execute(f"PRAGMA application_id={APPLICATION_ID}")
                self.execute(f"PRAGMA user_version={number}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit everything inside together. An inner transaction joins the outer one."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    async def commit(self, work: Callable[[], T]) -> T:
        """Do `work` in a transaction, and return once it is on disk. Call it from the event loop's thread.

        Work that arrives in one turn of the loop shares a wait for the disk. It must bear being rolled back and redone.
        """
        loop = asyncio.get_running_loop()
        done: asyncio.Future[T] = loop.create_future()
        if not self._batch:
            loop.call_soon(self._commit_batch)
        self._batch.append((work, done))
        return await done

    def _commit_batch(self) -> None:
        batch, self._batch = self._batch, []
        self._commit_together([(work, done) for work, done in batch if not done.cancelled()])

    def _commit_together(self, batch: _Batch) -> None:
        try:
            with self.transaction():
                results = [work() for work, _ in batch]
        except Exception as error:  # Taken apart, so that it reaches only the caller whose work raised it.
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:
                for each in batch:
                    self._commit_together([each])
        else:
            for (_, done), result in zip(batch, results, strict=True):
                done.set_result(result)

    def execute(self, sql: str, *values: object) -> int:
        """Run a statement, and say how many rows it changed."""
        with self._lock:
            return self._connection.execute(sql, values).rowcount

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
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=10)) as connection:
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
