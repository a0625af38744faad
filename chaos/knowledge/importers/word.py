"""A Word document, cut by its heading styles."""

import mammoth

from chaos.knowledge.importers.markdown import Document
from chaos.knowledge.importers.office import checked_package
from chaos.knowledge.importers.pages import markdown_of

_STYLES = [
    "p[style-name='Title'] => h1:fresh",
    # A table of contents would match every search and answer none.
    "p[style-name^='toc '] => !",
    *(f"p[style-name='标题 {level}'] => h{level}:fresh" for level in range(1, 7)),
]


def read_docx(data: bytes) -> Document:
    converted = mammoth.convert_to_html(
        checked_package(data, ".docx"),
        style_map="\n".join(_STYLES),
        include_embedded_style_map=False,
        convert_image=lambda image: [],
    )
    return Document(markdown_of(converted.value))
