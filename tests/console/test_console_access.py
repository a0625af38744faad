"""The console's gate, its health check and its lists, served inside the test."""

import html
import re
from types import SimpleNamespace

import aiohttp
import pytest

from chaos.app.console import serving
from chaos.console import health, sessions
from chaos.domain.verdict import Run
from chaos.knowledge.memory.curation import Curation
from chaos.platforms.terminal import typed
from chaos.store.runs import PAGE, Filter, Runs
from tests.support.console import form_of
from tests.support.service import free_port

pytestmark = pytest.mark.slow

TOKEN = "console-token-canary"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def _example(route):
    return re.sub(r"{\w+}", "1", route.replace("/chats/{key}", "/chats/qq-group-1f"))


@pytest.fixture
async def site(chaos):
    port = free_port()
    app = chaos.app(CONSOLE_PORT=port, CONSOLE_TOKEN=TOKEN, PLATFORMS="feishu,qq")
    feishu = SimpleNamespace(name="feishu", hearing="up")
    qq = SimpleNamespace(name="qq", hearing="awaited")
    async with (
        serving(app, None, [feishu, qq]) as served,
        aiohttp.ClientSession(f"http://127.0.0.1:{port}", cookie_jar=aiohttp.CookieJar(unsafe=True)) as client,
    ):

        async def call(method, path, **options):
            async with client.request(method, path, allow_redirects=False, **options) as response:
                return SimpleNamespace(status=response.status, headers=response.headers, text=await response.text())

        routes = [(route.method, _example(route.resource.canonical)) for route in served.router.routes()]
        yield SimpleNamespace(app=app, call=call, routes=routes, feishu=feishu, qq=qq)


async def sign_in(site):
    response = await site.call("POST", "/login", data={"token": f" {TOKEN}\n"})
    return response.headers["Set-Cookie"], re.search(r'"csrf" value="(.+?)"', (await site.call("GET", "/")).text)[1]


def answered(app, text, reply="", intent="question"):
    seq = app.messages.add(message := typed(text, "local"), "waiting")
    app.messages.answer(seq, message, intent, reply)
    app.messages.record_run(seq, Run())
    return seq


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer "}, {"Authorization": "Bearer 错"}])
async def test_every_route_but_three_refuses_a_missing_or_wrong_token(site, headers):
    assert {("GET", "/metrics"), ("POST", "/try"), ("POST", "/memory/1/forget")} < set(site.routes)
    let_in = {path for method, path in site.routes if (await site.call(method, path, headers=headers)).status != 401}
    assert let_in == {"/healthz", "/login", "/console.css"}


async def test_the_cookie_is_guarded_is_not_the_token_and_ends(site, monkeypatch):
    refused = await site.call("POST", "/login", data={"token": "wrong"})
    assert (refused.status, "Set-Cookie" in refused.headers) == (401, False)
    cookie, csrf = await sign_in(site)
    assert ("HttpOnly" in cookie, "SameSite=Strict" in cookie, TOKEN in cookie) == (True, True, False)
    kept = {"Cookie": cookie.partition(";")[0]}
    assert (await site.call("GET", "/runs", headers=kept)).status == 200
    await site.call("POST", "/logout", data={"csrf": csrf})
    assert (await site.call("GET", "/runs", headers=kept)).status == 401

    await sign_in(site)
    monkeypatch.setattr(sessions, "LIFE_SECONDS", 0)
    assert (await site.call("GET", "/runs")).status == 401


@pytest.mark.parametrize(
    ("asked", "reached"),
    [
        ("/runs/7", "/runs/7"),
        ("/runs?q=%E5%AF%BC", "/runs?q=%E5%AF%BC"),
        ("//example.invalid", "/"),
        ("/logout", "/"),
        ("/?\r\nX: 1", "/"),
    ],
)
async def test_signing_in_leads_only_to_the_consoles_own_pages(site, asked, reached):
    assert (await site.call("POST", "/login", data={"token": TOKEN, "next": asked})).headers["Location"] == reached


async def test_a_change_by_cookie_needs_that_sessions_csrf_token(site):
    curation = Curation(site.app.memory)
    path = f"/memory/{curation.remember('Exports go to the desktop.')}/forget"
    (_, other), (_, csrf) = await sign_in(site), await sign_in(site)
    for method, target in [*site.routes, ("POST", path)]:
        if method == "POST" and target != "/login":
            for form in ({}, {"csrf": other}):
                assert (await site.call(method, target, data=form)).status == 403
    assert curation.entries()
    assert (await site.call("POST", path, data={"csrf": csrf})).status == 303
    assert not curation.entries()


async def test_health_waits_for_astrbot_only_at_first(site, monkeypatch):
    async def status():
        response = await site.call("GET", "/healthz")
        return response.status, response.text

    well, failing = (200, "ok\n"), (503, "failing\n")
    assert await status() == well
    with monkeypatch.context() as later:
        later.setattr(health, "FIRST_POLL_SECONDS", 0)
        assert await status() == failing
    for feishu, qq, expected in ("up", "up", well), ("down", "up", failing), ("up", "down", failing):
        site.feishu.hearing, site.qq.hearing = feishu, qq
        assert await status() == expected


async def test_health_fails_while_the_store_cannot_write(site, monkeypatch):
    monkeypatch.setattr(health, "PROBE_SECONDS", 0)
    site.app.database.execute("CREATE TRIGGER full BEFORE INSERT ON bookmarks BEGIN SELECT RAISE(FAIL, 'full'); END")
    assert (await site.call("GET", "/healthz")).status == 503
    assert "Cannot write" in (await site.call("GET", "/", headers=BEARER)).text
    site.app.database.execute("DROP TRIGGER full")
    assert (await site.call("GET", "/healthz")).status == 200


async def test_the_language_follows_the_browser_until_one_is_chosen(site):
    chinese = {"Accept-Language": "zh-CN,zh;q=0.9"}
    assert "登录" in (await site.call("GET", "/login", headers=chinese)).text
    await site.call("GET", "/login?lang=en")
    assert "Sign in" in (await site.call("GET", "/login", headers=chinese)).text


async def test_odd_addresses_and_bodies_get_a_clear_refusal(site):
    expected = {"/runs/1": 404, f"/runs/{10**30}": 404, "/requests/x": 404, "/memory/x": 404, "/runs?q=%00%ff": 200}
    expected |= {f"/runs?before={10**30}": 400, "/requests?before=-1": 400, "/memory?page=0": 400}
    assert {path: (await site.call("GET", path, headers=BEARER)).status for path in expected} == expected
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert (await site.call("POST", "/login", data=b"token=\xff", headers=form)).status == 400


async def test_a_form_may_have_many_fields_but_not_any_number(site):
    for count, status in (2000, 303), (5000, 413):
        assert (await site.call("POST", "/login", data=[("token", TOKEN), *[("a", "")] * count])).status == status


async def test_a_public_page_does_not_tell_whether_a_token_is_right(site):
    pages = [(await site.call("GET", "/login", headers=each)).text for each in (BEARER, {"Authorization": "Bearer a"})]
    assert pages[0] == pages[1]


async def test_paging_neither_skips_nor_repeats_while_runs_arrive(site):
    with site.app.database.transaction():
        stored = [answered(site.app, f"{'odd' if n % 2 else 'even'} one") for n in range(4 * PAGE)]
    seen, link = [], "/runs?q=odd"
    while link:
        page = (await site.call("GET", link, headers=BEARER)).text
        seen += map(int, re.findall(r'href="/runs/(\d+)"', page))
        link = "".join(re.findall(r'rel="next" href="(.+?)"', page)).replace("&amp;", "&")
        answered(site.app, "odd and late")
    assert seen == stored[::-2]


def test_a_search_takes_words_as_typed_and_ignores_the_stored_form(chaos):
    app = chaos.app()
    texts = ["100% full", 'open "C:\\Temp"', "snake_case", "导出失败了", "snake case 100"]
    for text in texts:
        answered(app, text, reply="Try again.", intent="bug" if "导出" in text else "question")

    def found(words, intent=""):
        return [record.message.text for record in Runs(app.database).page(Filter(words, intent)).items]

    for words, text in zip(["%", '"c:\\temp"', "e_c", "导出", "100 again snake"], texts, strict=True):
        assert found(words) == [text]
    assert found("sender_id") == []
    assert found("again", "bug") == ["导出失败了"]


async def test_a_form_of_an_ended_session_comes_back_and_does_nothing_until_it_is_sent_again(site):
    _, old = await sign_in(site)
    typing = {"text": "<b>Typed</b> with care"}
    for target in [path for method, path in site.routes if method == "POST" and path not in ("/login", "/logout")]:
        await site.call("POST", "/logout", data={"csrf": (await sign_in(site))[1]})
        asked = await site.call("POST", target, data={"csrf": old, **typing})
        form = {name: html.unescape(form_of(asked.text, name)) for name in ("next", "csrf", "text")} | {"token": TOKEN}
        signed_in = await site.call("POST", "/login", data=form)
        assert (asked.status, signed_in.status, signed_in.headers["Location"]) == (401, 307, target)
        back = await site.call("POST", target, data=form)
        assert (back.status, "&lt;b&gt;Typed&lt;/b&gt; with care</textarea>" in back.text) == (403, True)
        assert (TOKEN in back.text, old in back.text) == (False, False)
    assert not Curation(site.app.memory).entries()
    assert (await site.call("POST", "/memory/new", data={"csrf": form_of(back.text, "csrf"), **typing})).status == 303


async def test_a_form_that_the_console_did_not_serve_is_never_offered(site):
    _, csrf = await sign_in(site)
    another_console = sessions.Sessions("another-console-token", 1).bearer.csrf
    for forged in ("", ".", "错", f"a{csrf}", csrf[:-1], another_console):
        refused = await site.call("POST", "/memory/new", data={"csrf": forged, "text": "Planted"})
        assert (refused.status, "Planted" in refused.text) == (403, False)

    # Before signing in, the answer must not tell whether a form was signed with the right token.
    await site.call("POST", "/logout", data={"csrf": csrf})
    pages = [(await site.call("POST", "/try", data={"csrf": each})).text for each in (csrf, another_console)]
    assert pages[0] == pages[1].replace(another_console, csrf)


async def test_the_steps_name_feishus_settings_only_while_it_is_not_connected(site):
    for is_connected in (True, False):
        site.feishu.hearing = "up" if is_connected else "down"
        page = (await site.call("GET", "/", headers=BEARER)).text
        assert ("FEISHU_APP_ID" in page, "chaos plugin install" in page) == (not is_connected, True)
