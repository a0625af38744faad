import stat

import pytest

from chaos.config.home import Home
from chaos.domain.errors import ChaosError
from chaos.domain.evidence import STRONG
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.memory import folder_index
from chaos.knowledge.memory.entries import Entry
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.passages import MAX_PASSAGE_CHARACTERS, passages

CHAT = "qq-group-1"


@pytest.fixture
def memory(tmp_path, monkeypatch):
    monkeypatch.setattr(folder_index, "RESCAN_SECONDS", 0)
    return Memory(Home(tmp_path / "home"), Masker())


@pytest.fixture
def shared(memory):
    return memory.folders(CHAT)[0]


def entry(title, text, trust="trusted"):
    return Entry(title, text, "handbook", "2026-03-01", trust)


def named(memory, query, chat=CHAT):
    return [hit.text for hit in memory.search(query, chat) if hit.strength >= STRONG]


@pytest.mark.parametrize(
    ("content", "related", "unrelated"),
    [
        ("## 如何修改端口\n编辑配置文件，重启服务。", "请问下怎么改端口啊", "怎么修改密码"),
        ("服务默认监听 8080 端口，可以通过 PORT 修改。", "请问下怎么改端口啊", "客户端入口在哪"),
        ("## How to change the port\nSet PORT.", "hey, can I use another port?", "how to change the password"),
        ("## Install\nRun the installer.", "how do I install it", "after the install my window is blank and flickers"),
    ],
)
def test_a_single_entry_answers_its_question_and_no_other(memory, shared, content, related, unrelated):
    (shared / "faq.md").write_text(content)
    assert len(named(memory, related)) == 1
    assert named(memory, unrelated) == []


def test_a_chat_sees_shared_entries_and_its_own_only(memory):
    memory.put("a", entry("Proxy", "for all"))
    memory.put("a", entry("Proxy", "for one"), CHAT)
    assert sorted(named(memory, "proxy")) == ["for all", "for one"]
    assert named(memory, "proxy", "qq-group-2") == ["for all"]


def test_trust_decides_between_like_entries_but_not_against_a_better_one(memory):
    memory.put("a", entry("Proxy timeout", "rumour", "unverified"))
    memory.put("b", entry("Proxy timeout limit", "fact"))
    memory.put("c", entry("Proxy certificates", "aside"))
    assert [hit.text for hit in memory.search("proxy timeout", CHAT)] == ["fact", "rumour", "aside"]


def test_files_written_edited_and_deleted_by_hand_are_picked_up(memory, shared):
    assert memory.search("backups", CHAT) == []
    file = shared / "notes.md"
    file.write_text("Backups run nightly.")
    [hit] = memory.search("backups", CHAT)
    assert (hit.path, hit.source, hit.trust) == ("shared/notes.md", "notes.md", "trusted")
    file.write_text("---\ntitle: No\ntrust: Unverified\n---\nBackups run weekly, password: hunter22")
    [hit] = memory.search("backups", CHAT)
    assert (hit.title, hit.text, hit.trust) == ("No", "Backups run weekly, password: [secret]", "unverified")
    file.unlink()
    assert memory.search("backups", CHAT) == []


@pytest.mark.parametrize("head", ["---\ntitle: [\n---", "---\ntrust: maybe\n---", "---\n- a\n---", "---\ntrust: x"])
def test_a_broken_file_is_logged_once_and_skipped(memory, shared, caplog, head):
    (shared / "broken.md").write_text(f"{head}\nBackups never run.")
    for text in ("Backups run.", "Backups run nightly."):
        memory.put("good", entry("", text))
        assert named(memory, "backups") == [text]
    assert caplog.text.count("shared/broken.md") == 1


def test_links_are_not_followed(memory, shared, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "canary.md").write_text("canary")
    (shared / "file.md").symlink_to(outside / "canary.md")
    (shared / "folder").symlink_to(outside)
    (memory.home.memory / "chats" / "linked").symlink_to(outside)
    assert memory.search("canary", "linked") == []
    with pytest.raises(ChaosError, match="real folder"):
        memory.folders("linked")
    memory.put("file", entry("Other", "text"))
    assert (outside / "canary.md").read_text() == "canary"


@pytest.mark.parametrize("chat", ["", "..", "../shared", "a/b"])
def test_a_chat_key_cannot_name_another_folder(memory, chat):
    with pytest.raises(ChaosError, match="cannot name"):
        memory.search("anything", chat)


def test_files_and_folders_are_private(memory):
    paths = [memory.put("a", entry("A", "b")), *memory.folders(CHAT)]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o600, 0o700, 0o700]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("# A\n## B\none\n## C ##\ntwo", [(("A", "B"), "one"), (("A", "C"), "two")]),
        ("# A\n````\n```\n# code\n````\n#安装\nx", [(("A",), "````\n```\n# code\n````"), (("安装",), "x")]),
        ("intro\n\nA\n===\none\n\n---\ntwo", [((), "intro"), (("A",), "one\n\n---\ntwo")]),
        ("问：端口\n答：80\n问：日志\n答：无", [(("问：端口",), "答：80"), (("问：日志",), "答：无")]),
        ("1. Port?\n80 \n2. Logs?\nNone", [(("1. Port?",), "80"), (("2. Logs?",), "None")]),
        ("# Only a heading", [(("Only a heading",), "Only a heading")]),
    ],
)
def test_passages_follow_headings(markdown, expected):
    assert [(passage.headings, passage.text) for passage in passages(markdown)] == expected


def test_a_long_section_is_cut_between_sentences_and_loses_nothing():
    text = "这是一句不长不短的话。" * 500
    pieces = [passage.text for passage in passages(text)]
    assert "".join(pieces) == text
    assert all(len(piece) <= MAX_PASSAGE_CHARACTERS and piece.endswith("。") for piece in pieces)


def test_a_file_that_is_put_into_an_empty_folder_is_found_until_it_is_removed(memory):
    file = memory.folders(CHAT)[1] / "port.md"
    assert not memory.search("port", CHAT)
    file.write_text("The port is 8080.")
    assert memory.search("port", CHAT)
    file.unlink()
    assert not memory.search("port", CHAT)
