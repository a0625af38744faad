import pytest

from chaos.domain.citations import Citations


class Tree:
    def resolve(self, path):
        return "src/app.py" if path in ("src/app.py", "repo/src/app.py", "app.py") else None

    def has_name(self, basename):
        return basename == "app.py"

    def line_count(self, path):
        return 50


check = Citations(Tree(), "12".__eq__, "put it in conf/user.toml", "my_script.py fails", "∅").check


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("见#99和#12。", "见∅和#12。"),
        ("see issue 99, or GH-98", "see ∅, or ∅"),
        ("https://github.com/o/r/issues/99.", "∅."),
        ("[the fix](https://github.com/o/r/pull/99)", "the fix"),
        ("https://github.com/o/r/blob/main/src/app.py#L51", "∅"),
        ("在repo/src/app.py:7里", "在src/app.py:7里"),
        ("src/app.py:51.", "src/app.py."),
        ("src/app.py:40-60", "src/app.py:40"),
        ("`src/app.py` line 99 is wrong", "`src/app.py` is wrong"),
        ("src/app.py (line 99) is wrong", "src/app.py is wrong"),
        ("src/app.py 第 99 行", "src/app.py"),
        ("in lib/ghost.rs.", "in ∅."),
        ("in ghost.py or my_script.py:3", "in ∅ or ∅"),
        ("```\nsrc/ghost.py:3\n```", "```\n∅\n```"),
    ],
)
def test_what_does_not_exist_is_removed(text, expected):
    assert check(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "src/app.py:50, app.py and #12 (https://github.com/o/r/issues/12)",
        "Edit conf/user.toml, ~/.config/app/a.json or /etc/app/b.yaml, then run my_script.py.",
        "Node.js and/or Vue.js 1.2/1.3 at example.com:8080 or https://example.com/docs/a.html",
        "```css\ncolor: #333; /* your/own.css */\n```",
    ],
)
def test_what_exists_or_is_no_citation_is_kept(text):
    assert check(text) == text
