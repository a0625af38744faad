"""Code, tabs, pictures and diagrams as site generators write them, in a file and in a crawled page."""

import pytest

from tests.support.standins.site import FakeSite

LINES = ["if ready:", "", "    retry 3"]
PLAIN = "\n".join(LINES)


def each(template, between=""):
    return between.join(template.format(line=line, number=number) for number, line in enumerate(LINES, 1))


def beside(numbers, code, first="", second=""):
    return (
        f'<table><tr><td class="{first}"><pre>{numbers}</pre></td><td class="{second}"><pre>{code}</pre></td></table>'
    )


SPANS = each('<span class="line"><span>{line}</span></span>', "\n")
CODE = {
    "Shiki": f'<pre class="shiki"><code>{SPANS}</code></pre>',
    "Shiki with lines as blocks": f"<pre><code>{SPANS.replace(chr(10), '')}</code></pre>",
    "Expressive Code": "<pre><code>{}</code></pre>".format(
        each('<div class="ec-line"><div class="gutter"><div class="ln">{number}</div></div><div>{line}</div></div>')
    ),
    "Docusaurus": "<pre><code>{}</code></pre><button>Copy</button>".format(
        each('<span class="token-line"><span class="token plain">{line}</span><br></span>')
    ),
    "Prism for React": "<pre>{}</pre>".format(each('<div class="token-line"><span>{line}</span></div>')),
    "Prism numbered": f'<pre class="line-numbers"><code>{PLAIN}<span class="line-numbers-rows"></span></code></pre>',
    "Pygments inline": "<pre>{}</pre>".format(each('<span class="linenos"> {number}</span>{line}\n')),
    "Pygments table": beside("1\n2\n3", PLAIN, "linenos", "code"),
    "Chroma inline": "<pre>{}</pre>".format(
        each('<span class="line"><span class="ln">{number}</span><span class="cl">{line}\n</span></span>')
    ),
    "Chroma with styles": "<pre>{}</pre>".format(
        each('<span style="display:flex"><span style="user-select:none">{number}</span><span>{line}\n</span></span>')
    ),
    "Chroma table": beside(each('<span class="lnt">{number}\n</span>'), PLAIN, "lntd", "lntd"),
    "Rouge": "<pre><code>{}</code></pre>".format(beside("1\n2\n3\n", PLAIN, "rouge-gutter gl", "rouge-code")),
    "Hexo": beside(each("<span>{number}</span><br>"), each('<span class="line">{line}</span><br>'), "gutter", "code"),
    "highlight.js": '<pre><code><table class="hljs-ln">{}</table></code></pre>'.format(
        each('<tr><td class="hljs-ln-numbers">{number}</td><td class="hljs-ln-code">{line}</td></tr>')
    ),
    "VuePress": '<div class="line-numbers-mode"><pre><code>{}</code></pre>'
    '<div class="line-numbers">{}</div></div>'.format(PLAIN, each('<span class="line-number">{number}</span><br>')),
    "VitePress with two themes": '<span class="lang">sh</span>'
    f'<pre class="vp-code-dark">{SPANS}</pre><pre class="vp-code-light">{SPANS}</pre>',
}

MAC, LINUX = "<p>Use brew.</p>", "<p>Use apt.</p>"
RADIO = '<input type="radio">'
TABS = {
    "MkDocs Material": f'<div>{RADIO}{RADIO}<div class="tabbed-labels"><label>Mac</label><label>Linux</label></div>'
    f'<div><div class="tabbed-block">{MAC}</div><div class="tabbed-block">{LINUX}</div></div></div>',
    "sphinx-design": f"<div>{RADIO}<label>\nMac</label><div>{MAC}</div>"
    f"{RADIO}<label>Linux</label><div>{LINUX}</div></div>",
    "VitePress": f'<div class="vp-code-group"><div class="tabs">{RADIO}<label>Mac</label>{RADIO}<label>Linux</label>'
    f'</div><div class="blocks"><div>{MAC}</div><div>{LINUX}</div></div></div>',
    "Docusaurus": '<ul role="tablist"><li role="tab">Mac</li><li role="tab">Linux</li></ul>'
    f'<div><div role="tabpanel">{MAC}</div><div role="tabpanel" hidden>{LINUX}</div></div>',
    "ARIA in another order": '<div role="tablist"><button role="tab" id="l">Linux</button>'
    '<button role="tab" aria-controls="m">Mac</button></div>'
    f'<div role="tabpanel" id="m">{MAC}</div><div role="tabpanel" aria-labelledby="l" hidden>{LINUX}</div>',
    "VuePress": '<div role="tablist"><button role="tab">Mac</button><button role="tab">Linux</button></div>'
    f'<div role="tabpanel"><div class="vp-tab-title">Mac</div>{MAC}</div>'
    f'<div role="tabpanel"><div class="vp-tab-title">Linux</div>{LINUX}</div>',
    "Bootstrap": '<ul class="nav"><li><a data-toggle="tab" href="#m">Mac</a>'
    '<li><a data-toggle="tab" href="#l">Linux</a>'
    f'</ul><div><div class="tab-pane" id="m">{MAC}</div><div class="tab-pane" id="l">{LINUX}</div></div>',
}


@pytest.fixture(params=["file", "site"])
def text_of(request, imports, tmp_path):
    def text_of(body):
        html = f"<main><p>Start.</p>{body}</main>"
        if request.param == "file":
            (tmp_path / "page.html").write_text(html)
            imports.files(tmp_path / "page.html")
        else:
            with FakeSite({"/": html}) as site:
                imports.site(site.url)
        [text] = imports.texts().values()
        return text.removeprefix("Start.").strip()

    return text_of


@pytest.mark.parametrize("highlighter", CODE)
def test_code_keeps_its_lines_and_gains_no_numbers(text_of, highlighter):
    assert text_of(CODE[highlighter]) == f"```\n{PLAIN}\n```"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('<div class="line-numbers-mode"><pre class="line-numbers"><code>1\n2</code></pre></div>', "```\n1\n2\n```"),
        ("<table><tr><th>A<th>B<tr><td><pre>404</pre><td><pre>x</pre></table>", "| ``` 404 ``` |"),
        ("<table><thead><tr><th>A<th>B<tbody><tr><td><pre>404</pre><td><pre>x</pre></table>", "| ``` 404 ``` |"),
    ],
)
def test_numbers_that_are_the_code_itself_stay(text_of, body, text):
    assert text in text_of(body)


@pytest.mark.parametrize("generator", TABS)
def test_each_tab_keeps_its_label(text_of, generator):
    assert text_of(TABS[generator]) == "Mac:\n\nUse brew.\n\nLinux:\n\nUse apt."


def test_tabs_inside_a_tab_keep_their_labels(text_of):
    nested = TABS["Docusaurus"].replace(MAC, TABS["Docusaurus"].replace("Mac", "Intel").replace("Linux", "Arm"))
    assert text_of(nested).split("\n\n") == ["Mac:", "Intel:", "Use brew.", "Arm:", "Use apt.", "Linux:", "Use apt."]


def test_a_tab_that_a_script_fills_later_labels_nothing(text_of):
    assert text_of(TABS["Docusaurus"].replace(MAC, "")) == "Linux:\n\nUse apt."


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('<p><img alt="api" src="a.png"></p><p>As shown:<a href="a.png"><img alt="api"></a></p>', "As shown:"),
        ('<pre class="mermaid">graph TD</pre><pre><code class="language-mermaid">graph LR</code></pre>', ""),
        ('<p>Press <img alt="Save">.</p>', "Press Save."),
        ('<table><tr><th>A<th>B<tr><td>FTP<td><img alt="yes"></table>', "| A | B |\n| --- | --- |\n| FTP | yes |"),
    ],
    ids=["figures", "diagrams", "icon in a sentence", "icon in a cell"],
)
def test_only_a_picture_that_stands_for_a_word_is_read(text_of, body, text):
    assert text_of(body) == text
