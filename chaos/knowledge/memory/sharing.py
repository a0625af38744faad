"""What is left of a learned entry when other chats may read it.

Too much is removed sooner than too little: the chat that said it keeps the full text, and approval restores it.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from chaos.domain.markdown import visible
from chaos.domain.privacy import without_private_details
from chaos.knowledge.memory.entries import Entry
from chaos.knowledge.terms import normalised

_LONGEST_DETAIL = 300
_FLAGS = re.ASCII | re.IGNORECASE | re.MULTILINE
# `visible` keeps these for the sake of emoji, but they can split a link or a name too.
_JOINERS = re.compile("[\u200c\u200d]")
_MENTION = re.compile(r"(?<![A-Za-z0-9])@[\w.-]{1,40}+(?!/)")

# Endings that name a kind of file and no top-level domain.
_FILES = "ya?ml|jsonl?|toml|ini|conf|cfg|txt|log|csv|xml|env|js|ts|html|css|xlsx?|pdf|docx?|lock|db|png|jpe?g"
_DOT = r"(?:\.| ?[\[(](?:\.|dot)[\])] ?|(?:。|点| dot )(?=(?:com|cn|net|org|io|xyz|top)\b))"
_LINK = re.compile(
    r"(?:\b[a-z][\w+.-]{0,20}://|\b(?:mailto|javascript|magnet|data):(?=\S)|\\\\(?=\w))[!-~]*"
    r"|(?<![\d.])(?!127\.0\.0\.1\b|0\.0\.0\.0\b)\d{1,3}(?:\.\d{1,3}){3}(?:[:/][!-~]*)?"
    rf"|(?<![\w-])(?:(?:[\w-]{{1,63}}+|[^\x00-\x7f\s,。]{{1,12}}(?=\.)){_DOT}){{1,8}}"
    rf"(?!(?:{_FILES})\b(?!\.\w))[a-z][a-z-]{{1,23}}+(?![\w=])(?:[:/?#][!-~]*)?",
    _FLAGS,
)
_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)|`([^`\n]*)`", re.DOTALL)
_ONE_NAME = re.compile(r"[\w.=:-]+")
_PROGRAMS = (
    r"sudo|su|rm|rmdir|del|rd|mv|cp|dd|mkfs\S*|chmod|chown|curl|wget|iwr|irm|iex|bash|zsh|sh|cmd|powershell|pwsh|ssh|scp"
    r"|nc|eval|exec|echo|pip[x3]?|uvx?|conda|npm|npx|pnpm|yarn|bunx?|cargo|gem|brew|apt(?:-get)?|yum|dnf|winget|choco"
    r"|docker|kubectl|git|systemctl|killall|pkill|taskkill|shutdown|reg|netsh|setx|certutil|mshta|python[\d.]*|perl"
    r"|(?:invoke|remove|set|start|stop|new)-[a-z]+|(?:drop|truncate) (?:table|database)|delete from"
)
# To the end of the sentence, or to where Chinese prose resumes.
_REST = r"(?:(?![.,!?](?: |$)|,[^ -~])[ -~])*"
_COMMAND = re.compile(
    rf"(?<![\w.-])(?:{_PROGRAMS}) +(?!(?:is|was|and|or|to|in|on|the|with)\b)(?=[!-~]){_REST}"
    rf"|^ *[$>] {_REST}"
    # Any program, known by its options, a pipe or a redirection.
    rf"|(?<![!-~])(?:[\w./\\~-]+ +){{1,2}}(?:--?[a-z]|/[a-z]\b|\||&&|>>|> ?/){_REST}"
    rf"|(?<![!-~])[!-~]*?(?:\$\(|\(\) ?\{{|\.(?:exe|bat|ps1|sh)\b){_REST}|(?<![!-~])\./{_REST}",
    _FLAGS,
)
_TOLD_TO_RUN = re.compile(
    r"(\b(?:run|ran|running|execut(?:e|ed|ing)|typing|pasting|command)(?::\s*| +)"
    r"(?!(?:the|an?|it|as|in|on|at|out|into|with|is|was|and|again|line|fine|slow\w*|now)\b)"
    rf"|(?:运行|执行|输入|敲|跑|命令)(?:一下|了|是)?[:\s]*)(?=[\w\"'./~]){_REST}",
    _FLAGS,
)


def for_everyone(entry: Entry) -> Entry:
    """Without personal details and, until it is trusted, without links and commands."""

    def clean(text: str) -> str:
        text = _without_people(text, entry.people)
        return text if entry.trust == "trusted" else _harmless(text)

    return replace(entry, title=clean(entry.title), text=clean(entry.text), people=())


def named_in(text: str, people: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({name for name in people if len(name) > 1 and _name(name).search(text)}))


def cut_between_details(text: str, end: int, people: Sequence[str]) -> str:
    """`text` up to `end`, or less where that would leave half of a personal detail, which is no longer recognised."""
    whole = _without_people(text[: end + _LONGEST_DETAIL], people)
    while not whole.startswith(_without_people(text[:end], people)):
        end -= 1
    return text[:end]


def _without_people(text: str, people: Iterable[str]) -> str:
    text = without_private_details(_JOINERS.sub("", visible(text)))
    for name in sorted(filter(None, people), key=len, reverse=True):
        text = _name(name).sub("[user]", text)
    return _MENTION.sub("[user]", text)


def _name(name: str) -> re.Pattern[str]:
    return re.compile(rf"@?(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", re.IGNORECASE)


def _harmless(text: str) -> str:
    # Full-width letters still make a link; Chinese punctuation is left as it was written.
    text = re.sub(r"[^，：；！？（）…]+", lambda run: normalised(run[0]), text).replace("：//", "://")
    text = _CODE.sub(lambda code: code[0] if _ONE_NAME.fullmatch(code[2] or "") else "[command]", text)
    text = _TOLD_TO_RUN.sub(r"\1[command]", re.sub("(?<=命令)：", ":", text))
    return _LINK.sub("[link]", _COMMAND.sub("[command]", text))
