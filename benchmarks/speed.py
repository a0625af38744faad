"""Measure Chaos beside AstrBot's own model pipeline, on one instant model. docs/benchmarks.md has the command."""

import asyncio
import itertools
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean, median, quantiles
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.speed_peers import Client, Hear, InstantModel
from benchmarks.speed_subjects import astrbot_alone, astrbot_with_plugin, chaos_alone, onebot_service
from benchmarks.speed_usage import adopt_orphans, usage, usage_at_rest
from chaos.domain.text import estimate_tokens
from tests.support.astrbot import PROGRAM
from tests.support.installation import Installation
from tests.support.service import Service, eventually
from tests.support.standins.feishu import FakeFeishu

IN_SEQUENCE, ACTIVE_GROUPS = 100, 10
AT_ONCE, GROUPS = 300, 30
ROUNDS = 10
PASSES = 3
"""A shared machine's speed drifts, so the subjects take turns, and each figure is its median over the passes."""
FIRST_NUMBERS = itertools.count(100_000, 100_000)
"""Each crowd has its own message ids, because Chaos would drop a repeated one."""

TOPICS = (
    "the plugin config", "the rate limit", "the Telegram adapter", "text to image", "the knowledge base",
    "the wake prefix", "an MCP server", "the dashboard password", "the persona prompt", "streaming output",
    "conversation history", "the provider's API key", "the whitelist",
)  # fmt: skip
CHINESE_TOPICS = (
    "插件配置",
    "速率限制",
    "消息平台",
    "文本转图像",
    "知识库",
    "唤醒前缀",
    "人格设定",
    "流式输出",
    "白名单",
)
FORMS = (
    (TOPICS, "How do I change {} without breaking {}?"),
    (TOPICS, "Where is {} saved, and does it affect {} when I upgrade to a new version?"),
    (CHINESE_TOPICS, "请问{}在哪里设置？修改之后会影响{}吗？"),
    (CHINESE_TOPICS, "升级到新版本以后，原来的{}和{}要怎么迁移？"),
)

ASTRBOT, WORDS, MEANING, PLUGIN = "AstrBot", "Chaos, words only", "Chaos, with meaning", "Chaos through AstrBot"
READY, IDLE = "Start to ready (s)", "Idle: resident memory (MiB)"
MEDIAN, BURST = "In sequence: median (ms)", "Burst: messages a second"
VECTORS = "Texts embedded an answer"

Figures = dict[str, float]
Subject = Callable[[Hear], AbstractAsyncContextManager[Client]]


class Crowd:
    """People who ask and wait."""

    def __init__(self) -> None:
        self._numbers = itertools.count(next(FIRST_NUMBERS))
        questions = [form.format(*pair) for topics, form in FORMS for pair in itertools.permutations(topics, 2)]
        self._questions = itertools.cycle(Random(0).sample(questions, len(questions)))
        self._waiting: dict[int, asyncio.Event] = {}

    def hear(self, text: str) -> None:
        if found := re.search(r"Answer to case (\d+)", text):
            self._waiting.pop(int(found[1])).set()

    async def ask(self, client: Client, group: int) -> float:
        number, started = next(self._numbers), time.perf_counter()
        answered = self._waiting[number] = asyncio.Event()
        async with asyncio.timeout(180):
            await client.ask(number, 1000 + group, f"{next(self._questions)} (case {number})")
            await answered.wait()
        return time.perf_counter() - started

    def burst(self, client: Client) -> asyncio.Future[list[float]]:
        return asyncio.gather(*(self.ask(client, turn % GROUPS) for turn in range(AT_ONCE)))

    async def round(self, client: Client) -> Figures:
        for group in range(ACTIVE_GROUPS):
            await self.ask(client, group)
        before = usage()
        waits = [await self.ask(client, turn % ACTIVE_GROUPS) for turn in range(IN_SEQUENCE)]
        between, started = usage(), time.perf_counter()
        await self.burst(client)
        seconds, peak = time.perf_counter() - started, await asyncio.to_thread(usage)
        after = await asyncio.to_thread(usage_at_rest)
        return {
            MEDIAN: 1000 * median(waits),
            "In sequence: 95th percentile (ms)": 1000 * quantiles(waits, n=20)[-1],
            "In sequence: CPU a message (ms)": 1000 * (between.cpu_seconds - before.cpu_seconds) / IN_SEQUENCE,
            BURST: AT_ONCE / seconds,
            "Burst: CPU a message (ms)": 1000 * (after.cpu_seconds - between.cpu_seconds) / AT_ONCE,
            "At the burst's end: processes": peak.processes,
            "At the burst's end: resident memory (MiB)": peak.resident_mib,
            "After the burst: processes": after.processes,
            "After the burst: resident memory (MiB)": after.resident_mib,
            "After the burst: proportional memory (MiB)": after.proportional_mib,
            "After the burst: open files": after.open_files,
            VECTORS: (after.vectors - before.vectors) / (IN_SEQUENCE + AT_ONCE),
        }


async def measure(subject: Subject, model: InstantModel, rounds: int = 1) -> tuple[Figures, Figures]:
    """The figures of the start and the first round, and those of the last round."""
    before = await asyncio.to_thread(usage_at_rest)
    crowd, started = Crowd(), time.perf_counter()
    if before.processes:
        sys.exit("A process of an earlier subject is still running, and would be counted with the next.")
    model.requests.clear()
    async with subject(crowd.hear) as client:
        figures = {READY: time.perf_counter() - started}
        idle = await asyncio.to_thread(usage_at_rest)
        figures |= {"Start: CPU until idle (s)": idle.cpu_seconds - before.cpu_seconds, IDLE: idle.resident_mib}
        figures |= (last := await crowd.round(client)) | prompts(model.requests)
        for _ in range(rounds - 1):
            model.requests.clear()
            last = await crowd.round(client)
        # In a burst of its own, since the probe takes some of the subject's time.
        figures["Second burst: longest stall (ms)"] = 1000 * await client.longest_stall(crowd.burst(client))
    return figures, last


def prompts(requests: list[bytes]) -> Figures:
    """A provider can cache the beginning that all requests share."""
    texts = [
        json.dumps([each.get("tools"), each["messages"]], ensure_ascii=False) for each in map(json.loads, requests)
    ]
    tokens = mean(map(estimate_tokens, texts))
    return {
        "Model calls an answer": len(texts) / (ACTIVE_GROUPS + IN_SEQUENCE + AT_ONCE),
        "Prompt tokens a call, estimated": tokens,
        "Cacheable share (%)": 100 * estimate_tokens(os.path.commonprefix(texts)) / tokens,  # noqa: RUF071
    }


def start_up(service: Service, sign: str) -> Figures:
    started = time.perf_counter()
    with service:
        eventually(lambda: sign in service.log)
        seconds = time.perf_counter() - started
        return {READY: seconds, IDLE: usage_at_rest().resident_mib}


def install(folder: Path, model: InstantModel) -> Installation:
    """The product is AstrBot's own source: real code, with Chinese and English in it."""
    chaos = Installation(folder, forks=False)  # A fork skips the imports, and its parent would be counted too.
    source = next(PROGRAM.parent.parent.glob("lib/*/site-packages/astrbot"))
    shutil.copytree(source, chaos.repo / "astrbot", ignore=shutil.ignore_patterns("__pycache__", "dist"))
    chaos.commit()
    chaos.settings.update(LLM_BASE_URL=model.url, LLM_MODEL="first", LLM_API_KEY="none")
    chaos.settings.update(EMBEDDING_MODEL="")  # The built-in one, as by default.
    return chaos


def show(columns: dict[str, Figures]) -> None:
    print(f"\n| | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for row in next(iter(columns.values())):
        cells = (f"{each[row]:,.0f}" if each[row] >= 100 else f"{each[row]:.3g}" for each in columns.values())
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


def ratios(above: Figures, below: Figures, rows: Iterable[str] = (BURST, MEDIAN, READY, IDLE)) -> Figures:
    return {row: above[row] / below[row] for row in rows}


async def one_pass(place: Path, chaos: Installation, model: InstantModel) -> dict[str, Figures]:
    subjects: dict[str, Subject] = {
        ASTRBOT: partial(astrbot_alone, place / "alone", model.url),
        WORDS: partial(chaos_alone, onebot_service(chaos, EMBEDDING_MODEL="off")),
        MEANING: partial(chaos_alone, onebot_service(chaos)),
        PLUGIN: partial(astrbot_with_plugin, place / "plugin", Service(chaos)),
    }
    figures = {name: (await measure(subject, model))[0] for name, subject in subjects.items()}
    # Without its embedding model Chaos answers by words, which would pass for a fast result.
    if min(figures[name][VECTORS] for name in (MEANING, PLUGIN)) < 1:
        sys.exit("Chaos did not embed every message. Has `chaos init` fetched the model?")
    return figures


async def compare(folder: Path) -> None:
    async with InstantModel().running() as model:
        passes = []
        for number in range(PASSES):
            chaos = install(place := folder / str(number), model)
            starts = {"First start, which indexes the source": start_up(onebot_service(chaos), '"event":"ready"')}
            passes.append(await one_pass(place, chaos, model))
        show_passes(passes)
        with FakeFeishu() as feishu:
            service = onebot_service(chaos, PLATFORMS="feishu,onebot", **feishu.settings)
            starts["Feishu and QQ, until Feishu is connected"] = start_up(service, "Feishu is connected")
        show(starts)
        first, last = await measure(partial(chaos_alone, onebot_service(chaos)), model, ROUNDS)
        first = {row: first[row] for row in last}
        show({"Round 1": first, f"Round {ROUNDS}": last, f"Round {ROUNDS} ÷ Round 1": ratios(last, first, last)})


def show_passes(passes: list[dict[str, Figures]]) -> None:
    medians = {
        name: {row: median(each[name][row] for each in passes) for row in rows} for name, rows in passes[0].items()
    }
    show({f"{name} ÷ AstrBot": ratios(medians[name], medians[ASTRBOT]) for name in (WORDS, MEANING, PLUGIN)})
    show(medians)
    for name in (WORDS, MEANING):
        show({f"{name} ÷ AstrBot, pass {n}": ratios(each[name], each[ASTRBOT]) for n, each in enumerate(passes, 1)})


def main() -> None:
    if not PROGRAM.exists():
        sys.exit("AstrBot is not installed. Run scripts/test --e2e once.")
    if Path("/proc/net/route").read_text().splitlines()[1:]:
        sys.exit("AstrBot would call the internet from here. Use the command in docs/benchmarks.md.")
    adopt_orphans()
    load = os.getloadavg()[0]
    with TemporaryDirectory() as folder:
        asyncio.run(compare(Path(folder)))
    print(f"\nLoad average on {os.cpu_count()} cores: {load:.1f} before, {os.getloadavg()[0]:.1f} after.")


if __name__ == "__main__":
    main()
