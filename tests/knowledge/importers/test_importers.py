import json
from contextlib import closing

import pytest

from chaos.config.home import Home
from chaos.domain.evidence import Issue
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.importers.documents import import_documents
from chaos.knowledge.importers.issues import import_issues
from chaos.knowledge.memory.entries import MAX_FILE_BYTES
from chaos.knowledge.memory.library import Memory
from chaos.store.database import Database
from chaos.store.issues import IssueTable

KEY = "sk-" + "a1B2" * 8
GOOD = '{"id": 1, "title": "Crash", "body": ""}'


@pytest.fixture
def memory(tmp_path):
    return Memory(Home(tmp_path / "home"), Masker())


@pytest.fixture
def table(tmp_path):
    with closing(Database(tmp_path / "state" / "chaos.db")) as database:
        yield IssueTable(database)


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


def texts(memory, query):
    return sorted(hit.text for hit in memory.search(query, "chat"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_document_becomes_trusted_passages_with_a_source(memory, write, tmp_path, encoding):
    content = "---\ntitle: 手册\ntrust: x\n---\n## 修改端口\n编辑配置文件。\n## 日志\n见目录。\n"
    write("docs/guide/faq.md", content.replace("\n", "\r\n"), encoding)
    assert [(outcome.count, outcome.error) for outcome in import_documents([tmp_path / "docs"], memory)] == [(2, "")]
    [hit] = memory.search("端口", "chat")
    assert (hit.title, hit.text) == ("手册 > 修改端口", "编辑配置文件。")
    assert (hit.source, hit.trust) == ("docs/guide/faq.md", "trusted")


def test_a_one_line_gbk_file_is_not_mistaken_for_utf_16(memory, write):
    list(import_documents([write("note.txt", "多台服务器部署负载均衡", "gbk")], memory))
    assert texts(memory, "负载均衡") == ["多台服务器部署负载均衡"]


def test_stored_documents_hold_no_secret_and_no_host_path(memory, write, tmp_path):
    list(import_documents([write(f"{KEY}.md", f"---\ntitle: {KEY}\n---\nUse {KEY} to sign in.")], memory))
    [file] = memory.folders("chat")[0].iterdir()
    stored = file.name + file.read_text()
    assert "Use [secret] to sign in." in stored
    assert "a1B2" not in stored
    assert str(tmp_path) not in stored


def test_importing_again_replaces_that_file_and_not_its_namesake(memory, write):
    first, second = write("a/faq.md", "Proxy one"), write("b/faq.md", "Proxy two")
    list(import_documents([first, second], memory))
    assert texts(memory, "proxy") == ["Proxy one", "Proxy two"]
    first.write_text("Proxy three")
    list(import_documents([first.parent], memory))
    assert texts(memory, "proxy") == ["Proxy three", "Proxy two"]


def test_a_folder_import_passes_over_what_is_hidden_linked_or_private(memory, write, tmp_path):
    private = write("home/memory/chats/other/note.md", "canary")
    for name in ("home/.hidden.md", "home/.git/note.md", "home/code.py"):
        write(name, "canary")
    (tmp_path / "home/link.md").symlink_to(write("outside/note.md", "canary"))
    (tmp_path / "home/linked").symlink_to(tmp_path / "outside")
    good = write("home/good.txt", "hello")
    outcomes = list(import_documents([tmp_path / "home", private], memory))
    assert [(each.path, each.count) for each in outcomes if not each.passed_over] == [(good, 1), (private, 0)]
    passed_over = {outcome.path.name for outcome in outcomes if outcome.passed_over}
    assert passed_over == {".hidden.md", ".git", "code.py", "link.md", "linked", "memory"}
    assert texts(memory, "canary") == []


def test_each_bad_file_gets_its_reason_and_stops_nothing(memory, write, tmp_path):
    with write("huge.md", "").open("wb") as huge:
        huge.truncate(MAX_FILE_BYTES + 1)
    reasons = {
        tmp_path / "missing.md": "No such file",
        tmp_path / "huge.md": "100 MB",
        write("blank.md", " \n"): "no text",
        write("binary.txt", "\0\0\0\0\1\2"): "not readable text",
        write("photo.png", "x"): ".md",
        write("code/main.py", "x").parent: "no file to import",
    }
    outcomes = import_documents([*reasons, write("good.md", "hello")], memory)
    *bad, good = (outcome for outcome in outcomes if not outcome.passed_over)
    assert [outcome.path for outcome in bad if reasons[outcome.path] in outcome.error] == list(reasons)
    assert (good.count, good.error) == (1, "")


@pytest.mark.parametrize(
    "layout",
    [
        lambda records: json.dumps(records, indent=2),
        lambda records: "\r\n\r\n".join(map(json.dumps, records)),
        lambda records: json.dumps(records[:1]) + json.dumps(records[1:]),
    ],
    ids=["array", "lines", "pages"],
)
def test_issues_are_read_as_github_writes_them(table, write, layout):
    url = "https://github.com/o/r/issues/7"
    api = {"id": 99, "number": 7, "title": "Crash", "body": None, "url": "https://api.github.com/7", "html_url": url}
    records = [
        api | {"state": "OPEN", "labels": [{"name": "bug"}]},
        {"number": 8, "title": "Fix", "pull_request": {}},
        {"id": "APP-9", "title": "Leak", "body": f"key {KEY}", "labels": ["p1"]},
    ]
    [outcome] = import_issues([write("issues.json", layout(records))], table, Masker())
    assert (outcome.count, outcome.error, table.count()) == (2, "", 2)
    assert table.get("7") == Issue("7", "Crash", "", "open", url, ("bug",))
    assert table.get("APP-9") == Issue("APP-9", "Leak", "key [secret]", labels=("p1",))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (f'{GOOD}\n{{"id": 2, "title": "x"\n{GOOD}', "not valid JSON"),
        (f'{GOOD}\n{{"id": 2, "title": "cut sh\n{GOOD}', "not valid JSON"),
        (f'[{GOOD},\n{{"title": "x"}}]', "`id` or `number`"),
        (f'{GOOD}\n{{"id": 2}}', "`title`"),
        (f'{GOOD}\n{{"id": 2, "title": "x", "labels": 3}}', "`labels`"),
        (f"{GOOD}\n42", "must be an object"),
        (f"[{GOOD},\n{GOOD}\n", "not closed"),
    ],
)
def test_a_bad_issue_names_its_line_and_nothing_is_imported(table, write, content, reason):
    [outcome] = import_issues([write("issues.jsonl", content)], table, Masker())
    assert outcome.error.startswith("Line 2,")
    assert reason in outcome.error
    assert table.count() == 0


def test_a_page_with_no_text_is_passed_over(memory, write):
    write("site/blank.md", "")
    folder = write("site/_index.md", "---\ntitle: Reference\n---\n").parent
    assert [(each.error, each.passed_over) for each in import_documents([folder], memory)] == [("", "no text")] * 2
