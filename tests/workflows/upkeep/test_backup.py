"""A backup is taken from a real `listen`, and restored under another."""

import asyncio
import io
import shutil
import tarfile
import time

import pytest

from chaos.domain.issue_status import IssueStatus
from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.requests import Event, State
from chaos.store.notes import Card, Notes
from tests.support.feishu_world import World
from tests.support.records import REPORT, message, request_after, states
from tests.support.service import Service, eventually

pytestmark = pytest.mark.slow


def back_up(chaos):
    done = chaos.run("backup", str(chaos.repo.parent / "saved.tar.gz"))
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def lose_and_restore(chaos, file):
    shutil.rmtree(chaos.home.root)
    done = chaos.run("restore", file)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_missing_folder_does_not_become_the_backups_name(chaos, tmp_path):
    chaos.run("init")
    done = chaos.run("backup", f"{tmp_path}/unmounted/")
    assert (done.returncode, "There is no folder" in done.stderr) == (1, True)
    assert not (tmp_path / "unmounted").exists()


def test_a_live_backup_holds_the_data_and_no_key(chaos, github, tmp_path):
    own = {"memory/shared/port.md": "The port is 80.", "skills/a/SKILL.md": "Ask.", "templates/notes.txt": "Ours."}
    for name, text in {**own, ".env": "ANYSEARCH_API_KEY=\n# env-canary"}.items():
        (chaos.home.root / name).parent.mkdir(parents=True, exist_ok=True)
        (chaos.home.root / name).write_text(text)
    (chaos.home.memory / "shared/link.md").symlink_to(chaos.home.env_file)
    with Service(chaos) as service:
        service.offer(REPORT)
        eventually(lambda: not service.rows("SELECT 1 FROM archive_queue"))
        done = chaos.run("backup")
        [file] = (chaos.home.state / "backups").iterdir()
        assert "already running" in chaos.run("restore", str(file)).stderr
        assert service.say("thanks")
    assert (done.stdout.strip(), file.stat().st_mode & 0o777) == (str(file), 0o600)
    assert "no keys" in done.stderr
    assert "link.md" in done.stderr
    with tarfile.open(file) as tar:
        content = {member.name: tar.extractfile(member).read() for member in tar}
    [day] = [name for name in content if name.startswith("archive/")]
    assert set(content) == {*own, day, "state/chaos.db"}
    assert not any(key.encode() in b"".join(content.values()) for key in ("env-canary", chaos.settings["GITHUB_TOKEN"]))
    assert "exists already" in chaos.run("backup", str(file)).stderr
    assert "has data already" in chaos.run("restore", str(file)).stderr

    lose_and_restore(chaos, shutil.move(file, tmp_path))
    assert all((chaos.home.root / name).read_bytes() == content[name] for name in [*own, day])
    assert not any(path.stat().st_mode & 0o077 for path in chaos.home.root.rglob("*"))
    assert list(states(chaos).values()) == [State.EXPIRED]


def test_what_was_done_after_the_backup_is_not_done_again(chaos, github):
    chaos.settings.update(MAINTAINERS_CHAT="qq:900", SYNC_INTERVAL_SECONDS="0.2")
    github.add_issue("Printing hangs")
    app = chaos.app()
    app.mirror.sync()
    known = IssueStatus.of(app.issues.get("1"))
    offered = request_after(app, message("The sidebar flickers", "2"))
    filed = request_after(app, message(REPORT, "3"), Event.CREATE_ISSUE)
    summoning = request_after(app, message("Fonts are blurred", "4"), Event.SUMMON)
    joining = request_after(app, message("Printing hangs", "5"), match=known)
    app.ledger.move(joining, Event.SAME, "qq:5", comment="On version 3 too")
    app.requests.move_quietly(
        request_after(app, message("It hangs", "6"), Event.SAME, match=known), Event.DONE, "chaos"
    )
    app.messages.add(waiting := message("hello", "7"), "waiting")
    app.outbox.add(Outgoing(Origin.of(waiting), "notice", "An old notice"))
    request_after(app, message("Anyone can read my files", "8"), state=State.WITHHELD)
    file = back_up(chaos)
    with Service(chaos) as service:
        service.hears("issues/2")
        eventually(lambda: github.comments)
        github.close(1)
        github.close(2)
        eventually(lambda: len(service.rows("SELECT 1 FROM heard WHERE stage = 'closed'")) == 3)
    posts = github.posts
    lost = request_after(app, message("Sound is missing", "9"), Event.CREATE_ISSUE)

    assert filed.id in lose_and_restore(chaos, file)
    with Service(chaos) as service:
        eventually(lambda: "caught up after a restore" in service.log)
        time.sleep(1.5)  # Room for each job that could speak.
        assert service.collect() == []
        assert "expired" in service.say("/issue", sender_id="2")
        github.reopen(1)
        service.hears("Printing hangs")
    assert github.posts == posts
    now = states(chaos)
    assert lost.id not in now
    assert [now[each.id] for each in (offered, filed, summoning, joining)] == [
        *(State.EXPIRED, State.ISSUE_CREATED, State.EXPIRED, State.JOINED)
    ]


def test_a_confirmed_request_stays_in_doubt_and_is_never_posted(chaos, github):
    request = request_after(chaos.app(), message(REPORT), Event.CREATE_ISSUE)
    lose_and_restore(chaos, back_up(chaos))
    with Service(chaos) as service:
        eventually(lambda: "caught up after a restore" in service.log)
        assert "don't know whether" in service.say("/issue")
    assert (github.posts, states(chaos)) == (0, {request.id: State.ISSUE_UNKNOWN})


def test_feishu_gets_no_card_and_no_summons_after_a_restore(tmp_path):
    with World(tmp_path) as world:
        app = world.chaos.app()
        for events in (), (Event.SUMMON,):
            request = request_after(app, message(REPORT, "ou_ann", "oc_old", "feishu"), *events)
            asyncio.run(Notes(app.database).cards.put(request.id, Card("card-1", 0, sent=True)))
            app.requests.show(request)
        lose_and_restore(world.chaos, back_up(world.chaos))
        world.start()
        world.feishu.answer(world.feishu.mention("are you there?"))
        world.settle()
        assert world.feishu.sent("oc_old") == []
        assert "card" not in world.service.log
        assert world.feishu.mistakes == []


def test_a_home_without_a_database_is_named(chaos):
    done = chaos.run("backup")
    assert (done.returncode, str(chaos.home.root) in done.stderr) == (1, True)
    assert not chaos.home.database.exists()


@pytest.mark.parametrize("name", ["../outside", "memory/../../outside", ".env", "memory/link", "state/chaos.db"])
def test_a_file_that_is_no_backup_restores_nothing(chaos, tmp_path, name):
    member = tarfile.TarInfo(name)
    if name.endswith("link"):
        member.type, member.linkname = tarfile.SYMTYPE, str(tmp_path)
    with tarfile.open(tmp_path / "other.tar.gz", "w:gz") as tar:
        tar.addfile(member, io.BytesIO())
    done = chaos.run("restore", str(tmp_path / "other.tar.gz"))
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert chaos.stored_bytes() == b""
    assert not [*tmp_path.rglob("outside"), *tmp_path.rglob(".env"), *tmp_path.rglob("link")]


def test_a_backup_cut_short_is_refused(chaos, tmp_path):
    chaos.app().database.close()
    whole = (tmp_path / back_up(chaos)).read_bytes()
    shutil.rmtree(chaos.home.root)
    (tmp_path / "cut").write_bytes(whole[:-4])
    assert "damaged" in chaos.run("restore", str(tmp_path / "cut")).stderr
    assert not chaos.home.database.exists()
