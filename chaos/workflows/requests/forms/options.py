"""Which of a dropdown's options a person's words choose."""

import re

from chaos.agent.phrases import system_in
from chaos.knowledge.tracker.fields import Question, parts_of, squeezed

_DENIED = re.compile(
    r"(?i)(?:不是|不用|没有?用?|非|\b(?:not|no|without|never)\b|n't)(?: ?(?:用|在|using|use|on|in))* ?$"
)
_COMMON = re.compile(r"(?i).|其[他它]|不[确知清].*|[没都]?有|不是|是的|others?|notsure|unknown|yes|no|none|all|any")
"""Options that turn up in any sentence. They count only as the whole answer."""
_KIND_OF_THING = re.compile(r"(?i)^(?:使用|通过|from |via )|(?:部署|安装|运行|启动|版| deploy\w*| install\w*)$")
_FAMILIES = {
    "linux": r"linux|ubuntu|debian|fedora|centos|麒麟|统信",
    "windows": r"win",
    "macos": r"mac|os ?x",
    "android": r"android|安卓",
    "ios": r"ios|iphone|ipad",
}


def mentioned(question: Question, text: str) -> str:
    """The options that a text names and does not deny. A dropdown that takes one gets none if several are named."""
    found = [
        (match.start(), match.end(), option)
        for option in question.options
        for name in _names(option)
        for match in re.finditer(loosely(name), text)
        if not _DENIED.search(text[max(0, match.start() - 20) : match.start()])
    ]
    # "Docker Compose" does not also name "Docker".
    widest = {
        option
        for start, end, option in found[:200]
        if not any(a <= start and end <= b and b - a > end - start for a, b, _ in found[:200])
    }
    if not widest and question.topic in ("system", "environment"):
        widest = _of_family(question, system_in(text))
    options = [option for option in question.options if option in widest]
    return ", ".join(options) if len(options) == 1 or question.takes_several else ""


def chosen(question: Question, answer: str) -> str:
    """The option that an answer to this very question means."""
    return named_by(question, answer) or mentioned(question, answer)


def named_by(question: Question, name: str) -> str:
    """The one option that has this name, or has it as a part of its name."""
    if not squeezed(name) or name[200:]:
        return ""
    exact = [option for option in question.options if squeezed(name) in map(squeezed, [option, *parts_of(option)])]
    found = exact or [option for option in question.options if name[1:] and re.search(loosely(name), option)]
    return found[0] if len(found) == 1 else ""


def is_common(option: str) -> bool:
    return not _names(option)


def loosely(name: str) -> str:
    """A pattern for a name in any case and spacing, but not inside a longer word or number."""
    pieces = re.findall(r"\d+(?:\.\d+)*|[A-Za-z]+[+#]*|[^\W\d_]", name)
    start = "(?<![A-Za-z0-9])" if pieces and pieces[0].isascii() else ""
    end = r"(?!\.?\d)" if name[-1:].isdigit() else "(?![A-Za-z])" if name[-1:].isascii() else ""
    return f"(?i:{start}{r'[ _()（）./-]{0,3}'.join(map(re.escape, pieces))}{end})" if pieces else "(?!)"


def _names(option: str) -> list[str]:
    """An option such as "Docker 部署 (Compose)" is also called "Docker" and "Compose"."""
    names = [*parts_of(option), *re.findall(r"[(（]([A-Za-z][ -'*-~]*)[)）]", option)]
    names += [_KIND_OF_THING.sub("", name).strip() for name in names]
    names = [name for name in names if squeezed(name) and not _COMMON.fullmatch(squeezed(name))]
    return list(dict.fromkeys([option, *names])) if names else []


def _of_family(question: Question, system: str) -> set[str]:
    """Ubuntu is "Linux", and Win11 is "Windows 11" or "Windows". It is never "Debian" or "Windows 10"."""
    family = next((name for name, members in _FAMILIES.items() if re.match(members, system, re.IGNORECASE)), "")
    release = "".join(re.findall(r"\d+", system)[:1])
    for name in (f"{family}{release}", family) if family else ():
        if options := {option for option in question.options if name in map(squeezed, _names(option))}:
            return options
    return set()
