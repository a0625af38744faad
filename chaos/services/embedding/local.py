"""The local model, kept running in a child process by one thread, which also hands it the texts.

Queries go first, and those that wait together are sent together. An indexing job sends one text at a time, so a query
waits for at most one of those.
"""

import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from chaos.services.child_process import ChildError
from chaos.services.embedding.embedder import EmbeddingError, Vectors, set_fault
from chaos.services.embedding.files import missing_files
from chaos.services.embedding.process import LOADING_SECONDS, MOST_TEXTS, ModelProcess

QUERY_SECONDS = 3.0
QUERY_SECONDS_PER_TEXT = 0.5
CHECK_SECONDS = 1.0
"""How often to look for missing files, and at an idle process."""
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 300.0

State = Literal["new", "loading", "ready", "down", "closed"]


@dataclass(eq=False)
class _Job:
    texts: Sequence[str]
    rows: list[Vectors] = field(default_factory=list)
    error: str = ""

    @property
    def is_over(self) -> bool:
        return bool(self.error) or len(self.rows) == len(self.texts)

    def vectors(self) -> Vectors:
        return np.stack(self.rows) if self.rows else np.empty((0, 0), np.float32)


class LocalEmbedder:
    """An `Embedder` for the model in a folder, which need not exist yet."""

    def __init__(self, folder: Path, model: str, threads: int = 1) -> None:
        self.folder = folder
        self.model = model
        self._threads = threads
        self.fault = ""
        self._changed = threading.Condition()
        """Guards all that follows."""
        self._state: State = "new"
        self._reason = "it is loading"
        self._process: ModelProcess | None = None
        self._queries: deque[_Job] = deque()
        self._batches: deque[_Job] = deque()

    def start(self) -> None:
        with self._changed:
            if self._state == "new":
                self._state = "loading"
                threading.Thread(target=self._supervise, name="embedding", daemon=True).start()

    def wait_until_ready(self) -> bool:
        self.start()
        with self._changed:
            self._changed.wait_for(lambda: self._state != "loading")
            return self._state == "ready"

    def embed_query(self, texts: Sequence[str]) -> Vectors | None:
        self.start()
        try:
            return self._submit(texts, self._queries, QUERY_SECONDS + QUERY_SECONDS_PER_TEXT * len(texts))
        except EmbeddingError:
            return None

    def embed(self, texts: Sequence[str]) -> Vectors:
        self.wait_until_ready()
        return self._submit(texts, self._batches, None)

    def close(self) -> None:
        with self._changed:
            self._enter("closed", "it has been closed")
            if self._process:
                self._process.kill()

    def _submit(self, texts: Sequence[str], queue: deque[_Job], seconds: float | None) -> Vectors:
        with self._changed:
            job = _Job(tuple(texts), error="" if self._state == "ready" else self._reason)
            if not job.is_over:
                queue.append(job)
                self._changed.notify_all()
                try:
                    if not self._changed.wait_for(lambda: job.is_over, seconds):
                        job.error = "it is too busy"
                finally:
                    queue.remove(job)
        if job.error:
            raise EmbeddingError(f"The embedding model is unavailable: {job.error}.")
        return job.vectors()

    def _enter(self, state: State, reason: str = "") -> bool:
        """False once closed. A reason fails the jobs that are waiting."""
        with self._changed:
            if self._state == "closed":
                return False
            self._state, self._reason = state, reason
            for job in (*self._queries, *self._batches):
                if not job.is_over:
                    job.error = reason
            self._changed.notify_all()
            return True

    def _supervise(self) -> None:
        pause = FIRST_PAUSE_SECONDS
        while self._state != "closed":
            if missing_files(self.folder):
                self._rest(f"it is not in {self.folder}; `chaos init` fetches the built-in one", CHECK_SECONDS)
                continue
            began = time.monotonic()
            try:
                self._run_process()
            except (ChildError, OSError) as error:
                # Only a long life shortens the pause again: a process may load well and die on each text.
                if time.monotonic() - began > 2 * LONGEST_PAUSE_SECONDS:
                    pause = FIRST_PAUSE_SECONDS
                self._rest(str(error), pause)
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _rest(self, reason: str, seconds: float) -> None:
        with self._changed:
            if self._enter("down", reason):
                set_fault(self, reason)
                self._changed.wait_for(lambda: self._state == "closed", seconds)

    def _run_process(self) -> None:
        with closing(ModelProcess(self.folder, self._threads)) as process:
            with self._changed:
                self._process = process
                if not self._enter("loading", "it is loading"):
                    return
            process.wait_until_loaded(LOADING_SECONDS)
            with self._changed:
                if self._enter("ready"):
                    set_fault(self, "")
            while self._state != "closed":
                process.check()
                self._serve_next(process)

    def _serve_next(self, process: ModelProcess) -> None:
        with self._changed:
            jobs = self._changed.wait_for(self._next_jobs, CHECK_SECONDS)
        if jobs:
            rows = process.embed([job.texts[len(job.rows)] for job in jobs])
            with self._changed:
                for job, row in zip(jobs, rows, strict=True):
                    job.rows.append(row)
                self._batches.rotate()  # Batches take turns, so that a small one does not wait out a large one.
                self._changed.notify_all()

    def _next_jobs(self) -> list[_Job]:
        queries = [job for job in self._queries if not job.is_over]
        return queries[:MOST_TEXTS] or [job for job in self._batches if not job.is_over][:1]
