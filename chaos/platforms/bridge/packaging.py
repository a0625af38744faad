"""Getting the plugin into AstrBot: as a configured copy, or as a zip to upload."""

import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from chaos.config.home import SHIPPED
from chaos.domain.errors import ChaosError
from chaos.domain.text import decode

NAME = "astrbot_plugin_chaos"
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Installed:
    folder: Path
    config: Path
    url: str
    warnings: list[str]


def bridge_url(host: str, port: int) -> str:
    """The bridge as a program on this machine reaches it."""
    host = _LOOPBACK.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def write_zip(path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in _files():
            archive.write(file, file.relative_to(SHIPPED))


def install(astrbot: Path, token: str, local_url: str, url: str | None = None) -> Installed:
    """Copy and configure the plugin. Without `url`, an address set for a container or another machine is kept."""
    data = _data_folder(astrbot)
    folder, config = data / "plugins" / NAME, data / "config" / f"{NAME}_config.json"
    values = _read(config)
    if url is not None and not (url.startswith(("http://", "https://")) and _host(url)):
        raise ChaosError(f"--url is {url!r}, but must look like {local_url}.")
    if url is None:
        earlier = str(values.get("url") or "")
        url = local_url if _host(earlier) in (None, "127.0.0.1", "::1", "localhost", _host(local_url)) else earlier
    with tempfile.TemporaryDirectory(dir=data, prefix=".chaos-") as name:
        staged = Path(name)
        _stage(staged, {**values, "url": url, "token": token}, data)
        for parent in (folder.parent, config.parent):
            if not parent.is_dir():
                parent.mkdir()
                _hand_over(parent, 0o755, data)
        if os.path.lexists(folder):
            folder.rename(staged / "previous")
        (staged / NAME).rename(folder)
        (staged / "config").replace(config)
    return Installed(folder, config, url, list(_warnings(data)))


def _files() -> list[Path]:
    return sorted(path for path in (SHIPPED / NAME).rglob("*") if path.is_file() and "__pycache__" not in path.parts)


def _host(url: str) -> str | None:
    try:
        return urlsplit(url if "://" in url else f"//{url}").hostname
    except ValueError:
        return None


def _data_folder(astrbot: Path) -> Path:
    # With Docker, the data folder is often all that the host has.
    for data in (astrbot / "data", astrbot):
        if (data / "cmd_config.json").is_file():
            return data
    if (astrbot / "data").is_dir() and ((astrbot / ".astrbot").exists() or (astrbot / "data/plugins").is_dir()):
        return astrbot / "data"
    raise ChaosError(f"{astrbot} is not AstrBot's folder: it has no data/cmd_config.json. Start AstrBot there once.")


def _read(path: Path) -> dict[str, Any]:
    text = decode(path.read_bytes(), str(path)) if path.exists() else ""
    try:
        values = json.loads(text.strip() or "{}")
    except ValueError as error:
        raise ChaosError(f"{path} is not valid JSON ({error}). Repair or delete it.") from None
    if not isinstance(values, dict):
        raise ChaosError(f"{path} does not hold a JSON object. Repair or delete it.")
    return values


def _stage(staged: Path, values: dict[str, Any], data: Path) -> None:
    for file in _files():
        copy = staged / file.relative_to(SHIPPED)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    for path in staged.rglob("*"):
        _hand_over(path, 0o755 if path.is_dir() else 0o644, data)
    (staged / "config").write_text(json.dumps(values, indent=2) + "\n")
    _hand_over(staged / "config", 0o600, data)


def _hand_over(path: Path, mode: int, data: Path) -> None:
    """Under sudo, AstrBot's own user must still be able to read what was written."""
    path.chmod(mode)
    if os.geteuid() == 0:
        os.chown(path, data.stat().st_uid, data.stat().st_gid)


def _warnings(data: Path) -> Iterator[str]:
    for path in [data / "cmd_config.json", *sorted(data.glob("config/abconf_*.json"))]:
        try:
            yield from (f"{path.name}: {risk}" for risk in _risks(_read(path)))
        except (ChaosError, OSError, AttributeError, TypeError):
            yield f"{path.name} could not be read, so its settings were not checked."


def _risks(config: dict[str, Any]) -> Iterator[str]:
    """Missing keys count as AstrBot's defaults."""
    platform = config.get("platform_settings", {})
    if (count := platform.get("rate_limit", {}).get("count", 30)) > 0:
        yield (
            f"platform_settings.rate_limit.count is {count}. It counts ordinary chatter too, so mentions in a busy "
            "group are delayed or dropped. Set it to 0; Chaos has its own budgets."
        )
    if platform.get("enable_id_white_list", True) and any(str(id_).strip() for id_ in platform.get("id_whitelist", ())):
        yield "platform_settings.id_whitelist is set. Mentions in any other group are dropped."
    if (plugins := config.get("plugin_set", ["*"])) != ["*"] and NAME not in plugins:
        yield f"plugin_set leaves out {NAME}, so it gets no messages. Add it."
    safety = config.get("content_safety", {})
    keywords = safety.get("internal_keywords", {})
    if safety.get("baidu_aip", {}).get("enable") or (keywords.get("enable", True) and keywords.get("extra_keywords")):
        yield "content_safety is filtering. AstrBot calls a matching mention blocked, though Chaos may still answer it."
