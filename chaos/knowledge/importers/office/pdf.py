"""A PDF's text, cut by its outline or else by its pages."""

import io
import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from pypdf import PdfReader

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.markdown.document import Document, heading, listed, literal

# Fonts map some glyphs to ligatures and to radicals that look like common characters, which no search would match.
_LOOKALIKES = re.compile(
    r"[\u2f00-\u2fd5\u3038-\u303a\uf900-\ufaff\U0002f800-\U0002fa1f"  # Radicals and compatibility ideographs.
    r"\ufb00-\ufb06\U0001d400-\U0001d7ff]"  # Ligatures, and the letters of formulas.
)
# Normalising leaves the radicals from U+2E80 on as they are. This is Unicode's Equivalent_Unified_Ideograph for each.
_RADICALS = dict(
    enumerate(
        "⺀厂乛乚乙亻冂𠘨刀刂卜㔾小小兀尣尢𡯂巳幺彑彐忄心扌攵\u2e9a旡日月歺母民氵氺灬爫爫丬牛"
        "犭王𤴔目示礻𥫗糹纟罓罒㓁冗𦉫羊𦍌𦍋耂肀聿肉𦥑艹艹艹虎衤覀西见角𧢲讠贝𧾷车辶辶辶邑"
        "钅長镸长门𨸏阝雨青韦页风飞食𩙿飠饣𩠐马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟",
        start=0x2E80,
    )
)


def read_pdf(data: bytes) -> Document:
    # pypdf logs each flaw that it repairs, without the file's name.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = PdfReader(io.BytesIO(data))
    # A PDF that only restricts printing or editing opens with the empty password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise ChaosError("The PDF is encrypted. Save a copy without the password.")
    pages = [_searchable(page.extract_text()).strip() for page in reader.pages]
    if not any(pages):
        raise ChaosError("The PDF holds no text, so it may be a scan. Run it through OCR first.")
    marks: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
    for page, level, title in _outline(reader, reader.outline, 1):
        marks[page].append((level, title))
    if marks:
        parts = [part for at, text in enumerate(pages) for part in _sections(text, marks[at])]
    else:
        parts = [f"{heading(1, f'Page {at}')}\n{literal(text)}" for at, text in enumerate(pages, 1) if text]
    blank = [at for at, text in enumerate(pages, 1) if not text]
    notes = (f"Pages with no text, perhaps scans, were left out: {listed(blank)}.",) if blank else ()
    return Document("\n".join(filter(None, parts)), notes=notes)


def _searchable(text: str) -> str:
    return _LOOKALIKES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text).translate(_RADICALS)


def _outline(reader: PdfReader, items: Sequence[Any], level: int) -> Iterator[tuple[int, int, str]]:
    for item in items:
        if isinstance(item, list):
            yield from _outline(reader, item, level + 1)
        elif (title := (item.title or "").strip("\0 ")) and (
            page := reader.get_destination_page_number(item)
        ) is not None:
            yield page, level, _searchable(title)


def _sections(text: str, marks: Sequence[tuple[int, str]]) -> Iterator[str]:
    """Start each section where its title stands on the page, or else as early as it can start."""
    for level, title in marks:
        letters = r"\s*".join(map(re.escape, "".join(title.split())))
        if found := re.search(rf"^[\d. \t、]*{letters}[ \t]*$", text, re.MULTILINE | re.IGNORECASE):
            yield literal(text[: found.start()].strip())
            text = text[found.end() :]
        yield heading(level, title)
    yield literal(text.strip())
