"""Tokens that Chaos makes for itself when the operator sets none."""

import secrets

from filelock import FileLock

from chaos.config.home import Home


def generated_token(home: Home, name: str) -> str:
    home.prepare()
    path = home.state / name
    with FileLock(home.state / "tokens.lock", mode=0o600):
        path.touch(mode=0o600)
        if not path.read_text().strip():
            path.write_text(secrets.token_urlsafe(32))
        return path.read_text().strip()
