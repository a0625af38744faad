"""Choose what a model is shown of the evidence, within a budget of tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import accumulate, takewhile

from chaos.config.wording import Wording
from chaos.domain.evidence import PLAUSIBLE, WEAK, Evidence, MemoryHit
from chaos.domain.text import estimate_tokens
from chaos.knowledge.memory.hits import TITLE_STEP
from chaos.knowledge.search.term_weights import term_set
from chaos.workflows.triage.evidence import Sources

# The share of the budget for those in full, for a sure question and for a sure report. Memory keeps most of it even for
# a report, since people also ask about the manual by describing what goes wrong.
_FOR_ISSUES = 0.06, 0.18
_FOR_CODE = 0.04, 0.12
_NAMED_FOR_EACH_IN_FULL = 3
"""An issue's title or a file's path costs little, so more are named than are shown in full."""
_MOST_EXCERPTS = 4
"""The right file is seldom further down, and an excerpt that does not matter misleads more than its path."""
_NEARLY_THE_SAME = 0.9
"""The share of their words that two passages have in common."""
_SHOWN_AGAIN = 3
"""A search repeats only its best passages. Without them, it would seem to have found nothing better."""
_STUB_TOKENS = 15
_MARKS_TOKENS = 6


@dataclass
class Selection:
    """For one run. The methods block."""

    sources: Sources
    wording: Wording
    passages: list[MemoryHit] = field(default_factory=list)
    """Those that have been shown."""

    def text(self, evidence: Evidence, tokens: int) -> str:
        """Masked. It is empty if nothing that was found is likely to matter."""
        passages = self._distinct(evidence.memory, term_set(evidence.query))
        spare = max(0, tokens - sum(_sizes(passages)))
        others = self.sources.masked(self._issues_and_code(evidence, tokens, spare))
        if not spare:
            passages = [hit for hit in passages if not self._is_stub(hit)]
        fitting = _fitting(_sizes(passages), tokens - estimate_tokens(others))
        return "\n\n".join(filter(None, [self.pages(passages[:fitting]), others]))

    def pages(self, passages: Sequence[MemoryHit]) -> str:
        """The best page first, and each in its own order. Memory was masked when it was read."""
        self.passages += passages
        pages: dict[str, list[MemoryHit]] = {}
        for hit in passages:
            pages.setdefault(hit.path, []).append(hit)
        return self.wording.render("prompts/pages.md", pages=pages.values(), step=TITLE_STEP)

    def _issues_and_code(self, evidence: Evidence, tokens: int, spare: int) -> str:
        """They also share what memory leaves `spare`, and only then is weakly matched code worth showing."""
        issues = [hit for hit in evidence.issues if not hit.is_remote]
        code = [hit for hit in evidence.code if hit.is_pinpointed or hit.strength >= (WEAK if spare else PLAUSIBLE)]
        reported = cache(partial(self.sources.known.own_words, asked=evidence.query))

        def render(shown: Evidence, issues_in_full: int = 1, excerpts: int = 1) -> str:
            values = {"reported": reported, "issues_in_full": issues_in_full, "excerpts": excerpts}
            return self.wording.render("prompts/evidence.md", evidence=shown, **values)

        def in_full(each_alone: Iterable[Evidence], shares: tuple[float, float]) -> int:
            share = shares[0] * evidence.guesses.asks + shares[1] * (1 - evidence.guesses.asks)
            return _fitting(map(estimate_tokens, map(render, each_alone)), max(tokens * share, spare / 3))

        issues_in_full = in_full((Evidence(issues=(hit,)) for hit in issues), _FOR_ISSUES)
        excerpts = in_full((Evidence(code=(hit,)) for hit in code[:_MOST_EXCERPTS]), _FOR_CODE)
        issues, code = issues[: _NAMED_FOR_EACH_IN_FULL * issues_in_full], code[: _NAMED_FOR_EACH_IN_FULL * excerpts]
        return render(replace(evidence, issues=tuple(issues), memory=(), code=tuple(code)), issues_in_full, excerpts)

    def _distinct(self, hits: Iterable[MemoryHit], asked: frozenset[str]) -> list[MemoryHit]:
        """A maintainer's words are never taken for a repetition: they may differ from the manual in one word."""
        shown = {(hit.title, hit.text) for hit in self.passages}
        kept: dict[MemoryHit, frozenset[str]] = {}
        for place, hit in enumerate(hits):
            if place >= _SHOWN_AGAIN and (hit.title, hit.text) in shown:
                continue
            words = term_set(f"{hit.title}\n{hit.text}")
            if hit.is_maintainers or not any(_repeats(words, other, asked) for other in kept.values()):
                kept[hit] = words
        return list(kept)

    def _is_stub(self, hit: MemoryHit) -> bool:
        """A section that is only its heading, or a page of a few words. The contents list says as much."""
        is_short_page = hit.place == 0 and hit.is_last and estimate_tokens(hit.text) < _STUB_TOKENS
        is_empty = is_short_page or hit.title.rpartition(TITLE_STEP)[2] == hit.text
        return is_empty and hit.strength < PLAUSIBLE and bool(self.sources.memory.manual.name_of(hit))


def _repeats(words: frozenset[str], other: frozenset[str], asked: frozenset[str]) -> bool:
    """A passage that adds one of the person's words is no repetition, however little else it adds."""
    if not _NEARLY_THE_SAME * len(words) <= len(other) <= len(words) / _NEARLY_THE_SAME:
        return False
    return len(words & other) >= _NEARLY_THE_SAME * len(words) and asked.isdisjoint(words - other)


def _sizes(passages: Iterable[MemoryHit]) -> Iterable[int]:
    """In tokens, as `pages.md` shows them. A page's first passage also pays for the line that names the page."""
    named = set()
    for hit in passages:
        page, _, headings = hit.title.partition(TITLE_STEP)
        address = "" if hit.path in named else f"[unverified] {page} (from {hit.url or hit.source})"
        named.add(hit.path)
        yield estimate_tokens(f"{address}{headings}{hit.anchor}{hit.text}") + _MARKS_TOKENS


def _fitting(sizes: Iterable[int], tokens: float) -> int:
    """How many fit, from the first. The best one is shown whatever its size."""
    return max(1, len(list(takewhile(lambda total: total <= tokens, accumulate(sizes)))))
