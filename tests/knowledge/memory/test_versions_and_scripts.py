"""Which of several passages that say the same comes first: the current version's, in the asker's script."""

import pytest

from chaos.config.home import Home
from chaos.domain.evidence import MemoryHit
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.memory.entries import MAINTAINER, REMEMBERED, Entry
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.versions import version_of
from chaos.knowledge.search.engine import Search
from tests.support.embedding import SharedEmbedder
from tests.support.standins.site import FakeSite

ASKED = "What is the default proxy port?"
SITE = "https://acme.example"
CHANGELOG = """\
# Changelog

## [2.4.0] - 2026-05-01
### Changed
- The default proxy port is now 47113.

## [1.2.0] - 2024-01-01
### Changed
- The default proxy port is now 8080.
"""
LONG_CHANGELOG = """\
# Changelog
## Unreleased
- Themes can be exported.
## v2.10.0
- Notebooks can be shared with a link.
- To avoid clashes with web servers, the proxy has a new default port, 47113.
- Fixed a flicker in dark mode.
- Updated the translations.
## v2.9.0
- The default proxy port is now 9090.
- Updated the translations.
## v1.2.0
- Added dark mode.
- The default proxy port is 8080.
"""
SIMPLIFIED = "## 如何修改代理端口\n打开设置页面，在网络一栏里把代理端口改为 47113，然后重新启动客户端即可生效。"
TRADITIONAL = "## 如何修改代理端口\n打開設定頁面，在網路一欄裡把代理端口改為 47113，然後重新啟動用戶端即可生效。"
ENGLISH = "## How to change the proxy port\nOpen Settings, set the proxy port under Network to 47113, and restart."


def proxy_page(port, more=""):
    return f"## Proxy port\nThe default proxy port is {port}. Change it under Network, and restart the client. {more}"


class Manual:
    def __init__(self, memory):
        self.memory = memory

    def add(self, source, text, url=""):
        self.memory.put(f"page{len(self.memory.files(None))}", Entry("", text, source, "", "trusted", url=url))

    def publish(self, pages):
        for path, text in pages.items():
            self.add(SITE + path, text, SITE + path)

    def search(self, asked):
        return self.memory.search(asked, "chat")

    def paths(self, asked):
        return [hit.source.removeprefix(SITE) for hit in self.search(asked)]


@pytest.fixture(params=["by words", "by meaning"])
def manual(request, tmp_path):
    home = Home(tmp_path)
    return Manual(Memory(home, Masker(), Search(home, SharedEmbedder() if request.param == "by meaning" else None)))


@pytest.fixture(params=["off", ""], ids=["by words", "by meaning"])
def installed(request, chaos):
    chaos.settings["EMBEDDING_MODEL"] = request.param
    return chaos


@pytest.mark.parametrize(
    ("heading", "version"),
    [
        ("[2.4.0] - 2026-05-01", "2.4.0"),
        ("[2.4.0](https://acme.example/compare/v2.3.0...v2.4.0) (2026-05-01)", "2.4.0"),
        ("2.4 - May 1, 2026 - Spring cleaning", "2.4"),
        ("2026年5月1日 2.4", "2.4"),
        ("v2.4 Spring cleaning", "2.4"),
        ("Version 2.4, 5/1/2026", "2.4"),
        ("Acme 2.4.0", "2.4.0"),
        ("2.4.0-rc.1 (latest)", "2.4.0rc1"),
        ("2.4.0.dev0 (April 30th, 2020)", "2.4.0.dev0"),
        ("2.4.0 版本", "2.4.0"),
        ("2026-05-01", "2026.5.1"),
        ("2.4 Proxy", None),
        ("2.4.1. Proxy", None),
        ("2.4.Proxy", None),
        ("2.4代理", None),
        ("2.4 版本管理", None),
        ("2.4 (Optional) Proxy", None),
        ("Step 2.4", None),
        ("TLS 1.2", None),
        ("127.0.0.1", None),
        ("Upgrading from v1.2", None),
    ],
)
def test_a_heading_names_a_release_or_only_has_a_number(heading, version):
    found = version_of(MemoryHit("a.md", f"Acme > {heading} > Changed", "Text", "a.md", "trusted", 0.0))
    assert (found and str(found)) == version


@pytest.mark.parametrize(
    ("address", "version"),
    [
        (f"{SITE}/docs/1.x/proxy", "1"),
        (f"{SITE}/en/v1.10.2/proxy.html", "1.10.2"),
        (f"{SITE}/2.0.0-beta.3/proxy", "2.0.0"),
        ("https://v1.acme.example/proxy", "1"),
        ("versioned_docs/version-1.0/proxy.md", "1.0"),
        ("1.x/proxy.md", "1"),
        (f"{SITE}/en/latest/proxy", None),
        (f"{SITE}/page/2/", None),
        ("http://10.0.0.5/proxy", None),
        ("2.4-network/proxy.md", None),
        ("book/2.4.md", None),
    ],
)
def test_an_address_names_a_version_by_its_folder_or_host(address, version):
    found = version_of(MemoryHit("a.md", "Proxy", "Text", address, "trusted", 0.0))
    assert (found and str(found)) == version


def test_the_reply_quotes_a_changelogs_current_entry(installed, tmp_path):
    (tmp_path / "changelog.md").write_text(CHANGELOG)
    assert installed.run("import", tmp_path / "changelog.md").returncode == 0
    reply = installed.once(ASKED)["reply"]
    assert "47113" in reply and "8080" not in reply


@pytest.mark.parametrize(
    ("asked", "answer"),
    [
        (ASKED, "47113"),
        ("Is the default proxy port still 8080?", "47113"),
        ("What is the default proxy port in 1.2?", "8080"),
        ("default proxy port of v2.9.0", "9090"),
        ("What is the default proxy port in version 2?", "47113"),
        ("When was dark mode added?", "Added dark mode"),
    ],
)
def test_the_newest_entry_that_answers_comes_first_unless_a_version_is_named(manual, asked, answer):
    manual.add("CHANGELOG.md", LONG_CHANGELOG)
    assert answer in manual.search(asked)[0].text


def test_a_chinese_changelog_is_ordered_and_loses_no_entry(manual):
    manual.add("更新日志.md", "## 1.2.0\n- 默认代理端口改为 8080\n## 2.4.0\n- 新增导出\n- 代理的默认端口调整为 47113")
    assert [hit.title for hit in manual.search("默认代理端口是多少")] == ["2.4.0", "1.2.0"]
    assert [hit.title for hit in manual.search("1.2版的默认代理端口是多少")] == ["1.2.0", "2.4.0"]


@pytest.mark.parametrize("manual", ["by meaning"], indirect=True)
def test_an_english_changelog_is_ordered_for_a_chinese_question(manual):
    manual.add("CHANGELOG.md", LONG_CHANGELOG)
    assert "47113" in manual.search("默认代理端口是多少")[0].text


@pytest.mark.parametrize(
    ("old", "new", "asked", "first"),
    [
        ("The proxy now listens on port 8080 by default.", "Default proxy port: 47113, as 8080 clashed.", ASKED, "2.0"),
        ("日志级别默认为 debug", "日志级别的默认值改为 warning", "默认的日志级别是什么", "2.0"),
        ("The default log level is debug.", "The default log level is now warning.", "default log level?", "2.0"),
        (
            "Added a command line client.",
            "Fixed markup in the client's command line help. (#12)",
            "Was a command line client added?",
            "1.0",
        ),
    ],
)
def test_an_entry_gives_way_to_one_that_restates_it_and_not_to_a_mention(manual, old, new, asked, first):
    manual.add("CHANGELOG.md", f"## 1.0\n- {old}\n## 2.0\n- Themes can be exported.\n- {new}")
    assert manual.search(asked)[0].title == first


def test_the_manual_comes_before_a_changelog(manual):
    manual.add("CHANGELOG.md", CHANGELOG)
    manual.add("proxy.md", proxy_page(50000, "A proxy is needed only behind a firewall."))
    assert manual.paths(ASKED)[0] == "proxy.md"


def test_what_is_not_released_does_not_replace_a_release(manual):
    manual.add(
        "CHANGELOG.md", "## Unreleased\n- The default proxy port is 1111.\n## 2.4.0\n- The default proxy port is 47113."
    )
    assert set(manual.search(ASKED)) == set(manual.memory.search_everywhere(ASKED))


@pytest.mark.parametrize(
    ("old", "current"),
    [
        ("/docs/1.x/proxy", "/docs/proxy"),
        ("/v1.9/proxy", "/v1.10/proxy"),
        ("/en/1.0/proxy", "/en/latest/network"),
    ],
)
def test_the_current_page_stands_clear_of_an_old_one(manual, old, current):
    manual.publish({old: proxy_page(8080), current: proxy_page(47113, "Newer clients also take it from a flag.")})
    first, second = manual.search(ASKED)
    assert (first.source, second.source) == (SITE + current, SITE + old)
    assert first.strength >= 2 * second.strength > 0


@pytest.mark.parametrize(
    ("words", "folder"),
    [
        ("", "docs"),
        (" in 1.0.3", "versioned_docs/version-1.0"),
        (" in 2.x", "versioned_docs/version-2.0"),
        (" in v3.1", "docs"),
        (" on 1.0.0.1", "docs"),
    ],
)
def test_a_question_gets_the_version_that_it_names(manual, words, folder):
    for port, each in enumerate(["versioned_docs/version-1.0", "versioned_docs/version-2.0", "docs"], 8080):
        manual.add(f"{each}/proxy.md", proxy_page(port))
    paths = manual.paths(f"What is the default proxy port{words}?")
    assert (paths[0], len(paths)) == (f"{folder}/proxy.md", 3)


@pytest.mark.parametrize("asked", ["What does legacy_mode do for the proxy?", "The proxy port fails with E1024"])
def test_what_only_the_old_page_says_is_still_found_first(manual, asked):
    old, current = proxy_page(8080, "Set `legacy_mode` on E1024."), proxy_page(47113, "Retry on E2048.")
    manual.publish({"/1.x/proxy": old, "/proxy": current})
    assert manual.paths(asked)[0] == "/1.x/proxy"


def test_numbered_headings_keep_their_order(manual):
    later = "The default proxy port is 9090 in a container, where the image sets it for the whole cluster."
    manual.add("guide.md", f"## 1.2 Proxy\nThe default proxy port is 8080.\n## 2.4 Containers\n{later}")
    assert manual.search(ASKED)[0].title == "1.2 Proxy"


def test_a_maintainers_note_does_not_give_way_to_the_manual(manual):
    note = "v2.4 has a default proxy port of 47113."
    manual.memory.put("note", Entry(note, note, MAINTAINER, "", "trusted", REMEMBERED))
    manual.add("guide.md", "## Network\nThe default proxy port is 8080, unless the installer was told to use another.")
    [unchanged] = [hit for hit in manual.memory.search_everywhere(ASKED) if hit.source == MAINTAINER]
    assert manual.search(ASKED)[0] == unchanged


def test_an_old_translation_does_not_hide_the_current_page(manual):
    old, current = (
        "## 端口\n在 `config.yaml` 中设置 `proxy.port`。",
        "## Port\nSet `proxy.port` in `config.yaml`.",
    )
    manual.publish({"/1.x/zh/proxy": old, "/en/proxy": current})
    assert "/en/proxy" in manual.paths("proxy.port 在哪里设置")


def test_the_reply_links_the_page_in_the_askers_script(installed):
    def html(text):
        return "<title>Acme</title><main><h2>{}</h2><p>{}</p></main>".format(*text[3:].split("\n"))

    start = '<title>Acme</title><main><p>Welcome.</p><a href="zh/proxy">简体</a><a href="zh-tw/proxy">繁體</a></main>'
    with FakeSite({"/": start, "/zh/proxy": html(SIMPLIFIED), "/zh-tw/proxy": html(TRADITIONAL)}) as site:
        assert installed.run("import", site.url).returncode == 0
    simplified, traditional = (installed.once(asked)["reply"] for asked in ("代理端口怎么改", "代理端口怎麼改"))
    assert "/zh/proxy" in simplified and "/zh-tw/" not in simplified
    assert "/zh-tw/proxy" in traditional and "/zh/" not in traditional


@pytest.mark.parametrize(
    ("asked", "published", "shown"),
    [
        ("代理端口怎么改", ["/tw", "/cn", "/en"], "/cn"),
        ("代理端口怎麼改", ["/cn", "/tw", "/en"], "/tw"),
        ("請問這個平台的代理端口在哪裡設定", ["/cn", "/tw"], "/tw"),
        ("如何修改代理端口", ["/tw", "/cn"], "/cn"),
        ("代理端口怎么改", ["/tw"], "/tw"),
        ("代理端口怎麼改", ["/cn"], "/cn"),
        ("代理端口怎麼改成 47113", ["/en", "/cn"], "/cn"),
        ("Is the proxy port 47113?", ["/cn", "/tw", "/en"], "/en"),
    ],
)
def test_a_section_is_shown_once_in_the_nearest_script(manual, asked, published, shown):
    texts = {"/cn": SIMPLIFIED, "/tw": TRADITIONAL, "/en": ENGLISH}
    manual.publish({path: texts[path] for path in published})
    paths = manual.paths(asked)
    assert paths[0] == shown and not {"/cn", "/tw"} <= set(paths)


def test_a_section_in_one_script_is_not_hidden_by_a_like_one_in_the_other(manual):
    manual.publish({"/cn": SIMPLIFIED, "/tw": TRADITIONAL.replace("代理", "管理")})
    assert manual.paths("管理端口怎么改")[0] == "/tw"


def test_a_maintainers_words_are_not_hidden_by_the_manual_in_the_askers_script(manual):
    manual.publish({"/cn": SIMPLIFIED.replace("47113", "8080")})
    manual.memory.put("note", Entry("", TRADITIONAL, MAINTAINER, "", "trusted", REMEMBERED))
    assert MAINTAINER in manual.paths("代理端口怎么改")
