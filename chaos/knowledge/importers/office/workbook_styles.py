"""A workbook without its looks. Many programs write styles that Excel accepts and openpyxl does not."""

import io
from xml.etree.ElementTree import Element, SubElement, tostring

from openpyxl.styles.numbers import BUILTIN_FORMATS

from chaos.knowledge.importers.office.package import Package

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_STYLES = "xl/styles.xml"
_FIRST_CUSTOM_FORMAT = 164
# In characters and in points. No text can be read in less.
_NARROWEST, _LOWEST = 0.5, 2
_FORMATS = {
    **BUILTIN_FORMATS,
    # openpyxl's copy of this one lacks its semicolons.
    44: '"$"#,##0.00;("$"#,##0.00);"$"-',
    # The dates and times of East Asian Excel, which would be read as plain numbers.
    **dict.fromkeys([*range(27, 32), 36, *range(50, 55), 57, 58], "yyyy-mm-dd"),
    **dict.fromkeys([*range(32, 36), 55, 56], "h:mm:ss"),
}


def without_looks(package: Package) -> io.BytesIO:
    """A copy that keeps values, number formats, merged cells, links, and which rows and columns are hidden."""
    styles = package.xml(_STYLES)
    formats = {str(number): code for number, code in _FORMATS.items()}
    formats |= {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.findall("{*}numFmts/*")}
    codes = [formats.get(style.get("numFmtId", "0")) or "General" for style in styles.findall("{*}cellXfs/{*}xf")]
    changed: dict[str, bytes | None] = {_STYLES: _stylesheet(codes or ["General"])}
    known = {str(number) for number in range(len(codes))}
    for name in package.names:
        if name.startswith("docProps/"):
            changed[name] = None
        elif name.startswith("xl/worksheets/") and name.endswith(".xml"):
            changed[name] = _sheet(package.xml(name), known if _STYLES in package.names else set())
    return package.with_parts(changed)


def _stylesheet(codes: list[str]) -> bytes:
    root = Element(f"{_MAIN}styleSheet")
    numbers = {code: str(number) for number, code in enumerate(dict.fromkeys(codes), _FIRST_CUSTOM_FORMAT)}
    formats = SubElement(root, f"{_MAIN}numFmts")
    for code, number in numbers.items():
        SubElement(formats, f"{_MAIN}numFmt", numFmtId=number, formatCode=code)
    SubElement(SubElement(root, f"{_MAIN}fonts"), f"{_MAIN}font")
    SubElement(SubElement(SubElement(root, f"{_MAIN}fills"), f"{_MAIN}fill"), f"{_MAIN}patternFill")
    SubElement(SubElement(root, f"{_MAIN}borders"), f"{_MAIN}border")
    styles = SubElement(root, f"{_MAIN}cellXfs")
    for code in codes:
        SubElement(styles, f"{_MAIN}xf", numFmtId=numbers[code])
    return tostring(root, encoding="unicode").encode()


def _sheet(root: Element, styles: set[str]) -> bytes:
    root[:] = [part for part in root if part.tag.endswith(("}cols", "}sheetData", "}mergeCells", "}hyperlinks"))]
    for column in root.iterfind("{*}cols/*"):
        _keep_place(column, ("min", "max"), "width", _NARROWEST)
    for row in root.iterfind("{*}sheetData/*"):
        _keep_place(row, ("r",), "ht", _LOWEST)
        for cell in row:
            if cell.get("s") not in styles:
                cell.attrib.pop("s", None)
    return tostring(root, encoding="unicode").encode()


def _keep_place(line: Element, place: tuple[str, ...], size: str, least: float) -> None:
    """Excel also marks as hidden what a filter or a collapsed group hides."""
    is_hidden = line.get("hidden") in ("1", "true") or float(line.get(size) or least) < least
    line.attrib = {name: line.attrib[name] for name in place if name in line.attrib}
    line.attrib |= {"hidden": "1"} if is_hidden else {}
