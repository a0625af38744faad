"""The commands that put the plugin into AstrBot."""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer(help="The AstrBot plugin, which connects QQ.", no_args_is_help=True)


@commands.command()
def install(
    astrbot: Annotated[Path, typer.Argument(metavar="ASTRBOT_DIR", help="The folder that holds AstrBot's data/.")],
    url: Annotated[str | None, typer.Option(help="The bridge as AstrBot reaches it, as from a container.")] = None,
) -> None:
    """Copy the plugin into AstrBot and give it the bridge's address and token. Run it again to upgrade."""
    from chaos.app import App
    from chaos.cli.output import console
    from chaos.platforms.bridge import packaging

    app, out, notes = App.load(), console(), console(stderr=True)
    local_url = packaging.bridge_url(app.settings.qq_bridge_host, app.settings.qq_bridge_port)
    installed = packaging.install(astrbot.expanduser(), app.bridge_token, local_url, url)
    out.print(f"Plugin: {installed.folder}")
    out.print(f"Settings: {installed.config} (Chaos at {installed.url})")
    for warning in installed.warnings:
        notes.print(f"warning: {warning}")
    if "qq" not in app.settings.platforms:
        notes.print("warning: PLATFORMS does not include qq, so `chaos listen` will not open the bridge.")
    out.print("Next: run `chaos listen`, and restart AstrBot.")


@commands.command("zip")
def make_zip(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="Where to write it.")] = Path(
        "astrbot_plugin_chaos.zip"
    ),
) -> None:
    """Write the plugin as a zip for AstrBot's dashboard. It holds no token."""
    from chaos.cli.output import console
    from chaos.platforms.bridge import packaging

    path = file / f"{packaging.NAME}.zip" if file.is_dir() else file
    packaging.write_zip(path)
    console().print(str(path.resolve()))
    console(stderr=True).print(
        "Upload it in AstrBot's dashboard, then set the plugin's url and token. The token is QQ_BRIDGE_TOKEN or, if "
        "that is unset, what `chaos listen` writes to state/qq_bridge_token."
    )
