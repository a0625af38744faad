"""Chat commands, as people type them. A false match swallows a report, so a command is always the whole message."""

import re
import unicodedata
from dataclasses import dataclass

FOR_ANYONE = ("help", "status", "new", "wrong", "quiet", "unsubscribe")
QUOTING = ("digest", "problems")
"""Their replies quote people from any chat."""

_ALIASES = {
    "help": ("帮助",),
    "status": ("状态", "进度", "我的反馈"),
    "new": ("重新开始", "新对话"),
    "wrong": ("答错了", "回答错了"),
    "quiet": ("别插话",),
    "unsubscribe": ("退订", "取消关注"),
    "remember": ("记住",),
    "forget": ("忘记",),
    "approve": ("批准",),
    "allow": ("允许",),
    "pause": ("暂停",),
    "resume": ("恢复",),
    "cancel": ("取消",),
    "resolve": ("核实",),
    "release": ("放行",),
    "handled": ("已处理",),
    "answer": ("回答",),
    "digest": ("简报",),
    "problems": ("problem", "问题"),
}
_VERBS = {
    "merge": "合并",
    "split": "拆分",
    "dismiss": "忽略",
    "reopen": "恢复",
    "link": "关联",
    "unlink": "取消关联",
    "file": "提交",
    "help": "帮助",
}
_VERB = "|".join([*_VERBS, *_VERBS.values()])
_NAMES = {word: name for name, aliases in _ALIASES.items() for word in (name, *aliases)}
BOT_NAMES = r"(?a:\b(?:bot|chaos)\b)|机器人"
STOP_TALKING = (
    r"shut up|be quiet|go away|leave me alone|butt out|nobody asked you|i didn['’]?t ask you"
    r"|(?:stop|quit|don['’]?t|do not) (?:answer|reply|respond|talk|interrupt|butt)(?:ing)?(?: in)?(?: to)?(?: me)?"
    r"|闭嘴|安静点?|没人?问你|我没问你|(?:别|不要|不用|不许)再?(?:主动|自动)?(?:插[话嘴]|回[复答]我?|回我|理我|说话?|吵|打扰我?)"
)
_PHRASES = {
    "quiet": rf"(?:(?:{BOT_NAMES}|please|请|你)\W*)*(?:{STOP_TALKING}|stop)"
    rf"(?:\W*(?:{BOT_NAMES}|please|again|anymore|unless i (?:ask|mention)(?: you)?|[了吧啦]))*",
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
    "quiet": "off|取消|",
    "unsubscribe": r"#?\s?\S*",
    **dict.fromkeys(("cancel", "release", "handled"), r"#?([a-z]\d[a-z]\d|[\da-f]{12})?"),
    "allow": r"(\w+ ?: ?\S+)?",
    "digest": r"(\d{1,3} ?(days?|天)?)?",
    "problems": rf"(p?\d+)?|({_VERB})( ?p?\d.*)?",
}
_SLASHED = re.compile(
    rf"[/／] ?({'|'.join(sorted(_NAMES, key=len, reverse=True))})(?!(?<=[a-z])(?:[a-z\d/_-]|\.[a-z]))[\s:：]*(.*)",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_ANSWERING = re.compile(r"(?is)(?:answer|回答)\s*(Q\d+(?![a-z\d]).+)")
_SHARED = re.compile(r"(?:shared|共享|公开)(?:[\s:：]+|$)|(?i:shared)\s*[:：]\s*")
_NUMBERED = re.compile(r"([Qq#]?)(\d{1,9})(?:[:：，]\s*|\s+|$|(?=[\u3400-\u9fff]))(.*)", re.DOTALL)
_ISSUE = r"(?:(?:issue\s?)?[#＃]\s?|issue\s?|https?://\S{1,200}/issues/)(\d{1,12})(?:\#issuecomment-\d+)?(?!\d)"
_ADDS = r"(?:补充|追加|补上?|回复|评论)(?:一下|下|一点|一条)?"
_ADDITION = re.compile(
    rf"""\W*?(?:please\ |请|麻烦|帮我|我[想要来]?|再)*(?:
          (?:add(?:ing)?(?:\ this)?\ to|comment\ on|reply\ to|more\ on)\ {_ISSUE}
        | {_ADDS}[到给]?\ ?{_ISSUE}(?:\ ?的)?
        | [给对往在]?\ ?{_ISSUE}\ ?[里下的]?{_ADDS}
        | (?=(?:add|attach)(?:ing)?\ (?:\w+\ ){{1,3}}to\ {_ISSUE})
        | (?={_ADDS}[^\n#＃]{{1,8}}[到给]\ ?{_ISSUE})
        )[\s:：,，]*""",
    re.IGNORECASE | re.VERBOSE,
)
_NEW_TITLE = re.compile(r"(?i)\W*(?:title ?[:：]|标题(?:改成|改为|[:：])[:：]?)\s*(\S.{3,119})")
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


@dataclass(frozen=True)
class ProblemCommand:
    """What follows `/problems`. An argument that cannot be read has the verb `help`."""

    verb: str
    numbers: tuple[int, ...] = ()
    text: str = ""


def problem_command(argument: str) -> ProblemCommand:
    word, rest = re.findall(rf"(?is)^({_VERB}|)\s*(.*)", argument)[0]
    verb = next((name for name, alias in _VERBS.items() if word.lower() in (name, alias)), "")
    if verb == "file" and (given := re.fullmatch(r"(?is)[pｐ]?(\d{1,9})(?!\d)[\s:：]*(.*)", rest)):
        return ProblemCommand(verb, (int(given[1]),), given[2])
    rest = re.sub(r"https?://\S+/issues/", "#", _plain(rest))
    if re.fullmatch(r"(?i)(?:[pr#]?\d{1,9}(?!\d)[ ,、]*)*", rest):
        return ProblemCommand(verb, tuple(map(int, re.findall(r"\d+", rest))))
    return ProblemCommand("help")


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


def addition_in(text: str) -> tuple[str, str]:
    """The number in an opening such as "add to #101:", if there is one, and the text after it."""
    opening = _ADDITION.match(text[:300])
    if not opening:
        return "", text
    rest = text[opening.end() :]  # In "补充 #1 的日志：" it only announces what was to follow.
    return str(int(next(filter(None, opening.groups())))), "" if re.fullmatch(r"\w{1,8}[:：]", rest) else rest


def new_title_in(text: str) -> str:
    """Empty if another sentence follows the title, since that needs a reasoner."""
    given = _NEW_TITLE.fullmatch(text[:200])
    return given[1] if given and not re.search(r"[。！？；].|[.!?;] .", given[1]) else ""


def address_in(text: str) -> str | None:
    """The chat that a text names, such as `qq:123`."""
    named = re.fullmatch(r"([A-Za-z0-9_]+) ?: ?([^\s,;、]+)", _plain(text))
    return f"{named[1].lower()}:{named[2]}" if named else None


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
