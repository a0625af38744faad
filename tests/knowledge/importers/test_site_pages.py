"""Pages as documentation sites write them, from the file to the passages and what a reply quotes."""

import pytest

from chaos.config.home import Home
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.importers.documents import import_documents
from chaos.knowledge.importers.markdown.reader import front_matter, read_markdown, read_mdx
from chaos.knowledge.memory.entries import parse
from chaos.knowledge.memory.excerpts import excerpt
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.passages import passages


@pytest.fixture
def read(tmp_path):
    memory = Memory(Home(tmp_path / "home"), Masker())

    def read(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        [outcome] = import_documents([tmp_path / name], memory)
        assert not outcome.error
        [file] = memory.folders("chat")[0].iterdir()
        return [(" > ".join(p.headings), p.anchor, p.text) for p in passages(parse(file.read_text(), "").text)]

    return read


FONT = '<font style="color:rgb(38, 38, 38);">{}</font>'.format
PAGES = {
    "proxy.mdx": (
        "---\ntitle: Proxy\n---\nimport Tabs from '@theme/Tabs';\n\n## Set a proxy\n\n"
        "<Tabs>\nStart with `--proxy-url`.\n</Tabs>\n",
        [("Set a proxy", "set-a-proxy", "Start with `--proxy-url`.")],
    ),
    "backup.rst": (
        "Backups\n=======\n\nRestore a backup\n----------------\n\nRun ``acme restore latest``.\n",
        [("Backups > Restore a backup", "restore-a-backup", "Run `acme restore latest`.")],
    ),
    "versions.md": (
        "# Upgrading\n\n## Upgrade to 2.3\n\nJust restart.\n\n## Upgrade to 3.2\n\nRun `acme migrate` first.\n",
        [
            ("Upgrading > Upgrade to 2.3", "upgrade-to-23", "Just restart."),
            ("Upgrading > Upgrade to 3.2", "upgrade-to-32", "Run `acme migrate` first."),
        ],
    ),
    "yuque.md": (
        f'<a name="k3Xa9"></a>\n## {FONT("修改端口")}\n{FONT("编辑 ")}{FONT("config.yaml")}{FONT(" 后重启。")}\n',
        [("修改端口", "k3Xa9", "编辑 config.yaml 后重启。")],
    ),
    "vitepress.md": (
        "# Guide\n\n## Reset the cache {#reset-cache}\n\n<!-- TODO remove:\n\n## old way -->\n\n"
        "::: tip\nRun `acme cache clear`.\n:::\n",
        [("Guide > Reset the cache", "reset-cache", "Run `acme cache clear`.")],
    ),
    "yuque-h.md": (
        '<h2 id="a1">修改端口</h2>\n编辑 config.yaml 后重启。\n\n<h2 id="a2">清理缓存</h2>\n运行 acme clean。\n',
        [("修改端口", "a1", "编辑 config.yaml 后重启。"), ("清理缓存", "a2", "运行 acme clean。")],
    ),
    "details.md": (
        "# FAQ\n\n<details>\n<summary>Can I work offline?</summary>\n\nYes, notes sync later.\n\n</details>\n\n"
        "<details><summary><b>How do I export a notebook?</b></summary>Choose Save as ZIP.</details>\n",
        [
            ("FAQ > Can I work offline?", "", "Yes, notes sync later."),
            ("FAQ > How do I export a notebook?", "", "Choose Save as ZIP."),
        ],
    ),
    "inline-image.md": (
        f"## Pair a device\n\n![](data:image/png;base64,{'9bFl+/' * 900})\n\nPress the blue button.\n",
        [("Pair a device", "pair-a-device", "Press the blue button.")],
    ),
    "mkdocs.md": (
        '## Help\n\n??? question "Why slow?"\n\n    The disk.\n\n    ```sh\n    df\n    ```\n\n'
        "Ask us.\n\n## Help\nMore.",
        [
            ("Help > Why slow?", "help", "The disk.\n\n```sh\ndf\n```"),
            ("Help", "help", "Ask us."),
            ("Help", "help-1", "More."),
        ],
    ),
    "plain-faq.md": (
        "#安装\n1. Port?\n80\n2. Logs?\nNone\n\n问：端口\n答：80\n",
        [("安装 > 1. Port?", "", "80"), ("安装 > 2. Logs?", "", "None"), ("安装 > 问：端口", "", "答：80")],
    ),
    "sphinx.rst": (
        ":orphan:\n\nGuide\n=====\n\n.. toctree::\n\n   other\n\n.. hidden remark\n\n.. _my-port:\n\n端口\n----\n\n"
        "See :ref:`the list <ports>`, :py:func:`~acme.run` and `this <https://a.example/x>`_.\n\n"
        ".. tab:: Linux\n\n   .. code-block:: sh\n      :linenos:\n\n      acme *  --port_\n\n"
        ".. note:: Restart.\n\n.. versionadded:: 3.2\n\n3. Stop\n4. Start\n\n"
        ".. list-table::\n   :header-rows: 1\n\n   * - Key\n     - Use\n   * - a\n     - b\n",
        [
            (
                "Guide > 端口",
                "my-port",
                "See the list, acme.run and [this](https://a.example/x).\n\nLinux:\n\n```sh\nacme *  --port_\n```\n\n"
                "Restart.\n\nversion added 3.2\n\n3. Stop\n4. Start\n\n| Key | Use |\n| --- | --- |\n| a | b |",
            )
        ],
    ),
    "site.html": (
        '<main><h1 id="top">Guide</h1><p>Hi</p><section id="ports"><h2>Port<a href="#ports">¶</a></h2>'
        "<details><summary>Why</summary>Because</details><p>After</p></section>"
        '<h2 id="log"><a class="header-anchor" href="#log">Logs</a></h2><pre>a<br>  b</pre></main>',
        [
            ("Guide", "", "Hi"),
            ("Guide > Port > Why", "ports", "Because"),
            ("Guide > Port", "ports", "After"),
            ("Guide > Logs", "log", "```\na\n  b\n```"),
        ],
    ),
}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_gives_clean_sections_with_their_anchors(read, name):
    page, expected = PAGES[name]
    assert read(name, page) == expected


def test_the_reply_quotes_the_row_of_a_long_table_that_was_asked_about(read):
    rows = [f"| E{1000 + n} | Check number {n} failed | Restart the service |" for n in range(60)]
    rows[24] = "| E1024 | The licence expired | Renew the licence |"
    found = read("error-table.md", "\n".join(["# Error codes\n\n| Code | Cause | What to do |\n|---|---|---|", *rows]))
    [text] = [text for *_, text in found if "E1024" in text]
    quoted = excerpt(text, "What does E1024 mean?", 600, 8)
    assert quoted == "Code: E1024\nCause: The licence expired\nWhat to do: Renew the licence"


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Use <your-token>, List<String>, <path> and <table>.", None),
        ("<input> is a file, and <a b> too. 1 < 2 > 0", None),
        ("See [it](../a.md#b), __init__, 2*3, `<b>{#x}</b>` and {{ name }}.", None),
        ("```html\n<!-- kept -->\n<b>\t:::</b> \\* &amp;\n\n\n{{< x >}}\nimport a from 'a'\n```", None),
        ("import the file first\n\nexport PORT=80", None),
        ("Text[^1]\n\n[^1]: 脚注", None),
        ("$$\\{a\\}$$", None),
        ("a<br/>b <kbd>Ctrl</kbd> <a href='x y.md'>go</a><!-- no --> &lt;c&gt;", "a\nb `Ctrl` [go](x%20y.md) <c>"),
        ("编辑 config\\.yaml \\- \\&\\#34;", "编辑 config.yaml - &#34;"),
        ("[a][r] ![image.png](a.png)![A map](b.png){ width=3 }\n\n[r]: /端口", "[a](/端口) A map"),
        ('[a]({{< relref "b.md#c" >}})', "[a](b.md#c)"),
        ('{{% alert title="Mind" color="x" %}}\nHot\n{{% /alert %}}', "Mind:\n\nHot"),
        ('{{< tabs >}}\n{{< tab "Mac" >}}brew{{< /tab >}}\n{{< /tabs >}}', "Mac:\n\nbrew"),
        ("{{< highlight go >}}\n# a <b>\n{{< /highlight >}}", "```\n# a <b>\n```"),
        ('=== "pip"\n\n    pip install a\n\n!!! note\n    Hot', "pip:\n\npip install a\n\nHot"),
        (":::warning[注意]\nHot\n:::\n\n[[toc]]\n\n> [!NOTE]\n> Cold", "注意：\n\nHot\n\n> Cold"),
        ("1. Go\n   ::: tip\n   Hot\n   :::\n1. Stop", "1. Go\n   Hot\n2. Stop"),
        ("```js{1} [a.js]\n// highlight-next-line\nrun() // [!code focus]\n```", "a.js:\n```js\nrun()\n```"),
        (
            '<Tabs>\n  <TabItem value="a" label="A">\n    ```sh\n    x\n\n      y\n    ```\n  </TabItem>\n</Tabs>',
            "A:\n\n```sh\nx\n\n  y\n```",
        ),
        ('<Chat\n  msgs={[{ a: "}>" },\n\n { b: 1 }]}\n/>\nHi {/* no */}', "Hi"),
        ("import {\n  A,\n} from 'a'\nexport const B = () => (\n  <b/>\n\n  );\n\nHi", "Hi"),
        ("<div>a</div>\n\n<center>\n\n    <b>b</b>\n\n</center>", "a\n\nb"),
        ("<script setup>\nlet a\n\nlet b\n</script>\n\nHi", "Hi"),
        ("<table><tr><th>A</th></tr>\n\n<tr><td>b</td></tr></table>", "| A |\n| --- |\n| b |"),
        ("a    | b\n:----|--:\nc\\|d | e<br>f", "| a | b |\n| --- | --- |\n| c\\|d | e f |"),
        ("::: tabs#os\n@tab:active C#\na\n@tab Linux#l\nb\n:::", "C#:\n\na\n\nLinux:\n\nb"),
        (
            'Needs<Badge text=">= v3.37" type="tip"/>.\n<Badge text="a" /> <el-tag content="b" />',
            "Needs >= v3.37.\na b",
        ),
        ('<Badge text="v3.37">\n\n{{< badge text="new" >}} <Badge :text="code" />Hi', "v3.37\n\nnew Hi"),
        ('## **FTP** <Badge text="v3.41" />', "## FTP v3.41 {#ftp}"),
        ('## 1. A/B <Badge text="new" />\n<Badge text="1" />Go', "## 1. A/B new {#_1-a-b}\n\n1 Go"),
        ('<table><tr><th>FTP<Badge text="v3" /></th></tr></table>', "| FTP v3 |\n| --- |"),
        (
            'Hi\n![api](a.png) ![b](b.png)\n\n- <img alt="c" src="c.png">\n\n[![d](d.png)](d.png)\n\n如图：![e](e)',
            "Hi\n\n如图：",
        ),
        ("Press ![Save](s.png).\n\n[![Chat](c.svg)](https://a.example)", "Press Save.\n\n[Chat](https://a.example)"),
        ("| FTP |\n| --- |\n| ![yes](y.png) |", "| FTP |\n| --- |\n| yes |"),
        (
            "```mermaid\na-->b\n```\n\n- Hi\n  ```{plantuml} x\n  a -> b\n  ```\n\n```flow:preset\nst=>start\n```",
            "- Hi",
        ),
        ("::: mermaid\na-->b\n:::\n\n{{< mermaid >}}\na-->b\n{{< /mermaid >}}\n\nHi", "Hi"),
        ('<pre class="mermaid">\na\n</pre>\n\n<Mermaid>a</Mermaid>\n\n<div class="flow">Hi</div>', "Hi"),
        ("````md\n```mermaid\na-->b\n```\n````\n\n```dotenv\nA=1\n```", None),
        ("## A {/* #b */}\n## C { #d .e }\n## f.\\{G\\}", "## A {#b}\n\n## C {#d}\n\n## f.{G}"),
    ],
)
@pytest.mark.parametrize("reader", [read_markdown, read_mdx])
def test_markup_goes_and_text_stays(reader, written, plain):
    assert reader(written.encode()).markdown == (plain or written)


@pytest.mark.parametrize(
    "head",
    ['---\ntitle: "A: b"\nslug: /c\n---', "+++\ntitle = 'A: b'\nslug = '/c'\n+++", "---\ntitle: A: b\nslug: /c\n---"],
)
def test_front_matter_gives_its_fields_and_no_text(head):
    page, (fields, _) = read_markdown(f"{head}\nText".encode()), front_matter(f"{head}\nText")
    assert (page.title, fields["slug"], page.markdown) == ("A: b", "/c", "Text")


def test_restructured_text_reads_no_other_file(read, tmp_path):
    (other := tmp_path / "other.txt").write_text("canary")
    page = f".. include:: {other}\n\n.. raw:: html\n   :file: {other}\n\n.. csv-table::\n   :file: {other}\n\nText\n"
    assert read("a.rst", page) == [("", "", "Text")]
