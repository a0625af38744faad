"""The source's commits and version tags, read on the host so that `.git` stays out of the sandbox.

A path or a tag that a model names is first looked up among those that exist, so git gets none of its own making.
"""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from chaos.domain.errors import ChaosError
from chaos.domain.redaction.privacy import without_private_details
from chaos.domain.text import decode, well_formed
from chaos.knowledge.code.paths import is_source
from chaos.knowledge.code.snapshot import Mask, mask_lines
from chaos.knowledge.code.source import MAX_FILE_BYTES, Listing, checkout_of, run_git
from chaos.store.releases import Release

MAX_COMMITS = 15
_SECONDS = 10
_VERSION = re.compile(r"\d\.\d|^v\d", re.IGNORECASE)
_PRERELEASE = re.compile(r"\d[._-]?(?:alpha|beta|rc|dev|pre|next|canary|nightly|snapshot|[ab]\d)", re.IGNORECASE)
# The checkout's configuration must neither start a program nor change the output.
_LOG = (
    *("--literal-pathspecs", "log", "-z", "--format=%x00%H%n%P%n%ct%n%an%n%cn%n%B", "--encoding=UTF-8", "--name-only"),
    *("--relative", "--no-merges", "--no-renames", "--no-follow", "--no-notes", "--no-color", "--no-mailmap"),
    *("--no-show-signature", "--no-ext-diff", "--no-textconv", f"--max-count={MAX_COMMITS}"),
)


@dataclass(frozen=True)
class Commit:
    """A change, without its author."""

    id: str
    committed_at: float
    subject: str
    files: tuple[str, ...]
    """Those that the snapshot still holds, the product's own code first."""
    release: str
    """The first version tag that holds it, if any."""


@dataclass(frozen=True)
class Log:
    """Newest first."""

    commits: tuple[Commit, ...]
    is_shallow: bool
    """The clone lacks older commits."""


class History:
    """The history of one snapshot. The methods block, and raise `ChaosError` with a reason that a model may read."""

    def __init__(self, listing: Listing, files: Collection[str], mask: Mask) -> None:
        self._root, self._commit, self._files, self._mask = listing.root, listing.commit, files, mask

    @cached_property
    def tags(self) -> list[Release]:
        """The tags that name a version, newest first."""
        return self._tags() if self._commit else []

    def log(self, path: str = "", release: str = "") -> Log:
        """The latest commits that touched a file or a folder of the snapshot, up to a version if one is given."""
        if not self._commit:
            raise ChaosError("The source has no git history.")
        if path and path not in self._files and not any(file.startswith(f"{path}/") for file in self._files):
            raise ChaosError("The repository has no such file or folder.")
        start = f"refs/tags/{self._tag(release)}" if release else self._commit
        is_shallow = self._git("rev-parse", "--is-shallow-repository").strip() == "true"
        commits = []
        for record in filter(None, self._git(*_LOG, start, "--", path or ".").removeprefix("\0").split("\0\0")):
            header, *files = record.split("\0")
            commit, parents, moment, author, committer, message = header.split("\n", 5)
            # The oldest commit of a shallow clone seems to have added every file.
            if parents or not is_shallow:
                held = [file for file in map(str.strip, files) if file in self._files]
                held.sort(key=is_source, reverse=True)
                subject = self._subject(message, {author, committer})
                commits.append(Commit(commit[:8], float(moment), subject, tuple(held), self._first_release(commit)))
        return Log(tuple(commits), is_shallow and len(commits) < MAX_COMMITS)

    def text(self, path: str, release: str) -> str:
        """A file as it was in a release, masked. One that the snapshot lacks may have been removed for a reason."""
        if path not in self._files:
            raise ChaosError("The repository has no such file now. Only such a file can be read in a release.")
        listed = self._git("--literal-pathspecs", "ls-tree", "--long", f"refs/tags/{self._tag(release)}", "--", path)
        file = re.match(r"100\d+ blob (\w+) +(\d+)", listed)
        if not file or int(file[2]) > MAX_FILE_BYTES:
            raise ChaosError("That release does not have this file, or it is too large there.")
        return mask_lines(decode(os.fsencode(self._git("cat-file", "blob", file[1])), "The file"), self._mask)

    def _subject(self, message: str, people: set[str]) -> str:
        """The first line alone: the rest is where sign-offs and thanks stand."""
        subject = self._mask(well_formed(message)).strip().partition("\n")[0]
        # A name of one plain word, such as "test" or "root", is more likely meant as that word.
        for name in (name for name in people if " " in name or not name.isascii()):
            subject = subject.replace(name, "[user]")
        return without_private_details(subject)

    def _tag(self, release: str) -> str:
        for tag in self.tags:
            if release.lower() in (tag.tag.lower(), re.sub(r"^\D+", "", tag.tag.lower())):
                return tag.tag
        raise ChaosError("The source has no tag for that release. Leave the release out, and compare dates.")

    def _first_release(self, commit: str) -> str:
        holding = self._tags(f"--contains={commit}") if self.tags else []
        stable = [tag for tag in holding if not tag.is_prerelease]
        return (stable or holding)[-1].tag if holding else ""

    def _tags(self, *filters: str) -> list[Release]:
        # The last key sorts first.
        options = "--sort=-version:refname", "--sort=-creatordate", "--format=%(refname:strip=2) %(creatordate:unix)"
        listed = well_formed(self._git("for-each-ref", *options, *filters, "refs/tags"))
        return [
            Release(tag, tag, "", float(moment), bool(_PRERELEASE.search(tag)))
            for tag, moment in re.findall(r"(?m)^(\S+) (\d+)$", listed)
            if _VERSION.search(tag)
        ]

    def _git(self, *arguments: str) -> str:
        try:
            return run_git(checkout_of(self._root) or self._root, self._root, *arguments, seconds=_SECONDS)
        except (ChaosError, OSError):
            # The reason names the host's folders.
            raise ChaosError("The source's history cannot be read now.") from None
