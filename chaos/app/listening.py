"""Put the service together: its platforms and its chores."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from functools import partial

from chaos.app.console import serving
from chaos.app.parts import App
from chaos.domain.requests import State
from chaos.platforms.protocol import Inbox, Platform, Summoner
from chaos.store.activity import Activity
from chaos.store.notes import Notes
from chaos.workflows import alerting, digest
from chaos.workflows.announcing import Announcing
from chaos.workflows.distilling import Distilling
from chaos.workflows.gates import Gates
from chaos.workflows.orchestrator import Orchestrator
from chaos.workflows.resuming import CatchingUp
from chaos.workflows.retention import Retention
from chaos.workflows.service import Chore, serve, single_instance
from chaos.workflows.summoning import Summoning
from chaos.workflows.triage import Triage

log = logging.getLogger(__name__)

HOUR = 3600


async def listen(app: App, stop: asyncio.Event) -> None:
    """Run the service until `stop` is set."""
    with single_instance(app.home):
        _warn_of_what_is_off(app)
        async with app.triage(app.repo_path) as triage:
            gates = Gates(app.settings, app.tally, app.messages, app.outbox, app.wording)
            inbox = Orchestrator(app.conversations_on(triage), gates, app.outbox, app.settings.concurrent_runs)
            platforms = [_platform(app, name, inbox) for name in dict.fromkeys(app.settings.platforms)]
            summoning = Summoning(app.requests, {p.channel: p for p in platforms if isinstance(p, Summoner)})
            summoning.recover()
            chores = [*_upkeep(app, triage), *_requests(app, triage, summoning), *_knowledge(app, triage)]
            chores += _maintainers(app, triage, platforms)
            try:
                async with serving(app, triage, platforms):
                    await serve(inbox, platforms, chores, stop)
            finally:
                if app.settings.target_repo:
                    app.mirror.stop()


def _warn_of_what_is_off(app: App) -> None:
    if app.repo_path is None:
        log.warning("REPO_PATH is not set, so no code is searched or cited")
    if not app.settings.can_file:
        log.warning("no GitHub token or App is set, so filing an issue is not offered")
    if "feishu" in app.settings.platforms and not app.settings.synergy_bot_open_id:
        log.warning("SYNERGY_BOT_OPEN_ID is not set, so the summons is not offered")


def _platform(app: App, name: str, inbox: Inbox) -> Platform:
    if name == "feishu":
        from chaos.platforms.feishu.adapter import Feishu

        return Feishu(app.settings, inbox, app.outbox, app.ledger, Notes(app.database), app.views)
    from chaos.platforms.qq.bridge import Bridge

    return Bridge(inbox, app.outbox, (app.settings.qq_bridge_host, app.settings.qq_bridge_port), app.bridge_token)


def _upkeep(app: App, triage: Triage) -> Iterator[Chore]:
    yield Chore("warming up", triage.warm_up)
    yield Chore("archiving", app.archive.flush, every=0.5)
    yield Chore("expiring keys", app.tally.expire, every=HOUR)
    yield Chore("removing old records", Retention(app.settings, app.home, app.database).apply, every=HOUR)


def _requests(app: App, triage: Triage, summoning: Summoning) -> Iterator[Chore]:
    reached, filing = app.requests.reached, app.filing(triage)
    announcing = Announcing(app.database, app.ledger, app.outbox, app.wording)
    restored = CatchingUp(app.joining, app.mirror if app.settings.target_repo else None)
    yield Chore("catching up after a restore", restored.catch_up, every=60)
    yield Chore("filing", filing.file_confirmed, every=5, woken_by=reached[State.CREATING_ISSUE])
    yield Chore("reconciling", restored.before(filing.reconcile), every=1)
    yield Chore("joining", app.joining.join_confirmed, every=5, woken_by=reached[State.JOINING])
    yield Chore("announcing", restored.before(announcing.announce), every=1)
    yield Chore("summoning", summoning.send_confirmed, every=60, woken_by=reached[State.SUMMONING])
    yield Chore("expiring requests", app.requests.expire, every=HOUR)
    if app.settings.can_file:
        yield Chore("reading labels", app.labels.refresh, every=HOUR)


def _maintainers(app: App, triage: Triage, platforms: Sequence[Platform]) -> Iterator[Chore]:
    address, interval = app.settings.maintainers_chat, app.settings.digest_interval_seconds
    if not (address and interval):
        digest.switch_off(app.database)
    if not address:
        alerting.switch_off(app.database)
        return
    if (channel := "feishu" if address.startswith("feishu:") else "qq") not in app.settings.platforms:
        log.warning(f"MAINTAINERS_CHAT needs {channel} in PLATFORMS, so nothing reaches it")
    language, models = app.settings.maintainers_language, [model.name for model in triage.models]
    chat = alerting.MaintainersChat(address, language, Activity(app.database), app.outbox, app.wording)
    yield Chore("alerting", alerting.Alerting(app.database, chat, platforms, models).alert, every=1)
    if interval:
        yield Chore("sending the digest", digest.Schedule(app.database, chat, interval).send_due, every=1)


def _knowledge(app: App, triage: Triage) -> Iterator[Chore]:
    sources, interval = triage.sources, app.settings.sync_interval_seconds
    yield Chore("listing outside tools", triage.servers.refresh, every=interval)
    distilling = Distilling(triage, app.database, app.ledger)
    yield Chore("distilling", distilling.distil_quiet, every=min(30, app.settings.memory_quiet_seconds))
    if sources.repository:
        yield Chore("following the repository", sources.repository.refresh, every=min(30, interval))
    if sources.repository and app.settings.repo_branch:
        yield Chore("fetching the branch", sources.repository.fetch, every=interval)
    if app.settings.target_repo:
        yield Chore("mirroring issues", partial(_sync, app), every=interval)
    if sources.palace.enabled:
        yield Chore("mining memory", sources.palace.refresh, every=60)


def _sync(app: App) -> None:
    if warning := app.mirror.sync().warning:
        log.warning("the issue mirror is incomplete", extra={"reason": warning})
