"""Where each generator puts a page: its path below the folder's address, or with `/` first below the site's."""

import posixpath
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from chaos.knowledge.importers.web.links.generators import Conventions
from chaos.knowledge.importers.web.links.names import Generator

# Not the start of a date or a version, such as 2024-03 or 1.2.
_NUMBER_PREFIX = re.compile(r"^(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s])")
_LANGUAGE = re.compile(r"(.+)\.((?:zh|en|ja|ko|fr|de|es|pt|ru)(?:[-_][A-Za-z]{2,4})?)")
_INDEX = ("index", "readme")

Fields = Mapping[str, str]


def route(page: PurePosixPath, fields: Fields, conventions: Conventions) -> str | None:
    """None for a page that is not published."""
    folders, name = list(page.parent.parts), page.stem
    match conventions.generator:
        case Generator.FILES:
            return page.as_posix()
        case Generator.SPHINX:
            return _joined(folders, f"{name}.html")
        case Generator.VITEPRESS:
            suffix = "" if conventions.sets(r"cleanUrls\W+true") else ".html"
            return _joined(folders, "" if name == "index" else name + suffix)
        case Generator.MKDOCS:
            suffix = ".html" if conventions.sets(r"use_directory_urls\W+(?:false|no)") else "/"
            return _joined(folders, "" if name in ("index", "README") else name + suffix)
    if fields.get("draft", "").lower() == "true":
        return None
    if conventions.generator == Generator.HUGO:
        return _hugo(folders, name, fields, conventions)
    if conventions.generator == Generator.DOCUSAURUS:
        return _docusaurus(folders, name, fields, conventions)
    if stated := fields.get("permalink") or fields.get("url"):
        return stated
    return _without_numbers(folders, name, fields.get("slug", ""), name.lower() in _INDEX)


def _docusaurus(folders: list[str], name: str, fields: Fields, conventions: Conventions) -> str | None:
    if any(part.startswith("_") for part in (*folders, name)):
        return None  # A partial, which other pages include.
    is_index = name.lower() in (*_INDEX, *(folder.lower() for folder in folders[-1:]))
    last = fields.get("slug") or ("" if is_index else fields.get("id", ""))
    if fields.get("parse_number_prefixes", "").lower() == "false" or conventions.sets(r"numberPrefixParser\W+false"):
        path = last if last.startswith("/") else _joined(folders, last or ("" if is_index else name))
    else:
        path = _without_numbers(folders, name, last, is_index)
    if conventions.sets(r"trailingSlash\W+true"):
        return path and f"{path.rstrip('/')}/"
    return path.rstrip("/") or path if conventions.sets(r"trailingSlash\W+false") else path


def _without_numbers(folders: list[str], name: str, slug: str, is_index: bool) -> str:
    if slug.startswith("/"):
        return slug
    last = slug or ("" if is_index else _NUMBER_PREFIX.sub("", name))
    return _joined([_NUMBER_PREFIX.sub("", folder) for folder in folders], last)


def _hugo(folders: list[str], name: str, fields: Fields, conventions: Conventions) -> str:
    if url := fields.get("url"):
        return url if "://" in url else f"/{url.strip('/')}{'' if '.' in posixpath.basename(url) else '/'}"
    language = ""
    if translated := _LANGUAGE.fullmatch(name):
        name, language = translated[1], translated[2].lower()
        stated = re.search(r"(?i)defaultContentLanguage\b\W+([\w-]+)", conventions.configuration)
        language = "" if language == (stated[1].lower() if stated else "en") else language
    parts = folders if name in ("index", "_index") else [*folders, name]
    if fields.get("slug") and name != "_index":
        parts = [*parts[:-1], fields["slug"].strip("/")]
    path = "".join(re.sub(r"[^\w./#+~@-]", "", re.sub(r"\s+", "-", part)) + "/" for part in parts)
    path = path if conventions.sets(r"disablePathToLower\W+true") else path.lower()
    if path and name != "_index" and conventions.sets(r"uglyURLs\W+true"):
        path = f"{path[:-1]}.html"
    return f"{language}/{path}" if language else path


def _joined(folders: list[str], last: str) -> str:
    return "".join(f"{folder}/" for folder in folders) + last
