"""A workbook without its looks. Many programs write styles that Excel accepts and openpyxl does not."""

from chaos.knowledge.importers.office.package import Package

_STYLES = "xl/styles.xml"
_KEPT = ("}numFmts", "}cellXfs", "}cols", "}sheetData", "}mergeCells", "}hyperlinks")
# Built-in formats that openpyxl lacks or has wrong, each with one that means the same: the dates and the times of East
# Asian Excel, and accounting in dollars.
_SAME_AS = dict.fromkeys([*range(27, 32), 36, *range(50, 55), 57, 58], 14)
_SAME_AS |= dict.fromkeys([*range(32, 36), 55, 56], 21) | {44: 7}
_BUILT_IN = {str(number): str(_SAME_AS.get(number, number)) for number in range(59)}
_PLACE_AND_SIZE = ("r", "min", "max", "hidden", "ht", "width")


def without_looks(package: Package) -> bytes:
    """A copy that keeps values, number formats, merged cells, links, and which rows and columns are hidden."""
    sheets = [name for name in package.names if name.startswith("xl/worksheets/") and name.endswith(".xml")]
    parts = {name: package.xml(name) for name in (_STYLES, *sheets)}
    own = {each.get("numFmtId") for each in parts[_STYLES].iterfind("{*}numFmts/*")}
    styles = parts[_STYLES].findall("{*}cellXfs/*")
    for style in styles:
        number = style.get("numFmtId", "0")
        style.clear()
        style.set("numFmtId", number if number in own else _BUILT_IN.get(number, "0"))
    known = {None, *map(str, range(len(styles)))}
    for root in parts.values():
        # The parts that are kept stay in place, because lxml takes minutes to move a large one.
        for part in [part for part in root if not part.tag.endswith(_KEPT)]:
            root.remove(part)
        for line in root.iter("{*}row", "{*}col"):
            for name in set(line.keys()).difference(_PLACE_AND_SIZE):
                del line.attrib[name]
        for cell in root.iter("{*}c"):
            if cell.get("s") not in known:
                del cell.attrib["s"]
    return package.copy_with(parts, others=r"(?!docProps/).*")
