"""Finding the questions and answers in the rows of a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.markdown.document import Document, heading, listed, literal

Row = tuple[int, list[str]]
"""The number by which a person finds the row, and its cells."""

HEADER_ROWS = 30

# Where a table has several of these columns, the earlier name wins and the others are kept beside the answer.
_QUESTION = (
    "标准问题|标准问|问题|問題|questions?|q|问|常见问题|用户问题|提问|问题标题|faq|problem|issue|标题|title"
    "|问题描述|问题内容|问题现象"
)
_ANSWER = (
    "标准答案|答案|answers?|a|答|回答|解答|回复|答复|回覆|参考答案|解决方案|解决方法|解决办法|处理方法"
    "|reply|response|solution|resolution|答案内容|回复内容|内容|content"
)
_CATEGORY = "分类|分類|类别|问题分类|问题类型|类型|模块|category|section|topic|module|type"
_INDEX = "序号|序號|编号|id|no|number|index|#"
_ROW_NUMBER = re.compile(r"[\d.、-]*")
_CODE_OR_AMOUNT = re.compile(r"(?=.*\d)\S{1,20}(?: \S{1,8})?")


class NoTable(ChaosError):
    """There is no table to read, as against a fault in one of its rows."""


@dataclass(frozen=True)
class _Columns:
    question: int
    answer: int
    category: int | None = None
    index: int | None = None
    header: Sequence[str] = ()


def has_header(rows: Sequence[Row]) -> bool:
    return _header_position(rows) is not None


def filled_rows(rows: Sequence[Row]) -> list[Row]:
    return [(number, [cell.strip() for cell in cells]) for number, cells in rows if "".join(cells).strip()]


def read_faq(rows: Sequence[Row], level: int = 1) -> Document | None:
    """A section for each question, under headings that start at `level`. A table of another kind gives None."""
    at = _header_position(rows)
    if not (found := _two_columns(rows) if at is None else (_named_columns(rows[at]), rows[at + 1 :])):
        return None
    columns, body = found
    unanswered: list[int] = []
    if not (markdown := "\n".join(_sections(body, columns, level, unanswered))):
        raise NoTable("The table holds no question with an answer.")
    notes = []
    if not columns.header:
        notes.append(f"No header was found, so row {body[0][0]} was read as the first question and its answer.")
    if unanswered:
        notes.append(f"Rows with no answer were left out: {listed(unanswered)}.")
    return Document(markdown, notes=tuple(notes))


def _sections(body: Sequence[Row], columns: _Columns, level: int, unanswered: list[int]) -> Iterator[str]:
    category = shown = ""
    for number, cells in body:
        if cells == columns.header:
            continue
        if columns.header and any(cells[len(columns.header) :]):
            raise ChaosError(f"Row {number} has more cells than the header. Quote any text that holds the separator.")
        values: dict[int | None, str] = {at: cell for at, cell in enumerate(cells) if cell}
        if _ROW_NUMBER.fullmatch(values.get(columns.index, "")):
            values.pop(columns.index, None)
        # A merged cell is saved to CSV as one value with empty cells below it.
        category = values.pop(columns.category, category)
        question, answer = values.pop(columns.question, ""), values.pop(columns.answer, "")
        if answer and not question:
            raise ChaosError(f"Row {number} has an answer but no question. Fill it in, or join it to the row above.")
        if not answer:
            unanswered += [number] if question or values else []
            continue
        if category != shown:
            yield heading(level, shown := category)
        yield heading(level + bool(category), question)
        others = (
            f"{name}: {values[at]}" if name else values[at] for at, name in enumerate(columns.header) if at in values
        )
        yield literal("\n".join([answer, *others]))


def _matching(cells: Sequence[str], names: str) -> list[int]:
    """The columns that bear the first of these names to occur, as in `问题（必填）` or `问题 / Question`."""
    labels = {at: _label(cell) for at, cell in enumerate(cells) if 0 < len(cell) < 60}
    for name in names.split("|"):
        # The second name is another one, or `QQ` would be a column of questions.
        pattern = f"(?:{name})(?!{name}$)(?:{names})?"
        if found := [at for at, label in labels.items() if re.fullmatch(pattern, label)]:
            return found
    return []


def _label(cell: str) -> str:
    return re.sub(r"[(（].*[)）]|[^\w#]|_", "", cell.casefold())


def _header_position(rows: Sequence[Row]) -> int | None:
    for at, (_, cells) in enumerate(rows[:HEADER_ROWS]):
        if _matching(cells, _QUESTION) and _matching(cells, _ANSWER):
            return at
    return None


def _named_columns(header: Row) -> _Columns:
    number, cells = header
    questions, answers = _matching(cells, _QUESTION), _matching(cells, _ANSWER)
    if len(questions) > 1 or len(answers) > 1:
        raise ChaosError(f"Row {number} names more than one question or answer column. Rename or remove the others.")
    category, index = (next(iter(_matching(cells, names)), None) for names in (_CATEGORY, _INDEX))
    # A data frame's export leaves the header of its row numbers empty.
    return _Columns(questions[0], answers[0], category, 0 if index is None and not cells[0] else index, cells)


def _two_columns(rows: Sequence[Row]) -> tuple[_Columns, Sequence[Row]] | None:
    """Two columns are taken for a question and its answer, unless they have a header of another kind."""
    if not (body := list(dropwhile(lambda row: sum(map(bool, row[1])) < 2, rows))):
        return None
    (number, first), *below = body
    used = sorted({at for _, cells in body for at, cell in enumerate(cells) if cell})
    questions, answers, indexes = (_matching(first, names) for names in (_QUESTION, _ANSWER, _INDEX))
    is_numbered = len(used) == 3 and (questions or answers) and (used[0] in indexes or not first[used[0]])
    index = (
        used.pop(0) if is_numbered and all(_ROW_NUMBER.fullmatch(each) for each in _column(below, used[0])) else None
    )
    if len(used) != 2:
        return None
    if questions or answers:
        if set(used) & {*_matching(first, _CATEGORY), *indexes}:
            raise NoTable(f"Row {number} names no {'answer' if questions else 'question'} column. Add one.")
        question, answer = reversed(used) if used[1] in questions or used[0] in answers else used
        return _Columns(question, answer, index=index, header=first), below
    # A header shows itself above a column of codes or amounts, as the only cell there without a digit.
    above_codes = (at for at in used if all(map(_CODE_OR_AMOUNT.fullmatch, _column(below, at))))
    is_header = len(below) > 1 and any(not re.search(r"\d", first[at]) for at in above_codes)
    return None if is_header and not re.search("[?？。]", "".join(first)) else (_Columns(used[0], used[1]), body)


def _column(rows: Sequence[Row], at: int) -> list[str]:
    return ["".join(cells[at : at + 1]) for _, cells in rows]
