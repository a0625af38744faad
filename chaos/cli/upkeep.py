"""The commands that back up, restore and erase a home's data."""

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

_OUT_OF_REACH = (
    "Not reached: issues and comments on GitHub and their mirror here; backups; what others quoted or were told; "
    "entries that maintainers wrote; logs; the platform, the model's provider, and a MEMPALACE_PALACE_PATH of your own."
)


def backup(
    file: Annotated[str, typer.Argument(help="A new file, or a folder that exists. Unset, `state/backups/`.")] = "",
) -> None:
    """Save the database, memory, archive, skills and templates in one file. `listen` may be running."""
    from chaos.app import App
    from chaos.cli.output import console
    from chaos.config.home import private_folder
    from chaos.workflows.upkeep.backup import back_up

    app = App.load_existing()
    name = f"chaos-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.tar.gz"
    place = Path(file) if file else private_folder(app.home.state / "backups")
    # A path forgets its final slash, and a folder that is missing would become the file's name.
    target = (place / name if place.is_dir() or file.endswith("/") else place).absolute()
    with closing(app.database):
        links = back_up(app.home, app.database, target)
    for link in links:
        console(stderr=True).print(f"Left out, since it is a link: {link}")
    console(stderr=True).print("It holds people's messages, and no keys: save .env, mcp.json and tokens separately.")
    console().print(str(target))


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A file that `backup` wrote.")],
) -> None:
    """Unpack a backup into a home that has no data. Nothing unfinished in it is sent or filed."""
    from chaos.cli.output import console
    from chaos.config.home import Home
    from chaos.workflows.upkeep import backup

    home, out = Home.locate(), console()
    stopped, kept = backup.restore(home, file)
    out.print(f"Restored into {home.root}.")
    out.print(f"Requests expired: {stopped.expired}. Answers and sends given up: {stopped.unsent}.")
    if stopped.in_doubt:
        out.print(f"In doubt, until `listen` finds their issues or you resolve them: {', '.join(stopped.in_doubt)}")
    for name in kept:
        out.print(f"Kept this home's own {name}, which differs from the backup's.")


def erase(
    person: Annotated[str, typer.Argument(help="Such as qq:123 or feishu:ou_abc.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count what would go, and change nothing.")] = False,
) -> None:
    """Erase one person's messages, reports and what was learned from them. Stop `listen` first."""
    from chaos.app import App
    from chaos.cli.output import console
    from chaos.domain.setting_values import ADDRESS
    from chaos.workflows.upkeep.erasure import Erasure

    if not ADDRESS.fullmatch(person):
        raise typer.BadParameter("give a platform and an id, such as qq:123 or feishu:ou_abc", param_hint="PERSON")
    app, out = App.load_existing(), console()
    with closing(app.database):
        erasure = Erasure(person, app.database, app.archive, app.memory, app.search)
        found = erasure.survey() if dry_run else erasure.erase()
    if not any(found.values()):
        out.print(f"Nothing of {person} was found.")
        return
    out.print(f"{'Would erase' if dry_run else 'Erased'}, of {person}:")
    for kind, count in found.items():
        out.print(f"{count:8}  {kind}")
    out.print(_OUT_OF_REACH)
