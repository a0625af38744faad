import pytest

from tests.support.documents import docx, paragraph, properties, run, style


def level(depth, kind, text):
    return f'<w:lvl w:ilvl="{depth}">{properties(start=1, numFmt=kind, lvlText=text)}</w:lvl>'


def lists(*levels):
    """List 1, and list 2, which has the same levels and starts again."""
    restart = f'<w:lvlOverride w:ilvl="0">{properties(startOverride=1)}</w:lvlOverride>'
    uses = (f'<w:num w:numId="{n}">{properties(abstractNumId=0)}{own}</w:num>' for n, own in ((1, ""), (2, restart)))
    return f'<w:abstractNum w:abstractNumId="0">{"".join(levels)}</w:abstractNum>{"".join(uses)}'


def in_list(number=1, depth=0):
    return f"<w:numPr>{properties(ilvl=depth, numId=number)}</w:numPr>"


def cell(text="", **merging):
    return f"<w:tc><w:tcPr>{properties(**merging)}</w:tcPr>{paragraph(text)}</w:tc>"


def table(*rows):
    cells = ("".join(each if "<" in each else cell(each) for each in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def math(kind, **parts):
    inner = "".join(f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>" for name, text in parts.items())
    return f"<m:oMath><m:{kind}>{inner}</m:{kind}></m:oMath>"


@pytest.mark.parametrize("marks", [{"outlineLvl": 0}, {"pStyle": "Derived"}, {"pStyle": "Outlined"}], ids=str)
def test_outline_levels_and_derived_styles_start_sections(read, marks):
    styles = style("H", "heading 1") + style("Derived", "Ours", basedOn="H")
    styles += style("Outlined", "Theirs", f"<w:pPr>{properties(outlineLvl=0)}</w:pPr>")
    port = paragraph("修改端口", **marks), paragraph("编辑 config.yaml。", pStyle="H", outlineLvl=9)
    data = docx(*port, paragraph("清理缓存", **marks), paragraph("运行 acme clean。"), styles=styles)
    assert read("a.docx", data)[1] == [("修改端口", "编辑 config.yaml。"), ("清理缓存", "运行 acme clean。")]


def test_steps_keep_their_numbers_across_other_paragraphs_until_the_list_restarts(read):
    steps = [("Unplug it.", in_list()), ("Wait.", ""), ("Hold the button.", in_list()), ("Firmly.", in_list(1, 1))]
    steps += [("Or else:", ""), ("Call us.", in_list(2))]
    numbering = lists(level(0, "decimal", "%1."), level(1, "lowerLetter", "%1%2)"))
    assert read("a.docx", docx(*(paragraph(*step) for step in steps), numbering=numbering))[1] == [
        ("", "1. Unplug it.\n\nWait.\n\n2. Hold the button.\n   2a) Firmly.\n\nOr else:\n\n1. Call us.")
    ]


@pytest.mark.parametrize(
    ("kind", "text", "label"),
    [
        ("chineseCounting", "第%1章", "第十四章"),
        ("upperRoman", "%1.", "XIV."),
        ("decimalEnclosedCircle", "%1", "⑭"),
        ("unheardOf", "%1", "14"),
    ],
)
def test_a_heading_has_the_number_that_its_style_gives_it(read, kind, text, label):
    styles = style("H", "heading 1", f"<w:pPr>{in_list()}</w:pPr>")
    chapters = [paragraph("安装", pStyle="H"), paragraph("正文")] * 14
    data = docx(*chapters, styles=styles, numbering=lists(level(0, kind, text)))
    assert read("a.docx", data)[1][-1] == (f"{label} 安装", "正文")


def test_deleted_text_is_neither_read_nor_counted(read):
    deleted = paragraph(f"<w:del>{run('Old')}</w:del>", in_list() + "<w:rPr><w:del/></w:rPr>")
    added = paragraph(f"<w:ins>{run('New')}</w:ins>", in_list())
    assert read("a.docx", docx(deleted, added, numbering=lists(level(0, "decimal", "%1."))))[1] == [("", "1. New")]


def test_merged_cells_leave_each_value_in_its_column(read):
    grid = table(
        [cell("套餐限额", gridSpan=3)],
        [cell("套餐", vMerge="restart"), cell("上限", gridSpan=2)],
        [cell(vMerge="continue"), "成员", "项目"],
        ["基础版", cell("5", vMerge="restart"), "3"],
        ["教育版", cell(vMerge="continue"), "20"],
        ["企业版", cell("不限", gridSpan=2)],
        [f"<w:trPr>{properties(gridBefore=2)}</w:trPr>", "a|b"],
    )
    [(_, text)] = read("a.docx", docx(grid))[1]
    assert text.splitlines() == [
        "套餐限额",
        "",
        "| 套餐 | 上限 成员 | 上限 项目 |",
        "| --- | --- | --- |",
        "| 基础版 | 5 | 3 |",
        "| 教育版 | 5 | 20 |",
        "| 企业版 | 不限 | 不限 |",
        "|  |  | a\\|b |",
    ]


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        ("<m:oMath><m:r><m:t>seats*10</m:t></m:r></m:oMath>", "$seats*10$"),
        (math("f", num="a+b", den="2"), r"$\frac{a+b}{2}$"),
        (math("sSup", e="2", sup="n-1"), "$2^{n-1}$"),
        (math("rad", deg="", e="x+1"), r"$\sqrt{x+1}$"),
        (math("nary", sub="0", sup="1", e="x"), r"$\int_{0}^{1}{x}$"),
        (f"<m:oMathPara>{math('func', fName='log', e='n')}</m:oMathPara>", "\n\n$\\log{n}$"),
    ],
    ids=["plain", "fraction", "power", "root", "integral", "on its own line"],
)
def test_an_equation_is_written_as_latex(read, equation, text):
    assert read("a.docx", docx(paragraph(run("Quota=") + equation)))[1] == [("", f"Quota={text}")]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (run("10") + run("3", vertAlign="superscript"), "10³"),
        (run("no") + "<w:r><w:noBreakHyphen/></w:r>" + run("cache"), "no-cache"),
        (run("Sync ") + '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>', "Sync ✓"),
        (run("80", b=1) + run("80", b=1) + run(" or 443"), "**8080** or 443"),
        (run("9", strike=1) + run(" 5"), "~~9~~ 5"),
    ],
    ids=["raised text", "hyphen", "symbol", "runs of one look", "struck out"],
)
def test_text_reads_as_word_shows_it(read, content, text):
    assert read("a.docx", docx(paragraph(content)))[1] == [("", text)]


def test_a_link_keeps_its_whole_address(read):
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<w:hyperlink xmlns:r="{office}" r:id="a" w:anchor="port">{{}}</w:hyperlink>'.format
    targets = (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="a" Type="{office}/hyperlink" Target="https://acme.example/" TargetMode="External"/>'
        "</Relationships>"
    )
    data = docx(paragraph(link(run("gui")) + link(run("de"))), files={"word/_rels/document.xml.rels": targets})
    assert read("a.docx", data)[1] == [("", "[guide](https://acme.example/#port)")]


def test_a_footnote_is_read_without_its_hidden_text_and_a_comment_is_not_read(read):
    marks = '<w:r><w:footnoteReference w:id="7"/></w:r><w:r><w:commentReference w:id="1"/></w:r>'
    footnotes = f'<w:footnote w:id="7">{paragraph(run("Or 443.") + run("canary", vanish=1))}</w:footnote>'
    comments = f'<w:comment w:id="1">{paragraph("canary")}</w:comment>'
    data = docx(paragraph(run("Use 80.") + marks), footnotes=footnotes, comments=comments)
    assert read("a.docx", data)[1] == [("", "Use 80.[1]\n\n1. Or 443.")]


def test_a_row_in_a_content_control_is_read(read):
    row = f"<w:sdt><w:sdtContent><w:tr>{cell('Pro')}{cell('19')}</w:tr></w:sdtContent></w:sdt>"
    data = docx(table(["Plan", "Price"]).replace("</w:tbl>", f"{row}</w:tbl>"))
    assert read("a.docx", data)[1] == [("", "| Plan | Price |\n| --- | --- |\n| Pro | 19 |")]


def test_a_list_that_does_not_restart_goes_on_from_the_last_one_of_its_kind(read):
    numbering = lists(level(0, "decimal", "%1.")) + f'<w:num w:numId="3">{properties(abstractNumId=0)}</w:num>'
    data = docx(paragraph("Stop.", in_list(1)), paragraph("Start.", in_list(3)), numbering=numbering)
    assert read("a.docx", data)[1] == [("", "1. Stop.\n2. Start.")]
