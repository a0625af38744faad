"""The results of a replay: as JSON, as lines for standard error, and as figures for the console."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from chaos.api.results import as_json
from chaos.domain.markdown import one_line
from chaos.domain.shares import interval
from chaos.domain.text import clip, well_formed
from chaos.domain.verdict import Verdict
from chaos.store.replays import ReplaySummary
from chaos.workflows.quality.comparison import Change, Earlier, change_of
from chaos.workflows.quality.figures import Result, figures
from chaos.workflows.quality.pages import Pages, is_among
from chaos.workflows.quality.rehearsal import Reply
from chaos.workflows.quality.replay_file import Case
from chaos.workflows.quality.scores import Grade, Score

SCORED: tuple[Grade, ...] = "right", "harmless", "misleading"
WRITTEN = "model-written"


@dataclass(frozen=True)
class Played:
    line: int
    identity: str
    case: Case
    text: str
    """Its messages, masked and shortened."""
    replies: Sequence[Reply]
    """Empty if it could not be replayed."""
    score: Score

    @property
    def model_fault(self) -> str:
        """Why the built-in reasoner answered in a model's place, if it did."""
        runs = (reply.run for reply in self.replies)
        return next((run.faults[-1] for run in runs if run.route == "builtin" and run.faults), "")

    def as_json(self, sandboxed: bool) -> Result:
        runs = [reply.run for reply in self.replies]
        verdict = self.replies[-1].verdict if self.replies else Verdict("chatter", "", "builtin")
        cost = {"calls": sum(run.steps for run in runs), "tokens": sum(run.tokens for run in runs)}
        given = {title for reply in self.replies[-1:] for each in reply.outcomes for title in each.reading.passages}
        listed = (hit for hit in reversed(verdict.sources) if is_among(self.case.pages or (), [hit.source, hit.url]))
        rests_on = {hit.title: verdict.sources.index(hit) for hit in listed if hit.title in given}
        own = {"line": self.line, "case": self.identity, "text": self.text, "rests_on": sorted(rests_on.values())}
        return as_json(verdict, sandboxed) | own | self.score._asdict() | cost


def brief(text: str) -> str:
    return clip(one_line(well_formed(text)), 300)


def summary_of(played: Sequence[Played], file: str, is_judged: bool) -> ReplaySummary:
    lines = {name: tuple(each.line for each in played if each.score.outcome == name) for name in SCORED}
    runs = [reply.run for each in played for reply in each.replies]
    return ReplaySummary(
        time.time(),
        well_formed(file),
        model=", ".join(sorted({run.model for run in runs if run.model})),
        is_judged=is_judged and any(each.case.expect for each in played),
        right=len(lines["right"]),
        harmless_lines=lines["harmless"],
        misleading_lines=lines["misleading"],
        unscored=sum(each.score.outcome not in SCORED for each in played),
        written=sum(each.case.origin == WRITTEN and each.score.outcome in SCORED for each in played),
        model_failures=sum(bool(each.model_fault) for each in played),
        calls=sum(run.steps for run in runs) / max(len(runs), 1),
        tokens=sum(run.tokens for run in runs) / max(len(runs), 1),
    )


def report(played: Sequence[Played], summary: ReplaySummary) -> Iterator[str]:
    for outcome in "harmless", "misleading", "failed":  # The worst comes last, where it stays on the screen.
        for each in (each for each in played if each.score.outcome == outcome):
            reply = brief(each.replies[-1].shown) if each.replies else ""
            yield f"line {each.line}, {outcome}{' (unsure)' * each.score.unsure}: {each.score.reason}"
            yield f"  text:  {each.text}\n  reply: {reply}\n"
    yield from figures([(each.case, each.as_json(sandboxed=True)) for each in played if each.replies])
    judged = ", model-judged" * summary.is_judged
    yield from _shares(f"replies{judged}", [each for each in played if each.case.origin != WRITTEN])
    yield from _shares(f"replies to {WRITTEN} cases{judged}", [each for each in played if each.case.origin == WRITTEN])
    yield f"a message: {summary.calls:.2f} model calls, {summary.tokens:,.0f} tokens"
    unscored = defaultdict(list)
    for each in (each for each in played if each.score.outcome == "unscored"):
        unscored[each.score.reason].append(each)
    yield from (f"unscored, {_lines(cases)}: {reason}" for reason, cases in unscored.items())
    if unsure := [each for each in played if each.score.unsure]:
        yield f"unsure, {_lines(unsure)}: Counted as misleading, but a right answer in other words would be too."


def warnings(played: Sequence[Played]) -> Iterator[str]:
    if failed := [each for each in played if each.score.outcome == "failed"]:
        yield f"WARNING: {_lines(failed)} failed, and the shares leave that out."
    if fallen := [each for each in played if each.model_fault]:
        yield f"WARNING: The model failed on {_lines(fallen)}, where the built-in reasoner answered instead."
        yield f"These figures do not measure your model. Its first fault was: {fallen[0].model_fault}"


def changes(
    played: Sequence[Played], earlier: Mapping[str, Earlier], manual: Pages, is_judged: bool
) -> dict[Change, list[str]]:
    found: dict[Change, list[str]] = {change: [] for change in get_args(Change)}
    for each in played:
        before, case = earlier.get(each.identity), each.case
        is_by_page = not (case.answer or (is_judged and case.expect))
        change = change_of(before, each.score, manual, is_by_page)
        if before and before.mode == "model" and each.model_fault:
            change = "worse", "the model failed"
        if change:
            found[change[0]].append(f"line {each.line}, {brief(change[1])}: {each.text}")
    gone = sorted(earlier.keys() - {each.identity for each in played}, key=lambda name: earlier[name].line)
    found["gone"] = [f"earlier line {earlier[name].line}: {brief(earlier[name].text)}" for name in gone]
    return found


def _shares(title: str, played: Sequence[Played]) -> Iterator[str]:
    if outcomes := [each.score.outcome for each in played if each.score.outcome in SCORED]:
        yield f"{title} ({len(outcomes)} line{'s' * (len(outcomes) > 1)}, with 95% intervals):"
        for name in SCORED:
            count = outcomes.count(name)
            low, high = interval(count, len(outcomes))
            yield f"  {name:<10} {count:>4} {count / len(outcomes):>5.0%} ({low:.0%} to {high:.0%})"


def _lines(played: Sequence[Played]) -> str:
    numbers = ", ".join(str(each.line) for each in played[:10]) + ", …" * (len(played) > 10)
    return f"{len(played)} lines ({numbers})" if played[1:] else f"line {numbers}"
