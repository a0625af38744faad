"""Rank files for a message."""

import numpy as np

from chaos.domain.evidence import CodeHit
from chaos.domain.text import shorten, well_formed
from chaos.knowledge.code.clues import mentions, weighted_keys
from chaos.knowledge.code.index import COUNT_BITS, Index


def search(index: Index, query: str, limit: int) -> list[CodeHit]:
    text = well_formed(shorten(query, 8000))
    keys = weighted_keys(text)
    scores = np.zeros(len(index.file_of))
    total = sum(weight for key, weight in keys.items() if key[0].isalnum()) * np.log(2 + index.passage_count)
    for key, entries in index.postings(keys).items():
        scores[entries >> COUNT_BITS] += keys[key] * np.log(1 + index.passage_count / len(entries))
    named = mentions(text, index.paths)
    best = np.array([scores[span].max() for span in index.spans]) * np.where(index.is_source, 1, 0.4)
    for path, mention in named.items():
        best[index.numbers[path]] += mention.weight * best.max()
    hits = []
    for file in np.argsort(-best)[:limit]:
        if best[file] > 0:
            path, span = index.files[file], index.spans[file]
            line, _, _, symbol = index.passage(span.start + int(scores[span].argmax()))
            lines = index.snapshot.text(path).split("\n")[line - 1 : line + 4]
            excerpt = "\n".join(f"{line + offset}: {code[:200]}" for offset, code in enumerate(lines))
            hits.append(CodeHit(path, line, symbol, excerpt, min(1.0, float(best[file] / total))))
    return hits
