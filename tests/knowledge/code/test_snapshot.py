import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from chaos.config.home import PACKAGE, Home
from chaos.domain.errors import ChaosError
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.code import repository as repository_module
from chaos.knowledge.code import snapshot
from chaos.knowledge.code.repository import Repository
from chaos.knowledge.code.source import MAX_FILE_BYTES, read_file
from tests.support.installation import write

CANARY = "plantedcanaryword"


def git(root, *arguments):
    options = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
    return subprocess.run(["git", *options, *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


def commit(root):
    git(root, "init")
    git(root, "add", "--all", "--force")
    git(root, "commit", "-m", "Change")
    return git(root, "rev-parse", "HEAD").strip()


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def holders(home, text):
    return [path for path in home.state.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def found(repository, query):
    return [hit.path for hit in repository.search(query)]


@pytest.fixture
def source(tmp_path):
    write(tmp_path / "product", {"src/app.py": "def launch():\n    return 'rocket'\n"})
    return tmp_path / "product"


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def repository(source, home):
    with closing(Repository(source, home, Masker(["our-own-credential"]))) as repository:
        yield repository


def test_a_bad_byte_costs_a_source_file_one_character_and_an_unreadable_file_is_named(repository, source, home, caplog):
    message = "print('端口已被占用，请稍后重试')"
    write(source, {"mixed.py": b"# Jos\xe9\n" + message.encode(), "noise.py": b"\x81\xff" * 50})
    repository.refresh()
    assert "mixed.py" in [path.name for path in holders(home, f"# Jos\ufffd\n{message}")]
    assert "Left noise.py out of the repository snapshot" in caplog.text


def test_a_checkout_gives_its_tracked_files_and_no_canary(repository, source, home, tmp_path):
    write(tmp_path, {"outside/notes.txt": CANARY})
    private = [".env", "web/.env.production", "prod.env", "server.pem", "id_rsa", ".npmrc", "credentials.json"]
    write(source, dict.fromkeys(private, CANARY) | {".env.example": "PORT=1", "moved/notes.txt": "", "secrets.py": ""})
    (source / "link.txt").symlink_to(tmp_path / "outside/notes.txt")
    head = commit(source)
    git(source, "config", "remote.origin.note", CANARY)
    write(source, {"untracked.txt": CANARY, "src/.env": CANARY})
    shutil.rmtree(source / "moved")
    (source / "moved").symlink_to(tmp_path / "outside")

    repository.refresh()

    assert files_in(repository.snapshot) == {"src/app.py", ".env.example", "secrets.py"}
    assert (repository.commit, repository.file_count) == (head, 3)
    assert holders(home, "rocket") and not holders(home, CANARY)
    assert not [path for path in home.state.rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_a_plain_folder_leaves_out_what_is_not_source(repository, source, tmp_path):
    clutter = ["node_modules/a.js", "src/__pycache__/a.txt", "env/pyvenv.cfg", "env/a.py", "lib/.git/config", ".env"]
    odd = [os.fsdecode(b"\xff\xfe.py"), "new\nline.py"]
    write(source, dict.fromkeys(clutter + odd, "text") | {"logo.png": b"\x89PNG\0", "导出 a.py": "text"})
    write(source, {"huge.txt": "a" * (MAX_FILE_BYTES + 1)})
    write(tmp_path, {"outside/notes.txt": CANARY})
    (source / "linked").symlink_to(tmp_path / "outside")
    os.mkfifo(source / "pipe")

    assert files_in(repository.snapshot) == {"src/app.py", "导出 a.py"}
    assert repository.commit == ""


@pytest.mark.parametrize("path", ["folder/app.py", "file.py"])
def test_a_link_that_appears_after_listing_is_not_followed(source, path):
    (source / "folder").symlink_to("src")
    (source / "file.py").symlink_to("src/app.py")
    with pytest.raises(OSError):
        read_file(source, path)


def test_subfolders_worktrees_and_submodules_are_checkouts(source, home, tmp_path):
    write(tmp_path / "library", {"lib.py": ""})
    commit(tmp_path / "library")
    git(source, "init")
    git(source, "submodule", "add", str(tmp_path / "library"), "library")
    head = commit(source)
    git(source, "worktree", "add", str(tmp_path / "tree"))
    write(tmp_path, {"product/src/untracked.py": "", "tree/untracked.py": ""})

    for folder, expected in [
        (source, {"src/app.py", ".gitmodules", "library/lib.py"}),
        (source / "src", {"app.py"}),
        (tmp_path / "tree", {"src/app.py", ".gitmodules"}),
    ]:
        with closing(Repository(folder, home, Masker())) as repository:
            assert (files_in(repository.snapshot), repository.commit) == (expected, head)


def test_an_untracked_folder_inside_a_checkout_is_a_plain_folder(source, home):
    commit(source)
    write(source, {"repo/main.go": "package main"})
    with closing(Repository(source / "repo", home, Masker())) as repository:
        assert (files_in(repository.snapshot), repository.commit) == ({"main.go"}, "")


def test_a_checkout_without_a_commit_gives_its_staged_files(repository, source):
    git(source, "init")
    git(source, "add", "src")
    assert (files_in(repository.snapshot), repository.commit) == ({"src/app.py"}, "")


def test_a_checkouts_configured_programs_do_not_run(repository, source, tmp_path):
    commit(source)
    git(source, "config", "core.fsmonitor", f"touch {tmp_path}/ran; false")
    repository.refresh()
    assert not (tmp_path / "ran").exists()
    git(source, "status")
    assert (tmp_path / "ran").exists()


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give files to another user")
def test_another_users_checkout_is_read(repository, source):
    head = commit(source)
    for path in [source, *source.rglob("*")]:
        os.chown(path, 54321, 54321)
    assert (repository.commit, repository.file_count) == (head, 1)


@pytest.mark.parametrize("fault", ["missing", "a file", "broken git", "no git"])
def test_an_unreadable_source_is_one_error_and_keeps_the_snapshot(repository, source, home, monkeypatch, fault):
    commit(source)
    before = repository.snapshot
    if fault == "broken git":
        (source / ".git/HEAD").write_text("nonsense")
    elif fault == "no git":
        monkeypatch.setenv("PATH", str(source))
    else:
        shutil.rmtree(source)
        if fault == "a file":
            source.touch()

    with pytest.raises(ChaosError, match="REPO_PATH"):
        repository.refresh()

    assert repository.snapshot == before
    assert found(repository, "rocket") == ["src/app.py"]
    shutil.rmtree(home.indexes)
    assert found(repository, "rocket") == ["src/app.py"]


def test_keys_in_source_are_masked_and_lines_keep_their_numbers(repository, source, home):
    body = "QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVo"
    block = f"-----BEGIN PRIVATE KEY-----\n{body}\n{body}\n-----END PRIVATE KEY-----"
    write(source, {"sign.py": f'PEM = """{block}"""\n\ndef sign_payload():\n    return "our-own-credential"\n'})

    hit = repository.search("sign_payload")[0]

    assert (hit.line, repository.line_count("sign.py")) == (6, 7)
    assert "[secret]" in hit.excerpt
    assert not holders(home, body) + holders(home, body.lower()) + holders(home, "credential")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_files_saved_on_windows_read_like_any_other(repository, source, encoding):
    text = '// 保存用户的设置\nshow("导出失败，请稍后重试");\n'
    write(source, {"save.cs": text.replace("\n", "\r\n").encode(encoding)})
    assert (repository.snapshot / "save.cs").read_bytes() == text.encode()


def test_a_change_gives_a_new_folder_and_copies_only_what_changed(repository, source, monkeypatch, home):
    write(source, {"same.py": "steady = 1\n" * 200, "gone.py": "walrus"})
    old = repository.snapshot
    repository.refresh()
    assert repository.snapshot == old

    write(source, {"src/app.py": "submarine"})
    (source / "gone.py").unlink()
    repository.refresh()

    assert "rocket" in (old / "src/app.py").read_text()
    assert (repository.snapshot / "same.py").samefile(old / "same.py")
    assert [found(repository, word) for word in ("submarine", "steady", "rocket walrus")] == [
        ["src/app.py"],
        ["same.py"],
        [],
    ]
    monkeypatch.setattr(repository_module, "GRACE_SECONDS", 0)
    repository.refresh()
    assert list(home.snapshots.iterdir()) == [repository.snapshot.parent]
    assert len(list(home.indexes.iterdir())) == 1


def test_an_updated_index_answers_like_a_fresh_one(repository, source, tmp_path):
    write(source, {f"m{n}.py": f"def step_{n}():\n    return 'rocket {'fuel ' * n}'\n" for n in range(8)})
    for turn in range(8):
        write(source, {f"m{turn}.py": f"def stage_{turn}():\n    return 'fuel {'rocket ' * (turn + 9)}'\n"})
        repository.refresh()
        with closing(Repository(source, Home(tmp_path / f"fresh{turn}"), Masker())) as fresh:
            assert repository.search("rocket fuel stage") == fresh.search("rocket fuel stage") != []


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("damage", ["index deleted", "index overwritten", "copy deleted", "state deleted"])
def test_damage_is_repaired_unasked(repository, home, damage, restart):
    repository.refresh()
    if restart:
        repository.close()
    if damage == "index overwritten":
        (index,) = home.indexes.iterdir()
        index.write_bytes(index.read_bytes().replace(b"rocket", b"pocket"))
        os.utime(index, (0, 0))
    elif damage == "copy deleted":
        next(home.snapshots.rglob("app.py")).unlink()
    else:
        shutil.rmtree(home.indexes if damage == "index deleted" else home.state)

    assert found(repository, "rocket") == ["src/app.py"]
    assert files_in(repository.snapshot) == {"src/app.py"}


def test_commands_beside_the_service_leave_its_snapshot_alone(repository, source, home, tmp_path):
    mounted = repository.snapshot
    write(source, {"src/app.py": "submarine"})
    others = [tmp_path / f"other{n}" for n in range(3)]
    for other in others:
        write(other, {"a.py": "submarine"})
    script = (
        "import sys, pathlib; from chaos.knowledge.code.repository import Home, Repository;"
        "source, home = map(pathlib.Path, sys.argv[1:]); assert Repository(source, Home(home), str).search('submarine')"
    )
    commands = [[sys.executable, "-c", script, folder, home.root] for folder in (source, source, *others)]
    processes = [subprocess.Popen(command, cwd=PACKAGE.parent) for command in commands]

    assert [process.wait() for process in processes] == [0] * 5
    assert found(repository, "submarine") == ["src/app.py"]
    assert "rocket" in (mounted / "src/app.py").read_text()


def test_threads_search_while_the_source_moves(repository, source):
    def change():
        for turn in range(10):
            write(source, {f"new{turn}.py": "pass"})
            repository.refresh()

    with ThreadPoolExecutor(4) as pool:
        changing = pool.submit(change)
        results = list(pool.map(lambda _: found(repository, "rocket"), range(300)))
        changing.result()

    assert results == [["src/app.py"]] * 300
    assert repository.file_count == 11


def test_cited_paths_resolve_only_when_they_mean_one_file(repository, source):
    write(source, {"a/util.py": "one\ntwo", "b/util.py": ""})
    for cited in ("src/app.py", "repo/src/app.py", "./src/app.py", "app.py"):
        assert repository.resolve(cited) == "src/app.py"
    for cited in ("util.py", "pp.py", "lib/app.py", "../src/app.py", "src", ""):
        assert repository.resolve(cited) is None
    assert repository.has_name("util.py") and not repository.has_name("src")
    assert [repository.line_count(path) for path in ("src/app.py", "a/util.py", "b/util.py", "../x")] == [2, 2, 0, 0]


def test_lines_keep_their_numbers_below_a_private_key():
    key = "-----BEGIN PRIVATE KEY-----\nMIIEinventedinvented\n-----END PRIVATE KEY-----\n"
    text = key + "".join(f"token: invented{n}\nport: {n}\n" for n in range(300))
    expected = "[secret]\n\n\n" + "".join(f"token: [secret]\nport: {n}\n" for n in range(300))
    assert snapshot.mask_lines(text, Masker()) == expected


def test_a_snapshot_of_the_last_release_is_masked_anew(source, home, monkeypatch):
    write(source, {"app.yml": f"password: {CANARY}\n"})
    with monkeypatch.context() as patch, closing(Repository(source, home, str)) as earlier:
        patch.setattr(snapshot, "_FORMAT", 2)
        assert found(earlier, CANARY) == ["app.yml"]
    with closing(Repository(source, home, Masker())) as repository:
        assert found(repository, CANARY) == []
    assert [path for path in holders(home, CANARY) if path.name == "app.yml"] == []
