"""The memory pages, served inside the test and used as a script would."""

import asyncio
import html
import re
from types import SimpleNamespace

import aiohttp
import pytest

from chaos.app.console import serving
from chaos.knowledge.importers.documents import import_documents
from chaos.knowledge.importers.following import Following
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.entries import GROUP, Entry
from chaos.knowledge.memory.ids import id_of
from chaos.knowledge.memory.mending import NO_CHAT
from chaos.knowledge.memory.sharing import for_everyone
from tests.support.installation import write
from tests.support.service import free_port

pytestmark = pytest.mark.slow

TOKEN, CHAT = "console-token-canary", "qq-group-1"
FAQ = "# 端口是多少？\n默认 80。\n\n# 代理在哪里？\n在网络设置里。\n\n# 日志在哪里？\n在数据目录里。\n"


@pytest.fixture
async def site(chaos):
    port = free_port()
    app = chaos.app(CONSOLE_PORT=port, CONSOLE_TOKEN=TOKEN)
    headers = {"Authorization": f"Bearer {TOKEN}"}
    async with serving(app, None, []), aiohttp.ClientSession(f"http://127.0.0.1:{port}", headers=headers) as client:

        async def call(path, form=None, language="en"):
            method, asked = "GET" if form is None else "POST", {"Accept-Language": language}
            async with client.request(method, path, data=form, headers=asked) as response:
                main = (await response.text()).partition("<main")[2].partition(">")[2]
                hidden = dict(re.findall(r'type="hidden" name="(version|chat)" value="(.*?)"', main))
                return SimpleNamespace(
                    status=response.status,
                    path=response.url.path,
                    text=html.unescape(re.sub(r"<[^>]*>", " ", main)),
                    links=re.findall(r'href="(/memory/(?!new")\w+)"', main),
                    next=html.unescape("".join(re.findall(r'rel="next" href="(.+?)"', main))),
                    hidden=hidden,
                    html=main,
                )

        yield SimpleNamespace(call=call, memory=app.memory, search=app.search, curation=Curation(app.memory))


def taught(site, name="learned-a", chat=CHAT, is_shared=True, source="qq group chat"):
    entry = Entry("预览白屏", "关闭硬件加速。", source, "2026-03-01", "unverified", GROUP, restated=is_shared)
    site.memory.put(name, entry, chat)
    if is_shared:
        site.memory.put(name, for_everyone(entry))
    return f"/memory/{id_of(f'{name}.md')}"


async def faq_row(site, words):
    site.memory.path("faq").write_text(f"---\ntitle: 常见问题\nsource: 手册\n---\n{FAQ}")
    site.memory.reindex(None)
    return (await site.call(f"/memory?q={words}")).links[0]


async def test_a_script_approves_edits_and_forgets_with_the_plain_fields(site):
    path = taught(site)
    assert (await site.call("/memory?trust=unverified")).links == [path]
    await site.call(f"{path}/approve", {})
    assert (await site.call("/memory?trust=unverified")).links == []
    await site.call(path, {"title": "代理", "text": "first\r\nsecond"})
    assert (await site.call(path, {"title": "Typed in vain", "text": " "})).status == 400
    [(_, entry, _)] = site.curation.entries()
    assert (entry.trust, entry.title, entry.text) == ("trusted", "代理", "first\nsecond")
    assert "is forgotten" in (await site.call(f"{path}/forget", {})).text
    assert (site.curation.entries(), (await site.call(path)).status) == ([], 404)
    assert (await site.call("/memory/mistyped/forget", {})).status == 400


@pytest.mark.parametrize(
    ("chat", "is_shared", "scope"), [(CHAT, True, "Every chat"), (CHAT, False, "One chat"), (NO_CHAT, False, "No chat")]
)
async def test_search_and_the_list_agree_on_who_is_served(site, chat, is_shared, scope):
    path = taught(site, chat=chat, is_shared=is_shared)
    for page in (await site.call("/memory"), await site.call("/memory?q=白屏")):
        assert (page.links, scope in page.text) == ([path], True)


async def test_search_pages_through_every_hit_once(site):
    site.memory.path("faq").write_text("".join(f"# Printer model {n}\nIt takes tray {n}.\n\n" for n in range(130)))
    seen, link = [], "/memory?q=printer"
    await site.call(link)
    await asyncio.to_thread(site.search.index_all)  # The order changes for as long as passages gain their vectors.
    while link:
        page = await site.call(link)
        seen, link = seen + page.links, page.next
    assert len(seen) == len(set(seen)) == 130
    assert (await site.call(f"/memory?q=printer&page={10**17}")).links == []


@pytest.mark.parametrize("action", ["", "/approve", "/forget"])
@pytest.mark.parametrize("is_row", [False, True])
async def test_a_form_that_was_overtaken_changes_nothing_and_keeps_its_typing(site, action, is_row):
    path = await faq_row(site, "代理") if is_row else taught(site)
    hidden = (await site.call(path)).hidden
    await site.call(path, {**hidden, "text": "第一个人写的。"})
    before, typed = site.curation.entries(), {} if action == "/forget" else {"text": "第二个人写的。"}
    refused = await site.call(path + action, {**hidden, **typed})
    assert (refused.status, site.curation.entries()) == (409, before)
    assert all(words in refused.text for words in ("changed after you opened", "第一个人写的。", *typed.values()))


async def test_an_untouched_form_that_was_overtaken_does_not_bring_the_old_text_back(site):
    path = taught(site)
    untouched = {**(await site.call(path)).hidden, "title": "预览白屏", "text": "关闭硬件加速。"}
    await site.call(path, {"text": "更新驱动。"})
    refused = await site.call(f"{path}/approve", untouched)
    assert (refused.status, "关闭硬件加速" in refused.text) == (409, False)


async def test_typing_outlives_an_entry_that_was_forgotten_meanwhile(site):
    path = taught(site, is_shared=False)
    hidden = (await site.call(path)).hidden
    await site.call(f"{path}/forget", {})
    refused = await site.call(path, {**hidden, "title": "白屏", "text": "更新驱动。"})
    assert (refused.status, site.curation.entries()) == (409, [])
    assert "更新驱动。" in refused.text and "save it as a new entry" in refused.text


@pytest.mark.parametrize("action", ["", "/approve", "/forget"])
@pytest.mark.parametrize("is_row", [False, True])
async def test_a_second_press_leads_where_the_first_did(site, action, is_row):
    path = await faq_row(site, "代理") if is_row else taught(site)
    form = {**(await site.call(path)).hidden, "text": "更新驱动。"}
    pages = await asyncio.gather(site.call(path + action, form), site.call(path + action, form))
    assert [page.status for page in pages] == [200, 200] and pages[0].text == pages[1].text
    left = "".join(item.entry.text for item in site.curation.entries())
    assert (left.count("更新驱动"), "默认 80" in left) == (action != "/forget", is_row)


async def test_an_entry_is_added_once_as_typed(site):
    form = {"title": "Support", "text": "Mail support@acme.com. Add @retry. password: Tr0ub4dor-3x"}
    first, second = await asyncio.gather(site.call("/memory/new", form), site.call("/memory/new", form))
    [(entry_id, entry, chat)] = site.curation.entries()
    assert first.path == second.path == f"/memory/{entry_id}"
    assert (entry.text, entry.trust, chat) == ("Mail support@acme.com. Add @retry. password: [secret]", "trusted", None)

    refused = await site.call("/memory/new", {"text": "Ours alone.", "chat": CHAT})
    assert (refused.status, "Ours alone." in refused.text) == (400, True)
    site.memory.folders(CHAT)
    added = await site.call("/memory/new", {"text": "Ours alone.", "chat": CHAT})
    assert site.curation.get(added.path.rpartition("/")[2]).chat == CHAT


@pytest.mark.parametrize(
    ("content", "english", "chinese"),
    [
        (b"---\ntitle: a: b\n---\n", "not valid YAML", "不是有效的"),
        (b"---\ntitle: a\n", "no closing", "缺少结尾"),
        (b"---\n- a\n---\n", "lines of name: value", "每一行"),
        (b"---\ntrust: maybe\n---\n", "trusted or unverified", "只能是"),
        (b"a\0b\0\0c\1", "not readable text", "不是可读的"),
        (None, "a link", "链接"),
    ],
)
async def test_a_broken_file_is_shown_with_its_cause_until_it_is_repaired(site, content, english, chinese):
    path = site.memory.path("notes")
    path.write_bytes(content) if content else path.symlink_to("elsewhere.md")
    for language, cause in ("en", english), ("zh", chinese):
        page = await site.call("/memory", language=language)
        assert "memory/shared/notes.md" in page.text and cause in page.text
    path.unlink()
    path.write_text("Repaired.")
    assert "cannot be read" not in (await site.call("/memory")).text


async def test_the_chinese_pages_hold_no_english(site):
    learned, row = taught(site), await faq_row(site, "代理")
    taught(site, "learned-b", "qq-group-2", source="feishu direct chat")
    remembered = f"/memory/{site.curation.remember('每周五发版。')}"
    visits = [(path, None) for path in ("/memory", "/memory?q=白屏", learned, row, remembered, "/memory/gone")]
    visits += [(learned, {"text": text}) for text in (" ", "长" * 200_001)]
    visits += [(learned, {"text": "新", "version": "1"}), ("/memory/gone/approve", {}), (f"{row}0/forget", {})]
    pages = [(await site.call(path, form, "zh")).text for path, form in visits]
    assert all(source in pages[0] for source in ("QQ 群聊", "飞书私聊", "维护者"))
    for text in pages:
        assert re.findall(r"[A-Za-z]+", re.sub(r"Chaos|QQ|\b[a-z2-7]{8}(_\w+)?\b", "", text)) == []


CODES = "# Codes {#codes}\n\n| Code | Meaning |\n|---|---|\n| E1 | The disk is full |\n| E2 | The licence expired |\n"


async def imported(site, folder, text):
    write(folder, {"codes.md": text})
    return await asyncio.to_thread(list, import_documents([folder], site.memory))


async def test_a_row_is_edited_by_its_cells_and_shown_as_a_table(site, tmp_path):
    await imported(site, tmp_path / "docs", CODES)
    row = (await site.call("/memory?q=E2")).links[0]
    typed = [("cell", "E2"), ("cell", "Run a | b,\r\nthen <b>renew</b>"), ("questions", "Why am I locked out?")]
    saved = await site.call(row, typed)
    assert "<td>Run a | b, then &lt;b&gt;renew&lt;/b&gt;</td>" in saved.html
    assert '<textarea name="cell" rows="2">Run a | b, then &lt;b&gt;' in saved.html
    hit = site.memory.search("Why am I locked out?", CHAT)[0]
    assert (hit.text.splitlines()[2:], hit.is_maintainers) == (["| E2 | Run a \\| b, then <b>renew</b> |"], True)
    assert (await site.call(saved.path, {"text": "| E2 | a\nb |"})).status == 400

    document = await site.call(saved.path.partition("_")[0])
    assert "<h1>Codes</h1>" in document.html and "The licence expired" in document.text
    await site.call(f"{document.path}/corrections", {"drop": re.search(r'name="drop" value="(\w+)"', document.html)[1]})
    assert "The licence expired" in site.memory.search("E2", CHAT)[0].text


@pytest.mark.parametrize(("button", "served"), [("keep", "Renew it"), ("drop", "The licence was revoked")])
async def test_to_do_shows_a_correction_beside_its_changed_source(site, tmp_path, button, served):
    await imported(site, tmp_path / "docs", CODES)
    await site.call((await site.call("/memory?q=E2")).links[0], [("cell", "E2"), ("cell", "Renew it")])
    await imported(site, tmp_path / "docs", CODES.replace("expired", "was revoked"))
    for language in "en", "zh":
        page = await site.call("/needs", language=language)
        assert "Renew it" in page.text and "was revoked" in page.text and "disk" not in page.text
    assert "Corrections whose source has changed" in (await site.call("/")).text
    done = await site.call("/needs/corrections", {button: re.search(rf'name="{button}" value="(\w+)"', page.html)[1]})
    assert (done.status, "Renew it" in done.text) == (200, False)
    assert served in site.memory.search("E2", CHAT)[0].text


async def test_to_do_asks_about_a_refresh_that_was_held_back(site, tmp_path):
    await imported(site, tmp_path / "docs", CODES)
    write(tmp_path / "docs", {"codes.md": "Build failed."})
    following = Following(site.memory)
    following.refresh(*following.sources())
    assert f"chaos import --replace {tmp_path / 'docs'}" in (await site.call("/needs")).text
    assert (await site.call("/", language="zh")).status == 200


async def test_an_entry_is_found_by_its_title_and_by_each_phrasing(site):
    form = {"title": "Is there a dark theme?", "text": "Not yet.", "questions": "Night mode?\r\n\r\n界面太亮了怎么办"}
    path = (await site.call("/memory/new", form)).path
    for question in form["title"], "Night mode?", "界面太亮了怎么办":
        assert site.memory.search(question, CHAT)[0].strength > 0.5
    page = await site.call(path, {"questions": "界面太亮了怎么办\nBlack background?"})
    assert ("Night mode" in page.text, "Black background" in page.text) == (False, True)
