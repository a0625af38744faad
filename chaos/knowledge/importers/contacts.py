"""Whether a document holds the contact details of several people, as a customer list or a chat's export does.

A manual also has addresses and numbers: its own support line, and samples. Those are nobody's.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from chaos.domain.redaction.privacy import contact_details
from chaos.knowledge.memory.sections import closes, lines_of, opening_fence

_PEOPLE = 2
_PEOPLE_IN_CODE = 5
"""Code examples are full of invented people, and not all of them look invented."""
_LONGEST_ROW = 2000

# What a column or a field is called, and the values that it then holds although they have no telltale shape.
_FIELDS = {
    "handle": (
        r"(?:微信|wechat|weixin|wx|telegram)[ _]?(?:[号號]|[账帐]号|id|username)",
        r"@?[a-z][\w-]{4,31}|\d{6,12}",
    ),
    "account": (
        r"qq|\buin|扣扣|[账帐]号|(?:user|sender|用户|发送[者人])[ _]?id",
        r"[1-9]\d{4,10}(?:\.0+)?|[1-9]\d{0,2}(?:[,. ]\d{3}){1,3}",
    ),
    # Under a platform's bare name, a table of features says `Supported`.
    "name": (r"微信|wechat|weixin|\bwx|\bvx|telegram", r"(?=.*[\d_@])@?[a-z][\w-]{4,31}|\d{6,12}|(?-i:[a-z]{6,20})"),
    "phone": (r"手[机機]|电话|電話|phone|mobile|\btel|\bcell|whatsapp", r"\+?\(?\d(?:[ ,.()-]{0,2}\d){6,14}"),
    "id": (r"身份[证證]|证件|护照|passport|\bssn|national id|\bid[ _]?card", r"[a-z]{0,2}\d[\d -]{5,18}x?"),
    "email": (r"邮箱|郵箱|邮件|mail", r"\S+@\S+"),
    "contact": (r"联系方式|聯絡方式|contact", r"\S+@\S+|\D{0,10}\d[\d -]{6,16}"),
}
_AFTER_A_NAME = r"[ _]?(?:[号號][码碼]?|[账帐]号|地址|id|number|no\.?|account|address)?(?: ?[\d(/].*)?$"
_NAMES = {kind: re.compile(f"(?:{name}){_AFTER_A_NAME}", re.IGNORECASE) for kind, (name, _) in _FIELDS.items()}
_VALUES = {kind: re.compile(value, re.IGNORECASE | re.ASCII) for kind, (_, value) in _FIELDS.items()}
# An import writes a table's row as named values, or, with two columns and no known header, as a heading and a line.
_FIELD = re.compile(r"(?:^[-#]+ |, )([^:,]{1,40}): (.+?)(?=, |$)")
_PAIR = re.compile(r"^#+ (.*)\n(?=[^\s#|-])", re.MULTILINE)

# The line above a message in a chat's export has the time, and a name with an account in brackets.
_TIME = r"(?:(?:\d{1,4}[-/.年])?\d\d?[-/.月]\d{1,4}[^\d\n]{1,5})?\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?"
_WHO = r".{0,80}?[(<]([1-9]\d{4,10}|[^\s@<>()]+@[^\s@<>()]+|wxid_\w+)[)>]"
_END = r"(?:\W*$|(?<!\(\d{5}\)):)"
"""The message may follow on the same line. After a number of five digits, that is a process's line in a log."""
_SPEAKER = re.compile(rf"\W*+(?:{_TIME}{_WHO}{_END}|{_WHO}\W*+{_TIME}\W*$|\w[^()]{{0,20}}\(([1-9]\d{{6,10}})\)$)")

_SHARED_NUMBER = re.compile(r"(?:群|\bgroup|传真|\bfax)\D{0,12}\d[\d-]{4,14}", re.IGNORECASE)
# The mailboxes of a role (RFC 2142 and the like) or of the reader, and China's service numbers.
_NOBODY = re.compile(
    r"(?:support|help|service|kefu|info|contact|hello|sales|marketing|business|billing|security|abuse|privacy|legal"
    r"|press|jobs|hr|team|dev|ops|feedback|admin|root|\w+master|no-?reply|user(?:name)?|name|e?mail|me|you|your\w*"
    r"|x+|foo|bar|test|example|someone|sender|recipient|from|to)(?:[._+-][\w.-]*)?@.*|[48]00\d{7}"
)
_SAMPLE = re.compile(r"[@.](?:example|test|domain|invalid|localhost)\b|(\d)\1{3}|1234|4321|9876|10001|138000|55501")
_SENTENCE = re.compile(r'[|"<。如例]|^[a-z-]+:|\b(?:[^\W\d]++ ){4}\w|[\u3400-\u9fff]{7}|e\.g\.|[Ee]xample[: ]')
_CODE = re.compile(r"(`[^`]*`|^\s*[\w.-]+ ?= ?\S.*|^\s*[a-z]+[_.][\w.]+: .*)")


def lists_people(markdown: str) -> bool:
    """One person may have a detail of each kind, so several people show in several details of one kind."""
    found: defaultdict[tuple[str, bool], set[str]] = defaultdict(set)
    for kind, value, in_code in _details(_PAIR.sub(r"\1\t", unicodedata.normalize("NFKC", markdown))):
        # A number is the same with and without its spaces and its country's code.
        value = re.sub(r"\D", "", value)[-10:] if kind == "phone" else value.lower()
        if not _NOBODY.fullmatch(value):
            found[kind, in_code].add(value)
            if len(found[kind, in_code]) >= (_PEOPLE_IN_CODE if in_code else _PEOPLE):
                return True
    return False


def _details(text: str) -> Iterator[tuple[str, str, bool]]:
    """Each detail's kind and value, and whether it stands in code."""
    fence = ""
    header: list[str] = []
    for line in filter(str.strip, lines_of(text)):
        fence = ("" if closes(fence, line) else fence) if fence else opening_fence(line)
        row = line[:_LONGEST_ROW]
        if (speaker := _SPEAKER.match(row)) and not (fence and speaker[3]):
            yield "speaker", speaker[speaker.lastindex or 0], False
        separator = next((each for each in "|\t,;" if each in row), None)
        cells = [cell.strip(' *"') for cell in row.split(separator)]
        if abs(len(cells) - len(header)) > 1 or (line.startswith("#") and not separator):
            header = []
        fields = [*zip(header, cells, strict=False), *((_kind(name), value) for name, value in _FIELD.findall(row))]
        # In a list, even a value that looks like a sample is somebody's.
        for kind, value in fields:
            if kind and _VALUES[kind].fullmatch(value.strip("'")) and not (fence and _SAMPLE.search(value)):
                yield kind, value, bool(fence)
        if any(kinds := list(map(_kind, cells))) and not re.search(r"^\s*[-*] |@|\d{5}", row):
            header = kinds
        yield from _in_text(line, bool(fence))


def _in_text(line: str, is_code: bool) -> Iterator[tuple[str, str, bool]]:
    if not re.search(r"@|\d(?:\W{0,2}\d){4}|(?i:[wv]x|wechat|weixin|at[\])])|信", line):
        return
    is_row = not _SENTENCE.search(line.lstrip()[:_LONGEST_ROW])
    for at, part in enumerate(_CODE.split(_SHARED_NUMBER.sub("", line))):
        in_code = is_code or at % 2 == 1
        for kind, value in contact_details(part):
            if (is_row and not in_code) or not _SAMPLE.search(value):
                yield kind, value, in_code


@lru_cache(1000)
def _kind(name: str) -> str:
    return next((kind for kind, pattern in _NAMES.items() if len(name) <= 40 and pattern.search(name)), "")
