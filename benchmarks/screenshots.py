"""How often a key in a screenshot survives masking: `python -m benchmarks.screenshots SEED FONT_FILE...`.

Each picture shows one made-up key, wrapped at a random column. It has leaked when eight characters in a row remain.
A painted picture is judged by reading it again, at twice its size.
"""

import asyncio
import base64
import random
import string
import sys
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from io import BytesIO

from PIL import Image, ImageOps

from chaos.domain.redaction.masking import Masker
from chaos.domain.redaction.recognised import lines_with_keys, without_keys
from chaos.services.recognition.recogniser import Recognised, Recogniser
from tests.support.screenshots import screenshot

PICTURES = 200
LEAK = 8
HEX, BASE62 = "0123456789abcdef", string.ascii_letters + string.digits
KEYS = [
    ("sk-", HEX, 32),
    ("sk-", BASE62, 48),
    ("sk-proj-", BASE62 + "-_", 100),
    ("ghp_", BASE62, 36),
    ("AIza", BASE62 + "-_", 35),
    ("AKIA", string.ascii_uppercase + "234567", 16),
    ("LTAI", BASE62, 20),
    ("sk-", string.ascii_lowercase, 48),
    ("hf_", string.ascii_letters, 34),
    ("", BASE62 + "+/", 40),
]
LINES = ['"api_key": "{}",', "export SERVICE_TOKEN={}", "Authorization: Bearer {}", "Error 401: bad key {} was refused"]


def cases(chance: random.Random, fonts: list[str]) -> Iterator[tuple[str, str, bytes]]:
    """The key's random part, the text, and its picture."""
    for number in range(PICTURES):
        prefix, alphabet, length = KEYS[number % len(KEYS)]
        key = "".join(chance.choices(alphabet, k=length))
        line, width = chance.choice(LINES).format(prefix + key), chance.randint(30, 100)
        wrapped = "\n".join(line[at : at + width] for at in range(0, len(line), width))
        looks = chance.choice(fonts), chance.randint(11, 18), chance.random() < 0.5, chance.choice(["PNG", "JPEG"])
        yield key, line, screenshot(wrapped, *looks)


def leaks(key: str, text: str) -> bool:
    return SequenceMatcher(None, key.lower(), "".join(text.lower().split()), False).find_longest_match().size >= LEAK


def enlarged(url: str) -> bytes:
    ImageOps.scale(Image.open(BytesIO(base64.b64decode(url.partition(",")[2]))), 2).save(saved := BytesIO(), "PNG")
    return saved.getvalue()


async def recognised(pictures: Sequence[bytes], mask: Masker) -> list[Recognised]:
    read = partial(Recogniser().read, to_paint=partial(lines_with_keys, mask=mask))
    return [each for at in range(0, len(pictures), 10) for each in await read(pictures[at : at + 10])]


async def main(seed: str, *fonts: str) -> None:
    mask = Masker()
    keys, lines, pictures = zip(*cases(random.Random(seed), list(fonts)), strict=True)
    read = await recognised(pictures, mask)
    again = await recognised([enlarged(each.painted) if each.painted else b"" for each in read], mask)
    texts = ["\n".join(each.lines) for each in read]
    print(f"{sum(each.is_whole for each in read)} of {PICTURES} pictures were read.")
    print(f"{sum(each.is_whole for each in again)} were painted and read again. Keys that leak:")
    for name, shown in {
        "recognised, not masked": texts,
        "typed, masked as typed text": map(mask, lines),
        "recognised, masked as typed text": map(mask, texts),
        "recognised, masked as recognised text": (without_keys(text, mask) for text in texts),
        "painted, and recognised again": ("\n".join(each.lines) for each in again),
    }.items():
        print(f"{sum(map(leaks, keys, shown)):4} {name}")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
