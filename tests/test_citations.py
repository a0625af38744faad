import pytest

from chaos.domain.citations import Citations
from chaos.domain.evidence import Issue


class Tree:
    def resolve(self, path):
        return "src/app.py" if path in ("src/app.py", "repo/src/app.py", "app.py") else None

    def has_name(self, basename):
        return basename == "app.py"

    def line_count(self, path):
        return 50


issues = {"12": Issue("12", "title", url="https://github.com/o/r/issues/12")}
said = "my_script.py fails at mine/main.py:33, see https://github.com/a/b/issues/45"
check = Citations(Tree(), issues.get, "put it in conf/user.toml or export.py", said, "∅").check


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
        ("line 99 of `src/app.py`.", "`src/app.py`."),
        ("src/app.py 的 99 行，src/app.py (L99)", "src/app.py，src/app.py"),
        ("/src/fake.py:12, src\\fake.py:3, src/导出.py:5, Dockerfile:99, port.py", "∅, ∅, ∅, ∅, ∅"),
        ("issue 7, o/r#99 https://github.com/evil/r/issues/12", "∅, ∅ ∅"),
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
        "mine/main.py:33 and https://github.com/a/b/issues/45, line 5 of src/app.py, o/r#12",
        "Step #1: create `conftest.py`, read logs/app.log, and use D3.js with #333333 or #000",
        "Node.js and/or Vue.js 1.2/1.3 at example.com:8080 or https://example.com/docs/a.html",
        "```css\ncolor: #333; /* your/own.css */\n```",
    ],
)
def test_what_exists_or_is_no_citation_is_kept(text):
    assert check(text) == text
