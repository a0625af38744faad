"""What is left of a learned entry when other chats may read it.

Too much is removed sooner than too little: the chat that said it keeps the full text, and approval restores it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from chaos.domain.markdown import visible
from chaos.domain.redaction.privacy import without_private_details
from chaos.knowledge.memory.entries import Entry
from chaos.knowledge.search.terms import normalised

_LONGEST_DETAIL = 300
_FLAGS = re.ASCII | re.IGNORECASE | re.MULTILINE
# `visible` keeps these for the sake of emoji, but they can split a link or a name too.
_JOINERS = re.compile("[\u200c\u200d]")
_PLACEHOLDER = re.compile(r"\[(?:user|email|phone|id|host)\]")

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
_TOKEN = re.compile(r"[a-z0-9]+(?:[._'-][a-z0-9]+)*|[^\W_]")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[。\n]")
_OF_A_PASSWORD = re.compile(r"passw(?:or)?d|passphrase|密码|口令|\[secret\]", re.IGNORECASE)
# Counted in Chinese characters, two of which are worth a word.
_COPIED_RUN, _COPIED_SENTENCE = 12, 6


def is_general(entry: Entry, said: Iterable[str]) -> bool:
    """Whether a model restated what people `said`: it repeats no sentence, nor six words in a row.

    A password in prose cannot be told from a word, so an entry that speaks of one is never general.
    """
    text = f"{entry.title}\n{entry.text}"
    written = _spaced(_tokens(text))
    copies = (run for message in said for run in _runs(message))
    return not _OF_A_PASSWORD.search(text) and not any(_spaced(run) in written for run in copies)


def _runs(message: str) -> Iterator[list[str]]:
    """The shortest stretches of a message that count as a person's own words."""
    yield from (run for run in map(_tokens, _SENTENCE_END.split(normalised(message))) if _size(run) >= _COPIED_SENTENCE)
    run: list[str] = []
    for token in _tokens(message):
        run = [*run, token]
        while _size(run[1:]) >= _COPIED_RUN:
            run = run[1:]
        if _size(run) >= _COPIED_RUN:
            yield run


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(normalised(visible(text)).casefold())


def _size(tokens: list[str]) -> int:
    return sum(2 if token.isascii() else 1 for token in tokens)


def _spaced(tokens: list[str]) -> str:
    return f" {' '.join(tokens)} "


def for_everyone(entry: Entry) -> Entry:
    """Without personal details and, until it is trusted, without links and commands. What is vouched for stays."""
    # A plain word stands in for each, so that the text around it is still read as a whole.
    stand_ins = {detail: f"zq_vouched{'x' * n}qz" for n, detail in enumerate(sorted(entry.vouched, key=len)[::-1])}

    def clean(text: str) -> str:
        for detail, word in stand_ins.items():
            text = _whole(detail).sub(word, text)
        text = _without_people(text, entry.people)
        text = text if entry.trust == "trusted" else _harmless(text)
        for detail, word in stand_ins.items():
            text = text.replace(word, detail)
        return text

    title, text = clean(entry.title), clean(entry.text)
    vouched = tuple(each for each in entry.vouched if entry.trust != "trusted" and each in f"{title}\n{text}")
    return replace(entry, title=title, text=text, people=(), vouched=vouched)


def corrected(entry: Entry, shown: Entry, title: str, text: str) -> Entry:
    """With a maintainer's words. They vouch for the details that they added to what they were `shown`."""
    before = f"{shown.title}\n{shown.text}"
    theirs = _details(before, entry.people) - set(entry.vouched)
    vouched = (
        detail
        for detail in _details(f"{title}\n{text}", entry.people)
        if detail in entry.vouched
        or not (_whole(detail).search(before) or any(_whole(each).search(detail) for each in theirs))
    )
    return replace(entry, title=title, text=text, vouched=tuple(sorted(vouched)))


def _details(text: str, people: Iterable[str]) -> set[str]:
    """What the placeholders stand for: the words that lie between the pieces that were left."""
    *pieces, last = map(re.escape, _PLACEHOLDER.split(_without_people(text, people)))
    pattern = "".join([*pieces[:1], *(f"(?>(.+?){piece})" for piece in pieces[1:]), f"(.+){last}"])
    found = re.fullmatch(pattern, _JOINERS.sub("", visible(text)), re.DOTALL) if pieces else None
    return {each for each in (found.groups() if found else ()) if each.strip() and not _PLACEHOLDER.fullmatch(each)}


def _whole(detail: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z0-9]){re.escape(detail)}(?![A-Za-z0-9])")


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
    return text


def _name(name: str) -> re.Pattern[str]:
    return re.compile(rf"@?(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", re.IGNORECASE)


def _harmless(text: str) -> str:
    # Full-width letters still make a link; Chinese punctuation is left as it was written.
    text = re.sub(r"[^，：；！？（）…]+", lambda run: normalised(run[0]), text).replace("：//", "://")
    text = _CODE.sub(lambda code: code[0] if _ONE_NAME.fullmatch(code[2] or "") else "[command]", text)
    text = _TOLD_TO_RUN.sub(r"\1[command]", re.sub("(?<=命令)：", ":", text))
    return _LINK.sub("[link]", _COMMAND.sub("[command]", text))
