"""From a message to places in the code: which files, which line of each, and how sure."""

from dataclasses import dataclass, replace

import numpy as np

from chaos.domain.evidence import STRONG, CodeHit
from chaos.domain.text import clip_between_words, shorten, well_formed
from chaos.knowledge.code.clues import Mention, mentions, weighted_keys
from chaos.knowledge.code.features import DEFINES, PHRASE, phrases
from chaos.knowledge.code.index import AFTER, BEFORE, Index, Stored
from chaos.knowledge.code.paths import is_translation
from chaos.knowledge.code.ranking import Ranking
from chaos.knowledge.code.translations import uses
from chaos.knowledge.search.terms import terms

_QUERY_CHARACTERS = 8000
_SECONDARY_WEIGHT = 0.5
_MENTION_WEIGHT = 2.0
_MENTION_EVIDENCE = 1.5
_TRANSLATIONS_FOLLOWED = 3
_NOT_MENTIONED = Mention(0.0, 0)


@dataclass(frozen=True)
class _Place:
    file: int
    line: int
    symbol: str
    excerpt: str
    score: float
    evidence: float
    is_pinpointed: bool


def search(index: Index, query: str, limit: int) -> list[CodeHit]:
    if not index.files or limit <= 0:
        return []
    text = well_formed(shorten(query, _QUERY_CHARACTERS))
    ranking = Ranking(index, weighted_keys(text))
    named = {index.numbers[path]: mention for path, mention in mentions(text, index.paths).items()}
    scores = ranking.files.copy()
    for file, mention in named.items():
        scores[file] += _MENTION_WEIGHT * mention.weight
    places = _behind_translations(index, ranking, scores)
    scores[~index.is_source] *= _SECONDARY_WEIGHT
    for file in _best(scores, limit):
        places.append(_place(index, ranking, file, named.get(file, _NOT_MENTIONED), float(scores[file])))
    best: dict[int, _Place] = {}
    for place in sorted(places, key=lambda place: -place.score):
        best.setdefault(place.file, place)
    return _hits(index, list(best.values())[:limit])


def _best(scores: np.ndarray, limit: int) -> list[int]:
    return [file for file in np.argsort(-scores, kind="stable")[:limit].tolist() if scores[file] > 0]


def _hits(index: Index, places: list[_Place]) -> list[CodeHit]:
    hits = []
    for place in places:
        # A file that trails far behind the first is not worth naming beside it, whatever it would be worth alone.
        evidence = place.evidence * place.score / places[0].score
        strength = evidence / (evidence + (1 - STRONG) / STRONG)
        path = index.files[place.file]
        hits.append(CodeHit(path, place.line, place.symbol, place.excerpt, round(strength, 3), place.is_pinpointed))
    return hits


def _behind_translations(index: Index, ranking: Ranking, scores: np.ndarray) -> list[_Place]:
    """Code that shows an interface string takes the score that the string's translation file earned."""
    places = []
    for file in [file for file in _best(scores, 10) if is_translation(index.files[file])][:_TRANSLATIONS_FOLLOWED]:
        string = _place(index, ranking, file, _NOT_MENTIONED, float(scores[file]))
        for user, line in uses(index, file, string.line):
            use = _place(index, ranking, user, Mention(0.0, line), string.score)
            places.append(replace(use, evidence=string.evidence, is_pinpointed=string.is_pinpointed))
    return places


def _place(index: Index, ranking: Ranking, file: int, mention: Mention, score: float) -> _Place:
    best = ranking.best_passage(file)
    # A trace from another release may give a line that the file no longer has.
    traced = index.passage_at(file, mention.line) if mention.line else None
    passage = index.passage(best if traced is None else traced)
    keys = ranking.keys_in(best)
    line = _best_line(passage, keys) if traced is None else mention.line
    if is_translation(index.files[file]):
        # Neighbouring strings have nothing to do with one another, so only this one is evidence.
        [string] = passage.between(line, line + 1)
        keys = {key: keys[key] for key in terms(string) + phrases(string) if key in keys}
    shown = enumerate(passage.between(line - BEFORE, line + AFTER + 1), max(1, line - BEFORE))
    excerpt = "\n".join([f"{number}: {clip_between_words(text, 200)}" for number, text in shown])
    evidence = ranking.evidence(keys) + _MENTION_EVIDENCE * mention.weight
    # A test or a document may repeat an error, but the product did not print it from there.
    can_print = bool(index.is_source[file]) or is_translation(index.files[file])
    is_quoted = can_print and ranking.is_quoted(set(phrases(" ".join(passage.between(line, line + 1)))) & keys.keys())
    return _Place(file, line, passage.symbol, excerpt, score, evidence, bool(mention.line) or is_quoted)


def _best_line(passage: Stored, keys: dict[str, float]) -> int:
    # A stem is nearly always the start of its word, and looking for it is much cheaper than splitting each line.
    text = "\n".join(passage.own_lines).lower().replace("_", "").split("\n")
    scores = [0.0] * len(text)
    for key in sorted(keys, key=keys.__getitem__, reverse=True)[:12]:
        needle = key.removeprefix(DEFINES).lower().replace("_", "")
        for offset in [offset for offset, line in enumerate(text) if needle in line]:
            scores[offset] += keys[key]
    quoted = [key[1:].split() for key in keys if key[0] == PHRASE]
    for offset in {at for a, b, c in quoted for at, line in enumerate(text) if a in line and b in line and c in line}:
        scores[offset] += sum(keys.get(phrase, 0.0) for phrase in set(phrases(text[offset])))
    return passage.numbers[scores.index(max(scores))]
