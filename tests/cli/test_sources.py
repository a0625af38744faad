"""Importing and refreshing folders and sites, as an operator does it."""

import base64
import json
import shlex
import threading
from dataclasses import replace

import pytest

from chaos.knowledge.importers.records import Records
from tests.support.imports import Imports
from tests.support.installation import Installation, write
from tests.support.service import Service, eventually
from tests.support.standins.proxy import Proxy
from tests.support.standins.site import FakeSite, page

SECRET = "canary"
PHONE = "13758204917"
CUSTOMERS = f"姓名,城市,手机\n张三,杭州,{PHONE}\n李四,成都,18628390571\n"


@pytest.fixture
def site():
    with FakeSite({"/docs/": page("Port", "Use 8080.", "logs"), "/docs/logs": page("Logs", "In the journal.")}) as site:
        yield site


def make_due(chaos):
    records = Records(chaos.home)
    for source in records.followed():
        records.follow(replace(source, read_at=0))


def test_a_site_is_imported_synced_and_removed(chaos, site):
    done = chaos.run("import", f"{site.url}/docs/")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Imported 2 entries from 2 pages.")
    site.pages = {"/docs/": page("Port", "Use 9090.")}
    done = chaos.run("sync")
    assert (done.returncode, b"9090" in chaos.stored_bytes()) == (1, False)
    assert "1 removed" in chaos.run(*shlex.split(done.stderr.split("`")[1])[1:]).stdout
    site.pages = {"/docs/": page("Port", "Use 9090 or 9091.")}
    done = chaos.run("sync")
    assert done.stdout == f"{site.url}/docs/: documents added: 0, changed: 1, removed: 0, unchanged: 0\n"
    site.answer = lambda _: (403, "")
    done = chaos.run("sync")
    assert (done.returncode, "Nothing was changed." in done.stderr) == (1, True)
    assert "removed: 1" in chaos.run("import", "--remove", f"{site.url}/docs").stdout
    assert b"9090" not in chaos.stored_bytes()
    assert "nothing to sync" in chaos.run("sync").stderr


def test_a_backup_carries_what_is_followed_and_what_was_edited(chaos, tmp_path):
    write(tmp_path / "docs", {"a.md": "## Port\n\nUse 8080.\n\n## Logs\n\nIn a file."})
    done = chaos.run("import", tmp_path / "docs", "--url", f"https://me:{SECRET}@acme.example/docs?t={SECRET}")
    assert "https://acme.example/docs/a" in done.stdout
    assert SECRET not in done.stdout + done.stderr + chaos.stored_bytes().decode("latin-1")
    Imports(chaos.home.root).edit("8080", "9090")
    chaos.app().database.close()
    assert chaos.run("backup", tmp_path / "backup.tar.gz").returncode == 0
    (tmp_path / "other").mkdir()
    other = Installation(tmp_path / "other")
    assert other.run("restore", tmp_path / "backup.tar.gz").returncode == 0
    write(tmp_path / "docs", {"a.md": "## Port\n\nUse 7070.\n\n## Logs\n\nIn a journal."})
    done = other.run("sync")
    assert (done.returncode, done.stderr.count("conflict: ")) == (0, 1)
    listed = other.run("memory", "corrections").stdout
    assert [line.split(None, 1) for line in listed.splitlines()[1:]] == [
        ["Was:", "Use 8080."],
        ["Yours:", "Use 9090."],
        ["Now:", "Use 7070."],
    ]
    assert other.run("memory", "corrections", "--keep", listed.split()[0]).returncode == 0
    assert Imports(other.home.root).addresses() == {
        "Use 9090.": "https://acme.example/docs/a#port",
        "In a journal.": "https://acme.example/docs/a#logs",
    }
    assert "no longer followed" in other.run("import", "--unfollow", tmp_path / "docs").stdout
    assert (Records(other.home).followed(), len(Imports(other.home.root).texts())) == ([], 1)


@pytest.mark.parametrize("form", ["http://me:{secret}@{host}/docs/", "http://{host}/docs/?t={secret}"])
@pytest.mark.parametrize("is_needed", [True, False])
def test_a_credential_opens_a_site_and_is_kept_nowhere(chaos, site, form, is_needed):
    login = f"Basic {base64.b64encode(f'me:{SECRET}'.encode()).decode()}"

    def guard(exchange):
        is_let_in = exchange.headers["Authorization"] == login or exchange.path.endswith(f"?t={SECRET}")
        return None if is_let_in or not is_needed else (401, "")

    site.answer = guard
    address = form.format(secret=SECRET, host=site.url.removeprefix("http://"))
    site.pages["/docs/logs"] = page("Logs", f'See <a href="{address}">the port</a>.')
    done = chaos.run("import", address)
    assert Imports(chaos.home.root).texts()[f"{site.url}/docs/logs"].endswith(f"[the port]({site.url}/docs/).")
    assert SECRET not in done.stdout + done.stderr + chaos.stored_bytes().decode("latin-1")
    assert ("It is not followed" in done.stderr, bool(Records(chaos.home).followed())) == (is_needed, not is_needed)


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        ([f"ftp://me:{SECRET}@127.0.0.1/"], 1, "must start with https://"),
        ([f"http://me:{SECRET}/x@127.0.0.1/"], 1, "no valid host"),
        (["docs", "--url", "acme.example"], 1, "must start with https://"),
        (["docs", "--url", "https://acme.example/", "--issues"], 2, "only one of"),
        (["docs", "--remove"], 1, "not among the imports"),
    ],
)
def test_a_wrong_address_or_option_is_refused(chaos, arguments, status, reason):
    done = chaos.run("import", *arguments)
    assert (done.returncode, reason in done.stderr, SECRET in done.stderr) == (status, True, False)


@pytest.mark.slow
def test_listen_refreshes_what_is_due(chaos, site):
    chaos.run("import", f"{site.url}/docs/")
    Imports(chaos.home.root).edit("8080", "9090")
    site.pages |= {"/docs/": page("Port", "Use 7070."), "/docs/logs": page("Logs", "In the attic.")}
    make_due(chaos)
    with Service(chaos) as service:
        eventually(lambda: "checked an import" in service.log)
        assert "an edit conflicts with its source" in [json.loads(line)["event"] for line in service.log.splitlines()]
        eventually(lambda: "attic" in service.say("Where are the logs?"))
    assert Imports(chaos.home.root).following.due() == []


@pytest.mark.slow
@pytest.mark.parametrize("hook", ["", "http://127.0.0.1:9/hook"], ids=["masking", "a setting that needs the key"])
def test_the_refresh_has_the_keys_that_listen_took_from_the_environment(chaos, site, hook):
    key = "marmalade-teapot"
    chaos.run("import", f"{site.url}/docs/")
    site.pages |= {"/docs/logs": page("Logs", f"In the attic, under {key} today.")}
    make_due(chaos)
    chaos.home.env_file.write_text(f"WEBHOOK_URL={hook}")
    with Service(chaos, **{"WEBHOOK_SECRET" if hook else "CONSOLE_TOKEN": key}) as service:
        eventually(lambda: "checked an import" in service.log or "The refresh ended" in service.log)
    assert b"In the attic" in chaos.stored_bytes()
    assert key.encode() not in chaos.stored_bytes()


@pytest.mark.slow
def test_the_refresh_uses_the_proxy_that_listen_was_given(chaos, site):
    chaos.run("import", f"{site.url}/docs/")
    make_due(chaos)
    with Proxy() as proxy, Service(chaos, HTTP_PROXY=proxy.url) as service:
        eventually(lambda: "checked an import" in service.log)
    assert ("GET", "/robots.txt") in proxy.requests


@pytest.mark.slow
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_site_that_hangs_holds_up_neither_answers_nor_the_end(chaos, site, is_killed):
    chaos.run("import", f"{site.url}/docs/")
    make_due(chaos)
    asked, dropped = threading.Event(), threading.Event()

    def hang(exchange):
        asked.set()
        exchange.rfile.read(1)
        dropped.set()

    site.answer, site.requests = hang, []
    with Service(chaos) as service:
        assert asked.wait(60)
        assert "8080" in service.say("Which port do I use?")
        assert (service.kill() if is_killed else service.stop()) in (None, 0)
        assert dropped.wait(60)
    assert site.requests == ["/robots.txt"]
    assert Imports(chaos.home.root).following.due()


def test_a_contact_list_waits_for_the_command_that_the_message_names(chaos, tmp_path):
    write(tmp_path / "our docs", {"customers.csv": CUSTOMERS})
    for done in chaos.run("import", tmp_path / "our docs"), chaos.run("sync"):
        assert PHONE not in done.stdout + done.stderr + chaos.stored_bytes().decode("latin-1")
        assert (done.returncode, done.stderr.count("waiting: ")) == (0, 1)
    chaos.run(*shlex.split(done.stderr.partition("consent with: chaos ")[2]))
    assert chaos.run("sync").stderr == ""
    assert PHONE.encode() in chaos.stored_bytes()


@pytest.mark.parametrize("command", ["import", "sync"])
def test_nothing_stays_of_a_list_that_an_older_release_imported(chaos, tmp_path, command):
    write(tmp_path / "docs", {"customers.csv": "Q,A\nPort?,8080"})
    chaos.run("import", tmp_path / "docs")
    write(tmp_path / "docs", {"customers.csv": CUSTOMERS})
    Imports(chaos.home.root).as_before(tmp_path / "docs/customers.csv", CUSTOMERS)
    assert PHONE in chaos.run("once", "张三的手机").stdout
    chaos.run(command, *([tmp_path / "docs"] if command == "import" else []))
    assert Imports(chaos.home.root).texts() == {}
    assert not any(PHONE.encode() in file.read_bytes() for file in chaos.home.indexes.rglob("*") if file.is_file())


@pytest.mark.slow
def test_listen_logs_a_file_that_waits(chaos, tmp_path):
    write(tmp_path / "docs", {"a.md": "Use 8080."})
    chaos.run("import", tmp_path / "docs")
    write(tmp_path / "docs", {"customers.csv": CUSTOMERS})
    make_due(chaos)
    with Service(chaos) as service:
        eventually(lambda: "checked an import" in service.log)
        assert PHONE not in service.say("张三的手机是多少？") + service.log
        assert "--allow-contacts" in service.log
