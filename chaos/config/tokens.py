"""Tokens that Chaos makes for itself when the operator sets none."""

import secrets

from filelock import FileLock
from pydantic import SecretStr

from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from chaos.domain.redaction.masking import Masker
from chaos.domain.setting_values import check_token


def own_token(home: Home, name: str, configured: SecretStr | None, mask: Masker, opens_port: bool = True) -> str:
    """The setting, or else the token in the file of this name, which `mask` then hides too.

    A token that opens no port of Chaos's belongs to another server, and may be as short as that server allows.
    """
    if configured:
        return configured.get_secret_value()
    token = _generated_token(home, name)
    if opens_port:
        try:
            check_token(SecretStr(token), f"The token in {home.state / name}")
        except ValueError as error:
            raise ChaosError(f"{error}, or delete the file to get a new one.") from None
    mask.learn(token)
    return token


def bridge_token(home: Home, settings: Settings, mask: Masker) -> str:
    return own_token(home, "qq_bridge_token", settings.qq_bridge_token, mask)


def _generated_token(home: Home, name: str) -> str:
    home.prepare()
    path = home.state / name
    with FileLock(home.state / "tokens.lock", mode=0o600):
        path.touch(mode=0o600)
        if not path.read_text().strip():
            path.write_text(secrets.token_urlsafe(32))
        return path.read_text().strip()
