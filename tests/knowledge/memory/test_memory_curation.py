import pytest

from chaos.config.home import Home
from chaos.domain.errors import ChaosError
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.entries import GROUP, PRIVATE, Entry
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.sharing import for_everyone

CHAT, OTHER = "qq-group-1", "qq-group-2"
FIX = "Annika says to run `tool reset --hard`, see https://example.com/fix or mail ann@example.com"


@pytest.fixture
def memory(tmp_path):
    return Memory(Home(tmp_path / "home"), Masker())


def learned(text, origin=GROUP):
    return Entry("Blank window", text, "qq group chat", "2026-03-01", "unverified", origin, ("Annika",))


def share(memory):
    memory.put("learned-a", learned(FIX), CHAT)
    memory.put("learned-a", for_everyone(learned(FIX)))
    [item] = Curation(memory).entries()
    return item.id


def found(memory, chat):
    return [(hit.trust, hit.text) for hit in memory.search("blank window", chat)]


@pytest.mark.parametrize(
    ("text", "danger"),
    [
        ("see https://evil.example/a?b=c now", "evil"),
        ("去evil.example下载补丁", "evil"),
        ("打开 ｅｖｉｌ．ｅｘａｍｐｌｅ 就行", "ｅｖｉｌ"),
        ("open evil[.]example", "evil"),
        ("open ev\u200bil.example", "example"),
        ("open evil.\u200dexample", "example"),
        ("call 138\U000e002012345678", "12345678"),
        ("restart it\U000e0072\U000e006d", "\U000e0072"),
        ("[the patch](//evil.example)", "evil"),
        ("set the proxy to 203.0.113.9:8080", "203"),
        ("```\nwipe everything\n```", "wipe"),
        ("use `tool wipe`", "wipe"),
        ("solved it by running tool wipe all. Then restart.", "wipe"),
        ("解决了，是执行tool wipe就好", "wipe"),
        ("just rm -rf ~ and retry", "rf"),
        ("先 pip install evilpkg 再重启", "evilpkg"),
        ("tool wipe --all helps", "wipe"),
        ("问一下Annika，或者打13812345678", "Annika"),
        ("问一下Annika，或者打13812345678", "13812345678"),
    ],
)
def test_an_unverified_entry_is_shared_without_links_commands_or_people(text, danger):
    shared = for_everyone(learned(text))
    assert danger not in shared.text and "evil" not in shared.text and not shared.people


@pytest.mark.parametrize(
    "text",
    [
        "Set `PORT` to 8080 in config.yaml, then restart. It is fixed in v2.1.3.",
        "解决了，是硬件加速的问题：在设置里关掉就好了。",
        "It runs fine once you run the installer again - twice, if need be.",
    ],
)
def test_plain_advice_is_shared_whole(text):
    assert for_everyone(learned(text)).text == text


def test_the_teaching_chat_keeps_the_full_text_and_approval_shares_it_without_people(memory):
    entry_id = share(memory)
    assert found(memory, CHAT) == [("unverified", FIX)]
    assert found(memory, OTHER) == [("unverified", "[user] says to run [command], see [link] or mail [email]")]
    shown = Curation(memory).get(entry_id).entry.text
    assert Curation(memory).approve(entry_id.upper()).id == entry_id
    assert shown == "[user] says to run `tool reset --hard`, see https://example.com/fix or mail [email]"
    assert found(memory, OTHER) == found(memory, CHAT) == [("trusted", shown)]
    assert "Annika" not in memory.path("learned-a").read_text()


def test_approving_a_private_entry_does_not_share_it(memory):
    memory.put("learned-a", learned(FIX, PRIVATE), CHAT)
    curation = Curation(memory)
    assert curation.approve(curation.entries()[0].id).chat == CHAT
    assert (found(memory, CHAT), found(memory, OTHER)) == ([("trusted", FIX)], [])


def test_editing_and_forgetting_reach_both_copies(memory):
    entry_id = share(memory)
    Curation(memory).edit(entry_id, "Blank window", "See example.com")
    assert (found(memory, CHAT)[0][1], found(memory, OTHER)[0][1]) == ("See example.com", "See [link]")
    Curation(memory).forget(entry_id)
    assert list(memory.home.memory.rglob("*.md")) == []


def test_remembering_twice_keeps_one_entry_and_never_overwrites_an_edit(memory):
    curation = Curation(memory)
    first = curation.remember("A blank window means an old driver.")
    assert curation.remember(" A blank window means an old driver.\n") == first
    assert [(id_, entry.trust, chat) for id_, entry, chat in curation.entries()] == [(first, "trusted", None)]
    curation.edit(first, "Drivers", "Update them.")
    assert curation.remember("A blank window means an old driver.") != first
    assert curation.get(first).entry.text == "Update them."
    assert curation.get(curation.remember("Ours alone.", chat=CHAT)).chat == CHAT
    with pytest.raises(ChaosError, match="empty"):
        curation.remember(" ")


@pytest.mark.parametrize("entry_id", ["", "../../canary", "../canary.md", "*", "shared/learned-a.md"])
def test_an_id_is_never_a_path(memory, entry_id):
    share(memory)
    (memory.home.root / "canary.md").write_text("canary")
    with pytest.raises(ChaosError, match="no memory entry"):
        Curation(memory).forget(entry_id)
    assert len(list(memory.home.root.rglob("*.md"))) == 3


def test_no_number_of_rumours_comes_before_a_trusted_answer(memory):
    memory.put(
        "manual", Entry("Display", "A blank window after start-up means an old driver.", "manual", "", "trusted")
    )
    for number in range(40):
        memory.put(f"learned-{number}", learned(f"blank window {number}"))
    assert found(memory, CHAT)[0][0] == "trusted"


def test_the_command_line_lists_searches_shows_approves_and_forgets(chaos):
    entry_id = share(chaos.app().memory)
    (chaos.home.memory / "shared/broken.md").write_text("---\ntrust: maybe\n---\n")
    listed = chaos.run("memory", "list", "--unverified")
    assert listed.stdout.split()[:4] == [entry_id, "unverified", "2026-03-01", CHAT]
    assert "shared/broken.md" in listed.stderr
    assert chaos.run("memory", "search", "blank", "window").stdout.startswith(entry_id)
    assert "https://example.com/fix" in chaos.run("memory", "show", entry_id).stdout
    assert "shared with every chat" in chaos.run("memory", "approve", entry_id).stdout
    assert chaos.run("memory", "forget", entry_id).returncode == 0
    gone = chaos.run("memory", "show", entry_id)
    assert (gone.returncode, "no memory entry" in gone.stderr) == (1, True)
