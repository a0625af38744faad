import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from chaos.config.home import Home
from chaos.config.wording import Wording
from chaos.domain.evidence import CodeHit
from chaos.domain.verdict import Report
from chaos.workflows.requests.drafting import Drafter
from chaos.workflows.requests.forms.missing import missing_facts
from tests.support.issue_forms import BUG_FORM, FEATURE_TEMPLATE, sections, with_forms

URL = "https://github.com/acme/app"
KEY = "sk-aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY"
FOOTER = "_Filed by Chaos for a user in a chat group._"
BARE = Report("bug", "en", "Export crashes", ("export crashes",))
FULL = replace(
    BARE,
    summary="An empty table cannot be exported.",
    steps=("1. Open a table", "Export it"),
    expected="An empty file",
    version="app@1.2.3",
    system="Windows 11",
    code=(CodeHit("src/my export.py", 6, "export_csv"),),
    commit="62c5068",
    related=("12", "APP-7"),
)


@pytest.fixture(scope="module")
def drafter(tmp_path_factory):
    return Drafter(Wording(Home(tmp_path_factory.mktemp("home"))), repository_url=URL)


@pytest.fixture(scope="module")
def following(drafter, tmp_path_factory):
    root = with_forms(tmp_path_factory.mktemp("repo"), bug_yml=BUG_FORM, feature_md=FEATURE_TEMPLATE)
    return replace(drafter, snapshot=lambda: root, labels=lambda: ["bug", "enhancement"])


def test_a_bare_report_makes_a_short_draft(drafter):
    draft = Drafter(drafter.wording).draft(BARE)
    assert (draft.title, draft.labels) == ("Export crashes", ())
    assert draft.body == f"### What the reporter said\n\n```text\nexport crashes\n```\n\n{FOOTER}"


def test_every_fact_has_its_heading(drafter):
    body = drafter.draft(FULL).body
    assert body.startswith(FULL.summary)
    assert list(sections(body).values())[1:] == [
        "1. Open a table\n2. Export it",
        "An empty file",
        "app@1.2.3",
        "Windows 11",
        f"- [`src/my export.py:6`]({URL}/blob/62c5068/src/my%20export.py#L6) `export_csv`",
        "#12, `APP-7`",
    ]
    assert "### 复现步骤" in drafter.draft(replace(FULL, language="zh")).body


def test_a_location_is_plain_unless_it_can_be_pinned(drafter):
    assert "- `src/my export.py:6`" in drafter.draft(replace(FULL, commit="")).body
    assert "- `src/my export.py:6`" in replace(drafter, repository_url="").draft(FULL).body
    assert URL not in drafter.draft(replace(FULL, code=(CodeHit("../../issues/1", 1),))).body


def test_the_repository_form_is_filled_in_and_nothing_is_invented(following):
    draft = following.draft(replace(FULL, title="[bug]: Export crashes", code=()))
    assert (draft.title, draft.labels) == ("[Bug]: Export crashes", ("bug",))
    assert list(sections(draft.body).items()) == [
        ("Checks", "- [ ] I searched the issues"),
        ("What happened?", f"{FULL.summary}\n\n**What the reporter said**\n```text\nexport crashes\n```"),
        ("Steps to reproduce", "1. Open a table\n2. Export it"),
        ("Python version", "_No response_"),
        ("App version", "app@1.2.3"),
        ("OS version", "Windows"),
        ("Relevant log output", "_No response_"),
        (
            "Additional context",
            "**Expected result**\nAn empty file\n\n**System**\nWindows 11\n\n**Related issues**\n#12, `APP-7`",
        ),
    ]


def test_a_feature_follows_its_own_template(following):
    draft = following.draft(replace(BARE, intent="feature", title="Export PDF", summary="Add PDF."))
    assert (draft.title, draft.labels) == ("[Idea] Export PDF", ("enhancement",))
    assert sections(draft.body)["Describe the solution you'd like"] == "Add PDF."


@pytest.mark.parametrize("form", ["body: [", BUG_FORM + "  - {type: input, attributes: {label: More}}\n" * 300])
def test_a_broken_or_endless_form_gives_the_default_layout(drafter, tmp_path, form):
    with_forms(tmp_path, bug_yml=form)
    assert replace(drafter, snapshot=lambda: tmp_path).draft(FULL).body == drafter.draft(FULL).body


def test_no_field_keeps_a_private_detail(drafter):
    text = f"{KEY[:9]}\u200b{KEY[9:]} li@example.com 13812345678 /home/lihua/x 7654321"
    report = Report("bug", "zh", text, (text,), text, (text,), text, text, text, (CodeHit(text, 1, text),), "abcdef1")
    draft = drafter.draft(replace(report, related=("7654321",)), iter(["7654321"]))
    assert not re.search("aB3|vW0|example|1381|lihua|7654321", draft.title + draft.body)


def test_a_cut_leaves_no_part_of_a_key(drafter):
    for offset in range(170, 200):
        assert "sk-" not in drafter.draft(replace(BARE, title=f"{'x' * offset} {KEY}")).title


def test_the_first_and_the_newest_words_survive(drafter):
    newest = "newest " + "detail " * 100 + "end"
    body = drafter.draft(replace(FULL, words=("first", *(f"{n} log\n" * 900 for n in range(30)), newest))).body
    assert "\nfirst\n" in body
    assert newest in body


PIECES = [
    *"@#`~<>[]()!&\\*_-=|:$ \n\r\t\u200b\u2028\x0c\ud800a1中",
    *["@octocat", "@acme/team", "&#64;", "&commat;", "fixes #1", "GH-1", "GH\\-1", "a/b#1", f"{URL}/issues/1"],
    *["```", "\n```\n", "\n~~~", "\n    ", "<!--", "<img src=x>", "<details>", "![a](b)", "\n[a]: b\n", "\n# "],
    *["- [x] ", "\n---\n", "1. ", "<!-- chaos-request:ab12 -->", "chaos-request", "chaos-\u200brequest:"],
]
short = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
hostile = short | st.builds(lambda text, times: text * times, short, st.sampled_from([30, 300]))
reports = st.builds(
    Report,
    intent=st.sampled_from(["bug", "feature"]),
    language=st.just("en"),
    **dict.fromkeys(["title", "summary", "expected", "version", "system"], hostile),
    **dict.fromkeys(["words", "steps"], st.lists(hostile, max_size=14).map(tuple)),
    code=st.lists(st.builds(CodeHit, hostile, st.integers(0, 99), hostile), max_size=5).map(tuple),
    commit=st.just("62c5068") | short,
    related=st.lists(short.map("x{}".format), max_size=3).map(tuple),
)


def assert_harmless(draft, headings):
    assert 0 < len(draft.title) <= 200
    assert len(draft.title.splitlines()) == 1
    assert len(draft.body) <= 5000
    assert "chaos-request:" not in (draft.title + draft.body).encode().decode().replace("\u200b", "")
    blocks = MarkdownIt("commonmark").enable("table").parse(draft.body)
    assert (blocks[-2].content, blocks[-2].level) == (FOOTER, 1)
    assert not {block.type for block in blocks} & {"html_block", "code_block", "table_open", "hr", "blockquote_open"}
    assert {blocks[at + 1].content for at, block in enumerate(blocks) if block.type == "heading_open"} <= headings
    inline = [child for block in blocks for child in block.children or ()]
    assert not {token.type for token in inline} & {"html_inline", "image"}
    assert all(token.attrs["href"].startswith(f"{URL}/blob/") for token in inline if token.type == "link_open")
    for text in [draft.title, *(token.content for token in inline if token.type == "text")]:
        assert not re.search(r"(?ai)(?<!\w)@\w|#\d|gh-\d|/issues/\d", text)


@settings(max_examples=60)
@given(reports, st.booleans())
def test_hostile_text_stays_text(drafter, following, report, with_form):
    chosen = following if with_form else drafter
    headings = set(sections(chosen.draft(replace(FULL, intent=report.intent)).body))
    assert_harmless(chosen.draft(report), headings)


@pytest.mark.parametrize("piece", ["@", "`", "#1", "<a", "中", "[\n"])
def test_the_largest_report_still_fits(drafter, piece):
    text = piece * 1500
    words = tuple(f"{number}{text}" for number in range(12))
    hits = (CodeHit(text[:200], 1, text),) * 9
    report = Report("bug", "en", text, words, text, words * 2, text, text, text, hits, "a" * 40, words)
    assert_harmless(drafter.draft(report), set(sections(drafter.draft(FULL).body)))


@pytest.mark.parametrize(
    ("intent", "words", "missing"),
    [
        ("bug", "it crashes at 127.0.0.1", ("steps", "expected", "version", "system")),
        ("bug", "v2.1 on Ubuntu crashes when I export", ("expected",)),
        ("bug", "win11上点击导出后闪退，应该生成文件的", ("version",)),
        ("bug", "macOS 14.2.1, unexpected token", ("steps", "expected", "version")),
        ("feature", "希望支持导出 PDF", ()),
        ("feature", "dark mode?", ("expected",)),
    ],
)
def test_only_what_was_not_said_is_missing(intent, words, missing):
    assert missing_facts(replace(BARE, intent=intent, words=(words,))) == missing
    assert missing_facts(replace(FULL, intent=intent, words=(words,))) == ()
