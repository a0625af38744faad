"""A scripted OpenAI-compatible model, which refuses what providers are documented or reported to refuse."""

import itertools
import json
import re
import zlib
from collections import deque

from tests.support.standins.server import StandIn

_ids = itertools.count()


def says(content, finish_reason="stop", **fields):
    message = {"role": "assistant", "content": content, **fields}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_cache_hit_tokens": 64}
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}], "usage": usage}


def calls(*pairs, **fields):
    """A turn of tool calls, each a name and its arguments."""
    made = [
        {
            "id": f"id{next(_ids)}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for name, given in pairs
    ]
    return says(None, "tool_calls", tool_calls=made, **fields)


def finishes(intent="question", reply="The answer.", **arguments):
    return calls(("finish", {"intent": intent, "reply": reply, **arguments}))


def fails(status, text="provider-detail", headers=None):
    return status, {"error": {"message": text}}, headers


DRIBBLE = object()

REFUSALS = {
    "openai": (
        lambda request: "tools" in request and request.get("reasoning_effort") != "none",
        "Function tools with reasoning_effort are not supported in /v1/chat/completions.",
    ),
    "qwen": (
        lambda request: not request.get("stream") and request.get("enable_thinking") is not False,
        "parameter.enable_thinking must be set to false for non-streaming calls",
    ),
    "mistral": (
        lambda request: ("tool", "user") in itertools.pairwise(turn["role"] for turn in request["messages"]),
        "Unexpected role 'user' after role 'tool'",
    ),
    "only streams": (lambda request: not request.get("stream"), "This model only support stream mode"),
    "vllm without flags": (
        lambda request: "tools" in request,
        '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
    ),
}


def events(*chunks, end="data: [DONE]\n\n"):
    """A streamed reply. It opens with a comment, as one that was queued does."""
    lines = "".join(f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n" for chunk in chunks)
    return 200, f": keep-alive\n\n{lines}{end}", {"Content-Type": "text/event-stream"}


def delta(finish_reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}], "usage": None}


def _chunks(body, request):
    """A reply in pieces. Usage comes last, and only if it was asked for."""
    [choice] = body["choices"]
    message = dict(choice["message"])
    for name in ("reasoning_content", "content"):
        for piece in re.findall(r"(?s).{1,5}", message.pop(name, None) or ""):
            yield delta(role="assistant", **{"content": None, name: piece})
    for index, call in enumerate(message.pop("tool_calls", ())):
        yield delta(tool_calls=[{**call, "index": index, "function": {**call["function"], "arguments": ""}}])
        for piece in re.findall(r"(?s).{1,5}", call["function"]["arguments"]):
            yield delta(tool_calls=[{"index": index, "id": "", "type": "function", "function": {"arguments": piece}}])
    yield delta(choice["finish_reason"], **message)
    if request.get("stream_options", {}).get("include_usage"):
        yield {"choices": [], "usage": body.get("usage")}


def _signed(body):
    """Gemini signs a turn, and the first of its calls."""
    body = json.loads(json.dumps(body))
    message = body["choices"][0]["message"]
    for part in (message, *message.get("tool_calls", ())[:1]):
        part["extra_content"] = {"google": {"thought_signature": f"signature{next(_ids)}"}}
    return body


def message_of(request):
    """The text of the message that a request asks to triage."""
    content = request["messages"][1]["content"]
    text = content if isinstance(content, str) else content[0]["text"]
    return text.split('<data kind="the message to triage">\n')[1].split("\n</data>")[0]


def echo(request):
    return finishes(reply=f"About: {message_of(request)[:60]}")


def vector_of(text):
    """Counts of hashed words, so that texts which share words are close. Like some servers', it is not of length 1."""
    vector = [0.1] * 64
    for word in re.findall(r"[a-z0-9]+|\w", text.lower()):
        vector[zlib.crc32(word.encode()) % len(vector)] += 1
    return vector


class FakeModel(StandIn):
    """Plays `script`, then repeats `default`. A step is a body, (status, body, headers) or a function of a request."""

    def __init__(self):
        self.script = deque()
        self.default = finishes()
        self.requests = []
        self.keys = []
        self.embedding_script = deque()
        self.embedding_requests = []
        self.provider = ""
        """Either "gemini" or a name in `REFUSALS`. DeepSeek's rules always hold."""
        self.context = None
        """If set, prompts are counted, and a longer one is cut to half of it without a word, as by Ollama."""
        self._reasoning = {}
        self._signatures = {}

    def will(self, *steps):
        self.script.extend(steps)

    @property
    def settings(self):
        return {"LLM_BASE_URL": f"{self.url}/v1", "LLM_MODEL": "first", "LLM_API_KEY": "model-key-canary"}

    @property
    def embedding_settings(self):
        url = f"{self.url}/v1"
        return {"EMBEDDING_BASE_URL": url, "EMBEDDING_MODEL": "vectors", "EMBEDDING_API_KEY": "embedding-key-canary"}

    @property
    def everything_seen(self):
        return json.dumps(self.requests + self.embedding_requests, ensure_ascii=False)

    def tool_results(self):
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]

    def serve(self, exchange):
        request = json.loads(exchange.body)
        self.keys.append(exchange.headers["Authorization"])
        if exchange.path == "/v1/embeddings":
            return self._embed(exchange, request)
        self.requests.append(request)
        if problem := self._objection(request):
            return exchange.answer(*fails(400, problem))
        step = self.script.popleft() if self.script else self.default
        step = step(request) if callable(step) else step
        if step is DRIBBLE:
            return self._dribble(exchange)
        if isinstance(step, tuple):
            return exchange.answer(*step)
        return exchange.answer(*self._reply(step, request))

    def _reply(self, body, request):
        if self.provider == "gemini":
            body = _signed(body)
        if self.context:
            size = len(json.dumps(request, ensure_ascii=False).encode()) // 4
            body = {**body, "usage": {"prompt_tokens": size if size <= self.context else self.context // 2 + 2}}
        for choice in body.get("choices") or ():
            for call in choice["message"].get("tool_calls", ()):
                self._reasoning[call["id"]] = choice["message"].get("reasoning_content")
                self._signatures[call["id"]] = call.get("extra_content")
        return events(*_chunks(body, request)) if request.get("stream") else (200, body)

    def _embed(self, exchange, request):
        """Plays `embedding_script`, whose steps are (status, body, headers) or DRIBBLE, and then answers properly."""
        self.embedding_requests.append(request)
        if self.embedding_script:
            step = self.embedding_script.popleft()
            return self._dribble(exchange) if step is DRIBBLE else exchange.answer(*step)
        if not all(request["input"]):
            return exchange.answer(*fails(400, "input cannot be an empty string"))
        rows = [{"object": "embedding", "index": n, "embedding": vector_of(t)} for n, t in enumerate(request["input"])]
        # Only `index` says which text a row belongs to.
        return exchange.answer(200, {"object": "list", "model": request["model"], "data": rows[::-1]})

    def _objection(self, request):
        if "tool_choice" in request:
            return "tool_choice is not supported while thinking"
        refuses, why = REFUSALS.get(self.provider, (None, ""))
        if refuses and refuses(request):
            return why
        if "stream_options" in request and not request.get("stream"):
            return "stream_options is only allowed when stream is true"
        unanswered = []
        for message in request["messages"]:
            made = message.get("tool_calls", ())
            if self.provider == "gemini" and any(self._signatures[c["id"]] != c.get("extra_content") for c in made):
                return "Function call is missing a thought_signature"
            if message["role"] == "tool":
                unanswered.remove(message["tool_call_id"])
            elif unanswered:
                break
            elif message["role"] == "assistant":
                unanswered = [call["id"] for call in made]
                if not (unanswered or message["content"]):
                    return "content or tool_calls must be set"
                if any(self._reasoning.get(id_) != message.get("reasoning_content") for id_ in unanswered):
                    return "reasoning_content must be passed back"
        return "each tool call must be answered" if unanswered else None

    def _dribble(self, exchange):
        exchange.send_response(200)
        exchange.send_header("Content-Length", "1000000")
        exchange.end_headers()
        while not self.closing.wait(0.05):
            exchange.wfile.write(b"\n")
