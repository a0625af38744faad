"""The numbers that Word shows before list items and headings. The file holds only the rules for counting them."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from chaos.knowledge.importers.office.word_styles import Styles, W, number, value

_LEVELS = 9
_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}
_SYMBOLS = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedParen": "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇",
    "ideographEnclosedCircle": "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "chineseLegalSimplified": "壹贰叁肆伍陆柒捌玖拾",
    "ideographLegalTraditional": "壹貳參肆伍陸柒捌玖拾",
}


class Numbering:
    """Counts the numbered paragraphs of a document, which must be given in order."""

    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {each.get(f"{W}numId"): each for each in root.findall(f"{W}num")}
        self._definitions = {each.get(f"{W}abstractNumId"): each for each in root.findall(f"{W}abstractNum")}
        # Lists with one definition share their counters, so one goes on where the other stopped.
        self._counters: defaultdict[Element, dict[int, int]] = defaultdict(dict)
        self._started: set[tuple[Element, int]] = set()

    def next_label(self, paragraph: Element) -> tuple[int, str]:
        """The paragraph's depth in its list, and its label: `2.1`, `（三）`, `-` for any bullet, or nothing."""
        lineage = list(self._styles.lineage(paragraph))
        list_id = next((found for _, source in lineage if (found := value(source, "pPr/numPr/numId"))), "0")
        if (instance := self._lists.get(list_id)) is None or (definition := self._definition(instance)) is None:
            return 0, ""
        levels = _by_depth(definition, "lvl") | _by_depth(instance, f"lvlOverride/{W}lvl")
        depth = _depth(lineage, levels)
        if depth not in levels:
            return 0, ""
        counters = self._counters[definition]
        self._count(counters, instance, levels, depth)
        return depth, _label(levels, counters, depth)

    def _definition(self, instance: Element) -> Element | None:
        definition = self._definitions.get(value(instance, "abstractNumId"))
        if definition is not None and (style_id := value(definition, "numStyleLink")):
            linked = self._lists.get(value(self._styles.get(style_id), "pPr/numPr/numId"))
            return definition if linked is None else self._definitions.get(value(linked, "abstractNumId"))
        return definition

    def _count(self, counters: dict[int, int], instance: Element, levels: dict[int, Element], depth: int) -> None:
        overrides = _by_depth(instance, "lvlOverride")
        for at, level in levels.items():
            if at > depth:
                restarts_after = number(level, "lvlRestart")
                if restarts_after is None or depth < restarts_after:
                    counters.pop(at, None)
                continue
            # "Restart at 1" makes a new list that overrides the start, which counts when that list is first used.
            override = number(overrides[at], "startOverride") if at in overrides else None
            restarted = override is not None and at == depth and (instance, at) not in self._started
            if at not in counters or restarted:
                counters[at] = next(start for start in (override, number(level, "start"), 1) if start is not None)
                self._started.add((instance, at))
            elif at == depth:
                counters[at] += 1


def _by_depth(parent: Element, path: str) -> dict[int, Element]:
    depths = {str(depth): depth for depth in range(_LEVELS)}
    return {depths[at]: each for each in parent.findall(W + path) if (at := each.get(f"{W}ilvl", "0")) in depths}


def _depth(lineage: list[tuple[str | None, Element]], levels: dict[int, Element]) -> int:
    for style_id, source in lineage:
        if (depth := number(source, "pPr/numPr/ilvl")) is not None:
            return depth
        for depth, level in levels.items():
            if style_id and value(level, "pStyle") == style_id:
                return depth
    return 0


def _label(levels: dict[int, Element], counters: dict[int, int], depth: int) -> str:
    level = levels[depth]
    if value(level, "numFmt") == "bullet":
        return "-"
    # "Legal" numbering writes 1.1 below 第一章 or I.
    legal = value(level, "isLgl") not in (None, "0", "false")

    def written(placeholder: re.Match[str]) -> str:
        at = int(placeholder[1]) - 1
        return _numeral(counters[at], "" if legal else value(levels[at], "numFmt") or "") if at in counters else ""

    pattern = value(level, "lvlText")
    return re.sub(r"%([1-9])", written, f"%{depth + 1}." if pattern is None else pattern[:100]).strip()


def _numeral(count: int, kind: str) -> str:
    """A kind that is not known, or a count beyond its range, is written in digits."""
    if kind in ("none", "bullet"):
        return ""
    if 0 < count <= len(symbols := _SYMBOLS.get(kind.removesuffix("Chinese"), "")):
        return symbols[count - 1]
    if 0 < count < 1000:
        if kind.endswith(("Letter", "Roman")):
            repeats, letter = divmod(count - 1, 26)
            text = _roman(count) if kind.endswith("Roman") else chr(ord("A") + letter) * (repeats + 1)
            return text.lower() if kind.startswith("lower") else text
        if kind.startswith(("chineseCounting", "japaneseCounting", "taiwaneseCounting")):
            return _chinese(count)
    return f"{count:02}" if kind == "decimalZero" else str(count)


def _roman(count: int) -> str:
    text = ""
    for letters, worth in _ROMAN.items():
        times, count = divmod(count, worth)
        text += letters * times
    return text


def _chinese(count: int) -> str:
    places = zip(f"{count:03}", ("百", "十", ""), strict=True)
    text = "".join("零" if digit == "0" else "零一二三四五六七八九"[int(digit)] + unit for digit, unit in places)
    return re.sub("^一十", "十", text.strip("零"))
