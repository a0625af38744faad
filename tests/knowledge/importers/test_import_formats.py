import subprocess
import sys
from datetime import date

import pytest

from chaos.knowledge.memory.entries import MAX_FILE_BYTES
from tests.support.documents import docx, package, paragraph, pdf, saved, style, workbook
from tests.support.installation import ROOT, write

FAQ = [("如何修改端口", "编辑配置, 然后重启; 即可"), ("日志在哪里", "第一行\n第二行")]
ROWS = '如何修改端口{0}"编辑配置, 然后重启; 即可"\n日志在哪里{0}"第一行\n第二行"\n'
COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")


def locked(password):
    writer = pdf(["Open text"])
    writer.encrypt(password, "owner")
    return saved(writer.write)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    "text",
    [
        "问题,答案\n" + ROWS.format(","),
        "Question;Answer\n" + ROWS.format(";"),
        "问题（必填）\t答案 / Answer\n" + ROWS.format("\t"),
        "sep=;\n" + ROWS.format(";"),
        "常见问题,\n,\n\nQ,A\n" + ROWS.format(",") + ",\n",
        ROWS.format(","),
        '序号,问题,处理建议\n1,如何修改端口,"编辑配置, 然后重启; 即可"\n2,日志在哪里,"第一行\n第二行"',
        '序号,回答,问题\n1,"编辑配置, 然后重启; 即可",如何修改端口\n2,"第一行\n第二行",日志在哪里',
    ],
    ids=["commas", "semicolons", "tabs", "declared", "title", "headerless", "one name", "numbered"],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text, encoding):
    assert read("faq.csv", text.replace("\n", "\r\n").encode(encoding))[1] == FAQ


@pytest.mark.parametrize(
    ("question", "answer", "encoding"),
    [
        ("What does a seat cost?", "A seat costs €5 a month.", "utf-8"),
        ("如何修改連接埠？", "編輯設定檔後重新啟動。", "big5"),
    ],
)
def test_a_short_table_is_not_garbled(read, question, answer, encoding):
    assert read("faq.csv", f"Q,A\n{question},{answer}\n".encode(encoding))[1] == [(question, answer)]


def test_a_refresh_keeps_the_entry_of_a_file_that_lost_a_byte(imports, tmp_path):
    data = ("问题,答案\n" + ROWS.format(",")).encode("gbk")
    write(tmp_path / "docs", {"faq.csv": data})
    imports.files(tmp_path / "docs")
    before = imports.texts()
    write(tmp_path / "docs", {"faq.csv": data[:12] + data[13:]})
    [outcome] = imports.refresh()
    assert (outcome.path.name, "not readable" in outcome.error) == ("faq.csv", True)
    assert imports.texts() == before and "如何修改端口" in before["docs/faq.csv"]


def test_no_break_spaces_in_restructured_text_are_spaces(read):
    assert read("a.rst", "Restart\xa0it.")[1] == [("", "Restart it.")]


def test_a_cell_cannot_start_a_section_or_swallow_the_next(read):
    _, found = read("faq.csv", 'Q,A\nFirst,"Run:\n# as root\n```sh"\nSecond,Fine\n')
    assert found == [("First", "Run:\n\\# as root\n\\```sh"), ("Second", "Fine")]


def test_a_workbook_keeps_sheets_categories_merged_cells_and_values(read):
    rows = [["FAQ"], [], ["序号", "分类", "问题", "答案", "备注"], [1, "安装", "端口", 8080.0, "可改"]]
    rows += [[2, None, "Port"], [3, "其他", "发布", date(2024, 3, 1)], [4, None, "折扣", 0.15], [5, None, "未答"]]
    book = workbook(Main=rows, More=[["Q", "A"], ["Logs", "a_x000D_\nb"]], About=[["Read me"]], Old=FAQ)
    for cells in ("A1:E1", "B4:B5", "D4:D5"):
        book["Main"].merge_cells(cells)
    book["Main"]["D7"].number_format = book["Main"]["XFD1048576"].number_format = "0%"
    book["Old"].sheet_state = "hidden"
    outcome, found = read("faq.xlsx", saved(book.save))
    assert found == [
        ("Main > 安装 > 端口", "8080\n备注: 可改"),
        ("Main > 安装 > Port", "8080"),
        ("Main > 其他 > 发布", "2024-03-01"),
        ("Main > 其他 > 折扣", "15%"),
        ("More > Logs", "a\nb"),
    ]
    unanswered, about, hidden = outcome.notes
    assert unanswered.endswith(": 8.") and "About was left out" in about and "hidden" in hidden


def test_a_page_keeps_its_content_and_loses_the_site_around_it(read):
    page = """<html><head><title>Site</title><style>p{}</style><body><header><a href=/>Home</a><h1>Guide</h1></header>
    <nav>Menu</nav><div class=sidebar>Links</div><script>track()</script><h2>Port<a class=headerlink>#</a></h2>
    <p>Set MY_PORT
    in <a href="x.html">settings</a>.</p><pre># as root</pre><p># of users</p>
    <details><summary>日志</summary>见目录</details><footer>Legal</footer>"""
    assert read("guide.html", page.encode("gbk"))[1] == [
        ("Guide > Port", "Set MY_PORT in [settings](x.html).\n\n```\n# as root\n```\n\n\\# of users"),
        ("Guide > Port > 日志", "见目录"),
    ]


def test_a_word_document_follows_its_headings_without_its_contents_page(read):
    # Chinese Word numbers its style ids.
    styles = style(1, "heading 1") + style(2, "heading 2") + style(10, "toc 1") + style("a", "Normal")
    lines = {"端口 1": 10, "手册": 1, "端口": 2, "改 MY_PORT": "a"}
    data = docx(*(paragraph(text, pStyle=key) for text, key in lines.items()), styles=styles)
    assert read("guide.docx", data)[1] == [("手册 > 端口", "改 MY_PORT")]


def test_a_pdf_follows_its_pages_and_then_its_outline_replaces_them(read):
    writer = pdf(["Setup", "Run it.", "1.1 Port", "Use 80"], [], ["or 443."])
    outcome, found = read("guide.pdf", saved(writer.write))
    assert [title for title, _ in found] == ["Page 1", "Page 3"]
    assert outcome.notes[0].endswith(": 2.")
    writer.add_outline_item(title="Port", page_number=0, parent=writer.add_outline_item(title="Setup", page_number=0))
    assert read("guide.pdf", saved(writer.write))[1] == [("Setup", "Run it."), ("Setup > Port", "Use 80\nor 443.")]


def test_a_pdf_gives_common_characters_for_the_radicals_that_its_font_names(read):
    writer = pdf(["abcde"], glyphs=dict(zip("abcde", "\u2eda\u2faf\u2ed3度，", strict=True)))
    assert read("guide.pdf", saved(writer.write))[1] == [("Page 1", "页面长度，")]


def test_a_pdf_that_opens_without_a_password_is_read(read):
    assert read("guide.pdf", locked(""))[1] == [("Page 1", "Open text")]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.csv", lambda: "E1,y,z\nE2,v,w\n", "Row 1 looks like data"),
        ("a.csv", lambda: "404,y,z\n500,v,w\n", "Row 1 looks like data"),
        ("a.csv", lambda: "1,Port?,80\n2,Logs?,Here\n", "Row 1 looks like data"),
        ("a.csv", lambda: "Code,Cause,Fix\n", "no rows"),
        ("a.csv", lambda: "Code,Cause,Fix\nE1,Disk,Clean, restart\n", "Row 2 has more cells"),
        ("a.csv", lambda: "Q,A\nPort,Edit, then restart\n", "Row 2 has more cells"),
        ("a.csv", lambda: 'Q,A\nPort,"Edit\nLogs,Here\n', "Row 2 is not valid CSV"),
        ("a.csv", lambda: "Q,A\nPort,Edit\n,Restart\n", "Row 3 has an answer but no question"),
        ("a.csv", lambda: "Q,A,A\nPort,x,y\n", "more than one"),
        ("a.csv", lambda: "Port;Edit, restart\n", "could separate"),
        ("a.csv", lambda: "问题，答案\n端口，八十\n", "one column"),
        ("a.csv", lambda: "Q,A\nPort\0,80\n", "NUL bytes"),
        ("a.pdf", lambda: saved(pdf([]).write), "scan"),
        ("a.pdf", lambda: locked("secret"), "encrypted"),
        ("a.pdf", lambda: "%PDF-1.4 cut", "damaged"),
        ("a.xlsx", lambda: "", "is empty"),
        ("a.csv", lambda: "", "is empty"),
        ("a.tsv", lambda: "\n\n", "is empty"),
        ("a.csv", lambda: "序号,分类,问题\n1,安装,端口\n", "no answer column"),
        ("a.doc", lambda: COMPOUND_FILE, "save it as .docx"),
        ("a.xlsx", lambda: COMPOUND_FILE, "old Office format"),
        ("a.xlsx", lambda: COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.xlsx", lambda: docx(paragraph("text")), "damaged"),
        ("a.docx", lambda: docx(paragraph("text"))[:100], "damaged"),
        ("a.docx", lambda: saved(workbook(A=FAQ).save), "damaged"),
        ("a.docx", lambda: package({"big": bytes(MAX_FILE_BYTES + 1)}), "unpacks to more"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause_and_stores_nothing(read, name, content, reason):
    outcome, found = read(name, content())
    assert reason in outcome.error
    assert found == []


def test_the_command_accounts_for_every_file_and_leaves_the_index_built(chaos, tmp_path):
    (folder := tmp_path / "docs").mkdir()
    for name in ("bad.pdf", "faq.csv", "~$faq.xlsx", "photo.png"):
        (folder / name).write_text("Q,A\nPort,80\n")
    done = chaos.run("import", folder)
    assert done.returncode == 1
    assert [line.split(": ")[:2] for line in done.stderr.splitlines()] == [["error", str(folder / "bad.pdf")]]
    assert done.stdout.splitlines()[-1] == (
        "Imported 1 entry from 1 file. 1 failed. 2 passed over and not read (.png: 1, Office lock file: 1)."
    )
    assert (chaos.home.indexes / "memory.index").exists()


def test_no_format_library_is_loaded_until_a_file_needs_it():
    code = "import sys, chaos.knowledge.importers.documents; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not {"anydoc", "bs4", "mammoth", "markdownify", "openpyxl", "pypdf"} & set(loaded)
