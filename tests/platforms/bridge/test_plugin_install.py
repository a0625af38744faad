"""`chaos plugin install` and `chaos plugin zip`."""

import json
import zipfile

import pytest

from chaos.domain.errors import ChaosError
from chaos.platforms.bridge.packaging import NAME, bridge_url, install

LOCAL = "http://127.0.0.1:18080"
CONFIG = f"data/config/{NAME}_config.json"
UNLIMITED = {"rate_limit": {"count": 0}}


@pytest.fixture
def astrbot(tmp_path):
    folder = tmp_path / "astrbot"
    (folder / "data/config").mkdir(parents=True)
    (folder / "data/cmd_config.json").write_text(json.dumps({"platform_settings": UNLIMITED}), encoding="utf-8-sig")
    return folder


def test_install_sets_address_and_token_and_keeps_the_operators_other_values(chaos, astrbot):
    (astrbot / CONFIG).write_text(json.dumps({"url": LOCAL, "pause_seconds": 3}), encoding="utf-8-sig")
    done = chaos.run("plugin", "install", astrbot, QQ_BRIDGE_HOST="0.0.0.0", QQ_BRIDGE_PORT="19000")
    token = chaos.app().bridge_token
    expected = {"url": "http://127.0.0.1:19000", "token": token, "pause_seconds": 3}
    assert json.loads((astrbot / CONFIG).read_text()) == expected
    assert (astrbot / CONFIG).stat().st_mode & 0o777 == 0o600
    assert (astrbot / "data/plugins" / NAME / "templates/notices.toml").stat().st_mode & 0o777 == 0o644
    assert "PLATFORMS does not include qq" in done.stderr
    assert token not in done.stdout + done.stderr


def test_an_upgrade_drops_old_files_and_keeps_a_containers_address(astrbot):
    first = install(astrbot, "old", LOCAL, "http://host.docker.internal:18080")
    (first.folder / "retired.py").touch()
    second = install(astrbot / "data", "new", LOCAL)
    assert json.loads(second.config.read_text()) == {"url": "http://host.docker.internal:18080", "token": "new"}
    assert not (second.folder / "retired.py").exists()
    assert second.warnings == []


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"platform_settings": {}}, "rate_limit.count is 30"),
        ({"platform_settings": {**UNLIMITED, "id_whitelist": ["100"]}}, "id_whitelist"),
        ({"plugin_set": ["another"]}, "plugin_set"),
        ({"content_safety": {"internal_keywords": {"extra_keywords": ["crash"]}}}, "content_safety"),
        ({"platform_settings": 5}, "not checked"),
    ],
)
@pytest.mark.parametrize("file", ["cmd_config.json", "config/abconf_1.json"])
def test_a_setting_that_loses_mentions_is_named(astrbot, config, named, file):
    (astrbot / "data" / file).write_text(json.dumps({"platform_settings": UNLIMITED, **config}))
    [warning] = install(astrbot, "token", LOCAL).warnings
    assert named in warning


def test_a_wrong_folder_url_or_config_is_refused_and_nothing_changes(astrbot, tmp_path):
    with pytest.raises(ChaosError, match="not AstrBot's folder"):
        install(tmp_path, "token", LOCAL)
    with pytest.raises(ChaosError, match="must look like"):
        install(astrbot, "token", LOCAL, "chaos:18080")
    (astrbot / CONFIG).write_text("{broken")
    with pytest.raises(ChaosError, match="not valid JSON"):
        install(astrbot, "token", LOCAL)
    assert (astrbot / CONFIG).read_text() == "{broken"
    assert not (astrbot / "data/plugins").exists()


def test_an_ipv6_bridge_gets_brackets():
    assert bridge_url("::", 18080) == "http://[::1]:18080"


def test_the_zip_has_one_wrapping_folder_and_no_token(chaos, tmp_path):
    done = chaos.run("plugin", "zip", tmp_path, QQ_BRIDGE_TOKEN="bridge-token-canary")
    with zipfile.ZipFile(done.stdout.strip()) as archive:
        names = archive.namelist()
        assert not any(b"bridge-token-canary" in archive.read(name) for name in names)
    assert {f"{NAME}/{name}" for name in ("metadata.yaml", "main.py", "README.md")} <= set(names)
    assert not any("__pycache__" in name for name in names)
