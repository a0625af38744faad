"""Figures for the classifier and the searches, from a replay's JSON results. They rank candidates, not replies."""

from collections.abc import Iterator, Sequence
from statistics import mean
from typing import Any

from chaos.workflows.quality.pages import is_among
from chaos.workflows.quality.replay_file import Case

Result = dict[str, Any]


def figures(pairs: Sequence[tuple[Case, Result]]) -> Iterator[str]:
    if intents := [(case.label.strip().lower(), result["intent"]) for case, result in pairs if case.label]:
        accuracy = mean(label == guess for label, guess in intents)
        yield f"intent: macro-F1 {macro_f1(intents):.3f}, accuracy {accuracy:.3f} ({len(intents)} lines)"
    if issues := [(case.relevant, [i["id"] for i in result["related"]]) for case, result in pairs if case.relevant]:
        yield f"known issue: {_recalls(issues)}"
    if files := [(case.files, [hit["path"] for hit in result["code"]]) for case, result in pairs if case.files]:
        yield f"code location: {_recalls(files)}"
    for name, wanted in ("vulnerabilities", True), ("ordinary messages", False):
        if withheld := [result["withheld"] for case, result in pairs if case.security is wanted]:
            yield f"{name} withheld: {mean(withheld):.3f} ({len(withheld)} lines)"
    if answers := [(case, result) for case, result in pairs if case.answer]:
        in_sources = mean(is_in_sources(case, result) for case, result in answers)
        in_reply = mean(_holds(case, result["reply"]) for case, result in answers)
        yield f"answer: in the sources {in_sources:.3f}, in the reply {in_reply:.3f} ({len(answers)} lines)"


def is_in_sources(case: Case, result: Result) -> bool:
    """Where the line has `pages`, a passage of another page does not count."""
    return any(
        _holds(case, hit["text"]) and (not case.pages or is_among(case.pages, [hit["source"], hit["url"] or ""]))
        for hit in result["sources"]
    )


def macro_f1(pairs: list[tuple[str, str]]) -> float:
    """Over the labels that the file uses."""
    labels, guesses = zip(*pairs, strict=True)
    return mean(2 * pairs.count((name, name)) / (labels.count(name) + guesses.count(name)) for name in set(labels))


def recall(pairs: list[tuple[list[str], list[str]]], depth: int) -> float:
    """The share of lines with a right answer among the first `depth`."""
    return mean(bool({*right} & {*ranked[:depth]}) for right, ranked in pairs)


def _recalls(pairs: list[tuple[list[str], list[str]]]) -> str:
    return ", ".join(f"recall@{depth} {recall(pairs, depth):.3f}" for depth in (1, 5, 10)) + f" ({len(pairs)} lines)"


def _holds(case: Case, text: str) -> bool:
    return any(answer in text for answer in case.answer or ())
