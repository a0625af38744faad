import io
import subprocess
import sys
import zipfile
from datetime import date

import pytest
from openpyxl import Workbook
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from chaos.config.home import Home
from chaos.domain.masking import Masker
from chaos.knowledge.importers.documents import import_documents
from chaos.knowledge.memory.entries import MAX_FILE_BYTES, parse
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.passages import passages
from tests.conftest import ROOT

FAQ = [("如何修改端口", "编辑配置, 然后重启; 即可"), ("日志在哪里", "第一行\n第二行")]
ROWS = '如何修改端口{0}"编辑配置, 然后重启; 即可"\n日志在哪里{0}"第一行\n第二行"\n'
COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")


@pytest.fixture
def read(tmp_path):
    """Import one file; give its outcome, and the stored passages under their headings."""
    memory = Memory(Home(tmp_path / "home"), Masker())

    def read(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        [outcome] = import_documents([tmp_path / name], memory)
        entries = [parse(file.read_text(), "") for file in memory.folders("chat")[0].iterdir()]
        assert all(entry.source == name for entry in entries)
        return outcome, [(" > ".join(each.headings), each.text) for entry in entries for each in passages(entry.text)]

    return read


def saved(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(**sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def package(parts):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def docx(*paragraphs):
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    # Chinese Word numbers its style ids.
    names = {"1": "heading 1", "2": "heading 2", "10": "toc 1", "a": "Normal"}
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="{key}"><w:name w:val="{name}"/></w:style>'
        for key, name in names.items()
    )
    body = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'
        for style, text in paragraphs
    )
    document = f"<w:document {space}><w:body>{body}</w:body></w:document>"
    return package({"word/document.xml": document, "word/styles.xml": f"<w:styles {space}>{styles}</w:styles>"})


def pdf(*pages):
    def dictionary(**items):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in items.items()})

    writer = PdfWriter()
    font = dictionary(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for lines in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        content = DecodedStreamObject()
        content.set_data(f"BT /F 12 Tf 50 750 Td {''.join(f'({line}) Tj 0 -20 Td ' for line in lines)}ET".encode())
        page.replace_contents(content)
    return writer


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
        '序号,回答,问题\n1,"编辑配置, 然后重启; 即可",如何修改端口\n2,"第一行\n第二行",日志在哪里',
    ],
    ids=["commas", "semicolons", "tabs", "declared", "title", "headerless", "numbered"],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text, encoding):
    assert read("faq.csv", text.replace("\n", "\r\n").encode(encoding))[1] == FAQ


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
        ("Guide > Port", "Set MY_PORT in settings.\n\n```\n# as root\n```\n\n\\# of users"),
        ("Guide > Port > 日志", "见目录"),
    ]


def test_a_word_document_follows_its_headings_without_its_contents_page(read):
    data = docx(("10", "端口 1"), ("1", "手册"), ("2", "端口"), ("a", "改 MY_PORT"))
    assert read("guide.docx", data)[1] == [("手册 > 端口", "改 MY_PORT")]


def test_a_pdf_follows_its_pages_and_then_its_outline_replaces_them(read):
    writer = pdf(["Setup", "Run it.", "1.1 Port", "Use 80"], [], ["or 443."])
    outcome, found = read("guide.pdf", saved(writer.write))
    assert [title for title, _ in found] == ["Page 1", "Page 3"]
    assert outcome.notes[0].endswith(": 2.")
    writer.add_outline_item(title="Port", page_number=0, parent=writer.add_outline_item(title="Setup", page_number=0))
    assert read("guide.pdf", saved(writer.write))[1] == [("Setup", "Run it."), ("Setup > Port", "Use 80\nor 443.")]


def test_a_pdf_that_opens_without_a_password_is_read(read):
    assert read("guide.pdf", locked(""))[1] == [("Page 1", "Open text")]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.csv", lambda: "x,y,z\nu,v,w\n", "Head them"),
        ("a.csv", lambda: "Q,A\nPort,Edit, then restart\n", "Row 2 has more cells"),
        ("a.csv", lambda: 'Q,A\nPort,"Edit\nLogs,Here\n', "Row 2 is not valid CSV"),
        ("a.csv", lambda: "Q,A\nPort,Edit\n,Restart\n", "Row 3 has an answer but no question"),
        ("a.csv", lambda: "Q,A,A\nPort,x,y\n", "more than one"),
        ("a.csv", lambda: "Port;Edit, restart\n", "could separate"),
        ("a.csv", lambda: "问题，答案\n端口，八十\n", "one column"),
        ("a.pdf", lambda: saved(pdf([]).write), "scan"),
        ("a.pdf", lambda: locked("secret"), "encrypted"),
        ("a.pdf", lambda: "%PDF-1.4 cut", "damaged"),
        ("a.xlsx", lambda: "", "is empty"),
        ("a.csv", lambda: "序号,分类,问题\n1,安装,端口\n", "no answer column"),
        ("a.doc", lambda: COMPOUND_FILE, "save it as .docx"),
        ("a.xlsx", lambda: COMPOUND_FILE, "old Office format"),
        ("a.xlsx", lambda: COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.xlsx", lambda: docx(("a", "text")), "damaged"),
        ("a.docx", lambda: docx(("a", "text"))[:100], "damaged"),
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
    assert not {"bs4", "mammoth", "markdownify", "openpyxl", "pypdf"} & set(loaded)
