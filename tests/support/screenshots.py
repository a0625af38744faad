"""Screenshots, drawn for the test. Pillow comes with the `ocr` extra."""

import base64
import json
import re
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

import pytest

needs_ocr = pytest.mark.skipif(not find_spec("rapidocr"), reason="the ocr extra is not installed")

CHINESE = Path(__file__).parents[1] / "data" / "export-error.png"
"""Drawn by `screenshot` with WenQuanYi Micro Hei: a menu, 导出失败：表格为空，无法写入文件, and a ValueError."""


def sent_pictures(model):
    """Those in the first request that the stand-in for a model got."""
    return [
        base64.b64decode(data) for data in re.findall(r'"data:image/\w+;base64,(.*?)"', json.dumps(model.requests[0]))
    ]


def unpainted(text):
    """For `Recogniser.read`, where no line is to be painted over."""
    return []


def screenshot(text, font=None, size=16, dark=False, kind="PNG"):
    """`font` is a file. Pillow's own has no Chinese."""
    from PIL import Image, ImageDraw, ImageFont

    face = ImageFont.truetype(font, size) if font else ImageFont.load_default(size)
    style = {"font": face, "spacing": size // 3}
    _, _, width, height = ImageDraw.Draw(Image.new("RGB", (1, 1))).multiline_textbbox((0, 0), text, **style)
    picture = Image.new("RGB", (int(width) + 16, int(height) + 16), "#1e1e1e" if dark else "white")
    ImageDraw.Draw(picture).multiline_text((8, 8), text, fill="#cccccc" if dark else "black", **style)
    picture.save(saved := BytesIO(), kind, quality=60)
    return saved.getvalue()
