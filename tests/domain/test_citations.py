import time
from dataclasses import replace

import pytest

from tests.support.citations import ODD_PATHS, PAGE, citations, false_in

LAYOUTS = ["See {}.", "It is in `{}`, I think", "问题在{}里。", "({})", "**{}**", "原因：{}，请看", "- {}: the cause"]
INVENTED = [
    "routes/ghost.$id.tsx:77",
    "routes/ghost.$id.tsx",
    "app/(ghost)/cart/page.tsx:1",
    "app/[ghost]/page.tsx",
    "routes/+ghost.svelte",
    "src/c--/io.cc:1",
    "ghost/app.py:3",
    "ghost.py:3",
    "repo/src/ghost.py",
    "./src/ghost.py",
    "src/导入/app.py",
    "src/幽灵.py:5",
    "src/naïve.py",
    "src/ghost.json",
    "src\\fake.py:3",
    "Dockerfile:99",
    "src/app.py:51",
    "app.py:51",
    "src/app.py:40-60",
    "src/app.py#L51",
    "src/app.py line 99",
    "line 99 of src/app.py",
    "src/app.py 第 99 行",
    "#99",
    "#55",
    "#56",
    "issue #2",
    "issue 77",
    "PR 98",
    "GH-98",
    "o/r#99",
    "https://github.com/o/r/issues/99",
    "https://github.com/o/r/blob/main/src/app.py#L51",
    "https://github.com/o/r/blob/main/app/(ghost)/page.tsx",
    "https://docs.test/zh/guide/ghost.html",
    "https://docs.test/zh/gui",
    "https://docs.test/指南/幽灵.html",
]


@pytest.mark.parametrize("path", ODD_PATHS)
def test_a_real_path_passes_whatever_characters_it_has(path):
    for layout in LAYOUTS:
        for cited in (path, f"{path}:50", f"repo/{path}:1"):
            assert false_in(layout.format(cited)) == []
    assert citations.location(f"{path}:7") == (path, 7)
    assert citations.location(f"{path}:51") == (path, 0)


@pytest.mark.parametrize("cited", INVENTED)
def test_a_false_reference_is_named_as_it_was_written(cited):
    for layout in LAYOUTS:
        assert false_in(f"Restart it.\n{layout.format(cited)}") == [cited]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("相关的有 #12、#98 和 #736，#98 最像。", ["#98"]),
        ("See #999. 详见 #7，#888 已修复。", ["#999", "#7", "#888"]),
        ("The wrong background colour is #413.", ["#413"]),
        ("Read [the fix](https://github.com/o/r/pull/98).", ["https://github.com/o/r/pull/98"]),
        ("Trace:\n```text\nsrc/ghost.py:3\n  src/app.py:3\n```", ["src/ghost.py:3"]),
        ("Create a note. The crash is in src/ghost.py.", ["src/ghost.py"]),
        ("When you create a note, src/ghost.py saves it.", ["src/ghost.py"]),
        ("创建连接时会用到src/ghost.py。", ["src/ghost.py"]),
        ("Your error comes from src/ghost.py.", ["src/ghost.py"]),
        ("Create it as src/ghost.py:3 does.", ["src/ghost.py:3"]),
    ],
)
def test_only_the_false_references_of_a_text_are_named(text, expected):
    assert false_in(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "1. Stop the service. 2. Back up: `pg_dump acme > backup.sql`. 3. Drop the database.",
        "Edit config.yaml, /etc/app.py, /etc/app.py:3, ~/.config/app/a.json or line 3 of config.yaml, or port.py.",
        "Use host.example:8080, 127.0.0.1:7000, bore.sh:7835, image:1.2, node.js:18 or ghcr.io/a/b.js:2.",
        "Step #1, step #12, the #1 cause, 步骤 #2 和方案#3. Issue 1: it is slow. As in step #2, retry.",
        "Use D3.js with #333, #333333, #1890ff or #000. The text is drawn in #666, a grey. 颜色改成 #123456。",
        "evil/r#12, https://github.com/evil/r/issues/99 and https://github.com/a/b/blob/main/src/ghost.py#L9",
        "https://github.com/o/r/issues/new, https://github.com/o/r/releases or https://example.com/src/a.py:3",
        "Create `src/plugins/hello.py`. Then restart, and src/plugins/hello.py is loaded.",
        "Copy the sample to `src/local.toml`, or run `pg_dump acme > src/backup.sql`.",
        "新建一个 src/plugins/hello.py，或者把它保存为src/my.toml。放在src/目录下的bot.py也行。",
        "```sh\npython src/mine.py  # 12 threads, #13 is spare\n```\nThen edit src/mine.py.",
        "Add this to `src/a.py`. In your project, src/b.py loads it. 在 `src/c.py` 中添加一行，你的 src/d.py 不用改。",
        "You can issue 10 certificates a week.",
        "Read src/app.log, and choose app/src or docs/routes.",
    ],
)
def test_what_does_not_claim_to_be_ours_passes(text):
    assert false_in(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "src/app.py:50, app.py, page.tsx:3 and #12 (https://github.com/o/r/issues/12)",
        "my_script.py:3, mine/main.py:33 and https://github.com/a/b/issues/45, line 5 of src/app.py, o/r#12",
        "已在 #736 修复，PR #737 和 #738 也是，见 https://github.com/o/r/pull/736。",
        "Upstream has up/stream#55 and up/stream#56, and the old trace names old/gone.py:8.",
        f"见{PAGE}。或 [安装]({PAGE})、https://docs.test/zh/guide/安装.html#2-配置 和 https://docs.test/zh/",
        "见https://docs.test/指南/index.md#1-启动这一节，以及 https://docs.test/a_(b)/c.html.",
        "打开https://docs.test/zh/guide/了解详情，或 https://docs.test/a_(b)/c#part",
        "See [setup](../setup/first.md#3-run) or https://github.com/o/docs/blob/main/guide/proxy.md#L900.",
        "[app/[slug]/page.tsx](https://github.com/o/r/blob/main/app/%5Bslug%5D/page.tsx#L3)",
        r"https://github.com/o/r/blob/main/app/(shop)/cart/page.tsx#L3 and app/\[slug\]/page.tsx:1",
        "导入/导出在src/app.py里，支持.py和*.sh，打开/opt/app/run.sh:3或C:\\app\\run.py:3，用 $HOME/a.py:3",
    ],
)
def test_what_exists_or_was_shown_passes(text):
    assert false_in(text) == []


def test_a_line_from_the_persons_own_trace_passes_although_the_file_is_now_shorter():
    theirs = replace(citations, said='File "C:\\acme\\src\\app.py", line 90\nFile "C:\\acme\\src\\old.py", line 4')
    assert theirs.false_in("It fails at src/app.py:90 and src/old.py:4, not src/app.py:91.") == ["src/app.py:91"]


@pytest.mark.parametrize("number", ["#99", "#999"])
def test_a_persons_number_may_be_doubted_but_proves_nothing(number):
    theirs = replace(citations, said=f"Is {number} fixed?")
    for text in (
        "I can't find {}.",
        "There is no issue {} here.",
        "没找到 {}。",
        "{} 不存在。",
        "Is {} in another project?",
    ):
        assert theirs.false_in(text.format(number)) == []
    for text in ("{} is fixed in 2.0.", "{} 已经修复了。", "I can't find the log. See {}."):
        assert theirs.false_in(text.format(number)) == [number]
    assert theirs.false_in("I can't find #98.") == ["#98"]


def test_a_manual_on_a_code_host_does_not_own_the_host():
    hosted = replace(citations, pages=("https://github.com/o/r/wiki/Setup", "https://github.com/o/docs/blob/main/a.md"))
    assert hosted.false_in("Get it from https://github.com/other/tool/releases.") == []


def test_without_a_repository_only_a_path_with_a_line_is_a_claim():
    bare = replace(citations, tree=None, repository_url="")
    assert bare.false_in("src/app.py, src/app.py:3 and https://github.com/a/c/issues/7") == ["src/app.py:3"]


@pytest.mark.parametrize("piece", ["a", "a/", "a.", "(a)", "[a]/", "/导", "a.py ", "#1 ", "http://", "copy a.py "])
def test_a_long_repetitive_text_is_checked_quickly(piece):
    started = time.process_time()
    false_in(piece * (6000 // len(piece)))
    assert time.process_time() - started < 2
