"""A GitHub App's key, and what GitHub hands out for it."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import AwareDatetime, BaseModel, Field

from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from chaos.domain.text import decode

if TYPE_CHECKING:
    from github.Auth import AppAuth

_SETTING = "GITHUB_APP_PRIVATE_KEY_PATH"


class App(BaseModel):
    slug: str = ""


class Installation(BaseModel):
    id: int


class Grant(BaseModel):
    token: str = Field(min_length=1, repr=False)
    expires_at: AwareDatetime


def load_app(settings: Settings, home: Home) -> "AppAuth | None":
    """The errors leave the path out, because people paste the key itself in its place."""
    if not (settings.github_app_id and settings.github_app_private_key_path):
        return None
    from github.Auth import AppAuth

    try:
        data = (home.root / Path(settings.github_app_private_key_path).expanduser()).read_bytes()
    except (OSError, RuntimeError) as error:
        reason = getattr(error, "strerror", "no such home folder")
        raise ChaosError(f"Cannot read the file that {_SETTING} names, relative to {home.root}: {reason}.") from None
    try:
        app = AppAuth(settings.github_app_id, decode(data, _SETTING))
        app.create_jwt()
    except Exception:  # PyGithub, PyJWT and cryptography each have their own errors for a bad key.
        raise ChaosError(f"{_SETTING} must name the App's private key: the .pem file that GitHub gave you.") from None
    return app
