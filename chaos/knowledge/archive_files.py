"""The archive's files, for the upkeep that copies, removes or rewrites them."""

from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from chaos.config.home import Home


def archive_lock(home: Home) -> FileLock:
    """Held while lines are appended. Take it before the database."""
    return FileLock(home.state / "archive.lock", mode=0o600)


def day_files(home: Home) -> list[Path]:
    found = home.archive.glob("*/*.jsonl")
    return sorted(file for file in found if not (file.is_symlink() or file.parent.is_symlink()) and file.is_file())


def day_of(file: Path) -> datetime | None:
    """None for a file that Chaos did not name."""
    try:
        return datetime.strptime(file.stem, "%Y-%m-%d").replace(tzinfo=UTC)
    except ValueError:
        return None
