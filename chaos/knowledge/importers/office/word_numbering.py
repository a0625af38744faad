"""The numbers of list items and headings. anydoc counts them, but it writes no Chinese numerals."""

import re

from chaos.knowledge.importers.office.package import Element
from chaos.knowledge.importers.office.word_markup import W, value

_SYMBOLS = {"decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳", "ideographTraditional": "甲乙丙丁戊己庚辛壬癸"}
_PLACES: dict[str | None, str] = {str(depth): f"%{depth + 1}" for depth in range(9)}
_MARKED = re.compile("\ufdd1([a-zA-Z]*):([^\ufdd1<]*)\ufdd1")


def mark_numerals(numbering: Element) -> None:
    """Puts the kind of numeral beside each place for one, in a label such as `第%1章`, for `with_numerals`."""
    for level in numbering.iter(f"{W}lvl"):
        own = _PLACES.get(level.get(f"{W}ilvl"), "%1")
        kind = re.sub("[^a-zA-Z]", "", value(level, "numFmt") or "") if value(level, "isLgl") is None else ""
        for label in level.iter(f"{W}lvlText"):
            label.set(f"{W}val", label.get(f"{W}val", "").replace(own, f"\ufdd1{kind}:{own}\ufdd1"))


def with_numerals(text: str) -> str:
    return _MARKED.sub(lambda marked: _numeral(marked[1], marked[2]), text)


def _numeral(kind: str, written: str) -> str:
    count = int(written) if written.isdecimal() else 0
    if 0 < count <= len(symbols := _SYMBOLS.get(kind.removesuffix("Chinese"), "")):
        return symbols[count - 1]
    if 0 < count < 1000 and "Counting" in kind:
        places = zip(f"{count:03}", ("百", "十", ""), strict=True)
        text = "".join("零" if digit == "0" else "零一二三四五六七八九"[int(digit)] + unit for digit, unit in places)
        return re.sub("^一十", "十", text.strip("零"))
    return written


def continue_lists(root: Element, numbering: Element) -> None:
    """In Word, a list goes on from the last one with its definition unless it restarts. anydoc counts each alone."""
    lists = {each.get(f"{W}numId"): each for each in numbering.iter(f"{W}num")}
    latest: dict[str | None, str] = {}
    for use in root.iter(f"{W}numId"):
        if (own := lists.get(list_id := use.get(f"{W}val", ""))) is not None:
            definition = value(own, "abstractNumId")
            if definition not in latest or own.find(f"{W}lvlOverride") is not None:
                latest[definition] = list_id
            use.set(f"{W}val", latest[definition])
