"""The ways of publishing a folder that Chaos knows. `generators.py` has a row for each."""

from enum import StrEnum


class Generator(StrEnum):
    PLAIN = "plain"
    VITEPRESS = "vitepress"
    VUEPRESS = "vuepress"
    DOCUSAURUS = "docusaurus"
    MKDOCS = "mkdocs"
    HUGO = "hugo"
    SPHINX = "sphinx"
    DOCSIFY = "docsify"
    WIKI = "wiki"
    FILES = "files"
