"""A maintainer finds, corrects and forgets entries and their parts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaos.config.home import Home
from chaos.domain.errors import Refusal
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.entries import GROUP, PRIVATE, Entry
from chaos.knowledge.memory.finding import find
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.parts import parts_of, rows_of
from chaos.knowledge.memory.sharing import for_everyone
from tests.support.imports import Imports

CHAT, OTHER, THIRD = "qq-group-1", "qq-group-2", "qq-group-3"
HEAD = "---\n# Ask Mei before changing this.\ntitle: 'Database'  # short\nowner: ops\ntags: [db, setup]\n---\n\n"
SETUP = "Use port 5432.\n\n```\nuser: reader\npassword: Tr0ub4dor-3x\nuser: writer\npassword: c0rrect-H0rse9\n```\n"


@pytest.fixture
def memory(tmp_path):
    return Memory(Home(tmp_path / "home"), Masker())


@pytest.fixture
def curation(memory):
    return Curation(memory)


def written(memory, content):
    path = memory.path("manual")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path, Curation(memory).entries()[0].id


def first(memory, words):
    return next(find(memory, words))


def taught(memory, chat, text, origin=GROUP, is_shared=True, title="Blank window"):
    entry = Entry(title, text, "qq group chat", "2026-03-01", "unverified", origin, ("Annika",), "", is_shared)
    memory.put(f"learned-{chat}", entry, chat)
    if is_shared:
        memory.put(f"learned-{chat}", for_everyone(entry))
    return first(memory, f"{title} {text}").id


def told(memory, chat):
    return [hit.text for hit in memory.search("blank window", chat)]


@pytest.mark.parametrize(
    ("before", "row", "after"),
    [
        ("# Port?\nUse 80.\n\n", "# Proxy?\nSee Network.\n\n", "# Logs?\nIn /var.\n"),
        ("Q: Port?\nA: Use 80.\n\n", "Q: Proxy?\nA: See Network.\n", ""),
        ("", "代理 proxy 在哪里？\n在网络设置里。\n\n", "端口是多少？\n默认是 80。\n"),
        ("# A\n## Port?\nUse 80.\n", "# B\n## Proxy?\nSee Network.\n", "# C\n## Logs?\nIn /var.\n"),
        ("# Setup\n", "Set the proxy first.\n\n", "## Port\nUse 80.\n"),
        ("| Question | Answer |\n|---|---|\n|Port?|Use 80.|\n", "|Proxy?|See Network.|\n", "|Logs?|In /var.|\n"),
        ("| Q | A |\n|-|-|\n" + "".join(f"|Item {n}|Is {n}.|\n" for n in range(900)), "|Proxy|Network.|\n", "\nEnd\n"),
    ],
    ids=["headings", "labelled", "bare", "category", "opening", "table", "long table"],
)
def test_forgetting_what_search_found_removes_only_that(memory, curation, before, row, after):
    path, _ = written(memory, HEAD + before + row + after)
    curation.forget(first(memory, "proxy").id)
    assert path.read_text() == (HEAD + before + after).rstrip() + "\n"
    assert not memory.search("proxy", CHAT)


def test_a_forgotten_row_stays_forgotten_when_its_table_changes(tmp_path):
    imports, table = Imports(tmp_path / "home"), tmp_path / "docs" / "faq.csv"
    table.parent.mkdir()
    table.write_text("Question,Answer\nWhich port?,Use 80.\nWhich proxy?,See Network.\nWhich log?,In var.\n")
    imports.files(table.parent)
    Curation(imports.memory).forget(first(imports.memory, "proxy").id)
    table.write_text(table.read_text().replace("80", "90"))
    imports.refresh()
    [item] = Curation(imports.memory).entries()
    assert ("Use 90" in item.entry.text, "In var" in item.entry.text, "proxy" in item.entry.text) == (True, True, False)


@pytest.mark.parametrize("between", ["\n\n## Step {}\n\n", "\n\n", "\n", " "])
def test_a_passage_of_a_long_manual_is_corrected_alone(memory, curation, between):
    lines = [f"{between.format(n)}Valve {n} is checked weekly and its seal is replaced yearly." for n in range(4000)]
    lines[3000] += " The zeppelin moors at gate 7."
    path, _ = written(memory, content := HEAD + "".join(lines) + "\n")
    opened = curation.open(first(memory, "zeppelin gate").id)
    assert len(content) > 200_000 and len(opened.text) <= 4000
    assert opened.item.entry.title == ("Database > Step 3000" if "#" in between else "Database")
    saved = curation.edit(opened.item.id, opened.title, opened.text.replace("gate 7", "gate 9"), opened.version)
    assert path.read_text() == content.replace("gate 7", "gate 9")
    assert saved == first(memory, "zeppelin gate")
    with pytest.raises(Refusal, match="changed or removed"):
        curation.forget(opened.item.id)


def test_a_question_is_reworded_and_an_empty_section_filled(memory, curation):
    path, _ = written(memory, "## On which port does it listen? {#port}\nUse 80.\n\n## Proxy\n## Logs\nIn /var.")
    assert curation.edit(first(memory, "port").id, "Which port?", None).entry.title == "Which port?"
    assert curation.edit(first(memory, "proxy").id, "", "See Network.").entry.text == "See Network."
    assert path.read_text() == "## Which port? {#port}\nUse 80.\n\n## Proxy\n\nSee Network.\n## Logs\nIn /var."


@given(
    st.lists(st.sampled_from(["# A", "## B", "Why?", "text", "", "```", "|a|b|", "|-|-|", "- c", "===", "d " * 2100]))
)
def test_parts_are_exact_spans_in_order(lines):
    text, at = "\n".join(lines), 0
    for part in parts_of(text):
        assert part.start >= at
        at = part.end
        for each in (part, *rows_of(part)):
            assert text[each.start : each.end] == each.text
            assert each.removed[0] <= each.start <= each.end <= each.removed[1] and each.key


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gb18030", "\r\n"), ("utf-16", "\n")]
)
def test_changing_one_value_changes_no_other_words_on_disk(memory, curation, encoding, line_end):
    content = f"{HEAD}{SETUP}\n连接数据库之前，请先确认防火墙已经放行。\x0c \x1b[31mred\x1b[0m  \n\n".replace(
        "\n", line_end
    )
    path, entry_id = written(memory, content.encode(encoding))
    opened = curation.open(entry_id)
    assert opened.text.count("[secret]") == 2
    curation.edit(entry_id, opened.title, opened.text.replace("5432", "6432").replace("\n", "\r\n"))
    assert path.read_bytes() == content.replace("5432", "6432").replace(line_end, "\n").encode()


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("user: writer\npassword: [secret]\n```", "user: writer\npassword: c0rrect-H0rse9\n```"),
        ("Use port 1.\npassword: N3w-s3cret-Xy\n{}", "Use port 1.\npassword: [secret]\n{}"),
        ("Ask us.", "Ask us."),
    ],
    ids=["one removed", "a new one", "all removed"],
)
def test_a_masked_value_stays_with_its_line(memory, curation, typed, kept):
    path, entry_id = written(memory, SETUP)
    curation.edit(entry_id, None, typed.format(curation.open(entry_id).text))
    assert path.read_text() == kept.format(SETUP.strip()) + "\n"


@pytest.mark.parametrize(
    "typed",
    [
        "Use port 5432.\n\n```\nuser: writer\npassword: [secret]\nuser: reader\npassword: [secret]\n```",
        "Say [secret]\nuser: writer",
    ],
    ids=["swapped", "no longer named"],
)
def test_an_edit_that_leaves_a_masked_value_in_doubt_is_refused(memory, curation, typed):
    path, entry_id = written(memory, SETUP)
    with pytest.raises(Refusal, match="Edit the file itself"):
        curation.edit(entry_id, None, typed)
    assert path.read_text() == SETUP


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (HEAD, HEAD.replace("'Database'", "'DB: setup'")),
        ("", "---\ntitle: 'DB: setup'\n---\n"),
        ("---\nowner: ops\n---\n", "---\nowner: ops\ntitle: 'DB: setup'\n---\n"),
        ("---\ntitle: >\n  Two\n  lines\nowner: ops\n---\n", "---\ntitle: 'DB: setup'\nowner: ops\n---\n"),
        ("---\ntitle:\nowner: ops\n---\n", "---\ntitle: 'DB: setup'\nowner: ops\n---\n"),
        ("---\n{owner: ops}\n---\n", "---\nowner: ops\ntitle: 'DB: setup'\n---\n"),
    ],
)
def test_a_new_title_leaves_the_other_front_matter(memory, curation, before, after):
    path, entry_id = written(memory, before + SETUP)
    assert curation.edit(entry_id, "DB: setup", None).entry.title == "DB: setup"
    assert path.read_text() == after + SETUP


def test_approving_a_hand_written_file_changes_one_word(memory, curation):
    path, entry_id = written(memory, content := HEAD.replace("owner: ops", "trust: unverified") + SETUP)
    curation.approve(entry_id)
    assert path.read_text() == content.replace("unverified", "trusted")


def test_a_text_that_starts_with_a_rule_is_not_taken_for_front_matter(memory, curation):
    _, entry_id = written(memory, "Use port 80.")
    assert curation.edit(entry_id, None, "---\nUse port 90.").entry.text == "---\nUse port 90."


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_maintainers_words_stay_as_typed_and_a_users_details_do_not(memory, curation, is_shared):
    entry_id = taught(memory, CHAT, "Annika (ann@example.com) restarted it.", is_shared=is_shared)
    added = " Add @retry, or write to support@acme.com or call 400-820-8820."
    curation.edit(entry_id, None, f"{curation.get(entry_id).entry.text}{added} password: Tr0ub4dor-3x")
    curation.edit(entry_id, "Blank window at start", None)
    expected = f"[user] ([email]) restarted it.{added} password: [secret]"
    assert told(memory, OTHER) == [expected] * is_shared
    assert curation.approve(entry_id).entry.text == expected
    curation.edit(entry_id, None, f"{expected} Or ask @helpdesk.")
    assert told(memory, OTHER) == [f"{expected} Or ask @helpdesk."]


def test_a_maintainers_hosts_stay_and_a_users_do_not(memory, curation):
    entry_id = taught(memory, CHAT, "Restart the one at 10.0.0.7.")
    added = " The default is 192.168.1.1 or http://napcat:3000."
    curation.edit(entry_id, None, f"{curation.approve(entry_id).entry.text}{added}")
    assert told(memory, OTHER) == [f"Restart the one at [host].{added}"]


def test_forgetting_advice_ends_it_wherever_it_was_taught(memory, curation):
    taught(memory, CHAT, "Annika turned off the GPU.")
    taught(memory, OTHER, "Annika turned off the GPU.")
    taught(memory, THIRD, "annika turned off the GPU", PRIVATE, is_shared=False)
    taught(memory, "qq-group-4", "Annika turned off the GPU.", title="Loud fan")
    found = list(find(memory, "blank window"))
    assert sorted(item.chat or "" for item in found) == ["", "", THIRD]
    assert len(curation.forget(found[0].id)) == 2
    assert told(memory, CHAT) == told(memory, OTHER) == told(memory, THIRD) == []
    assert [item.entry.title for item in curation.entries()] == ["Loud fan"]


def test_forgetting_a_duplicate_of_an_approved_entry_leaves_the_approved_one(memory, curation):
    approved = curation.approve(taught(memory, CHAT, "Turn off the GPU."))
    taught(memory, OTHER, "Turn off the GPU.")
    assert curation.forget(next(find(memory, "blank window", "unverified")).id) == []
    assert curation.entries() == [approved]


def test_the_command_line_shows_and_forgets_one_row(chaos):
    path, _ = written(chaos.app().memory, "# Port?\nUse 80.\n\n# Proxy?\nSee Network.\n")
    row = chaos.run("memory", "search", "proxy").stdout.split()[0]
    assert chaos.run("memory", "show", row).stdout.endswith("Proxy?\n\nSee Network.\n")
    assert chaos.run("memory", "forget", row).returncode == 0
    assert path.read_text().strip() == "# Port?\nUse 80."
