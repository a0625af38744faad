"""Tell what a message wants, by weighing the cues in it. No model is involved."""

import math
import re
from collections.abc import Mapping

from . import cues

# In the order that settles a tie.
INTENTS = ("bug", "feature", "question", "follow_up", "chatter")

_HEADLINE_LENGTH = 240
_BODY_LENGTH = 4000
_BODY_SHARE = 0.4
# In words; a Chinese character is half of one.
_SHORT = 12
_SLIGHT = 4
_ASIDE = 1.5
# A tracker teaches about reports, and people chat in other words, so its say grows until a message is this long.
_REPORT = 48
_LEANING_WEIGHT = 16

_HAN = r"[\u3400-\u9fff]"
_LOG_LINE = (
    r"^(traceback \(most|file \".*\", line \d|at \S+ ?\(.*\)$|at \S+:\d|caused by:|goroutine \d|npm err!|#\d+ 0x"
    r"|\[?\d{4}[-/]\d\d[-/]\d\d[ t]\d\d:\d\d|\[(error|warn|warning|info|debug|fatal)\]"
    r"|[\w.]*(error|exception|panic|fatal):)"
)
_FAULT = r"error|exception|traceback|fatal|panic|fail|err!|^at |错误|失败|异常"
_REFERENCE = r"(?<![a-z0-9&/])#\d{1,7}(?![a-z0-9])|\bissue ?\d+|/issues/\d"


def classify(text: str, earlier: bool = False) -> str:
    """The likeliest intent. `earlier` says that the conversation has earlier turns."""
    found = scores(text, earlier)
    return max(INTENTS, key=found.__getitem__)


def classify_with(leanings: Mapping[str, float], text: str, earlier: bool = False) -> str:
    """The likeliest intent, given also the probabilities that were learned from a tracker's labels."""
    found = scores(text, earlier)
    by_rule = max(INTENTS, key=found.__getitem__)
    # A tracker knows nothing of follow-ups or chatter, nor of questions if it has none, so it cannot overrule those.
    if by_rule not in leanings:
        return by_rule
    weight = _LEANING_WEIGHT * min(1.0, _size(text[:_BODY_LENGTH]) / _REPORT)
    best = max(leanings.values())
    # Rounded, so that a leaning too faint to mean anything does not settle a tie between cues.
    against = {intent: round(weight * math.log(best / max(share, 1e-9))) for intent, share in leanings.items()}
    return max((intent for intent in INTENTS if intent in against), key=lambda intent: found[intent] - against[intent])


def scores(text: str, earlier: bool = False) -> dict[str, float]:
    """The weight of evidence for each intent. These rank the intents of one message; they are not probabilities."""
    prose, pasted = _separate(text)
    found = dict.fromkeys(INTENTS, 0.0)
    headline, body = _read_form(prose, found)
    size = _size(headline) + _size(body)

    for intent, group in (("bug", cues.BUG), ("feature", cues.FEATURE), ("question", cues.QUESTION)):
        found[intent] += _weigh(group, headline, body)
    if re.search(r"\?|[吗呢么嘛]\W{0,5}$", headline):
        found["question"] += cues.FAIR
    elif "?" in body:
        found["question"] += cues.HINT * _BODY_SHARE
    if any(re.search(_FAULT, line) for line in pasted):
        found["bug"] += cues.FAIR

    stated = max(found.values())
    found["follow_up"] = _follow_up(headline, body, size, stated, earlier)
    if earlier and pasted and not size:
        found["follow_up"] += cues.STRONG
    if not size and not pasted:
        found["chatter"] = cues.FAIR
    elif size <= _SHORT and not pasted:
        found["chatter"] = _chatter(f"{headline} {body}", max(found.values()))
    if not any(found.values()):
        # Looking for an answer is the safest thing to do with the unknown: it neither dismisses nor files.
        found["question"] = cues.HINT
    return found


def _follow_up(headline: str, body: str, size: float, stated: float, earlier: bool) -> float:
    score = _weigh(cues.FOLLOW_UP, headline, body)
    if size <= _SHORT and re.search(_REFERENCE, headline):
        score += cues.DECISIVE
    if headline.strip(" !.") == "+1":
        score += cues.DECISIVE
    if earlier and not _weigh(cues.NEW_TOPIC, headline, body):
        continued = _weigh(cues.CONTINUATION, headline, body)
        score += continued
        if size and not stated and not continued:
            score += cues.HINT
    if size > 4 * _SHORT:
        # A long message is a report of its own, even when it mentions another.
        return score * _BODY_SHARE
    # A follow-up names the fault or wish that it follows, so those words count for it too.
    return score + stated if score >= cues.DECISIVE else score


def _chatter(text: str, rival: float) -> float:
    """Politeness around something else does not make it chatter, even when that something has no cue."""
    rest = text
    for _, english, han in cues.CHATTER:
        rest = re.sub(rf"(?a)\b(?:{english})\b|{han}", " ", rest)
    left = _size(re.sub(cues.SMALL_WORDS, " ", rest))
    if rest == text or left > (0 if rival > cues.HINT else _ASIDE):
        return 0.0
    # With nothing else said, the rival cues were part of the courtesy: "hello?", "thanks for the help".
    return _weigh(cues.CHATTER, text, "") + (0 if left else rival)


def _separate(text: str) -> tuple[list[str], list[str]]:
    """The lines that the person wrote, and the lines of code and logs that they pasted."""
    # A table, because Unicode normalisation takes quadratic time on a run of combining marks.
    narrow = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
    simplified = str.maketrans(cues.TRADITIONAL[::2], cues.TRADITIONAL[1::2], "'’")
    text = text.translate(narrow).translate(simplified).lower()
    text = re.sub(r"\[(表情包?|动画表情|贴纸|sticker|emoji)\]", " ", text)
    text = re.sub(r"<!--.*?(-->|\Z)", " ", text, flags=re.DOTALL)
    prose: list[str] = []
    pasted: list[str] = []
    log_line = re.compile(_LOG_LINE)
    for index, part in enumerate(text.split("```")):
        for raw in part.splitlines():
            if line := " ".join(raw.split())[:_BODY_LENGTH]:
                (pasted if index % 2 or log_line.match(line[:_HEADLINE_LENGTH]) else prose).append(line)
    return prose, pasted


def _read_form(lines: list[str], found: dict[str, float]) -> tuple[str, str]:
    """Count a title's tag and a form's headings into `found`; return the headline and the rest of the prose."""
    first, *rest = re.sub(r"^(@\S+\s)+", "", "\n".join(lines)[:_BODY_LENGTH]).split("\n")
    if rest and _size(first) <= _SLIGHT and _weigh(cues.CHATTER, first, ""):
        first = f"{first} {rest.pop(0)}"
    labels = re.sub(r"[#*_]|</?b>", "", "\n".join(line for line in rest if len(line) <= 80))
    declared = re.findall(r"(?m)^ ?(?:issue )?(?:type|类型)(?:: ?|\n)(.{1,24})$", labels)
    if tag := re.match(r"[\[【(]([^\]】)]{1,24})[\]】)]|([\w -]{1,20}):", first):
        declared.append(tag[1] or tag[2])
    for intent, pattern in cues.TAGS.items():
        if any(re.search(pattern, name) for name in declared):
            found[intent] += cues.DECISIVE
        elif labels and re.search(cues.FORMS[intent], labels, re.MULTILINE):
            found[intent] += cues.FAIR
    own = [line for line in rest if not re.match(r"#{1,6} |\*\*.*\*\*:?$|[-*] \[[ x]\]|\|", line)]
    return first[:_HEADLINE_LENGTH], re.sub(r"https?://\S+", " ", "\n".join([first[_HEADLINE_LENGTH:], *own]))


def _weigh(group: tuple[cues.Cue, ...], headline: str, body: str) -> float:
    """Each cue counts once, so that repeating a word adds nothing."""
    chinese = re.search(_HAN, headline + body)
    # "export: add PDF" opens with its verb as much as "add PDF" does.
    headline = re.sub(r"^(\[[^\]]{1,24}\]:?|【[^】]{1,24}】|[\w.-]{1,20}:) ?", "\\1\n", headline)
    total = further = 0.0
    for weight, english, han in group:
        # ASCII boundaries, because English words stand in Chinese sentences without spaces.
        patterns = [rf"(?a)\b(?:{english})\b", han] if chinese else [rf"(?a)\b(?:{english})\b"]
        if any(re.search(pattern, headline, re.MULTILINE) for pattern in patterns):
            total += weight
        elif any(re.search(pattern, body, re.MULTILINE) for pattern in patterns):
            further += weight
    # Any long text mentions trouble sooner or later, so the body counts for one decisive cue at most.
    return total + min(further, cues.DECISIVE) * _BODY_SHARE


def _size(text: str) -> float:
    han = len(re.findall(_HAN, text))
    return han / 2 + len(re.findall(r"\w+", re.sub(_HAN, " ", text)))
