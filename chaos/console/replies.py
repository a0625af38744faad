"""A reply as its chat shows it. Nobody's text may become markup that acts."""

from markdown_it import MarkdownIt
from markupsafe import Markup

from chaos.platforms.plain_text import plain


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.startswith(("https://", "http://"))


_MARKDOWN = _Markdown("commonmark", {"html": False, "breaks": True}).disable("image").enable("table")


def as_shown(text: str, shows_markdown: bool = True, is_draft: bool = False) -> Markup:
    """A draft is plain text everywhere, and so is all that QQ gets."""
    if is_draft or not shows_markdown:
        return Markup('<p class="text">{}</p>').format(text if is_draft else plain(text))
    return Markup('<div class="rich">{}</div>').format(Markup(_MARKDOWN.render(text)))
