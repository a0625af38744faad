"""The command that brings the issue mirror, the followed branch and the imports up to date."""

from contextlib import closing
from typing import TYPE_CHECKING

import typer

from chaos.domain.errors import ChaosError

if TYPE_CHECKING:
    from chaos.app import App


def sync() -> None:
    """Fetch TARGET_REPO's issues and releases, REPO_BRANCH, and imported folders and sites. `listen` does too."""
    from chaos.app import App
    from chaos.cli.indexing import index_with_progress
    from chaos.cli.output import console
    from chaos.cli.sources import refresh
    from chaos.knowledge.importers.records import Records

    app = App.load()
    imports = Records(app.home).followed()
    wanted = {_sync_issues: app.settings.target_repo, _sync_branch: app.settings.repo_branch, refresh: imports}
    if not any(wanted.values()):
        raise ChaosError(
            "There is nothing to sync. Set TARGET_REPO for issues and releases or REPO_BRANCH for code, "
            "or import a folder or a site."
        )
    failed = False
    for step in (step for step, setting in wanted.items() if setting):
        try:
            step(app)
        except ChaosError as error:
            failed = True
            console(stderr=True).print(f"error: {app.mask(str(error))}")
    index_with_progress(app)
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
    if app.mirror.comments.is_behind:
        console().print("Older comments follow in the next syncs.")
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
