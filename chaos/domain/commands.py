"""Chat commands, as people type them. A false match swallows a report, so a command is always the whole message."""

import re
import unicodedata
from dataclasses import dataclass

FOR_ANYONE = ("help", "status", "new", "wrong", "unsubscribe")

_ALIASES = {
    "help": ("帮助",),
    "status": ("状态", "进度", "我的反馈"),
    "new": ("重新开始", "新对话"),
    "wrong": ("答错了", "回答错了"),
    "unsubscribe": ("退订", "取消关注"),
    "remember": ("记住",),
    "forget": ("忘记",),
    "approve": ("批准",),
    "pause": ("暂停",),
    "resume": ("恢复",),
    "cancel": ("取消",),
    "resolve": ("核实",),
    "answer": ("回答",),
}
_NAMES = {word: name for name, aliases in _ALIASES.items() for word in (name, *aliases)}
_PHRASES = {
    "help": r"help|commands|what can you do|帮助|使用帮助|你能做什么|你会什么",
    "status": r"(?:(?:the )?status of )?my (?:reports|requests)|我的反馈(?:的?(?:进度|状态))?",
    "new": r"start (?:over|afresh)|new conversation|重新开始|新对话",
    "wrong": r"(?:that|this|your|the) answer (?:was|is) (?:wrong|incorrect)|wrong answer"
    r"|(?:你的?|这个)?(?:回答|答案?)(?:错了|不对|有误|是错的)",
    "unsubscribe": r"unsubscribe|退订|取消关注",
}
# "/status page is blank" and "/resume/upload fails" are reports about a path.
_ARGUMENTS = {
    "help": "",
    "status": "",
    "new": "",
    "unsubscribe": r"#?\s?\S*",
    "cancel": r"#?([a-z]\d[a-z]\d|[\da-f]{12})?",
}
_SLASHED = re.compile(
    rf"[/／] ?({'|'.join(sorted(_NAMES, key=len, reverse=True))})(?!(?<=[a-z])(?:[a-z\d/_-]|\.[a-z]))[\s:：]*(.*)",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_ANSWERING = re.compile(r"(?is)(?:answer|回答)\s*(Q\d+(?![a-z\d]).+)")
_SHARED = re.compile(r"(?:shared|共享|公开)(?:[\s:：]+|$)|(?i:shared)\s*[:：]\s*")
_NUMBERED = re.compile(r"([Qq#]?)(\d{1,9})(?:[:：，]\s*|\s+|$|(?=[\u3400-\u9fff]))(.*)", re.DOTALL)
_QUESTION = re.compile(r"\bQ(\d{1,9})\b", re.ASCII)


@dataclass(frozen=True)
class Command:
    name: str
    argument: str = ""
    """As it was typed."""

    @property
    def word(self) -> str:
        """The argument where it is a code, a number or an address, which Chinese keyboards type in full width."""
        return _plain(self.argument)


def typed_command(text: str) -> Command | None:
    """The command that a message is. Pass the sender's own text: never a quote, a forward or a file."""
    text = re.sub(r"^@\S+\s+(?=[/／])", "", text.strip())
    if match := _SLASHED.fullmatch(text):
        command = Command(_NAMES[match[1].lower()], match[2].strip())
        return command if re.fullmatch(_ARGUMENTS.get(command.name, ".*"), command.word.lower()) else None
    if match := _ANSWERING.fullmatch(text):
        return Command("answer", match[1])
    phrase = _plain(text).lower() if len(text) < 60 else ""
    return next((Command(name) for name, pattern in _PHRASES.items() if re.fullmatch(pattern, phrase)), None)


def note_in(argument: str) -> tuple[bool, str]:
    """Whether a note to remember is marked as shared, and the note."""
    marked = _SHARED.match(argument)
    return bool(marked), argument[marked.end() if marked else 0 :]


def answer_in(argument: str, quote: str) -> tuple[int, str] | None:
    """The question's number and the answer. None when either is missing or in doubt, since it goes to a stranger."""
    quoted = {int(number) for number in _QUESTION.findall(quote)}
    if numbered := _NUMBERED.fullmatch(argument):
        number, text = int(numbered[2]), numbered[3].strip()
        # "3 retries", quoting Q7, may be the answer to either.
        return (number, text) if text and (numbered[1] or not quoted or number in quoted) else None
    return (quoted.pop(), argument) if argument and len(quoted) == 1 else None


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text[:300]).split()).rstrip(" .。!?~")
