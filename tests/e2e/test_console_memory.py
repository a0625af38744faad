"""An operator corrects the memory of a real `listen` in headless Chromium, and the chats get the result."""

import pytest
from playwright.sync_api import expect

from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.entries import GROUP, Entry
from chaos.knowledge.memory.sharing import for_everyone
from tests.support.browser import follow, press, sign_in
from tests.support.service import Service

BLANK, ADVICE = "Why is the preview window blank?", "Turn off hardware acceleration."


@pytest.fixture
def service(chaos):
    with Service(chaos) as running:
        yield running


@pytest.fixture
def memory(chaos):
    return chaos.app().memory


@pytest.fixture
def page(visit):
    return sign_in(visit())


def taught(memory, group="qq-group-1"):
    entry = Entry(BLANK, ADVICE, "qq group chat", "2026-03-01", "unverified", GROUP, restated=True)
    memory.put(f"learned-{group}", entry, group)
    memory.put(f"learned-{group}", for_everyone(entry))


def search(page, words, hits=1):
    """The service looks for new files once a second, and indexes them in the background."""
    for _ in range(100):
        page.goto(f"/memory?q={words}")
        if page.locator("main .rows a").count() >= hits:
            break
        page.wait_for_timeout(300)
    return page.locator("main .rows > li")


def open_first(page, words):
    with page.expect_navigation(url="**/memory/*"):
        search(page, words).first.get_by_role("link").click()
    return page


def unfold(page, name):
    page.locator("summary", has_text=name).click()


def retype(page, old, new):
    unfold(page, "Edit")
    box = page.get_by_role("textbox", name="Text")
    box.fill(box.input_value().replace(old, new))


def forget(page):
    unfold(page, "Forget")
    press(page, "Forget it for good")


def test_an_added_entry_answers_the_next_question(page, service):
    page.goto("/memory")
    follow(page, "Add an entry")
    page.get_by_label("Title").fill("怎么联系客服？")
    page.get_by_label("Text").fill("联系客服请写信到 support@acme.com。")
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("The entry is saved.")
    assert "support@acme.com。\n（来自维护者）" in service.say("请问怎么联系客服？")


def test_forgetting_a_row_of_an_imported_faq_leaves_the_others(chaos, tmp_path, page, service):
    table = tmp_path / "faq.csv"
    table.write_text("Question,Answer\nHow do I set a proxy?,Under Network.\nWhere are the logs?,In the data folder.\n")
    assert chaos.run("import", table).returncode == 0
    unfold(open_first(page, "proxy"), "Forget")
    press(page, "Forget")
    expect(page.get_by_role("status")).to_contain_text("The rest of the document stays")
    assert "Under Network" not in service.say("How do I set a proxy?")
    assert "In the data folder" in service.say("Where are the logs?", sender_id="2")


def test_a_row_is_corrected_by_its_cells_and_decided_on_when_its_source_changes(chaos, tmp_path, page, service):
    table, text = (
        tmp_path / "codes.md",
        "| Code | Remedy |\n|---|---|\n| E1024 | Renew it |\n| E2048 | Free some disk |\n",
    )
    table.write_text(text)
    assert chaos.run("import", table).returncode == 0
    unfold(open_first(page, "E1024"), "Edit")
    page.get_by_role("textbox", name="Remedy").fill("Run acme keys | head")
    press(page, "Save")
    expect(page.get_by_role("cell", name="Run acme keys | head")).to_be_visible()
    table.write_text(text.replace("Renew it", "Renew it online"))
    assert "conflict:" in chaos.run("import", table).stderr
    page.goto("/needs")
    expect(page.get_by_role("cell")).to_have_text(["E1024", "Run acme keys | head", "E1024", "Renew it online"])
    press(page, "Replace it with my correction")
    expect(page.get_by_role("status")).to_have_text("The correction stands.")
    assert "Run acme keys | head" in service.say("What does E1024 mean?")


def test_advice_that_two_groups_taught_shows_its_scope_and_ends(memory, page, service):
    taught(memory)
    taught(memory, "qq-group-2")
    expect(search(page, "blank window", hits=2)).to_contain_text(["Every chat", "Every chat"])
    assert ADVICE in service.say(BLANK)
    forget(open_first(page, "blank window"))
    assert ADVICE not in service.say(BLANK, sender_id="2")
    expect(page.get_by_role("main")).to_contain_text("Memory is empty")


def test_a_second_tab_is_shown_the_conflict_and_keeps_its_typing(memory, page):
    taught(memory)
    other = open_first(page.context.new_page(), "blank window")
    retype(open_first(page, "blank window"), "Turn off", "Disable")
    press(page, "Save")
    retype(other, ADVICE, "Update the driver.")
    press(other, "Save")
    expect(other.get_by_role("alert")).to_contain_text("changed after you opened it")
    expect(other.locator("p.text")).to_have_text("Disable hardware acceleration.")
    expect(other.get_by_role("textbox", name="Text")).to_have_value("Update the driver.")
    press(other, "Save")
    assert [item.entry.text for item in Curation(memory).entries()] == ["Update the driver."]


def test_approve_keeps_a_correction_as_typed_and_enter_only_saves(memory, page, service):
    taught(memory)
    unfold(open_first(page, "blank window"), "Edit")
    with page.expect_navigation():
        page.get_by_label("Title").press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Unverified")
    retype(page, ADVICE, typed := "Add @retry, or write to support@acme.com.")
    press(page, "Approve")
    expect(page.get_by_role("status")).to_have_text("The entry is approved.")
    expect(page.locator("p.text")).to_have_text(typed)
    assert "support@acme.com" in service.say(BLANK)


@pytest.mark.parametrize(("button", "left"), [("Save", 1), ("Approve", 1), ("Forget it for good", 0)])
def test_a_button_pressed_twice_brings_no_error(memory, page, button, left):
    taught(memory)
    retype(open_first(page, "blank window"), "Turn off", "Disable")
    unfold(page, "Forget")

    def twice(route):
        """A browser drops the first answer when the button is pressed again."""
        assert route.fetch(max_redirects=0).status == 303
        route.continue_()

    page.route(lambda url: "/memory/" in url, twice, times=1)
    press(page, button)
    expect(page.get_by_role("status")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert [item.entry.text for item in Curation(memory).entries()] == ["Disable hardware acceleration."] * left


def test_one_value_in_a_long_hand_written_manual_is_corrected(memory, page):
    steps = [f"## Valve {n}\n\nIt is checked weekly, and its seal is replaced yearly.\n\n" for n in range(3200)]
    steps[2000] = "## Database\n\nConnect to port 5432 with\n\n    password: Tr0ub4dor-3x\n\n"
    manual, content = memory.path("manual"), f"---\ntitle: Handbook\nowner: ops # ask first\n---\n{''.join(steps)}"
    manual.write_text(content)
    open_first(page, "database port")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Handbook > Database")
    assert len(content) > 200_000 and "Valve" not in page.content() and "Tr0ub4dor" not in page.content()
    retype(page, "5432", "6432")
    press(page, "Save")
    expect(page.locator(".rich")).to_contain_text("port 6432")
    assert manual.read_text() == content.replace("5432", "6432")

    follow(page, "Handbook")
    follow(page, "Next")
    follow(page, "Handbook > Valve 50")
    search(page, "valve seal", hits=50)
    follow(page, "Next")
    expect(page.locator("main .rows > li")).to_have_count(50)


def test_a_phone_is_shown_a_broken_file_in_chinese_with_no_sideways_scrolling(memory, visit):
    taught(memory, f"qq-group-{'0' * 24}")
    memory.path("long-name-" * 8).write_text("---\ntrust: maybe\n---\n")
    page = sign_in(visit("zh-CN", viewport={"width": 360, "height": 740}))
    for path in ("/memory/new", f"/memory/{Curation(memory).entries()[0].id}", "/memory"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    for words in ("无法读取的文件", "只能是", "QQ 群聊"):
        expect(page.get_by_role("main")).to_contain_text(words)
