"""The site generators whose addresses Chaos knows."""

from enum import StrEnum


class Generator(StrEnum):
    VITEPRESS = "vitepress"
    DOCUSAURUS = "docusaurus"
    MKDOCS = "mkdocs"
    HUGO = "hugo"
    SPHINX = "sphinx"
    FILES = "files"
    """No generator: each file is shown under its own name, as on GitHub."""
