"""The checks behind `doctor`. One failure does not hide the others."""

import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from functools import partial
from pkgutil import resolve_name

from chaos.app import App
from chaos.cli.model_checks import check_models
from chaos.config.home import Home
from chaos.config.loading import mistakes
from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from chaos.domain.findings import Finding, Status
from chaos.domain.platforms import PLATFORMS, Description
from chaos.domain.setting_values import EVERY_CHAT
from chaos.knowledge.code.repository import Repository
from chaos.sandbox.preflight import UNSANDBOXED, checks
from chaos.services.child_process import ChildError
from chaos.services.embedding.embedder import EmbeddingError
from chaos.services.embedding.files import cached_folder, missing_files
from chaos.services.github.errors import GitHubError
from chaos.services.mcp_config import configured_servers
from chaos.services.recognition import recogniser
from chaos.store.database import inspect
from chaos.store.deliveries import WEBHOOK, Deliveries
from chaos.store.outages import Outages


def diagnose(asked_platforms: Collection[str], ask_models: bool) -> Iterator[Finding]:
    try:
        app = App.load()
        yield Finding("settings", "ok", f"home is {app.home.root}")
        for mistake in mistakes(app.home, app.settings):
            yield Finding("settings", "warn", mistake)
    except (ChaosError, OSError) as error:
        app = App(Home.locate(), Settings.model_validate({}))
        fix = f"Correct it in {app.home.env_file} or the environment. The checks below use the defaults."
        yield Finding("settings", "fail", str(error), fix)
    preflight = checks(app.settings, app.home)
    for check in preflight:
        status: Status = "fail" if not check.ok else "warn" if check.detail == UNSANDBOXED else "ok"
        yield Finding(check.name, status, check.detail, check.fix)
    steps: dict[str, Callable[[App], Finding | list[Finding]]] = {"database": _database, "templates": _templates}
    steps["chats"] = _chats
    steps["model"] = partial(check_models, should_call=ask_models)
    steps["embedding"] = _embedding
    steps["ocr"] = _ocr
    steps["tools"] = _tools
    # Taking a snapshot of a folder that preflight refuses would copy what it is there to protect.
    if all(check.ok for check in preflight):
        steps["repository"] = _repository
    steps["github"] = _github
    if app.settings.webhook_url:
        steps["webhooks"] = _webhooks
    for name, each in PLATFORMS.items():
        if name in asked_platforms or (name in app.settings.platforms and each.check and each.is_check_free):
            steps[name] = partial(_platform, each)
    for name, step in steps.items():
        try:
            found = step(app)
            yield from found if isinstance(found, list) else [found]
        except (ChaosError, OSError) as error:
            yield Finding(name, "fail", str(error))


def _database(app: App) -> Finding:
    version = inspect(app.home.database)
    if not version:
        return Finding("database", "ok", "none yet; the first run creates it")
    if (free := shutil.disk_usage(app.home.state).free) < 16 * 2**20:
        return Finding("database", "fail", f"its disk has only {free // 1024:,} kB free", "Free some space.")
    counts = Deliveries(app.database).counts()
    if lost := [f"{counts[state]} {state}" for state in ("unknown", "abandoned") if state in counts]:
        detail = f"sound, but some of this week's replies may not have arrived: {', '.join(lost)}"
        return Finding("database", "warn", detail, "They are not sent again. To list them, see docs/operations.md.")
    return Finding("database", "ok", f"format {version}, sound")


def _chats(app: App) -> list[Finding]:
    waiting = [chat.address for chat in app.access.waiting()] if inspect(app.home.database) else []
    fix = "Run `chaos chats allow ADDRESS`, or `chaos chats ignore ADDRESS`."
    return [Finding("chats", "warn", f"waiting to be let in: {', '.join(waiting)}", fix)] if waiting else []


def _webhooks(app: App) -> Finding:
    from chaos.services.webhook import signing_key

    signing_key(app.settings.secrets["WEBHOOK_SECRET"])
    if inspect(app.home.database) and Outages(app.database).get("delivery", WEBHOOK):
        return Finding("webhooks", "warn", "the latest event was not delivered", 'See "a webhook failed" in the log.')
    return Finding("webhooks", "ok", "configured; not called")


def _templates(app: App) -> Finding:
    app.wording.render("prompts/system.md")
    return Finding("templates", "ok", "readable")


def _embedding(app: App) -> Finding:
    settings, by_words = app.settings, "so Chaos answers by words and misses what is said in other words"
    if app.embedder is None:
        return Finding("embedding", "warn", f"off, {by_words}", "Unset EMBEDDING_MODEL and run `chaos init`.")
    if settings.embedding_model:
        place, fix = settings.embedding_base_url or settings.embedding_model, "Check the EMBEDDING_* settings."
    else:
        place, fix = str(cached_folder()), f"Delete {cached_folder().parent.parent} and run `chaos init`."
        if missing_files(cached_folder()):
            fix = "Run `chaos init` as this user. Where huggingface.co cannot be reached, set HF_ENDPOINT to a mirror."
            return Finding("embedding", "warn", f"the model has not been fetched, {by_words}", fix)
    with closing(app.embedder) as embedder:
        try:
            dimensions = embedder.embed(["The export fails. 导出失败。"]).shape[1]
        except EmbeddingError as error:
            return Finding("embedding", "fail", f"{error} Chaos answers by words meanwhile.", fix)
        return Finding("embedding", "ok", app.mask(f"{embedder.model}, {dimensions} dimensions, from {place}"))


def _ocr(app: App) -> Finding:
    fix = "Run `scripts/run --with-ocr doctor` in a checkout, or install the extra `chaos-triage[ocr]`."
    unread = "a model gets them as they are, with their keys" if app.settings.llm_images else "no model gets them"
    if not recogniser.is_installed():
        return Finding("ocr", "warn", f"not installed, so screenshots are not read, and {unread}", fix)
    try:
        recogniser.check()
    except ChildError as error:
        return Finding("ocr", "fail", f"installed, but {error}", "See docs/chat.md.")
    if app.settings.llm_images is False:
        return Finding("ocr", "ok", "screenshots are read, and a model gets only their masked text")
    painted = "screenshots are read, and a model gets them with their keys painted over"
    return Finding("ocr", "ok", f"{painted}; if some cannot be read, {unread}")


def _tools(app: App) -> Finding:
    names = ", ".join(configured_servers(app.settings, app.home, app.mask))
    return Finding("tools", "ok", f"{names} (configured; not called)" if names else "no web search or MCP server")


def _repository(app: App) -> Finding:
    branch = app.settings.repo_branch
    if app.repo_path is None:
        detail = "none, so the product's code is not searched" + (" and REPO_BRANCH is not followed" if branch else "")
        return Finding("repository", "warn", detail, "Set REPO_PATH.")
    app.home.prepare()
    with closing(Repository(app.repo_path, app.home, app.mask, branch)) as repository:
        try:
            repository.fetch()
        except ChaosError as error:
            return Finding("repository", "fail", str(error), "Check REPO_BRANCH and the checkout's origin.")
        source = f"{branch} at {repository.commit[:12]}, by the origin of " if branch else ""
        count = repository.file_count
        return Finding(
            "repository", "ok", f"{count:,} {'file' if count == 1 else 'files'} from {source}{app.repo_path}"
        )


def _github(app: App) -> Finding:
    settings = app.settings
    if not settings.can_file:
        return Finding("github", "warn", "filing an issue is not offered", "Set TARGET_REPO and GITHUB_TOKEN.")
    try:
        is_private = app.github.is_private()
    except GitHubError as error:
        return Finding("github", "fail", str(error), "Check TARGET_REPO, GITHUB_API_URL and the token's access.")
    if is_private and EVERY_CHAT in settings.allowed_chats:
        detail = f"{settings.target_repo} is private, yet anyone in any chat can learn what its code and issues hold"
        return Finding("github", "warn", detail, "Take * out of ALLOWED_CHATS.")
    return Finding("github", "ok", f"{settings.target_repo} can be read")


def _platform(description: Description, app: App) -> Finding | list[Finding]:
    found: Finding | list[Finding] = resolve_name(description.check)(app.settings)
    return found
