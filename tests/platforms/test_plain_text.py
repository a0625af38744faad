import time
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaos.domain.messages import Chat
from chaos.domain.outgoing import Origin, Outgoing
from chaos.platforms.plain_text import as_plain_text, plain, without_marks

PAGE = "https://docs.test/guide"
LONG = quote("通过自定义域名访问")


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("## Steps\n**Stop** it (**now**).", "Steps\nStop it (now)."),
        ("**Run `acme sync` first**, or **`acme up`**", "Run acme sync first, or acme up"),
        ("**注意：**frpc 要重启，acme**必须**升级，用**acme**命令", "注意：frpc 要重启，acme必须升级，用acme命令"),
        ("**Note:**restart, ***really***, with **all *.log files**", "Note:restart, really, with all *.log files"),
        ("**one\ntwo**, **on**/**off** and **/issue**", "one\ntwo, on/off and /issue"),
        ("*Added in v2.1*\n*仅限新版*", "Added in v2.1\n仅限新版"),
        ("Pass **kwargs, and **only** that", "Pass **kwargs, and only that"),
        (f"[`send`]({PAGE}), [**a**]({PAGE}/a_(b)), <{PAGE}>", f"send ({PAGE}), a ({PAGE}/a_(b)), {PAGE}"),
        (f'[{PAGE}]({PAGE}) ![]({PAGE}.png) [[]Proxy]({PAGE} "T")', f"{PAGE} {PAGE}.png []Proxy ({PAGE})"),
        ("See [setup](../setup.md#run) and [below](#below).", "See setup and below."),
        ("| a | b |\n| --- | :-: |\n| 1 | 2 |", "| a | b |\n| 1 | 2 |"),
        ("``a ` b`` and ```c```", "a ` b and c"),
        ("```py\n# **a** `b`\n```\n~~~\n**c**\n~~~\n```sh\n# cut short", "# **a** `b`\n**c**\n# cut short"),
        ("- ```sh\nls\n  ```\n**a**: ```\nls```\n**b**", "- ls\na: ls\nb"),
        ("`**a**` and `[b](https://c.test)`", "**a** and [b](https://c.test)"),
    ],
)
def test_markdown_is_dropped_and_code_keeps_what_is_inside_it(markdown, shown):
    assert plain(markdown) == shown


@pytest.mark.parametrize(
    "text",
    [
        "a ** b ** c, x**2 + y**2 and 2**10",
        "f(*args, **kwargs), g(**a, **b) or h(**a,**b)",
        "**kwargs and **options",
        "**/build/**, src/**/a/**/b, **/a,**/b and *test*",
        "__init__.py, *.log and *.tmp, 长*宽*高, 138****5678, ******",
        "0 * * * * and SELECT * FROM a; handlers[0](event)",
        "    ~~~~~^^^\nKeyError",
    ],
)
def test_code_without_marks_stays_as_it_is(text):
    assert plain(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"见{PAGE}#{LONG}这一节。", f"见{PAGE}这一节。"),
        (f"See {PAGE}#{LONG}.", f"See {PAGE}."),
        (f"[域名]({PAGE}#通过自定义域名访问)", f"域名 ({PAGE})"),
        (f"`curl {PAGE}#{LONG}`", f"curl {PAGE}#{LONG}"),
        *(
            (kept, kept)
            for kept in (f"{PAGE}#{quote('配置')}", f"{PAGE}/{LONG}", f"{PAGE}/#/{LONG}", f"{PAGE}#{'a-word' * 9}")
        ),
    ],
)
def test_an_anchor_is_dropped_when_its_escapes_make_it_long(text, shown):
    assert plain(text) == shown


@pytest.mark.parametrize("kind", ["request", "answer"])
def test_only_a_view_that_holds_a_draft_is_sent_untouched(kind):
    to, text = Origin(Chat("qq", "1", "group", "2"), "c", "m"), f"# **a** {PAGE}#{LONG}"
    assert as_plain_text(Outgoing(to, kind, text, request_id="r", revision=1)) == text
    assert as_plain_text(Outgoing(to, kind, text, request_id="r")) == f"a {PAGE}"


@given(st.lists(st.sampled_from(["*", "**", "`", "```", "a", "导", " ", "\n", "[", "](", ")", PAGE, "#", "\0"])))
def test_dropping_marks_loses_nothing_else(pieces):
    text, marks = "".join(pieces), str.maketrans("", "", "*`\0")
    assert without_marks(text).translate(marks) == text.translate(marks)
    assert len(plain(text)) <= len(text)


@pytest.mark.parametrize("piece", ["*", "**a ", " *a", "[", "[a](", "`", "`a``", "```a\n", "|-", "http://"])
def test_a_long_repetitive_text_is_converted_quickly(piece):
    started = time.process_time()
    plain(piece * (6000 // len(piece)))
    assert time.process_time() - started < 1
