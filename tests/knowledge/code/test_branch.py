import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from chaos.domain.errors import ChaosError
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.code.repository import Repository
from tests.support.installation import git
from tests.support.standins.server import StandIn

PASSWORD = "plantedcanaryword"


class Origin(StandIn):
    """Asks for a password and accepts none, or never answers."""

    def __init__(self, hangs=False):
        self.hangs, self.reached = hangs, threading.Event()

    def serve(self, exchange):
        self.reached.set()
        if self.hangs:
            return self.closing.wait(30)
        return exchange.answer(401, "No", {"WWW-Authenticate": 'Basic realm="git"'})


@pytest.fixture
def checkout(chaos, tmp_path, monkeypatch):
    """A clone of the product, whose own repository has since moved on along `stable`."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    git(tmp_path, "clone", "-q", chaos.repo, "checkout")
    git(chaos.repo, "switch", "-qc", "stable")
    (chaos.repo / "src/rocket.py").write_text("def launch():\n    pass\n")
    (chaos.repo / "src/login.py").unlink()
    (chaos.repo / ".env").write_text("A=1\n")
    chaos.commit()
    return tmp_path / "checkout"


@pytest.fixture
def follow(chaos, checkout):
    with ExitStack() as stack:
        yield lambda source=checkout, branch="stable": stack.enter_context(
            closing(Repository(source, chaos.home, Masker(), branch))
        )


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_snapshot_follows_the_branch_and_the_checkout_stays_as_it_was(chaos, checkout, follow):
    (checkout / "src/export.py").write_text("# work in progress\n")
    for name in ("reference-transaction", "post-checkout", "post-index-change"):
        (hook := checkout / ".git/hooks" / name).write_text(f"#!/bin/sh\ntouch {checkout}/hook-ran\n")
        hook.chmod(0o755)
    before, repository = contents(checkout), follow()
    assert repository.commit == git(checkout, "rev-parse", "HEAD")
    repository.fetch()
    assert repository.commit == git(chaos.repo, "rev-parse", "HEAD")
    assert set(contents(repository.snapshot)) == {"src/export.py", "src/rocket.py"}
    assert repository.search("launch")[0].path == "src/rocket.py"
    assert contents(checkout) == before
    assert follow().commit == repository.commit
    assert follow(branch=None).commit == git(checkout, "rev-parse", "HEAD")


def test_a_rewritten_branch_is_followed_and_unchanged_files_are_not_copied_again(chaos, follow):
    repository = follow()
    repository.fetch()
    first = repository.snapshot
    repository.fetch()
    assert repository.snapshot == first
    git(chaos.repo, "rm", "-q", "src/rocket.py")
    git(chaos.repo, "commit", "-q", "--amend", "-m", "rewritten")
    repository.fetch()
    assert set(contents(repository.snapshot)) == {"src/export.py"}
    assert (repository.snapshot / "src/export.py").samefile(first / "src/export.py")


def test_a_subfolder_and_a_relative_origin_work(checkout, follow):
    git(checkout, "remote", "set-url", "origin", "../product")
    repository = follow(checkout / "src")
    repository.fetch()
    assert set(contents(repository.snapshot)) == {"export.py", "rocket.py"}


def test_what_a_killed_git_left_behind_is_put_right(chaos, follow):
    follow().fetch()
    (tree,) = chaos.home.state.glob("branch/*/tree")
    for name in (".git/index.lock", ".git/shallow.lock", "src/rocket.py"):
        (tree / name).write_text("half")
    repository = follow()
    repository.fetch()
    assert b"launch" in contents(repository.snapshot)["src/rocket.py"]


@pytest.mark.parametrize("account", ["", f"{PASSWORD}@", f"bot:{PASSWORD}@"])
def test_a_refused_fetch_asks_nothing_tells_no_password_and_keeps_the_snapshot(chaos, checkout, follow, account):
    repository = follow()
    repository.fetch()
    before = repository.snapshot, repository.commit
    with Origin() as origin:
        git(checkout, "remote", "set-url", "origin", origin.url.replace("://", f"://{account}") + "/product.git")
        with pytest.raises(ChaosError, match=r"prompts disabled|Authentication failed") as failure:
            repository.fetch()
    repository.refresh()
    assert (repository.snapshot, repository.commit) == before
    assert PASSWORD not in str(failure.value)
    assert PASSWORD.encode() not in chaos.stored_bytes()


def test_a_fetch_that_hangs_is_ended_by_time_or_by_closing(checkout, follow, monkeypatch):
    repository = follow()
    with Origin(hangs=True) as origin, ThreadPoolExecutor() as pool:
        git(checkout, "remote", "set-url", "origin", f"{origin.url}/product.git")
        fetching = pool.submit(repository.fetch)
        assert origin.reached.wait(20)
        assert repository.search("export_csv")
        repository.close()
        assert "stopped" in str(fetching.exception())
        monkeypatch.setattr("chaos.knowledge.code.branch.TIMEOUT_SECONDS", 0.5)
        with pytest.raises(ChaosError, match="did not finish"):
            follow().fetch()


@pytest.mark.parametrize(("branch", "reason"), [("stabel", "stabel"), ("a:b", "not a branch"), ("*", "not a branch")])
def test_a_wrong_branch_is_named_and_the_checkout_is_read_meanwhile(follow, branch, reason):
    repository = follow(branch=branch)
    with pytest.raises(ChaosError, match=f"cannot be followed.*{reason}"):
        repository.fetch()
    assert repository.resolve("src/login.py")


def test_a_folder_without_an_origin_of_its_own_is_refused(chaos, checkout, follow):
    (checkout / "untracked").mkdir()
    for source in (chaos.repo, checkout / "untracked", chaos.home.root):
        with pytest.raises(ChaosError, match="remote named origin"):
            follow(source).fetch()


def test_doctor_checks_the_followed_branch(chaos, checkout):
    done = chaos.run("doctor", REPO_PATH=str(checkout), REPO_BRANCH="stable")
    assert done.returncode == 0
    assert f"stable at {git(chaos.repo, 'rev-parse', 'HEAD')[:12]}" in done.stdout
    done = chaos.run("doctor", REPO_PATH=str(checkout), REPO_BRANCH="stabel")
    assert done.returncode == 1
    assert "REPO_BRANCH (stabel) cannot be followed" in done.stdout


def test_a_followed_branch_has_its_history_and_the_tags_that_come_later(chaos, follow):
    repository = follow()
    repository.fetch()
    assert [commit.release for commit in repository.history.log("src").commits] == ["", ""]
    git(chaos.repo, "tag", "-am", "Release", "v2.0")
    git(chaos.repo, "tag", "v1.0", "HEAD~")
    repository.fetch()
    assert [commit.release for commit in repository.history.log("src").commits] == ["v2.0", "v1.0"]
    git(chaos.repo, "tag", "-f", "v1.0")
    repository.fetch()
    assert repository.history.tags[0].tag == "v2.0"
