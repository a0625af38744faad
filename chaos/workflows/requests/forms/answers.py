"""Find the answers to an issue form's questions that a person gave in so many words. No I/O.

An answer is the person's own words, or one of a dropdown's options. What a sentence means is for a model to say, and
what no rule places stays in the report's quotes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from chaos.agent.phrases import is_asking, lists_steps, system_in
from chaos.domain.logs import log_in
from chaos.domain.verdict import Answer
from chaos.knowledge.tracker.fields import Question, parts_of, squeezed
from chaos.knowledge.tracker.forms import Form
from chaos.workflows.requests.forms.options import chosen, is_common, loosely, mentioned, named_by

PROSE_CHARACTERS = 2_000
MOST_CLAUSES = 40

_ALSO_CALLED = {
    "steps": ("复现步骤", "步骤", "steps to reproduce", "steps"),
    "expected": ("期望结果", "期望", "预期", "expected"),
    "version": ("版本号", "版本", "version"),
    "system": ("操作系统", "系统", "os", "system"),
    "deployment": ("部署方式", "安装方式", "部署", "deployment"),
    "log": ("日志", "报错", "logs", "log"),
}
_VERSIONS = ("version", "other_version")
_IN_SENTENCES = ("steps", "expected", "log", "problem", "context", "environment", "aside", "subject", "description")
_NUMBER = r"[vV]?\d+(?:\.\d+)+(?:[-+]?[A-Za-z0-9]+(?:\.\d+)*)*"
_NAMED_VERSION = re.compile(
    rf"(?i)(?<![a-z])([a-z][a-z.-]{{0,30}}?)[ 的]{{0,2}}(?:版本号?|version)?(?: is|[ :：=是为用的]){{0,5}}({_NUMBER})"
)
_LINK = r"[ ?？]*(?:(?P<colon>[是为]?[:：=]|如下[:：]?)|(?P<verb>使?用的是?|是(?!不是|否)|为|(?:is|are)\b))?\s*"
_CLAUSE_END = re.compile(r"[，,。；;！!\n]|\.(?: |$)| and ")
_A_NAME = r"[A-Za-z][A-Za-z0-9_.+-]*(?: [A-Za-z0-9_.+-]+){0,2}"
_FILLER = re.compile(
    r"(?i)\b(?:i|m|am|we|us(?:e|ing)|it|s|is|are|my|the|a|on|in|with|via|and|run(?:ning)?|deployed|installed|version"
    r"|here|sorry|actually)\b|版本号?|如下|通过|说错了|其实|改成|[的了是使用在我们这边上和也就为啊呢吧哦嗯装跑]",
    re.ASCII,
)
_UNKNOWN = re.compile(r"(?i)没有?|不知道|不清楚|找不到|\b(?:no|none|(?:don.t|do not) (?:know|have))\b")


def answers_in(text: str, form: Form, asked: Sequence[Question] = ()) -> list[Answer]:
    """`asked` are the questions that the person has been asked, and may answer without naming them."""
    log = log_in(text)
    prose = (text.replace(log, "\n") if log else text)[:PROSE_CHARACTERS]
    labelled = dict(_labelled(prose, form, asked))
    found = {question: value for question, value in labelled.items() if value}
    if log and (question := log_question(form, asked, [each for each in labelled if each not in found])):
        found[question] = log
    for question, value in _unlabelled(prose, form):
        if value and question not in labelled:
            found.setdefault(question, value)
    found |= _bare(prose, found, [each for each in asked if each not in (*found, *labelled)])
    return [Answer(question.name, value) for question, value in found.items()]


def log_question(form: Form, asked: Sequence[Question], named: Sequence[Question] = ()) -> Question | None:
    """The field for a log: the one that the person named, was asked for, or the form has first."""
    logs = [each for each in (*named, *asked, *form.questions) if each.topic == "log"]
    return next(iter(logs or [each for each in asked if each.topic == "context"]), None)


def from_facts(form: Form, version: str, system: str) -> list[Answer]:
    """A report's version and system, as answers. Docker counts as a system only where nothing asks for it."""
    is_docker = system.casefold().startswith("docker") and form.about("deployment")
    given = [(form.about("version"), version), (form.about("deployment" if is_docker else "system"), system)]
    values = [(each, chosen(each, value) if each.options else value) for each, value in given if each]
    return [Answer(each.name, value) for each, value in values if value]


def says_no_more(text: str, answers: Iterable[Answer]) -> bool:
    """Whether a text has no word but those of the answers, their questions' names, and the small words between."""
    known = {word for each in answers for word in _words(f"{each.question} {each.text}")}
    return set(_words(_FILLER.sub(" ", text))) <= known


def is_reply(text: str, answers: Sequence[Answer], asked: Sequence[Question]) -> bool:
    """Whether a message answers the form. A new report may name Docker too, but not in a clause of its own."""
    wanted = {each.name: each for each in asked}
    given = [wanted[each.question] for each in answers if each.question in wanted]
    if log := log_in(text):
        # A log that nobody asked for is a new report when it comes with words of its own.
        is_bare = says_no_more(text.replace(log, " "), [Answer(each.question, "日志 log") for each in answers])
        if any(each.topic in ("log", "context") for each in given) or (answers and is_bare):
            return True
    # A new report is told in steps and expectations as well.
    told = {each.name for each in asked if _takes_sentences(each)}
    short = [each for each in answers if each.question not in told and "\n" not in each.text and not each.text[200:]]
    values = {each.text for each in short}
    versions = [Answer(*pair) for pair in _NAMED_VERSION.findall(text[:PROSE_CHARACTERS]) if pair[1] in values]
    known = [*short, *versions, *(Answer(" ".join(_names(each)), system_in(text[:PROSE_CHARACTERS])) for each in asked)]
    clauses = [_UNKNOWN.sub(" ", each) for each in _clauses(text[:PROSE_CHARACTERS]) if not is_asking(each)]
    spent = [says_no_more(clause, known) for clause in clauses if not says_no_more(clause, ())]
    is_labelled = any(re.match(rf"\W*{loosely(name)} ?[是为]?[:：]", text) for each in asked for name in _names(each))
    return is_labelled or (any(spent) if given else bool(spent) and all(spent))


def _labelled(text: str, form: Form, asked: Sequence[Question]) -> Iterator[tuple[Question, str]]:
    """As in "部署方式：docker" and "the adapter is OneBot v11". An answer ends where the next one starts."""
    owners = {squeezed(name): (name, each) for each in (*form.questions[::-1], *asked) for name in _names(each)}
    owners |= {squeezed(each.name): (each.name, each) for each in form.questions}
    names = "|".join(loosely(owners[name][0]) for name in sorted(owners, key=len, reverse=True))
    matches = re.finditer(f"(?P<name>{names or '(?!)'}){_LINK}", text)
    named = [(match, owners[name][1]) for match in matches if (name := squeezed(match["name"])) in owners]
    labels = [(match, question) for match, question in named if _is_label(match, question, asked)]
    for (match, question), end in zip(labels, [*(each.start() for each, _ in labels[1:]), len(text)], strict=False):
        value = text[match.end() : end].strip(" \n，,；;、")
        if not _takes_sentences(question):
            value = _CLAUSE_END.split(value)[0].strip().removesuffix("的")
        if question.topic in _VERSIONS and (number := re.match(_NUMBER, value)):
            value = number[0]
        yield question, chosen(question, value) if question.options else value


def _is_label(match: re.Match[str], question: Question, asked: Sequence[Question]) -> bool:
    """In "适配器是不是坏了" a field's name is only a word."""
    value = _CLAUSE_END.split(match.string[match.end() :])[0]
    before = _CLAUSE_END.split(match.string[: match.start()])[-1]
    is_any_version = question.topic == "version" and match["name"].casefold() in _ALSO_CALLED["version"]
    if is_any_version and re.search(r"[A-Za-z] *$", _FILLER.sub("", before)):  # It may be another program's.
        return False
    if match["colon"] or (question.options and chosen(question, value)):
        return True
    if question.topic in _VERSIONS and re.match(r"[vV]?\d", value):
        return True
    return bool(match["verb"]) and question in asked and not (_takes_sentences(question) or is_asking(value))


def _unlabelled(text: str, form: Form) -> Iterator[tuple[Question, str]]:
    """A version after its program's name, a dropdown's option, and an operating system."""
    for word, number in _NAMED_VERSION.findall(text):
        if question := _version_of(squeezed(word), form):
            yield question, chosen(question, number) if question.options else number
    for question in form.questions:
        if question.options:
            yield question, mentioned(question, text)
        elif question.topic == "system":
            yield question, system_in(re.sub("(?i)docker", "", text))


def _version_of(word: str, form: Form) -> Question | None:
    """The question for the version of a program that is named in full, or by the start of its name."""
    versions = [each for each in form.questions if each.topic in _VERSIONS and each.subject]
    named = [each for each in versions if word[1:] and (each.subject.startswith(word) or word.startswith(each.subject))]
    return named[0] if len(named) == 1 else form.about("version") if word == squeezed(form.product) else None


def _bare(text: str, found: dict[Question, str], asked: Sequence[Question]) -> dict[Question, str]:
    """The answers in a message of nothing but values. Each must fit just one of the questions that were asked."""
    if lists_steps(text):
        return {each: text.strip() for each in asked if each.topic == "steps" and not found}
    answers, bare = [Answer(question.name, value) for question, value in found.items()], {}
    for clause in _clauses(text):
        value = _FILLER.sub(" ", clause).strip()
        if says_no_more(clause, answers) or value == system_in(value) or any(each in clause for each in found.values()):
            continue
        if len(fitting := _fitting(value, asked)) != 1 or fitting[0] in bare:
            return {}
        bare[fitting[0]] = named_by(fitting[0], value) or value
    return bare


def _fitting(value: str, asked: Sequence[Question]) -> list[Question]:
    """The questions that take a value of this shape: one of their options, a version or a name."""
    if dropdowns := [each for each in asked if named_by(each, value)]:
        return [] if is_common(value) and asked[1:] else dropdowns
    free = [each for each in asked if not each.options]
    if re.fullmatch(_NUMBER, value):
        return [each for each in free if each.topic == "version"] or [each for each in free if each.topic in _VERSIONS]
    # A few English words are as likely a remark, and so is one word where the form is in English.
    is_remark = value[1:].islower() and (" " in value or all(each.name.isascii() for each in asked))
    is_name = re.fullmatch(_A_NAME, value) and not is_remark
    return [each for each in free if is_name and each.topic in ("", "component", "deployment")]


def _names(question: Question) -> list[str]:
    """A long name has short ones too: "适配器" for "使用的消息平台适配器"."""
    names = [re.sub(r"(?i)^(?:[你您]?所?使?用的|[你您]的|your )", "", part) for part in parts_of(question.name)]
    ends = [re.split(r" |(?=...$)", name)[-1] if not name.isascii() else name.split()[-1] for name in names if name]
    return [*names, *(ends if question.topic == "component" else ()), *_ALSO_CALLED.get(question.topic, ())]


def _takes_sentences(question: Question) -> bool:
    return question.is_long and question.topic in _IN_SENTENCES


def _clauses(text: str) -> list[str]:
    return list(filter(None, map(str.strip, _CLAUSE_END.split(text))))[:MOST_CLAUSES]


def _words(text: str) -> list[str]:
    return re.findall(r"\d+(?:\.\d+)*|[a-z]+|[^\W\d_]", re.sub(r"\bv(?=\d)", "", text.casefold(), flags=re.ASCII))
