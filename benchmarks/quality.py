"""Score Chaos, with no model, on labelled data: `python benchmarks/quality.py FOLDER`.

Everything goes through `chaos import` and `chaos replay`, each in a temporary home.
"""

import argparse
import json
import os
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

Line = dict[str, Any]
Pairs = list[tuple[Any, Any]]
"""For each line, the right answer and Chaos's."""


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


def replay(lines: list[Line], issues: Path | None = None, source: Path | None = None) -> list[tuple[Line, Line]]:
    """Each line with its result. Chaos is given the texts alone."""
    with TemporaryDirectory() as folder:
        # Only what the sandbox needs is inherited, so that no model's key is.
        kept = ("PATH", "HOME", "RCM_", "ALLOW_UNSANDBOXED_RCM")
        environment = {name: value for name, value in os.environ.items() if name.startswith(kept)}
        environment["CHAOS_HOME"] = str(Path(folder, "home"))
        if source:
            environment["REPO_PATH"] = str(source.resolve())
        if issues:
            run([*CHAOS, "import", "--issues", str(issues)], environment)
        texts = Path(folder, "texts.jsonl")
        texts.write_text("".join(json.dumps({"text": line["text"]}) + "\n" for line in lines))
        results = run([*CHAOS, "replay", str(texts)], environment).splitlines()
    return list(zip(lines, map(json.loads, results), strict=True))


def macro_f1(pairs: Pairs) -> float:
    labels, guesses = zip(*pairs, strict=True)
    return mean(2 * pairs.count((name, name)) / (labels.count(name) + guesses.count(name)) for name in set(labels))


def recall_at(depth: int) -> Callable[[Pairs], float]:
    return lambda pairs: mean(bool({*right} & {*ranked[:depth]}) for right, ranked in pairs)


def intents(data: Path) -> Iterator[Figure]:
    english = data / "intent_en.issues.jsonl"
    for name, file, issues, baseline in (
        ("Chinese titles, nothing imported", "intent_zh", None, 0.625),
        ("Chinese titles, English labels learned", "intent_zh", english, None),
        ("English issues, nothing imported", "intent_en", None, None),
        ("English issues, labels learned", "intent_en", english, 0.755),
        ("chat, nothing imported", "chat_smoke", None, None),
        ("chat, English labels learned", "chat_smoke", english, None),
    ):
        pairs = [(line["label"], result["intent"]) for line, result in replay(read(data / f"{file}.jsonl"), issues)]
        yield Figure(f"Intent, {name}, macro-F1", pairs, macro_f1, baseline)


def known_issues(data: Path) -> Iterator[Figure]:
    for name, baselines in (("Hadoop", (0.45, 0.70, 0.79)), ("SeaMonkey", (0.29, 0.57, 0.57))):
        lines = [line for line in read(data / f"known_{name.lower()}.jsonl") if line["relevant"]]
        results = replay(lines, data / f"known_{name.lower()}.issues.jsonl")
        pairs = [(line["relevant"], [issue["id"] for issue in result["related"]]) for line, result in results]
        for depth, baseline in zip((1, 5, 10), baselines, strict=True):
            yield Figure(f"Known issue, {name}, recall@{depth}", pairs, recall_at(depth), baseline)


def locations(data: Path, cache: Path) -> Iterator[Figure]:
    releases: dict[tuple[str, str], list[Line]] = defaultdict(list)
    for line in read(data / "locate_python.jsonl"):
        releases[line["package"], line["version"]].append(line)
    pairs: Pairs = []
    for number, ((package, version), lines) in enumerate(releases.items(), start=1):
        print(f"{package} {version} ({number} of {len(releases)})", file=sys.stderr)
        results = replay(lines, source=installed(package, version, cache))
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


def show(figure: Figure) -> None:
    name, pairs, score, baseline = figure
    chance = Random(0)
    low, *_, high = quantiles((score(chance.choices(pairs, k=len(pairs))) for _ in range(RESAMPLES)), n=40)
    cells = name, len(pairs), f"{baseline:.3f}" if baseline else "", f"{score(pairs):.3f}", f"{low:.2f} to {high:.2f}"
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the evaluation data")
    parser.add_argument("--only", choices=("intent", "known", "locate"), help="run one job")
    parser.add_argument("--cache", type=Path, help="keep the releases that pip installs here, for the next run")
    options = parser.parse_args()
    print("| Job | Lines | Baseline | Chaos | 95% interval |\n|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        jobs = {
            "intent": intents(options.folder),
            "known": known_issues(options.folder),
            "locate": locations(options.folder, options.cache or Path(scratch)),
        }
        try:
            for job in [options.only] if options.only else jobs:
                for figure in jobs[job]:
                    show(figure)
        except OSError as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
