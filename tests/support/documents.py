"""Small Word, Excel and PDF files."""

import io
import zipfile

from openpyxl import Workbook
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

_SPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)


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


def docx(*blocks, files=None, **parts):
    """`parts` are the contents of `styles`, `numbering` and the like. `files` are put in as they are."""
    parts["document"] = f"<w:body>{''.join(blocks)}</w:body>"
    named = {f"word/{name}.xml": f"<w:{name} {_SPACES}>{xml}</w:{name}>" for name, xml in parts.items()}
    return package(named | (files or {}))


def properties(**values):
    return "".join(f'<w:{name} w:val="{value}"/>' for name, value in values.items())


def run(text, **looks):
    return f"<w:r><w:rPr>{properties(**looks)}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(content, extra="", **values):
    """`content` is text, or the XML of runs."""
    return f"<w:p><w:pPr>{properties(**values)}{extra}</w:pPr>{content if '<' in content else run(content)}</w:p>"


def style(key, name, extra="", **values):
    return f'<w:style w:type="paragraph" w:styleId="{key}">{properties(name=name, **values)}{extra}</w:style>'


def pdf(*pages, glyphs=None):
    """`glyphs` maps a letter to the character that the font says it stands for."""

    def dictionary(**items):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in items.items()})

    writer = PdfWriter()
    font = dictionary(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    if glyphs:
        pairs = "".join(f"<{ord(letter):02X}> <{ord(meant):04X}>\n" for letter, meant in glyphs.items())
        font[NameObject("/ToUnicode")] = mapping = DecodedStreamObject()
        mapping.set_data(f"{len(glyphs)} beginbfchar\n{pairs}endbfchar".encode())
    for lines in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        content = DecodedStreamObject()
        content.set_data(f"BT /F 12 Tf 50 750 Td {''.join(f'({line}) Tj 0 -20 Td ' for line in lines)}ET".encode())
        page.replace_contents(content)
    return writer
