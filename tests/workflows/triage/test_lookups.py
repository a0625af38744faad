"""The tools that read the tracker, the code index and git, called by the scripted model from the real sandbox."""

import json
import shutil
import time

import pytest

from chaos.domain.evidence import Issue
from chaos.store.releases import Release, ReleaseTable
from tests.support.installation import git, write
from tests.support.standins.model import calls, finishes

KEY = "sk-" + "a1B2" * 8
CART = "app/(shop)/[id]/page.tsx"
VIEW = """\
from export import export_csv


class View:
    # Uses export_csv.
    def save(self, rows):
        export_csv_later(rows)
        export_csv(rows, self.path)


class Editor:
    def save(self):
        pass
"""


def commit(chaos, message, files):
    write(chaos.repo, files)
    git(chaos.repo, "add", "-A")
    git(chaos.repo, "commit", "-qm", message, "--author=Ann Lee <ann@corp.example>")


@pytest.fixture
def history(chaos):
    git(chaos.repo, "tag", "v1.9")
    message = f"Rewrite login (#31) by Ann Lee, @bobby and cy@corp.example with {KEY}\nSigned-off-by: Di Wu"
    commit(chaos, message, {"src/login.py": "new = 1\n", "secrets.json": "{}", CART: "a"})
    git(chaos.repo, "tag", "v1.10-rc1")
    git(chaos.repo, "tag", "-am", "Release", "v1.10")
    git(chaos.repo, "commit", "-qm", "Nothing", "--allow-empty")
    commit(chaos, "添加视图", {"src/视图.py": VIEW, "tests/test_a.py": "export_csv([], 1)\n", "--all": "a"})
    git(chaos.repo, "tag", "nightly")


@pytest.fixture
def use(chaos, model):
    async def results(*pairs, **settings):
        model.will(calls(*pairs))
        assert (await chaos.ask("Why does login fail?", **settings)).mode == "model"
        return ["\n".join(result.split("\n")[1:-1]) for result in model.tool_results()]

    return results


async def test_the_product_the_date_and_the_release_come_after_the_cached_prefix(chaos, model, history):
    await chaos.ask("Why does login fail?", "a")
    releases = [Release("v2.0", "", "https://x.test/2", 1.7e9), Release("v3.0b1", "", "https://x.test/3", 1.8e9, True)]
    ReleaseTable(chaos.app().database).put(releases)
    await chaos.ask("Why does login fail?", "b", PRODUCT_NAME="Notes")
    first, second = (request["messages"][1]["content"] for request in model.requests)
    assert f"The product is product.\nToday is {time.strftime('%Y-%m-%d')}.\n" in first
    assert "newest version tag in the source is v1.10," in first
    assert "The product is Notes." in second
    assert "The latest release is v2.0, of 2023-11-1" in second
    assert len({json.dumps([request["tools"], request["messages"][0]]) for request in model.requests}) == 1


async def test_an_issue_is_opened_and_found_by_its_number(chaos, use):
    body = f"<!-- form -->{'Some words. ' * 200}Mail ann@corp.example. The workaround is --max=2147483647."
    chaos.app().issues.put([Issue("736", "Uploads stall", body, "closed", labels=("net",), released_in="v2")])
    numbers = [("read_issue", {"number": number}) for number in (736, "#736", "https://x.test/o/r/issues/736")]
    *opened, by_hash, by_number = await use(*numbers, ("search", {"query": "#736"}), ("search", {"query": 736}))
    assert len(set(opened)) == 1
    assert "closed, released in v2\nLabels: net\n\nSome words." in opened[0]
    assert opened[0].endswith("Mail [email]. The workaround is --max=2147483647.")
    assert all("#736 (closed, released in v2) Uploads stall" in found for found in (by_hash, by_number))


async def test_asking_for_something_does_not_make_it_citable(chaos, model):
    asked = ("read_issue", {"number": "#99"}), ("search", {"query": "#99"}), ("list_commits", {"path": "ghost.py"})
    invented = finishes(reply="#99 fixed it.")
    model.will(calls(*asked, ("find_symbol", {"name": "ghost.py"})), invented, invented)
    verdict = await chaos.ask("Is #99 fixed?")
    assert (verdict.mode, "fixed it" in verdict.reply) == ("builtin", False)


async def test_a_symbol_comes_with_its_callers(use, history):
    names = "export_csv()", "Editor.save", "new", "ghost", "("
    function, method, variable, *nothing = await use(*(("find_symbol", {"name": name}) for name in names))
    assert function.startswith("Defined at src/export.py:4 export_csv\n4: def export_csv(rows, path):\n5: ")
    assert function.split("callers first:\n")[1].split("\n") == [
        "src/视图.py:8 in View.save: export_csv(rows, self.path)",
        "src/视图.py:1: from export import export_csv",
        "tests/test_a.py:1: export_csv([], 1)",
    ]
    assert "src/视图.py:12 Editor.save" in method and "View.save" not in method
    assert variable.endswith("src/login.py:1: new = 1")
    assert nothing == ["No matches."] * 2


async def test_commits_are_listed_by_release_without_people_or_keys(use, history):
    asked = {}, {"path": "repo/src/login.py"}, {"path": "./src/", "release": "1.9"}, {"path": CART}, {"path": "--all"}
    whole, login, old, cart, dashed = await use(*(("list_commits", given) for given in asked))
    assert whole.startswith("In no version tag yet:\n") and "添加视图\n  src/视图.py, --all, tests/test_a.py" in whole
    assert login.split("\n")[::2] == ["First in v1.10:", "First in v1.9:"]
    assert "Rewrite login (#31) by [user], [user] and [email] with [secret]\n" in login
    assert not any(private in whole for private in ("Ann", "corp.example", "Di Wu", "secrets.json"))
    assert "change" in old and "Rewrite" not in old
    assert "Rewrite" in cart and "添加视图" not in cart
    assert "添加视图" in dashed and "Rewrite" not in dashed


async def test_only_a_path_of_the_snapshot_and_a_version_tag_reach_git(chaos, use, history, tmp_path):
    output = f"--output={tmp_path}/written"
    paths = output, "..", "../home", ":(top)src", "src/*", ".git", ".git/config", "secrets.json", "a\0b"
    asked = [*({"path": path} for path in paths), *({"release": name} for name in (output, "HEAD", "v1.9..v1.10"))]
    results = await use(*(("list_commits", given) for given in asked))
    assert all(result.startswith("Error: The ") and str(tmp_path) not in result for result in results)
    assert not (tmp_path / "written").exists()


async def test_a_subfolder_shows_only_its_own_history(chaos, use, history):
    [listed] = await use(("list_commits", {}), REPO_PATH=str(chaos.repo / "tests"))
    assert listed.endswith("添加视图\n  test_a.py")


async def test_the_first_commit_of_a_shallow_clone_is_no_suspect(chaos, use, history, tmp_path):
    git(tmp_path, "clone", "-q", "--depth=1", f"file://{chaos.repo}", "shallow")
    [listed] = await use(("list_commits", {"path": "src/login.py"}), REPO_PATH=str(tmp_path / "shallow"))
    assert listed == "[The clone is shallow, so older commits are unknown.]"


async def test_releases_come_from_the_mirror_or_else_from_tags(chaos, use, history):
    [tags] = await use(("list_releases", {}))
    assert {line.split()[0] for line in tags.split("\n")[1:]} == {"v1.10", "v1.10-rc1", "v1.9"}
    app = chaos.app()
    app.issues.put([Issue("7", "Uploads stall", state="closed")])
    ReleaseTable(app.database).put([Release("v2.0", "", "https://x.test/2", 1.7e9, numbers=(7, 8))])
    [mirrored] = await use(("list_releases", {}))
    assert mirrored.endswith("https://x.test/2\n  Its notes name #7 (closed) Uploads stall")


async def test_a_plain_folder_has_no_history(chaos, use):
    shutil.rmtree(chaos.repo / ".git")
    commits, releases = await use(("list_commits", {}), ("list_releases", {}))
    assert commits == "Error: The source has no git history."
    assert releases.startswith("Error: No releases")


async def test_a_file_is_read_as_it_was_in_the_persons_release(chaos, use):
    commit(chaos, "Old", {"src/login.py": f"old = 1\nkey = '{KEY}'\nlast = 3\n", "src/gone.py": "x", ".env": "A=1"})
    (chaos.repo / "src/link.py").symlink_to("/etc/hostname")
    commit(chaos, "A link", {})
    git(chaos.repo, "tag", "v1.9")
    git(chaos.repo, "rm", "-q", "src/gone.py", "src/link.py")
    commit(chaos, "New", {"src/login.py": "new = 1\n", "src/added.py": "y", "src/link.py": "z"})
    asked = [
        {"path": "repo/src/login.py", "release": "1.9"},
        {"path": "login.py", "release": "v1.9", "start_line": 3},
        {"path": "src/login.py", "release": ""},
        {"path": "src/login.py", "release": "2.0"},
        {"path": "src/login.py", "release": "--all"},
        *({"path": path, "release": "1.9"} for path in ("src/added.py", "src/link.py", "src/gone.py", ".env")),
    ]
    old, last, now, *refused = await use(*(("read_file", each) for each in asked))
    assert (old, last, now) == ("1: old = 1\n2: key = '[secret]'\n3: last = 3", "3: last = 3", "1: new = 1")
    reasons = ["no tag"] * 2 + ["does not have this file"] * 2 + ["no such file now"] * 2
    assert [reason in result for reason, result in zip(reasons, refused, strict=True)] == [True] * 6
