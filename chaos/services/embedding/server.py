"""An embedding model behind an OpenAI-compatible server."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import numpy as np
from pydantic import BaseModel, FiniteFloat, SecretStr, ValidationError

from chaos.domain.redaction.privacy import without_private_details
from chaos.domain.text import clip
from chaos.services.embedding.embedder import EmbeddingError, Vectors, set_fault

if TYPE_CHECKING:
    import openai

QUERY_SECONDS = 5.0
BATCH_SECONDS = 120.0
SKIP_SECONDS = 30.0
"""How long queries leave the server alone after a failure."""
BATCH_TEXTS = 10
"""Some hosted services take no more in one request."""
LONGEST_TEXT_BYTES = 1000
"""About as much as the local model reads, in English or Chinese. Servers refuse a text that is too long for them."""


class _Row(BaseModel):
    embedding: list[FiniteFloat]
    index: int = 0


class _Response(BaseModel):
    data: list[_Row]


class ServerEmbedder:
    """An `Embedder` that sends masked text to a server."""

    def __init__(self, base_url: str, key: SecretStr | None, name: str, mask: Callable[[str], str]) -> None:
        # Two servers may give different models the same name.
        self.model = f"{name}@{urlsplit(base_url).hostname}"
        self._base_url = base_url
        self._key = key
        self._name = name
        self._mask = mask
        self.fault = ""
        self._skip_until = 0.0
        self._width = 0
        self._closed: Future[Any] = Future()

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        # Without an explicit key the SDK would send OPENAI_API_KEY to whichever server this is.
        key = self._key.get_secret_value() if self._key else "none"
        return openai.OpenAI(base_url=self._base_url, api_key=key)

    def start(self) -> None:
        _in_background(lambda: self._client)

    def wait_until_ready(self) -> bool:
        """The indexing job asks every few seconds, so a server whose last answer was good is not asked again."""
        if self._width and not self.fault and not self._closed.done():
            return True
        try:
            self.embed(["hello"])
        except EmbeddingError:
            return False
        return True

    def embed_query(self, texts: Sequence[str]) -> Vectors | None:
        if time.monotonic() >= self._skip_until:
            with suppress(EmbeddingError):
                return self._embed(texts, QUERY_SECONDS, retries=0)
        return None

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self._embed(texts, BATCH_SECONDS, retries=2)

    def close(self) -> None:
        with suppress(InvalidStateError):
            self._closed.set_result(None)
        if "_client" in vars(self):
            self._client.close()

    def _embed(self, texts: Sequence[str], seconds: float, retries: int) -> Vectors:
        starts = range(0, len(texts), BATCH_TEXTS)
        parts = [self._ask_within(texts[start : start + BATCH_TEXTS], seconds, retries) for start in starts]
        return np.vstack(parts) if parts else np.empty((0, 0), np.float32)

    def _ask_within(self, texts: Sequence[str], seconds: float, retries: int) -> Vectors:
        """The request has a thread of its own, since the SDK's timeout is for each read and closing must not wait."""
        if not self._closed.done():
            answer = _in_background(lambda: self._ask(texts, seconds, retries))
            wait([answer, self._closed], seconds, FIRST_COMPLETED)
        if self._closed.done():
            raise EmbeddingError("The embeddings server's client has been closed.")
        if answer.done() and not answer.exception():
            self._skip_until = 0
            set_fault(self, "")
            return np.asarray(answer.result())
        reason = clip(self._mask(str(answer.exception())), 300) if answer.done() else f"no answer in {seconds:g} s"
        self._skip_until = time.monotonic() + SKIP_SECONDS
        set_fault(self, reason)
        raise EmbeddingError(f"The embeddings server failed ({reason}).")

    def _ask(self, texts: Sequence[str], seconds: float, retries: int) -> Vectors:
        client = self._client.with_options(timeout=seconds, max_retries=retries)
        # The SDK would ask for base64, which not every server has. A 200 may hold anything, so it is checked here.
        response = client.embeddings.with_raw_response.create(
            model=self._name, input=[self._outgoing(text) for text in texts], encoding_format="float"
        )
        try:
            rows = sorted(_Response.model_validate_json(response.http_response.content).data, key=lambda row: row.index)
        except ValidationError:
            raise EmbeddingError("its answer holds no embeddings") from None
        if len(rows) != len(texts) or not all(any(row.embedding) for row in rows):
            raise EmbeddingError("its answer does not hold one vector for each text")
        self._width = self._width or len(rows[0].embedding)
        if any(len(row.embedding) != self._width for row in rows):
            raise EmbeddingError(f"its vectors no longer have {self._width} dimensions")
        vectors = np.array([row.embedding for row in rows], np.float32)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def _outgoing(self, text: str) -> str:
        """Masked before it is cut, since half a key is not recognised. Servers refuse an empty text."""
        masked = without_private_details(self._mask(text)).encode(errors="replace")
        return masked[:LONGEST_TEXT_BYTES].decode(errors="ignore").strip() or "."


def _in_background(work: Callable[[], Any]) -> Future[Any]:
    """An executor would do, but Python waits for its threads at exit."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="embedding", daemon=True).start()
    return outcome
