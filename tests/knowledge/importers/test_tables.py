"""Tables that are no FAQ, the values of a workbook's cells, and the tables of web pages."""

import io
import zipfile

import pytest

from tests.support.documents import package, saved, workbook

CODES = "错误码,含义,处理建议\nE101,磁盘已满,清理缓存目录\nE102,证书过期,重新申请证书\n"
SECTIONS = [
    ("错误码: E101", "- 含义: 磁盘已满\n- 处理建议: 清理缓存目录"),
    ("错误码: E102", "- 含义: 证书过期\n- 处理建议: 重新申请证书"),
]


@pytest.mark.parametrize(
    "text",
    [CODES, CODES.replace(",", ";"), CODES.replace("\n", ",,\n\n"), f"# From: wiki\n{CODES}", f"```csv\n{CODES}```\n"],
    ids=["commas", "semicolons", "empty cells", "comment", "copied from a chat"],
)
def test_each_row_is_a_section_of_named_values(read, text):
    outcome, found = read("codes.csv", text)
    assert found == SECTIONS
    assert "read as the names of the columns" in outcome.notes[0]


@pytest.mark.parametrize(
    ("text", "sections"),
    [
        ("Code,Meaning,Solution\n404,Gone,Look", [("Code: 404", "- Meaning: Gone\n- Solution: Look")]),
        ("Code,Meaning\nE1,Disk\nE2,Port", [("Code: E1", "- Meaning: Disk"), ("Code: E2", "- Meaning: Port")]),
        ("ID,Issue,Solution\nE102,Expired,Renew", [("Expired", "Renew\nID: E102")]),
        ("Prices\nPlan,Seats,Price\nA,5,9", [("Prices > Plan: A", "- Seats: 5\n- Price: 9")]),
        ("Plan,Seats,Price\n,-,$\nA,5,9", [("Plan: A", "- Seats: 5\n- Price ($): 9")]),
        ("Plan,Most,\n,seats,GB\nA,5,9", [("Plan: A", "- Most seats: 5\n- Most GB: 9")]),
        ("Our,Most,\nplan,seats,GB\nA,5,9", [("Our plan: A", "- Most seats: 5\n- Most GB: 9")]),
        (
            "Plan,Term,Price\nA,month,1\n,year,9",
            [("Plan: A, Term: month", "- Price: 1"), ("Plan: A, Term: year", "- Price: 9")],
        ),
        (
            '分段标题（选填）,分段内容（必填，问题答案）,问题（选填）\n端口,编辑配置文件。,"如何修改端口？\n怎么换？"',
            [("分段标题: 端口", "- 分段内容: 编辑配置文件。\n- 问题: 如何修改端口？\n  怎么换？")],
        ),
    ],
    ids=["numeric codes", "two columns", "id", "title", "units", "group", "groups", "merged", "template"],
)
def test_each_value_keeps_its_name(read, text, sections):
    assert read("table.csv", text)[1] == sections


def test_a_workbook_spreads_merged_cells_over_their_rows_and_columns(read):
    book = workbook(
        Plans=[["套餐", "上限"], [None, "成员", "项目"], ["基础版", 5, 3], ["教育版", None, 20], ["企业版", "不限"]]
    )
    for cells in ("A1:A2", "B1:C1", "B3:B4", "B5:C5"):
        book["Plans"].merge_cells(cells)
    assert read("plans.xlsx", saved(book.save))[1][1:] == [
        ("套餐: 教育版", "- 上限 成员: 5\n- 上限 项目: 20"),
        ("套餐: 企业版", "- 上限 成员: 不限\n- 上限 项目: 不限"),
    ]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (7, '0"天"', "7天"),
        (20, r"0\ \G\B", "20 GB"),
        (2.5, 'General"元"', "2.5元"),
        ("七", '@"天"', "七天"),
        (1234.5, "#,##0.00 [$€-407]", "1,234.50 €"),
        (-5, r'"¥"0.00_);[Red]\("¥"0.00\)', "(¥5.00)"),
        (0, '0;-0;"免费"', "免费"),
        (0.155, "0.0%", "15.5%"),
        (0.1 + 0.2, "General", "0.3"),
        (123456, '0!.0,"万"', "12.3万"),
        (125678, "000-0000", "012-5678"),
        (150, '[>=100]0"+";0', "150+"),
        (13812345, "0.00E+00", "13812345"),
        (1.5, '# ?/?" in"', "1.5 in"),
        (1.5, "[h]:mm", "36:00:00"),
        ("A seat costs €5.", "General", "A seat costs €5."),
    ],
)
def test_a_cell_reads_as_excel_shows_it(read, value, code, shown):
    book = workbook(FAQ=[["问题", "答案"], ["多少？", value]])
    book["FAQ"]["B2"].number_format = code
    assert read("faq.xlsx", saved(book.save))[1] == [("多少？", shown)]


@pytest.mark.parametrize(
    ("usual", "odd", "shown"),
    [
        ("<fill>", "<fill/><fill>", "45352"),
        ("<font>", '<font><family val="34"/><color rgb="red"/></font><font>', "45352"),
        ('numFmtId="1"', 'numFmtId="31"', "2024-03-01"),
        ('numFmtId="1"', 'numFmtId="44"', "$45,352.00"),
        ('numFmtId="1"', 'numFmtId="200"', "45352"),
    ],
    ids=["empty fill", "odd font", "date of Chinese Excel", "accounting", "undefined format"],
)
def test_styles_that_excel_accepts_are_no_damage(read, usual, odd, shown):
    book = workbook(FAQ=[["问题", "答案"], ["何时？", 45352]])
    book["FAQ"]["B2"].number_format = "0"
    with zipfile.ZipFile(io.BytesIO(saved(book.save))) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert usual in parts["xl/styles.xml"]
    parts["xl/styles.xml"] = parts["xl/styles.xml"].replace(usual, odd, 1)
    assert read("faq.xlsx", package(parts))[1] == [("何时？", shown)]


@pytest.mark.parametrize("name", ["page.html", "page.md"])
@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("<tr><th>A<th>B<tr><td rowspan=2>x|y<td>1<tr><td>2", "| A | B |\n| --- | --- |\n| x\\|y | 1 |\n| x\\|y | 2 |"),
        ("<tr><td colspan=2>T<tr><td>A<td>B<tr><td colspan=2>x", "T\n\n| A | B |\n| --- | --- |\n| x |  |"),
        ("<tr><td><pre>a\n  b</pre>", "```\na\n  b\n```"),
        ("<tr><td>A<td>B<tr><td>x<td><table><tr><td>1<td>2</table>", "| A | B |\n| --- | --- |\n| x | 1, 2 |"),
    ],
    ids=["merged", "title", "frame", "nested"],
)
def test_a_table_in_html_keeps_each_value_in_its_column(read, name, rows, text):
    assert read(name, f"<table>{rows}</table>")[1] == [("", text)]
