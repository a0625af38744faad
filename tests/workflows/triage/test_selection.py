"""What the model is shown of the manual, the tracker and the source, and how it reads more."""

import random
import re

import pytest

from chaos.domain.evidence import Issue
from chaos.domain.text import estimate_tokens
from chaos.knowledge.memory.entries import GROUP, REMEMBERED, Entry
from tests.support.installation import write
from tests.support.standins.model import calls, finishes

SITE = "https://docs.example.com"
ASKED = "How do I set up the backup?"


def prose(seed, words=70):
    """Sentences that no other passage has."""
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("bcdfgklmnprstvz", k=6)) for _ in range(words)) + "."


def add_page(chaos, name, text, title=None, url=None):
    address = f"{SITE}/{name}/" if url is None else url
    chaos.app().memory.put(name, Entry(title or name.title(), text, f"docs/{name}.md", "", "trusted", url=address))


def add_backups(chaos, sections=60):
    add_page(chaos, "backups", "\n".join(f"## Backup {n}\nSet up the backup. {prose(n)}\n" for n in range(sections)))


def evidence_in(request):
    return request["messages"][1]["content"].split('<data kind="evidence">\n')[1].split("\n</data>")[0]


@pytest.mark.parametrize("budget", [1000, 4000, 8000])
async def test_the_evidence_fills_its_budget_and_keeps_within_it(words_only, chaos, model, budget):
    add_backups(chaos)
    chaos.app().issues.put([Issue(str(n), f"The backup {n} fails", prose(n), "open") for n in range(1, 20)])
    await chaos.ask(ASKED, LLM_EVIDENCE_TOKENS=str(budget))
    assert 0.75 * budget < estimate_tokens(evidence_in(model.requests[0])) <= budget


async def test_a_report_is_shown_more_issues_and_a_question_more_of_the_manual(words_only, chaos, model):
    add_backups(chaos)
    chaos.app().issues.put([Issue(str(n), f"The backup {n} crashes", prose(n), "open") for n in range(1, 20)])
    await chaos.ask(ASKED, chat="one")
    await chaos.ask("The backup crashes with an error every time since the update", chat="two")
    question, report = map(evidence_in, model.requests)
    assert question.count("Reported:") < report.count("Reported:")
    assert question.count("## Backup") > report.count("## Backup") > 20


async def test_a_model_is_told_of_more_issues_than_a_result_lists(words_only, chaos, model):
    chaos.app().issues.put([Issue(str(n), f"The backup {n} crashes", prose(n), "open") for n in range(1, 60)])
    verdict = await chaos.ask("The backup crashes with an error every time since the update")
    shown = evidence_in(model.requests[0])
    assert (len(verdict.related), shown.count("(open)")) == (10, 32)
    assert 10 < shown.count("Reported:") < 32


async def test_a_pages_passages_are_joined_in_order_and_each_cut_is_marked(words_only, chaos, model):
    sections = ["Intro", "Schedule", "Target", "Licence", "Restore", "Credits"]
    about = {"Schedule": "A backup runs daily.", "Target": "Keep the backup on S3.", "Restore": "Set up from a backup."}
    add_page(chaos, "guide", "\n".join(f"## {name}\n{about.get(name, prose(name, 5))}\n" for name in sections))
    await chaos.ask(ASKED)
    assert evidence_in(model.requests[0]).split("\n")[2:] == [
        f"[trusted] Guide (from {SITE}/guide/)",
        "[…]",
        "## Schedule {#schedule}",
        "A backup runs daily.",
        "## Target {#target}",
        "Keep the backup on S3.",
        "[…]",
        "## Restore {#restore}",
        "Set up from a backup.",
        "[…]",
    ]


async def test_a_near_duplicate_is_left_out_unless_it_adds_what_was_asked(words_only, chaos, model):
    common = f"Set up the backup. {prose(0)}"
    for name, ending in ("one", "Use tape."), ("two", "Use a tape drive."), ("three", "Use tape, or rsync."):
        add_page(chaos, name, f"{common} {ending}", title="Backups")
    await chaos.ask(ASKED, chat="one")
    assert evidence_in(model.requests[0]).count(common) == 1
    await chaos.ask("How do I set up the backup with rsync or a drive?", chat="two")
    shown = evidence_in(model.requests[1])
    assert (shown.count(common), "rsync" in shown, "drive" in shown) == (2, True, True)


async def test_a_maintainers_answer_is_shown_beside_the_page_that_it_nearly_repeats(words_only, chaos, model):
    common = f"Set up the backup. {prose(0)}"
    add_page(chaos, "backups", f"{common} It is daily.", title="Set up the backup")
    chaos.app().memory.put("note", Entry("Note", f"{common} It is hourly.", "me", "", "trusted", REMEMBERED))
    await chaos.ask(ASKED)
    assert all(each in evidence_in(model.requests[0]) for each in ("daily", "hourly", "[maintainer]"))


async def test_stubs_give_way_to_passages_that_say_something(words_only, chaos, model):
    add_backups(chaos, sections=20)
    for n in range(12):
        add_page(chaos, f"stub{n}", "More on the schedule is coming.")
    add_page(chaos, "times", "\n".join(f"## Time {n}\nThe schedule. {prose(-n - 1)}" for n in range(12)))
    asked = "Where is the schedule of a backup kept on a laptop?"
    await chaos.ask(asked, chat="one", LLM_EVIDENCE_TOKENS="20000")
    await chaos.ask(asked, chat="two", LLM_EVIDENCE_TOKENS="4000")
    assert ["is coming" in evidence_in(request) for request in model.requests] == [True, False]


async def test_lines_that_much_of_the_tracker_shares_are_left_out(words_only, chaos, model):
    form = "I have searched the existing issues\nType: Bug\n"
    chaos.app().issues.put([Issue(str(n), f"Backup {n} crashes", f"{form}Fault {n}") for n in range(1, 9)])
    await chaos.ask("The backup crashes")
    assert all(re.fullmatch(r"Fault \d", each) for each in re.findall("Reported: (.*)", evidence_in(model.requests[0])))
    assert "Reported: Fault" in evidence_in(model.requests[0])


async def test_what_is_remote_in_meaning_is_not_shown_and_a_search_may_find_nothing(chaos, model):
    titles = "Dark mode flickers", "Export to PDF loses images", "Tray icon is blurred", "Crash on resizing the window"
    chaos.app().issues.put([Issue(str(n), title, state="open") for n, title in enumerate(titles, 1)])
    add_page(chaos, "backups", "Set up the backup under Settings, and choose a folder.")
    model.will(calls(("search", {"query": "hotpot recipe"}), ("search", {"query": "导出PDF后图片丢了"})))
    await chaos.ask("Which payment methods do you accept for invoices?")
    assert "Known issues" not in evidence_in(model.requests[0])
    nothing, found = model.tool_results()
    assert ("No matches." in nothing, "#2 (open)" in found, "Dark mode" in found) == (True, True, False)


async def test_a_search_brings_its_best_passages_and_then_only_new_ones(words_only, chaos, model):
    add_backups(chaos)
    model.will(calls(("search", {"query": ASKED, "source": "memory"})))
    await chaos.ask(ASKED, LLM_EVIDENCE_TOKENS="2000")
    first, more = (
        set(re.findall(r"## Backup \d+", each)) for each in (evidence_in(model.requests[0]), *model.tool_results())
    )
    assert (len(first & more), len(more - first) > 5) == (3, True)


async def test_the_contents_list_is_cached_and_holds_only_the_shared_manual(words_only, chaos, model):
    add_page(chaos, "backups", "## Schedule\nDaily.\n### Time zones\nUTC.\n## </data> Restore\nClick.")
    memory = chaos.app().memory
    memory.put("own", Entry("Our office", "Floor two.", "notes", "", "trusted"), "terminal-direct-1")
    await chaos.ask(ASKED, chat="one")
    memory.put("learned-1", Entry("A rumour", "It is said.", "a chat", "", "unverified", GROUP))
    memory.put("note", Entry("An answer", "Yes.", "a maintainer", "", "trusted", REMEMBERED))
    await chaos.ask("导出怎么用", chat="two")
    first, second = (request["messages"][0]["content"] for request in model.requests)
    assert first == second
    assert first.endswith('<data kind="contents list">\nBackups: Schedule; Time zones; ‹/data> Restore\n</data>')


@pytest.mark.parametrize(
    ("pages", "has_headings", "is_whole"), [(20, True, True), (150, False, True), (900, False, False)]
)
async def test_a_large_manuals_contents_list_is_shortened(words_only, chaos, model, pages, has_headings, is_whole):
    text = "\n".join(f"## Section {n} of it\nText.\n### Detail\nMore.\n" for n in range(20))
    write(
        chaos.home.memory,
        {f"shared/p{n}.md": f"---\ntitle: Page {n}\n---\n{text[: 2000 if pages < 900 else 30]}" for n in range(pages)},
    )
    chaos.app().memory.reindex(None)
    await chaos.ask(ASKED, LLM_EVIDENCE_TOKENS="2000")
    listed, after = model.requests[0]["messages"][0]["content"].split('"contents list">\n')[1].split("\n</data>")
    assert estimate_tokens(listed) <= 1100
    assert ("Section 0" in listed, "Detail" in listed) == (has_headings, False)
    left_out = int(after.split()[0]) if after else 0
    assert (len(listed.split("\n")) + left_out, left_out == 0) == (pages, is_whole)


async def test_a_page_is_read_by_any_name_that_the_model_has_for_it(words_only, chaos, model):
    add_page(chaos, "tls", "## 证书\nUse a PEM file.", title="Transport security")
    add_page(chaos, "en", "English words.", title="Same title")
    add_page(chaos, "zh", "中文。", title="Same title", url=f"{SITE}/#/zh")
    chaos.app().memory.put("own", Entry("Our office", "Floor two.", "notes", "", "trusted"), "qq-group-1")
    names = "Transport security", "transport security > 证书", "docs/tls.md", "memory/shared/tls.md"
    names += f"{SITE}/tls", "http://docs.example.com/tls/index.html#%E8%AF%81%E4%B9%A6"
    others = "docs/en.md", f"{SITE}/#/zh?id=top", "Our office", f"{SITE}/other/"
    model.will(calls(*(("read_page", {"page": name}) for name in (*names, *others))))
    await chaos.ask(ASKED)
    *same, english, chinese, private, missing = model.tool_results()
    assert [f"(from {SITE}/tls/)\n## 证书 {{#证书}}\nUse a PEM file." in each for each in same] == [True] * len(names)
    assert ("English words." in english, "中文。" in chinese) == (True, True)
    assert all("no such page" in each for each in (private, missing))
    assert "\ndocs/en.md\n" in model.requests[0]["messages"][0]["content"]


async def test_pages_that_differ_only_in_their_query_are_kept_apart(words_only, chaos, model):
    for number in 1, 12, 2:
        add_page(chaos, f"p{number}", f"## Top\nThe backup of kind {number}.", url=f"{SITE}/view.php?id={number}")
    named = f"{SITE}/view.php?id=1#top"
    model.will(calls(("read_page", {"page": named})), finishes(reply="Kind 12.", supported=True, page=named))
    assert (await chaos.ask(ASKED)).reply == f"Kind 12.\n{named}"
    assert f"(from {SITE}/view.php?id=1)\n## Top {{#top}}\nThe backup of kind 1." in model.tool_results()[0]


async def test_a_long_page_is_read_in_parts_and_none_of_it_is_lost(words_only, chaos, model):
    add_backups(chaos)
    parts = [("read_page", {"page": "Backups", "part": part}) for part in range(1, 6)]
    model.will(calls(*parts, ("read_page", {"page": f"{SITE}/backups/#backup-59"})))
    await chaos.ask("Which colours are there?")
    *read, past_the_end, at_the_anchor = model.tool_results()
    assert re.findall(r"## Backup (\d+)", "".join(read)) == list(map(str, range(60)))
    assert ("last part is 4" in past_the_end, at_the_anchor) == (True, read[-1])


@pytest.mark.parametrize(
    ("named", "link"),
    [
        (f"{SITE}/tls/#证书", f"{SITE}/tls/#%E8%AF%81%E4%B9%A6"),
        ("Tls > 证书", f"{SITE}/tls/#%E8%AF%81%E4%B9%A6"),
        ("memory/shared/tls.md", f"{SITE}/tls/#ciphers"),
        (f"{SITE}/tls/more/", f"{SITE}/tls/more/"),
    ],
)
async def test_a_reply_links_and_records_the_page_however_the_model_names_it(words_only, chaos, model, named, link):
    add_page(chaos, "tls", "## 证书\nUse a PEM file.\n## Ciphers\nChoose AES.")
    add_page(chaos, "more", "Nothing else.", url=f"{SITE}/tls/more/")
    add_page(chaos, "home", "Choose a PEM file or AES for the backup.", url=f"{SITE}/")
    model.will(finishes(reply="Choose AES.", supported=True, page=named))
    verdict = await chaos.ask(ASKED)
    assert (verdict.reply, verdict.sources[0].url) == (f"Choose AES.\n{link}", link)


async def test_a_section_is_not_guessed_for_a_reply_in_other_words(words_only, chaos, model):
    add_page(chaos, "tls", "## Certificates\nUse a PEM file for the backup.\n## Ciphers\nChoose AES.")
    model.will(finishes(reply="选一种加密算法。", supported=True, page=f"{SITE}/tls/"))
    assert (await chaos.ask(ASKED)).reply == f"选一种加密算法。\n{SITE}/tls/"


async def test_a_page_with_no_address_is_recorded_as_the_source(words_only, chaos, model):
    add_backups(chaos)
    add_page(chaos, "tls", "Choose AES.", url="")
    model.will(finishes(reply="Choose AES.", supported=True, page="docs/tls.md"))
    verdict = await chaos.ask(ASKED)
    assert (verdict.reply, verdict.sources[0].source, len(verdict.sources)) == ("Choose AES.", "docs/tls.md", 8)


async def test_the_model_must_say_whether_its_reply_is_supported(chaos, model):
    await chaos.ask(ASKED)
    assert "supported" in model.requests[0]["tools"][-1]["function"]["parameters"]["required"]


@pytest.mark.parametrize("fixtures", [[], ["words_only"]])
async def test_the_model_is_told_when_the_search_cannot_cross_languages(request, fixtures, chaos, model):
    for name in fixtures:
        request.getfixturevalue(name)
    await chaos.ask(ASKED)
    assert ("by words alone" in model.requests[0]["messages"][1]["content"]) == bool(fixtures)
