"""The plugin's settings, from AstrBot's form and its environment."""

from collections.abc import Mapping
from dataclasses import dataclass
from logging import Logger
from typing import Any


@dataclass(frozen=True)
class Options:
    url: str
    token: str
    direct_messages: bool = False
    max_characters: int = 1500
    pause_seconds: float = 1.0
    late_seconds: float = 480

    @classmethod
    def read(cls, config: Mapping[str, Any], environment: Mapping[str, str], log: Logger) -> "Options":
        def number(source: Mapping[str, Any], name: str, default: float, least: float) -> float:
            given = source.get(name)
            if given is None or given == "":
                return default
            try:
                if least <= float(given) < float("inf"):
                    return float(given)
            except (TypeError, ValueError):
                pass
            log.warning(f"Chaos: {name} must be a number of at least {least}, not {given!r}. Using {default}.")
            return default

        url = str(config.get("url") or "").strip().rstrip("/") or "127.0.0.1:18080"
        return cls(
            url=url if "://" in url else f"http://{url}",
            token=str(config.get("token") or "").strip().removeprefix("Bearer "),
            direct_messages=config.get("direct_messages") is True,
            max_characters=int(number(config, "max_characters", cls.max_characters, 100)),
            pause_seconds=number(config, "pause_seconds", cls.pause_seconds, 0),
            late_seconds=number(environment, "CHAOS_POLL_TIMEOUT_SECONDS", cls.late_seconds, 1),
        )
