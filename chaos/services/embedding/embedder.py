"""What the rest of Chaos knows about embedding: one interface, and the choice that the settings make."""

import logging
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError

log = logging.getLogger(__name__)

Vectors = NDArray[np.float32]
"""One row of length 1 for each text. No texts give an array of shape (0, 0)."""

REPOSITORY = "ibm-granite/granite-embedding-97m-multilingual-r2"
REVISION = "d0638e6c9b1f30388df3fd3187951b547c422883"
BUILT_IN = f"{REPOSITORY}@{REVISION[:12]}"


class EmbeddingError(ChaosError):
    """No vectors can be had now. The message says why."""


class Embedder(Protocol):
    """Turns texts into vectors. Its methods block, and any thread may call them."""

    fault: str
    """Why it is unavailable, or nothing."""

    @property
    def model(self) -> str:
        """The model and its revision. Vectors can be compared only with others of the same `model`."""

    def start(self) -> None:
        """Begin loading, without waiting. The first use does this too."""

    def wait_until_ready(self) -> bool:
        """False when the model is missing or cannot load."""

    def embed_query(self, texts: Sequence[str]) -> Vectors | None:
        """For a message. None at once while the model is missing, loading or dead, and after a short deadline."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """For indexing. It waits for loading and lets queries go first. It raises `EmbeddingError` on any failure."""

    def close(self) -> None:
        """Stop for good. Calls that are waiting end at once."""


def set_fault(embedder: Embedder, fault: str) -> None:
    """The log says once that the model is away, and once that it is back."""
    before, embedder.fault = embedder.fault, fault
    if fault and not before:
        log.warning("the embedding model is unavailable; Chaos answers by words", extra={"reason": fault})
    elif before and not fault:
        log.info("the embedding model is back; Chaos answers by meaning too")


def configured_embedder(
    settings: Settings, home: Home, mask: Callable[[str], str], *, threads: int = 1
) -> Embedder | None:
    """None for `off`. Nothing is loaded yet, but a folder that holds no usable model is refused here."""
    from chaos.services.embedding import files
    from chaos.services.embedding.local import LocalEmbedder
    from chaos.services.embedding.server import ServerEmbedder

    choice = settings.embedding_model
    if choice is None:
        return LocalEmbedder(files.cached_folder(), BUILT_IN, threads)
    if choice == "off":
        return None
    if settings.embedding_base_url:
        return ServerEmbedder(settings.embedding_base_url, settings.embedding_api_key, choice, mask)
    folder = files.chosen_folder(choice, home)
    return LocalEmbedder(folder, files.model_name(folder), threads)
