"""A message's content, of any type, as text and a list of files. Events and fetched messages share this shape."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from chaos.domain.bounded_json import parse_json
from chaos.domain.messages import Unfetched
from chaos.domain.text import mention_of

FORWARD = "merge_forward"

_UNFETCHED: dict[str, Unfetched] = {"audio": "voice", "media": "video"}
_MENTION = re.compile(r"""@_user_\d+|@_all\b|<at (?:user_)?id=["']?([@\w-]+)["']?>[^<]{0,100}</at>""", re.ASCII)
_IMAGE = re.compile(r"!\[[^\]\n]{0,200}\]\((img_[\w-]+)\)")


class Mention(BaseModel):
    key: str = ""
    name: str | None = None
    # An event nests the id, and a fetched message does not. @all has none.
    id: Any = Field("", validation_alias=AliasChoices(AliasPath("id", "open_id"), "id"))
    app_id: Any = Field("", validation_alias=AliasPath("id", "app_id"))

    @property
    def ids(self) -> set[str]:
        return {each for each in (self.id, self.app_id) if each and isinstance(each, str)}


@dataclass(frozen=True)
class File:
    name: str
    type: Literal["image", "file"]
    key: str
    """Empty for what is not worth fetching, such as a video."""
    unfetched: Unfetched | None = None


@dataclass(frozen=True)
class Content:
    text: str
    files: tuple[File, ...] = ()


def mentions_bot(mentions: Sequence[Mention], bot: Set[str]) -> bool:
    """`bot` holds its open_id and its app id. A mention may carry either."""
    return any(mention.ids & bot for mention in mentions)


def read_content(kind: str, raw: str, mentions: Sequence[Mention], bot: Set[str]) -> Content:
    """Raises ValueError when `raw` is not what its type promises."""
    if kind in (FORWARD, "sticker"):
        return Content("")
    try:
        content = _read(kind, parse_json(raw))
        return Content(_with_names(content.text, mentions, bot).strip(), content.files)
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise ValueError("the content does not fit its type") from None


def _read(kind: str, body: Any) -> Content:
    match kind:
        case "text":
            return Content(body["text"])
        case "post":
            return _post(body)
        case "image":
            return Content("", (_image(body["image_key"]),))
        case "file":
            return Content("", (_file(body),))
        case "interactive":
            return Content("\n".join(_card_texts(body)))
    return Content("", (File(str(body.get("file_name") or kind), "file", "", _UNFETCHED.get(kind, "unsupported")),))


def _image(key: object) -> File:
    return File("image", "image", str(key))


def _file(body: Any) -> File:
    return File(str(body.get("file_name") or "file"), "file", str(body["file_key"]))


def _post(body: Any) -> Content:
    post = body
    if not {"content", "content_v2"} & body.keys():
        post = next((wrapped for wrapped in body.values() if isinstance(wrapped, dict)), body)
    files: list[File] = []
    rows = post.get("content_v2") or post.get("content") or []
    lines = ["".join(_node(node, files) for node in row) for row in rows]
    files += map(_file, post.get("files") or body.get("files") or [])
    return Content("\n".join([post.get("title") or "", *lines]), tuple(dict.fromkeys(files)))


def _node(node: Any, files: list[File]) -> str:
    text: str = node.get("text") or ""
    match node.get("tag"):
        case "a":
            href = node.get("href") or text
            return f"{text} ({href})" if text and text != href else href
        case "at":
            who = node.get("user_id") or ""
            return who if who.startswith("@_") else f'<at user_id="{who or "all"}"></at>'
        case "code_block":
            return f"\n```{(node.get('language') or '').lower()}\n{text.rstrip()}\n```\n"
        case "hr":
            return "---"
        case "md":
            files += map(_image, _IMAGE.findall(text))
            return _IMAGE.sub("", text)
        case "img":
            files.append(_image(node["image_key"]))
        case "file":
            files.append(_file(node))
        case "media":
            files.append(File(str(node.get("file_name") or "video"), "file", "", "video"))
    return text


def _card_texts(part: Any) -> Iterator[str]:
    if isinstance(part, list):
        for child in part:
            yield from _card_texts(child)
    elif isinstance(part, dict) and part.get("tag") != "button":
        for name, child in part.items():
            if isinstance(child, str) and name in ("title", "content", "text"):
                yield child
            elif name != "config":
                yield from _card_texts(child)


def _with_names(text: str, mentions: Sequence[Mention], bot: Set[str]) -> str:
    """In one pass: `@_user_1` begins `@_user_10`, and a name may look like a key."""
    names = dict.fromkeys(("@_all", "all"), "@all")
    for mention in mentions:
        name = "" if mentions_bot([mention], bot) else mention_of(mention.name or "someone")
        names |= {handle: name for handle in (mention.key, *mention.ids) if handle != "@_all"}

    def named(match: re.Match[str]) -> str:
        name = names.get(match[1] or match[0], match[0])
        return f"{name} " if name and text[match.end() : match.end() + 1].strip() else name

    return _MENTION.sub(named, text)
