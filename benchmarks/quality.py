"""Score Chaos, with no chat model, on labelled data: `python benchmarks/quality.py FOLDER`.

Everything goes through `chaos import` and `chaos replay`, in temporary homes: once by words alone, and once with the
embedding model.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from statistics import mean, quantiles
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

CHAOS = [sys.executable, str(Path(__file__).resolve().parent.parent / "bot.py")]
RESAMPLES = 1000
BRIEF_LINES, BRIEF_CHARACTERS = 8, 600
MOST_NAMED = 3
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


def run(command: list[str], environment: dict[str, str] | None = None) -> bytes:
    done = subprocess.run(command, env=environment, capture_output=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout


class Trial(NamedTuple):
    """The evaluation data, and the settings under which Chaos meets it."""

    data: Path
    settings: dict[str, str]

    def lines(self, name: str) -> list[Line]:
        return read(self.data / f"{name}.jsonl")

    def issues(self, name: str) -> list[str]:
        return ["--issues", str(self.data / f"{name}.issues.jsonl")]

    def replay(self, lines: list[Line], imports: list[str] | None = None, source: Path | None = None) -> Results:
        """Each line with its result. Chaos is given the texts alone."""
        with TemporaryDirectory() as folder:
            # Only what the sandbox and the embedding model need is inherited, so that no chat model's key is.
            kept = ("PATH", "HOME", "RCM_", "ALLOW_UNSANDBOXED_RCM", "EMBEDDING_", "HF_H", "XDG_CACHE_HOME")
            environment = {name: value for name, value in os.environ.items() if name.startswith(kept)} | self.settings
            environment["CHAOS_HOME"] = str(Path(folder, "home"))
            if source:
                environment["REPO_PATH"] = str(source.resolve())
            if imports:
                run([*CHAOS, "import", *imports], environment)
            texts = Path(folder, "texts.jsonl")
            texts.write_text("".join(json.dumps({"text": line["text"]}) + "\n" for line in lines))
            results = run([*CHAOS, "replay", str(texts)], environment).splitlines()
        return list(zip(lines, map(json.loads, results), strict=True))


def macro_f1(pairs: Pairs) -> float:
    labels, guesses = zip(*pairs, strict=True)
    return mean(2 * pairs.count((name, name)) / (labels.count(name) + guesses.count(name)) for name in set(labels))


def recall_at(depth: int) -> Callable[[Pairs], float]:
    return lambda pairs: mean(bool({*right} & {*ranked[:depth]}) for right, ranked in pairs)


def share(name: str, outcomes: list[bool]) -> Figure:
    return Figure(name, [(True, outcome) for outcome in outcomes], lambda pairs: mean(pair[1] for pair in pairs))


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
    named: Pairs = []
    for language, file in ("English", "known_cross"), ("Chinese", "known_zh"):
        results = trial.replay(trial.lines(file), trial.issues(file))
        yield Figure(f"Known issue, Chinese chat, {language} tracker, recall@5", ranked_issues(results), recall_at(5))
        named += [(line["relevant"], set(re.findall(r"#(\d+)", result["reply"]))) for line, result in results]
    right = [len(numbers) <= MOST_NAMED and not numbers.isdisjoint(known) for known, numbers in named if known]
    yield share("Both: the right issue is among at most three in the reply", right)
    yield share("Both: a new report is shown an issue", [bool(numbers) for known, numbers in named if not known])


def manuals(trial: Trial) -> Iterator[Figure]:
    results: Results = []
    # An import asks the site for its pages. This port refuses, so the figures do not depend on a real site.
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        for folder, (file, path, generator) in MANUALS.items():
            published = ["--url", f"https://127.0.0.1:{refusing.getsockname()[1]}/{path}/", "--generator", generator]
            results += trial.replay(trial.lines(file), [f"{trial.data}/manuals/{folder}", *published])

    def holds(line: Line, text: str) -> bool:
        return any(answer in text for answer in line["answer"])

    def helps(line: Line, result: Line) -> bool:
        linked = set(re.findall(r"https://[^\s#]+", result["reply"]))
        right = (hit["url"] for hit in result["sources"] if hit["source"].endswith(tuple(line["pages"])))
        return holds(line, result["reply"]) or any(url.partition("#")[0] in linked for url in right)

    replies, answerable = [result["reply"] for _, result in results], [pair for pair in results if pair[0]["answer"]]
    are_brief = [len(reply.splitlines()) <= BRIEF_LINES and len(reply) <= BRIEF_CHARACTERS for reply in replies]
    in_sources = [any(holds(line, hit["text"]) for hit in result["sources"]) for line, result in answerable]
    yield share("Manuals: the answer is in `sources`", in_sources)
    yield share("Manuals: the reply holds the answer or links its page", [helps(*pair) for pair in answerable])
    yield share(f"Manuals: the reply has at most {BRIEF_LINES} lines and {BRIEF_CHARACTERS} characters", are_brief)
    yield share("Manuals: an answerable question gets a draft", [bool(result["draft"]) for _, result in answerable])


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


def show(figure: Figure, by_words: Figure) -> None:
    name, pairs, score, baseline = figure
    chance = Random(0)
    low, *_, high = quantiles((score(chance.choices(pairs, k=len(pairs))) for _ in range(RESAMPLES)), n=40)
    values = (f"{value:.2f}" if value is not None else "" for value in (baseline, score(by_words.pairs), score(pairs)))
    print("|", " | ".join([name, str(len(pairs)), *values, f"{low:.2f} to {high:.2f}"]), "|", flush=True)


def main() -> None:
    jobs: dict[str, Callable[[Trial], Iterator[Figure]]] = {
        "intent": intents,
        "security": vulnerabilities,
        "known": known_issues,
        "duplicates": duplicates,
        "manuals": manuals,
        "locate": lambda trial: locations(trial, options.cache or Path(scratch)),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the evaluation data")
    parser.add_argument("--only", choices=jobs, help="run one job")
    parser.add_argument("--cache", type=Path, help="keep the releases that pip installs here, for the next run")
    options = parser.parse_args()
    print("| Job | Lines | Baseline | Words alone | Chaos | 95% interval |\n|---|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        try:
            for job in [options.only] if options.only else jobs:
                by_words = list(jobs[job](Trial(options.folder, {"EMBEDDING_MODEL": "off"})))
                # Code is searched by its words in any case.
                figures = by_words if job == "locate" else jobs[job](Trial(options.folder, {}))
                for figure, other in zip(figures, by_words, strict=True):
                    show(figure, other)
        except OSError as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
