"""A chat model behind an OpenAI-compatible server."""

import asyncio
import logging
import re
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import orjson
from pydantic import SecretStr
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from chaos.domain.text import clip_between_words, estimate_tokens
from chaos.domain.verdict import Run
from chaos.services.completions import MODERATED, Completion, ModelError, Response, Usage
from chaos.services.cut_prompts import CUT_FIX, was_cut
from chaos.services.streams import is_stream, joined
from chaos.store.outages import Outages

if TYPE_CHECKING:
    import openai

log = logging.getLogger(__name__)

DEEPSEEK_URL = "https://api.deepseek.com"
DEEPSEEK_MODEL = "deepseek-flash"
ATTEMPTS = 3
LONGEST_WAIT_SECONDS = 20
TOO_SLOW = "no answer before the deadline"

_BACKOFF = wait_exponential_jitter(multiplier=0.5, jitter=0.25)
_STREAMING = {"stream": True, "stream_options": {"include_usage": True}}
_WANTS_A_STREAM = re.compile(r"(?is)HTTP 4(?:00|22):.*(?:(?<![a-z])stream|流式)")


class Model:
    def __init__(
        self,
        base_url: str,
        key: SecretStr | None,
        name: str,
        extra_body: dict[str, Any] | None,
        label: str = "",
        is_fallback: bool = False,
    ) -> None:
        self.base_url = base_url
        self.name = name
        self.label = label or name
        """What runs and alerts call it. Two servers may offer a model of the same name."""
        self.is_fallback = is_fallback
        self._started = time.time()
        self._is_probed = False
        self._key = key
        self._extra_body = extra_body or {}
        self._defaults = _STREAMING if self._extra_body.get("stream") else {}

    @cached_property
    def client(self) -> "openai.AsyncOpenAI":
        import openai

        # Without an explicit key the SDK would send OPENAI_API_KEY to whichever server this is.
        key = self._key.get_secret_value() if self._key else "none"
        return openai.AsyncOpenAI(base_url=self.base_url, api_key=key, max_retries=0)

    @contextmanager
    def attempt(self, outages: Outages, mask: Callable[[str], str], with_images: bool = False) -> Iterator[None]:
        """Record how the work inside ends. While the model is down, one caller at a time may try it.

        The others get `ModelError` at once, so that a queue does not wait out one timeout after another. An outage
        from before the start holds nobody back, and a record that cannot be written costs no answer.
        """
        outage = outages.get("model", self.label, self._started)
        is_probe = outage is not None and outage.cause == "unreachable"
        if is_probe and self._is_probed:
            raise ModelError("not asked, since it is down and another message is trying it")
        self._is_probed |= is_probe
        try:
            yield
        except Exception as error:
            is_down = error.passing if isinstance(error, ModelError) else isinstance(error, TimeoutError)
            if not (with_images and isinstance(error, ModelError) and error.blames_input):  # It is asked again without.
                with suppress(sqlite3.Error):
                    outages.fail("model", self.label, "unreachable" if is_down else "refused", mask(describe(error)))
            raise
        finally:
            self._is_probed &= not is_probe
        with suppress(sqlite3.Error):
            outages.recover("model", self.label)

    async def complete(self, messages: Sequence[Any], tools: Sequence[Any], seconds: float, run: Run) -> Completion:
        """The model's next turn. The deadline is overall: the SDK's is per read, and a queue drips blank lines."""
        body = {"model": self.name, "messages": messages, **({"tools": tools} if tools else {})}
        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, ModelError) and error.passing),
            stop=stop_after_attempt(ATTEMPTS),
            wait=_pause,
            before_sleep=self._log_retry,
            reraise=True,
        )
        client = self.client
        async with asyncio.timeout(seconds):
            return await retrying(self._ask, client, body, run)

    async def _ask(self, client: "openai.AsyncOpenAI", body: dict[str, Any], run: Run) -> Completion:
        request = self._defaults | body | self._extra_body
        try:
            return await self._exchange(client, request, run)
        except ModelError as error:
            if "stream" in request or not _WANTS_A_STREAM.match(str(error)):
                raise
        completion = await self._exchange(client, _STREAMING | request, run)
        self._defaults = _STREAMING
        return completion

    async def _exchange(self, client: "openai.AsyncOpenAI", request: dict[str, Any], run: Run) -> Completion:
        content, messages = orjson.dumps(request), request["messages"]
        text = await self._post(client, content)
        text = joined(text) if is_stream(text) else text
        response = Response.parse(text)
        usage = response.usage or Usage()
        run.prompt_tokens += usage.prompt_tokens or estimate_tokens(orjson.dumps(_texts(messages)).decode())
        run.completion_tokens += usage.completion_tokens or estimate_tokens(text)
        run.cached_tokens += usage.cached_tokens
        if run.cut_by != self.label and was_cut(usage, messages, request.get("tools", ()), len(content)):
            run.cut_by = self.label
            facts = {"model": self.label, "tokens_read": usage.prompt_tokens, "fix": CUT_FIX}
            log.warning("the model's server cut the prompt", extra=facts)
        return response.completion()

    async def _post(self, client: "openai.AsyncOpenAI", content: bytes) -> str:
        import openai

        try:
            # The body is read as text because a 200 may hold HTML, blank lines, an error object or a stream.
            return await client.post("/chat/completions", content=content, cast_to=str)
        except openai.APIStatusError as error:
            status, wait = error.status_code, error.response.headers.get("retry-after", "")
            seconds = int(wait) if wait.isdecimal() else 0
            passing = (status in (408, 429) or status >= 500) and seconds <= LONGEST_WAIT_SECONDS
            said = clip_between_words(error.response.text, 300)
            blames_input = "image" in said.lower() or (status in (400, 413, 415, 422) and MODERATED not in said)
            raise ModelError(
                f"HTTP {status}: {said}", passing=passing, wait=seconds, blames_input=blames_input
            ) from None
        except openai.APIError as error:
            raise ModelError(f"{error.message} {error.__cause__ or ''}".strip(), passing=True) from None

    def _log_retry(self, state: RetryCallState) -> None:
        log.info("retrying the model", extra={"model": self.name, "error": _error(state)})

    async def close(self) -> None:
        if "client" in vars(self):
            await self.client.close()


def describe(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return TOO_SLOW
    return str(error) if isinstance(error, ModelError | ChaosError | ImportError) else type(error).__name__


def _texts(messages: Sequence[Any]) -> list[Any]:
    """The messages without their images, whose size says nothing about their tokens."""
    return [m["content"][0] if isinstance(m["content"], list) else m for m in messages]


def _error(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _pause(state: RetryCallState) -> float:
    error = _error(state)
    return max(_BACKOFF(state), error.wait if isinstance(error, ModelError) else 0)


def configured_models(settings: Settings) -> list[Model]:
    """The models to try, in order. A key goes only to the server that it was set beside."""
    models = []
    url = settings.llm_base_url or DEEPSEEK_URL
    key = settings.llm_api_key or settings.deepseek_api_key
    if settings.llm_base_url and settings.llm_model and not url.startswith(f"{DEEPSEEK_URL}/") and url != DEEPSEEK_URL:
        key = settings.llm_api_key
    if settings.llm_base_url or settings.deepseek_api_key:
        models.append(Model(url, key, settings.llm_model or DEEPSEEK_MODEL, settings.llm_extra_body))
    if name := settings.llm_fallback_model:
        fallback_url = settings.llm_fallback_base_url or url
        fallback_key = settings.llm_fallback_api_key or (key if fallback_url == url else None)
        label = f"{name} (fallback)" if models and models[0].name == name else name
        models.append(
            Model(fallback_url, fallback_key, name, settings.llm_fallback_extra_body, label, is_fallback=True)
        )
    return models
