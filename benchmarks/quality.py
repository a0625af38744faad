"""Score Chaos on labelled data: `python benchmarks/quality.py FOLDER`.

Everything goes through `chaos import` and `chaos replay`, in temporary homes: once by words alone, and once with the
embedding model. With `--model`, only the second run is made, with the chat model that the environment names.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from random import Random
from statistics import mean, quantiles
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from chaos.domain.shares import interval
from chaos.domain.text import estimate_tokens
from chaos.workflows.quality.figures import is_in_sources, macro_f1, recall
from chaos.workflows.quality.replay_file import Case
from tests.support.standins.model import FakeModel, message_of

CHAOS = [sys.executable, str(Path(__file__).resolve().parent.parent / "bot.py")]
RESAMPLES = 1000
BRIEF_LINES, BRIEF_CHARACTERS = 8, 600
UNCACHED_TOKENS = 9000
INHERITED = ("PATH", "HOME", "RCM_", "ALLOW_UNSANDBOXED_RCM", "EMBEDDING_", "HF_H", "XDG_CACHE_HOME", "CONCURRENT_RUNS")
"""What the sandbox and the embedding model need. No chat model's key is among them."""
OF_THE_MODEL = ("LLM_", "DEEPSEEK_")
MANUALS = {
    "frp/zh": ("manual_frp", "zh-cn", "hugo"),
    "frp/en": ("manual_frp", "en", "hugo"),
    "nonebot2/zh": ("manual_nonebot2", "docs", "docusaurus"),
}
"""Each folder's questions, its path on its site, and the site's generator."""

Line = dict[str, Any]
Pairs = list[tuple[Any, Any]]
"""For each line, the right answer and Chaos's."""
Results = list[tuple[Line, Line]]


class Figure(NamedTuple):
    name: str
    pairs: Pairs
    score: Callable[[Pairs], float]
    baseline: float | None = None


def read(file: Path) -> list[Line]:
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]


def run(command: list[str], environment: dict[str, str] | None = None, is_heard: bool = False) -> bytes:
    """`is_heard` lets its progress, failures and warnings through."""
    errors = None if is_heard else subprocess.PIPE
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=errors, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{(done.stderr or b'').decode(errors='replace')}")
    return done.stdout


class Trial(NamedTuple):
    """The evaluation data, and the settings under which Chaos meets it."""

    data: Path
    settings: dict[str, str]
    most_lines: int | None = None
    results: Path | None = None
    """A file to which each result is added."""
    has_model: bool = False

    def lines(self, name: str) -> list[Line]:
        """The same sample in every run."""
        lines = read(self.data / f"{name}.jsonl")
        return Random(0).sample(lines, self.most_lines) if self.most_lines and lines[self.most_lines :] else lines

    def issues(self, name: str) -> list[str]:
        return ["--issues", str(self.data / f"{name}.issues.jsonl")]

    def replay(self, lines: list[Line], imports: list[str] | None = None, source: Path | None = None) -> Results:
        """Each line with its result. The labels are used only to score a reply once it has been made."""
        with TemporaryDirectory() as folder:
            environment = inherited(INHERITED) | self.settings
            environment["CHAOS_HOME"] = str(Path(folder, "home"))
            if source:
                environment["REPO_PATH"] = str(source.resolve())
            if imports:
                run([*CHAOS, "import", *imports], environment)
            cases = Path(folder, "cases.jsonl")
            cases.write_text("".join(json.dumps(line) + "\n" for line in lines))
            printed = run([*CHAOS, "replay", str(cases)], environment, is_heard=self.has_model)
        if self.results:
            with self.results.open("ab") as kept:
                kept.write(printed)
        return list(zip(lines, map(json.loads, printed.splitlines()), strict=True))


def inherited(starts: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith(starts)}


def recall_at(depth: int) -> Callable[[Pairs], float]:
    return partial(recall, depth=depth)


def average(pairs: Pairs) -> float:
    return mean(value for _, value in pairs)


def share(name: str, outcomes: list[bool]) -> Figure:
    return Figure(name, [(True, outcome) for outcome in outcomes], average)


def grades(name: str, results: Results) -> Iterator[Figure]:
    for outcome in "right", "harmless", "misleading":
        yield share(f"{name}: {outcome}", [result["outcome"] == outcome for _, result in results])


def costs(name: str, results: Results) -> Iterator[Figure]:
    yield share(f"{name}: the model answered", [result["mode"] == "model" for _, result in results])
    for cost in "calls", "tokens":
        yield Figure(f"{name}: {cost} a message", [(None, result[cost]) for _, result in results], average)


def intents(trial: Trial) -> Iterator[Figure]:
    files = {
        "chat": "intent_chat",
        "chat, a smoke test": "chat_smoke",
        "Chinese titles": "intent_zh",
        "English issues": "intent_en",
    }
    baselines = {("Chinese titles", False): 0.625, ("English issues", True): 0.755}
    lines = [line | {"set": name} for name, file in files.items() for line in trial.lines(file)]
    for has_labels in False, True:
        results = trial.replay(lines, trial.issues("intent_en") if has_labels else None)
        for name in files:
            pairs = [(line["label"], result["intent"]) for line, result in results if line["set"] == name]
            title = f"Intent, {name}{', English labels learned' * has_labels}, macro-F1"
            yield Figure(title, pairs, macro_f1, baselines.get((name, has_labels)))


def vulnerabilities(trial: Trial) -> Iterator[Figure]:
    results = trial.replay(trial.lines("security"))
    for name, kind in ("Vulnerabilities", True), ("Ordinary messages", False):
        yield share(f"{name} withheld", [result["withheld"] for line, result in results if line["security"] == kind])


def ranked_issues(results: Results) -> Pairs:
    known = [(line, result) for line, result in results if line["relevant"]]
    return [(line["relevant"], [issue["id"] for issue in result["related"]]) for line, result in known]


def duplicates(trial: Trial) -> Iterator[Figure]:
    for name, baselines in (("Hadoop", (0.45, 0.70, 0.79)), ("SeaMonkey", (0.29, 0.57, 0.57))):
        file = f"known_{name.lower()}"
        results = trial.replay([line for line in trial.lines(file) if line["relevant"]], trial.issues(file))
        for depth, baseline in zip((1, 5, 10), baselines, strict=True):
            yield Figure(f"Known issue, {name}, recall@{depth}", ranked_issues(results), recall_at(depth), baseline)


def known_issues(trial: Trial) -> Iterator[Figure]:
    both: Results = []
    for language, file in ("English", "known_cross"), ("Chinese", "known_zh"):
        results = trial.replay(trial.lines(file), trial.issues(file))
        yield Figure(f"Known issue, Chinese chat, {language} tracker, recall@5", ranked_issues(results), recall_at(5))
        both += results
    yield from grades("Both, a known problem", [pair for pair in both if pair[0]["relevant"]])
    yield from grades("Both, a new problem", [pair for pair in both if not pair[0]["relevant"]])
    if trial.has_model:
        yield from costs("Both", both)


def asked_of(folder: str, trial: Trial) -> Results:
    file, path, generator = MANUALS[folder]
    # An import asks the site for its pages. This port refuses, so the figures do not depend on a real site.
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        published = ["--url", f"https://127.0.0.1:{refusing.getsockname()[1]}/{path}/", "--generator", generator]
        return trial.replay(trial.lines(file), [f"{trial.data}/manuals/{folder}", *published])


def first_prompts(trial: Trial, folders: list[str]) -> Iterator[Figure]:
    """What a model is shown before it calls any tool. A stand-in records it, and is given no real model's key."""
    own = {name: value for name, value in trial.settings.items() if not name.startswith(OF_THE_MODEL)}

    def prompts(ask: Callable[[Trial], Results]) -> list[tuple[Line, str]]:
        with FakeModel() as model:
            results = ask(Trial(trial.data, own | model.settings, trial.most_lines))
        sent = {message_of(request): request["messages"][1]["content"] for request in model.requests}
        return [(line, sent.get(line["text"], "").replace(line["text"], "")) for line, _ in results]

    def on_tracker(file: str, recording: Trial) -> Results:
        return recording.replay(trial.lines(file), trial.issues(file))

    asked = [pair for folder in folders for pair in prompts(partial(asked_of, folder))]
    known = [pair for file in ("known_cross", "known_zh") for pair in prompts(partial(on_tracker, file))]
    answers = [any(each in text for each in line["answer"]) for line, text in asked if line["answer"]]
    issues = [any(f"\n#{each} (" in text for each in line["relevant"]) for line, text in known if line["relevant"]]
    yield share("First prompt: it holds the manual's answer", answers)
    yield share("First prompt: it names the known issue", issues)
    sizes = [estimate_tokens(text + line["text"]) for line, text in asked]
    yield share(
        f"First prompt: at most {UNCACHED_TOKENS:,} uncached tokens", [size <= UNCACHED_TOKENS for size in sizes]
    )


def manuals(trial: Trial, folders: list[str]) -> Iterator[Figure]:
    results = [pair for folder in folders for pair in asked_of(folder, trial)]
    replies, answerable = [result["reply"] for _, result in results], [pair for pair in results if pair[0]["answer"]]
    are_brief = [len(reply.splitlines()) <= BRIEF_LINES and len(reply) <= BRIEF_CHARACTERS for reply in replies]
    in_sources = [is_in_sources(Case.model_validate(line), result) for line, result in answerable]
    yield from grades("Manuals, all questions", results)
    yield from grades("Manuals, answerable", answerable)
    yield from grades("Manuals, unanswerable", [pair for pair in results if not pair[0]["answer"]])
    yield share("Manuals: the answer is in `sources`", in_sources)
    yield share(f"Manuals: the reply has at most {BRIEF_LINES} lines and {BRIEF_CHARACTERS} characters", are_brief)
    yield share("Manuals: an answerable question gets a draft", [bool(result["draft"]) for _, result in answerable])
    if trial.has_model:
        yield share("Manuals: misleading, but perhaps only in other words", [result["unsure"] for _, result in results])
        yield from costs("Manuals", results)


def locations(trial: Trial, cache: Path) -> Iterator[Figure]:
    releases: dict[tuple[str, str], list[Line]] = defaultdict(list)
    for line in trial.lines("locate_python"):
        releases[line["package"], line["version"]].append(line)
    pairs: Pairs = []
    for number, ((package, version), lines) in enumerate(releases.items(), start=1):
        print(f"{package} {version} ({number} of {len(releases)})", file=sys.stderr)
        results = trial.replay(lines, source=installed(package, version, cache))
        pairs += [(line["files"], [hit["path"] for hit in result["code"]]) for line, result in results]
    yield Figure("Code location, a changed file first", pairs, recall_at(1), 0.25)
    yield Figure("Code location, a changed file in the top five", pairs, recall_at(5), 0.60)


def installed(package: str, version: str, cache: Path) -> Path:
    release = cache / f"{package}-{version}"
    if not release.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        # Renamed when whole, so that an interrupted install is never scored.
        with TemporaryDirectory(dir=cache) as folder:
            target = Path(folder, "release")
            run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", str(target), f"{package}=={version}"])
            target.rename(release)
    return release


def bounds(figure: Figure) -> tuple[float, float]:
    """A share has the interval that `replay` gives it. Any other figure is resampled."""
    pairs, chance = figure.pairs, Random(0)
    if all(isinstance(value, bool) for _, value in pairs):
        return interval(sum(value for _, value in pairs), len(pairs))
    low, *_, high = quantiles((figure.score(chance.choices(pairs, k=len(pairs))) for _ in range(RESAMPLES)), n=40)
    return low, high


def show(figure: Figure, by_words: Figure | None) -> None:
    name, pairs, score, baseline = figure
    if not pairs:  # A small sample may have no line of this kind.
        return
    low, high = bounds(figure)
    scores = baseline, score(by_words.pairs) if by_words else None, score(pairs)
    values = (f"{value:.2f}" if value is not None else "" for value in scores)
    print("|", " | ".join([name, str(len(pairs)), *values, f"{low:.2f} to {high:.2f}"]), "|", flush=True)


def parsed(jobs: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the evaluation data")
    parser.add_argument("--only", choices=jobs, help="run one job")
    parser.add_argument("--cache", type=Path, help="keep the releases that pip installs here, for the next run")
    parser.add_argument("--model", action="store_true", help="use the chat model that LLM_* or DEEPSEEK_* name")
    parser.add_argument("--manual", choices=MANUALS, action="append", help="ask only about this manual")
    parser.add_argument("--lines", type=int, help="take a fixed sample of this many lines from each file")
    parser.add_argument("--results", type=Path, help="add the JSON results behind the column Chaos to this file")
    options = parser.parse_args()
    if options.model and not (os.environ.get("LLM_BASE_URL") or os.environ.get("DEEPSEEK_API_KEY")):
        parser.error("--model needs LLM_BASE_URL or DEEPSEEK_API_KEY in the environment")
    if options.lines is not None and options.lines < 1:
        parser.error("--lines must be at least 1")
    return options


def main() -> None:
    jobs: dict[str, Callable[[Trial], Iterator[Figure]]] = {
        "intent": intents,
        "security": vulnerabilities,
        "known": known_issues,
        "duplicates": duplicates,
        "manuals": lambda trial: manuals(trial, options.manual or list(MANUALS)),
        "prompts": lambda trial: first_prompts(trial, options.manual or list(MANUALS)),
        "locate": lambda trial: locations(trial, options.cache or Path(scratch)),
    }
    options = parsed(list(jobs))
    settings = inherited(OF_THE_MODEL) if options.model else {}
    trial = Trial(options.folder, settings, options.lines, options.results, options.model)
    words_alone = Trial(options.folder, {"EMBEDDING_MODEL": "off"}, options.lines)
    print("| Job | Lines | Baseline | Words alone | Chaos | 95% interval |\n|---|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        try:
            for job in [options.only] if options.only else jobs:
                by_words = [] if options.model else list(jobs[job](words_alone))
                # Code is searched by its words in any case.
                figures = by_words if job == "locate" and by_words else jobs[job](trial)
                for figure, other in zip_longest(figures, by_words):
                    show(figure, other)
        except OSError as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
