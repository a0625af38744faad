"""What the speed benchmark measures. Each subject is a context that starts it and yields the client that asks it."""

import json
import os
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from benchmarks.speed_peers import Client, Hear, connected
from tests.support.astrbot import PROGRAM, AstrBot
from tests.support.installation import Installation
from tests.support.service import Service, free_port
from tests.support.standins.onebot import TOKEN

# Like AstrBot's rate limit, the pause between a group's messages is for QQ's sake and would hide all else.
NO_PAUSE = 0.0


def onebot_service(chaos: Installation, **settings: str) -> Service:
    onebot = {"ONEBOT_PORT": str(free_port()), "ONEBOT_TOKEN": TOKEN, "ONEBOT_PAUSE_SECONDS": str(NO_PAUSE)}
    return Service(chaos, **{"PLATFORMS": "onebot", **onebot, **settings})


@asynccontextmanager
async def chaos_alone(service: Service, hear: Hear) -> AsyncIterator[Client]:
    def check_running() -> None:
        assert service.process.poll() is None, service.log

    service.spawn()
    try:
        async with connected(int(service.settings["ONEBOT_PORT"]), hear, check_running) as client:
            yield client
    finally:
        service.kill()


@asynccontextmanager
async def astrbot_alone(folder: Path, model_url: str, hear: Hear) -> AsyncIterator[Client]:
    source = {"id": "source", "type": "openai_chat_completion", "provider_type": "chat_completion", "enable": True}
    own_model = {
        "provider_sources": [{**source, "key": ["none"], "api_base": model_url}],
        "provider": [{"id": "model", "provider_source_id": "source", "model": "first", "enable": True}],
        "agent_runner": {"runner_type": "local", "config": {"model": {"provider_id": "model"}}},
    }
    async with _astrbot(folder, _configure(folder, own_model), hear) as client:
        yield client


@asynccontextmanager
async def astrbot_with_plugin(folder: Path, service: Service, hear: Hear) -> AsyncIterator[Client]:
    with service:
        port = _configure(folder, {"provider_settings": {"enable": False}})
        service.chaos.run("plugin", "install", folder, **service.settings).check_returncode()
        _update(folder / "data/config/astrbot_plugin_chaos_config.json", {"pause_seconds": NO_PAUSE})
        async with _astrbot(folder, port, hear) as client:
            yield client


def _configure(folder: Path, changes: dict[str, Any]) -> int:
    """The tests' configuration, with OneBot as the only platform. Returns its port."""
    port = free_port()
    AstrBot(folder, SimpleNamespace(onebot_port=port, url="", port=0))
    file = folder / "data/cmd_config.json"
    onebot = [each for each in json.loads(file.read_bytes())["platform"] if each["type"] == "aiocqhttp"]
    _update(file, {"platform": onebot, **changes})
    return port


def _update(file: Path, changes: dict[str, Any]) -> None:
    file.write_text(json.dumps(json.loads(file.read_bytes()) | changes))


@asynccontextmanager
async def _astrbot(folder: Path, port: int, hear: Hear) -> AsyncIterator[Client]:
    def check_running() -> None:
        assert process.poll() is None, output.read_text()

    output = folder / "output.log"
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "ASTRBOT_DISABLE_METRICS": "1"}
    with (
        output.open("w") as log,
        subprocess.Popen(
            [PROGRAM, "run"], cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        ) as process,
    ):
        try:
            async with connected(port, hear, check_running) as client:
                yield client
        finally:
            process.kill()
