"""What `doctor` says of the models: from the record of their calls, or with `--model` from a real round trip."""

import asyncio
import re
import time

from chaos.app import App
from chaos.domain.findings import Finding
from chaos.domain.markdown import one_line, visible
from chaos.domain.verdict import Run
from chaos.services.completions import ModelError
from chaos.services.cut_prompts import CUT_FIX
from chaos.services.model import TOO_SLOW, Model, configured_models
from chaos.store.activity import Activity
from chaos.store.database import inspect
from chaos.store.outages import Outages
from chaos.workflows.triage.round_trip import NO_CALL, round_trip

RECENT_SECONDS = 7 * 24 * 3600
"""A fallback is seldom called, so its last fault must not stand for ever."""

_FIXES = {
    r"^HTTP 402|balance|insufficient_quota|arrearage|余额": "Add credit to the provider's account.",
    r"^HTTP 401|api.?key": "Check {prefix}_API_KEY, and that it belongs to this server.",
    r"reasoning_effort": """Set {prefix}_EXTRA_BODY='{{"reasoning_effort": "none"}}'.""",
    r"enable_thinking": """Set {prefix}_EXTRA_BODY='{{"enable_thinking": false}}'.""",
    r"tool-call-parser": "Start vLLM with --enable-auto-tool-choice and the model's --tool-call-parser.",
    r"context.?(length|size|window)|stopped: length": "Raise the server's context size, or its limit on a reply.",
    rf"{NO_CALL}|support.{{0,20}}tool|--jinja": "Choose a model that can call tools. Start llama.cpp with --jinja.",
    r"^HTTP 403": "Check that the key may use this model, and that the provider serves your region.",
    r"^HTTP 40[45]|not a chat completion": "Check {prefix}_MODEL, and {prefix}_BASE_URL, which usually ends in /v1.",
    r"^HTTP 429": "Wait, or raise the account's rate limit or quota.",
    r"^HTTP 5": "The server has a fault. Try again later, or read its log.",
    r"^Connection error|^Request timed out": "Check {prefix}_BASE_URL, the network and the proxy settings.",
    TOO_SLOW: "Raise LLM_TIMEOUT_SECONDS and RCM_RUN_TIMEOUT_SECONDS, or choose a faster model.",
    "": "Check {prefix}_MODEL and {prefix}_EXTRA_BODY against docs/models.md.",
}
"""The first pattern that a fault matches gives its likely fix."""


def check_models(app: App, should_call: bool) -> list[Finding]:
    if not (models := configured_models(app.settings)):
        fix = "Set DEEPSEEK_API_KEY, or LLM_BASE_URL and LLM_MODEL."
        return [Finding("model", "fail" if should_call else "warn", "none, so the built-in reasoner answers", fix)]
    return [asyncio.run(_called(app, model)) if should_call else _recorded(app, model) for model in models]


def _recorded(app: App, model: Model) -> Finding:
    if inspect(app.home.database):
        since = time.time() - RECENT_SECONDS
        if outage := Outages(app.database).get("model", model.label, since):
            fix = f"{_fix(app, model, outage.detail)} Then run `chaos doctor --model`."
            return Finding("model", "warn", _about(app, model, f"failed when it was last called: {outage.detail}"), fix)
        if Activity(app.database).has_cut_prompts(model.label, since):
            return Finding("model", "warn", _about(app, model, "has cut recent prompts"), CUT_FIX)
    return Finding("model", "ok", _about(app, model, "(configured; `doctor --model` calls it)"))


async def _called(app: App, model: Model) -> Finding:
    run, _, started = Run(), model.client, time.monotonic()
    try:
        await round_trip(model, app.wording, app.settings, run)
    except (ModelError, TimeoutError) as error:
        fault = str(error) or TOO_SLOW
        return Finding("model", "fail", _about(app, model, f"failed: {fault}"), _fix(app, model, fault))
    finally:
        await model.close()
    if run.cut_by:
        return Finding("model", "fail", _about(app, model, "cut the prompt, so it answers without all of it"), CUT_FIX)
    detail = f"made a tool round trip in {time.monotonic() - started:.1f} s, with {run.tokens:,} tokens"
    return Finding("model", "ok", _about(app, model, detail))


def _about(app: App, model: Model, news: str) -> str:
    return app.mask(one_line(visible(f"{model.label} at {model.base_url} {news}")))


def _fix(app: App, model: Model, fault: str) -> str:
    fix = next(fix for pattern, fix in _FIXES.items() if re.search(pattern, fault, re.IGNORECASE))
    fix = fix.format(prefix="LLM_FALLBACK" if model.is_fallback else "LLM")
    return fix if app.settings.llm_base_url else fix.replace("LLM_API_KEY", "DEEPSEEK_API_KEY")
