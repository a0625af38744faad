"""The tool loop. The host owns the prompt, the model and the limits; this side runs the tools that touch files."""

from __future__ import annotations

from .pipe import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def run(host: Host, folders: dict[str, str]) -> dict[str, Any]:
    """Work until the model finishes. An empty result means that the limits ran out first."""
    results: list[str] = []
    while (step := host.call("model", results=results)) is not None:
        calls = step["calls"]
        if not calls:
            return {"reply": step["text"]}
        for call in calls:
            if call["name"] == "finish" and not call["error"]:
                return dict(call["arguments"])
        results = [_use(call, host, folders) for call in calls]
    return {}


def _use(call: dict[str, Any], host: Host, folders: dict[str, str]) -> str:
    """A mistake goes back to the model as the tool's result, so that it can correct itself."""
    from .files import Files, ToolError

    if call["error"]:
        return f"Error: {call['error']}"
    tool = Files(folders).tools.get(call["name"])
    if tool is None or call["arguments"].get("release"):  # Only the host has the source's history.
        return str(host.call("tool", tool=call["name"], given=call["arguments"]))
    call["arguments"].pop("release", None)
    try:
        return tool(**call["arguments"])
    except (ToolError, OSError, ValueError) as error:
        return f"Error: {getattr(error, 'strerror', None) or error}"
