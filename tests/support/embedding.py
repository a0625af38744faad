"""The real embedding model, for tests."""

import atexit
import json
from functools import cache
from pathlib import Path

import numpy as np

from chaos.services.embedding.embedder import BUILT_IN
from chaos.services.embedding.files import FILES, cached_folder, missing_files
from chaos.services.embedding.local import LocalEmbedder


def fetched_folder():
    assert not missing_files(cached_folder()), "the embedding model is missing: run scripts/test, which fetches it"
    return cached_folder()


@cache
def running_model():
    """The real model, loaded once in each process of the test run."""
    running = LocalEmbedder(fetched_folder(), BUILT_IN)
    atexit.register(running.close)
    assert running.wait_until_ready()
    return running


@cache
def _vector(text):
    return running_model().embed([text])[0]


class SharedEmbedder:
    """The real model's vectors, each made once. A query has no deadline, so a busy machine cannot change an answer."""

    model = BUILT_IN
    fault = ""

    def start(self):
        pass

    def wait_until_ready(self):
        return True

    def embed(self, texts):
        return np.stack([_vector(text) for text in texts]) if texts else np.empty((0, 0), np.float32)

    embed_query = embed

    def close(self):
        """Other tests go on using the model."""


def link_model(folder, names=FILES):
    """Put the built-in model's files in another folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).symlink_to(fetched_folder() / name)
    return folder


def reference():
    """Texts and their vectors from sentence-transformers 6.3.0, in float32, with `max_seq_length = 256`.

    The last two have 170 and 310 tokens: more than the local attention's window, and more than is read.
    """
    lines = (Path(__file__).parent.parent / "data/embeddings.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    return [row["text"] for row in rows], np.array([row["vector"] for row in rows])
