"""RapidOCR at work. Only its own process imports this, with OpenCV, onnxruntime and the decoders of pictures."""

import base64
import math
from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import rapidocr
from PIL import Image, ImageDraw, ImageOps
from rapidocr.utils.process_img import get_rotate_crop_image

from chaos.services.recognition.layout import Box, around, rows_of

MAX_PIXELS = 64_000_000
MAX_SIDE = 30_000
READ_PIXELS = 9_000_000
"""A 4K screen is read at its own size. The limit is on the area, so that a long screenshot stays legible."""
DETECTION_PIXELS = 4_000_000
"""Finding the lines needs less detail than reading them."""
LEAST_CONFIDENCE = 0.5

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_MARGIN = 16
_OVERPAINT = 2
_BAND, _OVERLAP = 256, 32
_MODELS = Path(rapidocr.__file__).parent / "models"
_SETTINGS = {
    # Without a path, RapidOCR downloads a model that it finds missing or changed.
    "Det.model_path": str(_MODELS / "PP-OCRv6_det_small.onnx"),
    "Rec.model_path": str(_MODELS / "PP-OCRv6_rec_small.onnx"),
    # ImageNet's normalisation. With RapidOCR's default, one line on an otherwise empty screen is missed.
    "Det.mean": [0.485, 0.456, 0.406],
    "Det.std": [0.229, 0.224, 0.225],
    "Global.use_cls": False,  # Screenshots are upright.
    # Pictures are scaled here, not by RapidOCR.
    "Global.use_preprocess_img": False,
    "Global.use_vertical_padding": False,
    "Det.limit_type": "max",
    "Det.limit_side_len": MAX_SIDE,
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
}


class Engine:
    def __init__(self) -> None:
        self._ocr: Any = rapidocr.RapidOCR(params=_SETTINGS)
        blank = Image.new("RGB", (64, 64))  # Each model loads at its first use.
        self._find(blank)
        self._read(_array(blank))

    def lines(self, data: bytes) -> Iterator[str]:
        """From the bottom up, since a log ends with its error, and time may run out before the top."""
        self._picture, self._format = _decoded(data)
        self._rows: list[list[Box]] = []
        self._illegible: list[Box] = []
        pixels = _array(self._picture)
        for row in reversed(rows_of(self._find(self._picture))):
            pieces = [self._read(get_rotate_crop_image(pixels, np.array(box, np.float32))) for box in row]
            self._illegible += [box for box, piece in zip(row, pieces, strict=True) if not piece]
            if line := " ".join(filter(None, pieces)):
                self._rows.insert(0, row)
                yield line

    def painted(self, lines: Collection[int]) -> str:
        """The picture that was read last, as a `data:` URL, with those lines and all illegible text painted over.

        It holds only the pixels that were read, so no metadata, further frame or transparent part can carry a key.
        """
        canvas = ImageDraw.Draw(self._picture)
        for box in (*self._illegible, *(around(self._rows[line]) for line in lines)):
            (left, top), _, (right, bottom), _ = around([box])
            canvas.rectangle((left - _OVERPAINT, top - _OVERPAINT, right + _OVERPAINT, bottom + _OVERPAINT), "grey")
        # A photograph would be many times as large in PNG.
        kind = "png" if self._format in ("PNG", "GIF") else "jpeg"
        ImageOps.crop(self._picture, _MARGIN).save(saved := BytesIO(), kind, quality=90)
        return f"data:image/{kind};base64,{base64.b64encode(saved.getvalue()).decode()}"

    def _find(self, picture: Image.Image) -> list[Box]:
        """A band at a time: that takes less memory, and on a whole screen the model overlooks a lone line."""
        small = _within(picture, DETECTION_PIXELS)
        pixels, scale, found = _array(small), np.divide(picture.size, small.size), []
        for top in range(0, small.height, _BAND):
            start = max(0, top - _OVERLAP)
            band = self._ocr(pixels[start : top + _BAND + _OVERLAP], use_det=True, use_rec=False)
            if (boxes := getattr(band, "boxes", None)) is not None:
                placed = np.add(boxes, (0, start))
                found += [(box * scale).tolist() for box in placed if top <= box[:, 1].mean() < top + _BAND]
        return found

    def _read(self, piece: np.ndarray) -> str:
        found = self._ocr(piece, use_det=False, use_rec=True)
        return str(found.txts[0]).strip() if found.txts and found.scores[0] >= LEAST_CONFIDENCE else ""


def _decoded(data: bytes) -> tuple[Image.Image, str | None]:
    """Upright and opaque, and its format. Of an animation, the first frame. The size is checked before decoding."""
    picture: Image.Image = Image.open(BytesIO(data), formats=_FORMATS)
    kind = picture.format
    if picture.width * picture.height > MAX_PIXELS or max(picture.size) > MAX_SIDE:
        raise ValueError(f"{picture.width} by {picture.height} pixels is too large")
    picture = ImageOps.exif_transpose(_within(picture, READ_PIXELS)).convert("RGBA")
    # Both black and white text show on grey.
    picture = Image.alpha_composite(Image.new("RGBA", picture.size, "grey"), picture).convert("RGB")
    # Text that touches the edge is missed.
    return ImageOps.expand(picture, _MARGIN, picture.getpixel((0, 0))), kind  # type: ignore[arg-type, unused-ignore]


def _within(picture: Image.Image, pixels: int) -> Image.Image:
    scale = math.sqrt(pixels / (picture.width * picture.height))
    return picture if scale >= 1 else ImageOps.scale(picture, scale)


def _array(picture: Image.Image) -> np.ndarray:
    """In OpenCV's order of colours."""
    return np.ascontiguousarray(np.asarray(picture)[:, :, ::-1])
