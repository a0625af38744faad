"""The lock that every write to GitHub holds, across processes, from before its attempt is recorded until its result is.

So whoever holds it and finds an attempt without a result knows that its maker died, and that the write is in doubt.
"""

from pathlib import Path

from filelock import AsyncFileLock


def writing(path: Path) -> AsyncFileLock:
    # In a thread, an attempt could take the lock after its task had been cancelled, and nobody would release it.
    return AsyncFileLock(path, mode=0o600, run_in_executor=False)
