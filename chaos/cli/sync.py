"""The command that brings the issue mirror and the followed branch up to date."""

from contextlib import closing
from typing import TYPE_CHECKING

import typer

from chaos.domain.errors import ChaosError

if TYPE_CHECKING:
    from chaos.app import App


def sync() -> None:
    """Fetch TARGET_REPO's issues and releases, and REPO_BRANCH. `listen` does this by itself."""
    from chaos.app import App
    from chaos.cli.output import console

    app = App.load()
    wanted = {_sync_issues: app.settings.target_repo, _sync_branch: app.settings.repo_branch}
    if not any(wanted.values()):
        raise ChaosError("There is nothing to sync. Set TARGET_REPO for issues and releases, or REPO_BRANCH for code.")
    failed = False
    for step in (step for step, setting in wanted.items() if setting):
        try:
            step(app)
        except ChaosError as error:
            failed = True
            console(stderr=True).print(f"error: {app.mask(str(error))}")
    if failed:
        raise typer.Exit(1)


def _sync_issues(app: "App") -> None:
    from chaos.cli.output import console

    name = app.settings.target_repo
    with console(stderr=True).status(f"Reading {name}"):
        synced = app.mirror.sync()
    console().print(
        f"{name}: issues updated: {synced.issues}, releases updated: {synced.releases}, "
        f"fixes found in a release: {synced.released}, known issues: {app.issues.count()}"
    )
    if not synced.is_complete:
        advice = "" if app.settings.can_file else " GITHUB_TOKEN raises the limit."
        raise ChaosError(f"{synced.warning} Sync again then, and it goes on from here.{advice}")
    if synced.warning:
        console(stderr=True).print(f"warning: {synced.warning}")


def _sync_branch(app: "App") -> None:
    from chaos.cli.output import console
    from chaos.knowledge.code.repository import Repository

    if app.repo_path is None:
        raise ChaosError("REPO_BRANCH is set but REPO_PATH is not. Point it at a checkout of the product.")
    app.home.prepare()
    with closing(Repository(app.repo_path, app.home, app.mask, app.settings.repo_branch)) as repository:
        repository.fetch()
        console().print(f"{app.settings.repo_branch}: commit {repository.commit[:12]}, files: {repository.file_count}")
