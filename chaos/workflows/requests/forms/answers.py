"""Find the answers to an issue form's questions in what a person wrote, by rule. No I/O.

An answer is the person's own words, or one of a dropdown's options. What no rule places stays in the report's quotes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from chaos.agent.phrases import is_asking, system_in
from chaos.domain.logs import log_in
from chaos.domain.verdict import Answer
from chaos.knowledge.tracker.fields import Question, parts_of, squeezed
from chaos.knowledge.tracker.forms import Form
from chaos.workflows.requests.forms.missing import gives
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
_IN_SENTENCES = ("steps", "expected", "log", "problem", "context", "environment")
_NUMBER = r"[vV]?\d+(?:\.\d+)+(?:[-+]?[A-Za-z0-9]+(?:\.\d+)*)*"
_NAMED_VERSION = re.compile(
    rf"(?i)(?<![a-z])([a-z][a-z.-]{{0,30}}?)[ 的]{{0,2}}(?:版本号?|version)?(?: is|[ :：=是为用的]){{0,5}}({_NUMBER})"
)
_LINK = r"[ ?？]*(?:(?P<colon>[:：=]|如下[:：]?)|(?P<verb>使?用的是?|是(?!不是|否)|为|(?:is|are)\b))?\s*"
_CLAUSE_END = re.compile(r"[，,。；;！!\n]|\.(?: |$)| and ")
_A_NAME = r"[A-Za-z][A-Za-z0-9_.+-]*(?: [A-Za-z0-9_.+-]+){0,2}"
_DEPLOYED = re.compile(
    rf"(?:{_NUMBER} )?(?:我们?)?(?:是|使?用的?|通过|在)* ?([\w .+-]{{2,20}}?) ?上?(?:部署|安装)的?"
    rf"|(?i:.*(?:deployed|installed) (?:it )?(?:with|via|from|using) )({_A_NAME})"
)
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
    for question, value in _unlabelled(prose, form, asked):
        if value and question not in labelled:
            found.setdefault(question, value)
    found |= _by_elimination(prose, found, [each for each in asked if each not in (*found, *labelled)], form)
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
    is_labelled = any(re.match(rf"\W*{loosely(name)} ?[:：]", text) for each in asked for name in _names(each))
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
    """In "适配器是不是坏了" and "the adapter is broken" a field's name is only a word."""
    value = _CLAUSE_END.split(match.string[match.end() :])[0]
    before = _CLAUSE_END.split(match.string[: match.start()])[-1]
    is_any_version = question.topic == "version" and match["name"].casefold() in _ALSO_CALLED["version"]
    if is_any_version and re.search(r"[A-Za-z] *$", _FILLER.sub("", before)):  # It may be another program's.
        return False
    if match["colon"] or (question.options and chosen(question, value)):
        return True
    if question.topic in _VERSIONS:
        return bool(re.match(r"[vV]?\d", value) or (match["verb"] and question in asked and not is_asking(value)))
    if _takes_sentences(question):
        return question in asked and bool(match["verb"]) and not _words(_FILLER.sub("", before))
    is_a_name = re.fullmatch(f"{_A_NAME} ?的?", value) and (not match[0].isascii() or not value.islower())
    return bool(is_a_name or (match["verb"] and question in asked and not is_asking(value)))


def _unlabelled(text: str, form: Form, asked: Sequence[Question]) -> Iterator[tuple[Question, str]]:
    for word, number in _NAMED_VERSION.findall(text):
        if question := _version_of(squeezed(word), form):
            yield question, chosen(question, number) if question.options else number
    clauses = _clauses(text)
    for question in form.questions:
        if question.options:
            yield question, mentioned(question, text)
            bare = {named_by(question, _FILLER.sub(" ", each).strip()) for each in clauses if question in asked} - {""}
            yield from (
                (question, each) for each in bare if len(bare) == 1 and (len(asked) == 1 or not is_common(each))
            )
        elif question.topic == "version":
            leading = (re.match(f"(?=[vV])({_NUMBER}) ", clause) for clause in clauses)
            yield from ((question, match[1]) for match in leading if match)
        elif question.topic == "system":
            yield question, system_in(re.sub("(?i)docker", "", text))
        elif question.topic == "deployment":
            yield question, _deployment(clauses)
        elif question.topic == "steps" and question in asked:
            yield question, _steps(text)
        elif question.topic == "expected" and question in asked:
            yield question, next((clause for clause in clauses if gives("expected", clause)), "")


def _version_of(word: str, form: Form) -> Question | None:
    """The question for the version of a program that is named in full, or by the start of its name."""
    versions = [each for each in form.questions if each.topic in _VERSIONS and each.subject]
    named = [each for each in versions if word[1:] and (each.subject.startswith(word) or word.startswith(each.subject))]
    return named[0] if len(named) == 1 else form.about("version") if word == squeezed(form.product) else None


def _steps(text: str) -> str:
    """A numbered list, or else a sentence that tells what was done, without what was expected of it."""
    listed = re.search(r"(?ms)(?:^|(?<=[，。；：,;] )|(?<=[，。；：]))1[.)、](?!\d).*?(?=\n(?!\d)|\Z)", text)
    steps = listed[0] if listed else next((each for each in re.split("[。\n]", text) if gives("steps", each)), "")
    wish = next((clause for clause in _clauses(steps)[1:] if gives("expected", clause)), None)
    return steps.partition(wish)[0].rstrip(" ，,。；;\n") if wish else steps


def _deployment(clauses: Sequence[str]) -> str:
    found = (_DEPLOYED.fullmatch(clause) for clause in clauses if not re.search("[不没]|怎么|如何|重新|无法", clause))
    return next((match[1] or match[2] for match in found if match), "")


def _by_elimination(text: str, found: dict[Question, str], left: Sequence[Question], form: Form) -> dict[Question, str]:
    """In a message that says nothing else, a bare number or name answers the one question that is left for it."""
    answers = [Answer(question.name, value) for question, value in found.items()]
    unused = (each for each in _clauses(text) if not any(value in each for value in found.values()))
    rest = [_FILLER.sub(" ", clause).strip() for clause in unused if not says_no_more(clause, answers)]
    rest = [each for each in rest if each != system_in(each)]
    numbers = [each for each in rest if re.fullmatch(_NUMBER, each)]
    names = [each for each in rest if re.fullmatch(_A_NAME, each) and each not in numbers]
    # A few English words alone are as likely a remark.
    is_remark = not found and any((" " in each or form.language == "en") and each[1:].islower() for each in names)
    if is_remark or len(numbers) + len(names) < len(rest):
        return {}
    versions = [each for each in left if each.topic == "version"] or [q for q in left if q.topic in _VERSIONS]
    named = [each for each in left if each.topic in ("", "component", "deployment") and not each.options]
    pairs = [(versions, numbers), (named, names)]
    return {ones[0]: values[0] for ones, values in pairs if len(ones) == len(values) == 1 and not ones[0].options}


def _names(question: Question) -> list[str]:
    """A long name has short ones too: "适配器" for "使用的消息平台适配器"."""
    names = [re.sub(r"(?i)^(?:[你您]?所?使?用的|[你您]的|your )", "", part) for part in parts_of(question.name)]
    ends = [re.split(r" |(?=...$)", name)[-1] if not name.isascii() else name.split()[-1] for name in names if name]
    return [*names, *(ends if question.topic == "component" else ()), *_ALSO_CALLED.get(question.topic, ())]


def _takes_sentences(question: Question) -> bool:
    return question.is_long and question.topic in (*_IN_SENTENCES, "aside", "subject", "description")


def _clauses(text: str) -> list[str]:
    return list(filter(None, map(str.strip, _CLAUSE_END.split(text))))[:MOST_CLAUSES]


def _words(text: str) -> list[str]:
    return re.findall(r"\d+(?:\.\d+)*|[a-z]+|[^\W\d_]", re.sub(r"\bv(?=\d)", "", text.casefold(), flags=re.ASCII))
