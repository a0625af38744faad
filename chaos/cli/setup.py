"""The commands that set Chaos up and check it."""

import shutil
from dataclasses import asdict
from typing import Annotated

import typer


def init() -> None:
    """Create the home: a .env to fill in, the database and the data folders. Nothing is overwritten.

    It also fetches the embedding model, unless EMBEDDING_MODEL is set. Without a network it still succeeds.
    """
    from chaos.cli.embedding import fetch_model
    from chaos.cli.output import console
    from chaos.config.home import SHIPPED, Home, private_folder
    from chaos.store.database import Database

    home, out = Home.locate(), console()
    existed = home.env_file.exists()
    if not existed:
        private_folder(home.root)
        home.env_file.write_bytes((SHIPPED / ".env.example").read_bytes())
    if not home.skills.exists():
        shutil.copytree(SHIPPED / "skills", home.skills)
    home.prepare()
    Database(home.database).close()
    out.print(f"Home: {home.root}")
    out.print(f"Settings: {home.env_file} ({'kept as it was' if existed else 'created'})")
    fetch_model(home)
    out.print("Next: set REPO_PATH and a model there, then run `chaos doctor`.")


def doctor(
    json: Annotated[bool, typer.Option("--json", help="Print the checks as JSON.")] = False,
    feishu: Annotated[
        bool, typer.Option("--feishu", help="Also ask Feishu about the credentials and the bot.")
    ] = False,
    model: Annotated[
        bool, typer.Option("--model", help="Also make one tool round trip with each model. It costs tokens.")
    ] = False,
) -> None:
    """Check the settings, the data and the sandbox, and give the fix for each failure."""
    from rich.text import Text

    from chaos.cli.diagnosis import diagnose
    from chaos.cli.output import console, print_json

    findings = list(diagnose(["feishu"] if feishu else [], model))
    healthy = all(finding.status != "fail" for finding in findings)
    if json:
        print_json({"ok": healthy, "checks": [asdict(finding) for finding in findings]})
    else:
        out, colours = console(), {"ok": "green", "warn": "yellow", "fail": "bold red"}
        for finding in findings:
            status = (f"{finding.status:<5}", colours[finding.status])
            out.print(Text.assemble(status, (finding.name, "bold"), f": {finding.detail}"))
            if finding.fix:
                out.print(f"     Fix: {finding.fix}")
    if not healthy:
        raise typer.Exit(1)
