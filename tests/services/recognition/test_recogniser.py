"""The real process, with the real models where the extra is installed."""

import asyncio
import base64
import json
import os
import signal
from io import BytesIO

import pytest

from chaos.services.child_process import ChildProcess
from chaos.services.recognition import recogniser
from chaos.services.recognition.layout import rows_of
from chaos.services.recognition.recogniser import Recognised, Recogniser
from tests.support.installation import write
from tests.support.screenshots import CHINESE, needs_ocr, screenshot, unpainted

ERROR = "ValueError: cannot export an empty table"


@pytest.fixture
def frozen(monkeypatch):
    """The processes that were started. Each hangs from its start."""
    started = []

    def start(module):
        started.append((process := ChildProcess(module))._child)
        os.kill(started[-1].pid, signal.SIGSTOP)
        return process

    monkeypatch.setattr(recogniser, "ChildProcess", start)
    return started


async def test_a_process_that_hangs_is_killed_when_the_time_is_up(frozen, monkeypatch):
    monkeypatch.setattr(recogniser, "READING_SECONDS", 0.1)
    assert await Recogniser().read([b"one", b"two"], unpainted) == [Recognised(), Recognised()]
    assert [child.returncode for child in frozen] == [-signal.SIGKILL]


async def test_a_message_gives_up_waiting_for_its_turn_and_shutdown_kills_the_process(frozen, monkeypatch):
    monkeypatch.setattr(recogniser, "WAITING_SECONDS", 0.1)
    reader = Recogniser()
    first = asyncio.create_task(reader.read([b"one"], unpainted))
    assert await asyncio.create_task(reader.read([b"two"], unpainted)) == [Recognised()]
    first.cancel()
    with pytest.raises(asyncio.CancelledError):
        await first
    assert [child.returncode for child in frozen] == [-signal.SIGKILL]


def test_doctor_names_the_cause_of_a_broken_extra_and_its_process_has_no_key(chaos, tmp_path):
    broken = "import os\nraise ImportError([os.getenv('SOME_TOKEN'), os.getenv('ORT_DISABLE_TELEMETRY')])"
    write(tmp_path, {"packages/rapidocr.py": broken})
    done = chaos.run("doctor", "--json", PYTHONPATH=str(tmp_path / "packages"), SOME_TOKEN="canary")
    [found] = [check for check in json.loads(done.stdout)["checks"] if check["name"] == "ocr"]
    assert (found["status"], found["detail"]) == (
        "fail",
        "installed, but it cannot be loaded (ImportError: [None, '1'])",
    )


def test_a_label_and_its_value_share_a_row_and_close_words_are_joined():
    def box(left, top):
        return [(left, top), (left + 50, top), (left + 50, top + 20), (left, top + 20)]

    label, value, below = box(0, 12), box(100, 9), box(0, 28)
    assert rows_of([below, value, label]) == [[label, value], [below]]
    assert rows_of([box(58, 9), label]) == [[[(0, 9), (108, 9), (108, 32), (0, 32)]]]


@pytest.mark.slow
@needs_ocr
def test_doctor_loads_the_models(chaos):
    assert "ok   ocr: " in chaos.run("doctor").stdout


@pytest.mark.slow
@needs_ocr
async def test_pictures_are_read_as_people_save_them_and_bad_ones_spoil_no_other(monkeypatch):
    from PIL import ExifTags, Image, ImageOps

    def saved(picture, kind="PNG", **options):
        picture.save(file := BytesIO(), kind, **options)
        return file.getvalue()

    monkeypatch.setattr(recogniser, "READING_SECONDS", 150)  # The machine may be busy.
    plain = Image.open(BytesIO(screenshot(ERROR)))
    transparent, long, turned = Image.new("RGBA", plain.size), Image.new("RGB", (400, 9000), "white"), Image.Exif()
    transparent.putalpha(ImageOps.invert(plain.convert("L")))
    long.paste(plain, (0, 8000))
    screen = Image.new("RGB", (1920, 1080), "#1e1e1e")
    screen.paste(Image.open(BytesIO(screenshot(ERROR, size=13, dark=True))), (100, 497))  # Where two bands meet.
    turned[ExifTags.Base.Orientation] = 6
    bad = [screenshot(ERROR)[:200], b"GIF89a", saved(Image.new("1", (9000, 9000))), saved(Image.new("1", (1, 40_000)))]
    good = [screenshot(ERROR, dark=True, kind=kind) for kind in ("PNG", "JPEG", "GIF", "WEBP")]
    good += [saved(transparent), saved(long), saved(screen), saved(plain.rotate(90, expand=True), "JPEG", exif=turned)]
    *results, blank, chinese = await Recogniser().read([*bad, *good, screenshot(""), CHINESE.read_bytes()], unpainted)
    assert results[: len(bad)] == [Recognised()] * len(bad)
    assert [(each.lines, each.is_whole) for each in (*results[len(bad) :], blank)] == [
        *[([ERROR], True)] * len(good),
        ([], True),
    ]
    assert "导出失败" in chinese.lines[1] and chinese.lines[2] == ERROR


@pytest.mark.slow
@needs_ocr
async def test_a_painted_picture_lacks_the_named_lines_its_metadata_and_its_further_frames(monkeypatch):
    from PIL import ExifTags, Image

    monkeypatch.setattr(recogniser, "READING_SECONDS", 150)  # The machine may be busy.
    shot, exif, files = Image.open(BytesIO(screenshot(f"Settings\nprivate words\n{ERROR}"))), Image.Exif(), []
    exif[ExifTags.Base.ImageDescription] = "canary"
    frames = {"save_all": True, "append_images": [shot.rotate(180)]}
    for kind, options in {"PNG": frames, "GIF": frames, "WEBP": frames, "JPEG": {}}.items():
        shot.save(file := BytesIO(), kind, exif=exif, comment="canary", **options)
        files.append(file.getvalue() + b"canary")
    results = await Recogniser().read(files, lambda text: [text.splitlines().index("private words")])
    painted = [base64.b64decode(each.painted.partition(",")[2]) for each in results]
    for data, result in zip(painted, results, strict=True):
        picture = Image.open(BytesIO(data))
        assert b"canary" not in data and getattr(picture, "n_frames", 1) == 1 and picture.size == shot.size
        assert result.painted.startswith(f"data:{picture.get_format_mimetype()};base64,")
    assert [each.lines for each in await Recogniser().read(painted, unpainted)] == [["Settings", ERROR]] * 4
