"""A repository's issue forms: which one suits a report, and what each of its fields asks for."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from chaos.domain.errors import ChaosError
from chaos.domain.text import Language, decode, language_of
from chaos.domain.verdict import Intent
from chaos.knowledge.code.source import read_file

log = logging.getLogger(__name__)

FOLDER = ".github/ISSUE_TEMPLATE"

_PURPOSE = {
    "bug": r"(?<![a-z])bug|defect|crash|缺陷|故障|错误|报错|问题(?:反馈|报告)|(?:反馈|报告)问题",
    "feature": r"feature|enhancement|proposal|suggestion|\bidea|功能(?!异常)|建议|需求|特性",
}
_OTHER_PURPOSE = r"(?<![a-z])doc(?:s|umentation)?(?![a-z])|security|vulnerab|文档|安全"
# The first match wins. A field with no topic asks for something that a report does not hold.
_TOPICS = (
    ("", r"alternativ|workaround|possible (?:fix|solution)|contact|e-?mail|\blink\b|\burl\b|替代|备选|联系|链接"),
    ("", r"how often|frequency|reproducib|willing|last work|previous|regression|频率|概率|愿意"),
    ("related", r"related issue|similar issue|相关 ?issue"),
    ("steps", r"\bsteps?\b|\brepro|步骤|复现|重现"),
    ("description", r"what happened|发生了什么"),
    ("expected", r"expect|solution|desired|propos|期望|预期|期待|方案"),
    ("system", r"\bos\b|operating|\bsystem\b(?! (?:logs?|prompt))|platform(?! adapter)|environment(?! var)"),
    ("system", r"操作系统|系统(?!日志|提示)|环境(?!变量)|^平台|运行平台"),
    ("", r"python|node|\bnpm\b|\bjava\b|\bjdk\b|browser|docker|model|plugin|浏览器|模型|插件"),
    ("version", r"version|版本"),
    ("", r"\blogs?\b|screenshot|日志|截图"),
    ("context", r"additional|anything else|\bother\b|context|补充|其[他它]|附加|额外"),
    ("problem", r"actual|current|problem|motivation|use case|\bwhy\b|实际|现象|场景|动机|背景|痛点"),
    ("description", r"descri|summary|details|\bbug\b|feature|描述|概述|简述|详情|问题|功能|需求"),
)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)", re.DOTALL)
_HEADING = re.compile(r"^(?:#{1,4} (.+)|\*\*([^*\n]+)\*\*[:： ]*)$", re.MULTILINE)


@dataclass(frozen=True)
class Field:
    label: str
    topic: str = ""
    boxes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Form:
    name: str
    """The file's name and the form's own."""
    title: str
    labels: tuple[str, ...]
    fields: tuple[Field, ...]

    @property
    def language(self) -> Language:
        return language_of(" ".join(field.label for field in self.fields))


def form_for(snapshot: Path, intent: Intent, language: Language) -> Form | None:
    """The form meant for the intent, in the reporter's language if there is a choice, and the most general one."""
    suitable = [form for form in _forms(snapshot) if _serves(form, intent)]
    return min(suitable, key=lambda form: (form.language != language, len(form.name)), default=None)


def _serves(form: Form, intent: Intent) -> bool:
    if re.search(_OTHER_PURPOSE, form.name, re.IGNORECASE):
        return False
    for clue in (form.name, " ".join([form.title, *form.labels])):
        if purposes := [name for name, pattern in _PURPOSE.items() if re.search(pattern, clue, re.IGNORECASE)]:
            return purposes[0] == intent
    return False


def _forms(snapshot: Path) -> Iterator[Form]:
    for file in sorted((snapshot / FOLDER).glob("*")):
        if file.suffix not in (".yml", ".yaml", ".md") or file.stem.lower() in ("config", "readme"):
            continue
        try:
            text = decode(read_file(snapshot, f"{FOLDER}/{file.name}"), file.name)
            yield _template(file.stem, text) if file.suffix == ".md" else _form(file.stem, text)
        except (ChaosError, OSError, RecursionError, ValueError, OverflowError, yaml.YAMLError) as error:
            log.warning("The issue form %s/%s is broken, and is not used: %s", FOLDER, file.name, error)


def _form(stem: str, text: str) -> Form:
    head = _expect(yaml.load(text, yaml.BaseLoader), dict, "the file")
    elements = (_expect(element, dict, "an element") for element in _expect(head.get("body"), list, "body"))
    return _assemble(stem, head, [_field(element) for element in elements if element.get("type") != "markdown"])


def _field(element: dict[str, Any]) -> Field:
    attributes = _expect(element.get("attributes"), dict, "attributes")
    label = _expect(attributes.get("label"), str, "a label")
    if element.get("type") == "checkboxes":
        options = (_expect(option, dict, "an option") for option in _expect(attributes.get("options"), list, "options"))
        return Field(label, boxes=tuple(_expect(option.get("label"), str, "a label") for option in options))
    topic = _topic(label, _expect(element.get("id", ""), str, "an id").replace("_", " "))
    fits = element.get("type") == "textarea" or topic in ("version", "system")
    return Field(label, topic if fits or (element.get("type"), topic) == ("input", "expected") else "")


def _template(stem: str, text: str) -> Form:
    front = _FRONT_MATTER.match(text)
    head = _expect(yaml.load(front[1], yaml.BaseLoader), dict, "the front matter") if front else {}
    body = re.sub(r"<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)", "", text[front.end() if front else 0 :], flags=re.DOTALL)
    labels = [(heading or bold).strip("*:： ") for heading, bold in _HEADING.findall(body)]
    return _assemble(stem, head, [Field(label, _topic(label)) for label in labels])


def _assemble(stem: str, head: dict[str, Any], fields: list[Field]) -> Form:
    labels = head.get("labels", [])
    labels = labels.split(",") if isinstance(labels, str) else _expect(labels, list, "labels")
    # "[Bug] <title>": what stands in angle brackets is for the reporter to replace.
    title = re.sub(r"<[^<>]*>", "", _expect(head.get("title", ""), str, "title"))
    return Form(
        f"{stem} {_expect(head.get('name', ''), str, 'name')}",
        title.strip(),
        tuple(_expect(label, str, "a label").strip() for label in labels),
        tuple(fields),
    )


def _topic(*clues: str) -> str:
    flags = re.ASCII | re.IGNORECASE
    return next((topic for clue in clues for topic, pattern in _TOPICS if re.search(pattern, clue, flags)), "")


def _expect(value: object, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        wanted: dict[type, str] = {dict: "a mapping", list: "a list", str: "text"}
        raise ChaosError(f"{name} must be {wanted[kind]}.")
    return value
