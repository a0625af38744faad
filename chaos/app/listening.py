"""Put the service together: its platforms and its jobs."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from functools import partial
from pkgutil import resolve_name

from chaos.app.alerts import alert_jobs
from chaos.app.console import serving
from chaos.app.refreshing import refresh_due
from chaos.app.watching import watching
from chaos.app.wiring import App
from chaos.config.loading import mistakes
from chaos.domain.platforms import PLATFORMS
from chaos.platforms.protocol import Host, Inbox, Platform, Summoner
from chaos.services.github.errors import GitHubError
from chaos.store.outages import Outages
from chaos.workflows.inbox.gates import Gates
from chaos.workflows.inbox.orchestrator import Orchestrator
from chaos.workflows.inbox.recalls import Recalls
from chaos.workflows.inbox.watching import Watching
from chaos.workflows.maintainers.grouping import Grouping
from chaos.workflows.requests.summoning import Summoning
from chaos.workflows.tracker.announcing import Announcing
from chaos.workflows.triage.judging import Triage
from chaos.workflows.upkeep.jobs import Job, serve, single_instance
from chaos.workflows.upkeep.resuming import CatchingUp
from chaos.workflows.upkeep.retention import Retention

log = logging.getLogger(__name__)

HOUR = 3600


async def listen(app: App, stop: asyncio.Event) -> None:
    """Run the service until `stop` is set."""
    with single_instance(app.home):
        _warn_of_what_is_off(app)
        async with app.triage(app.repo_path) as triage:
            watcher = watching(app, triage)
            inbox = orchestrator_for(app, triage, watcher)
            platforms = _platforms(app, inbox)
            summoners = {PLATFORMS[p.name].channel: p for p in platforms if isinstance(p, Summoner)}
            summoning = Summoning(app.requests, app.ledger, app.views, summoners)
            summoning.recover()
            jobs = [*_upkeep(app, triage), *_requests(app, triage, summoning), *_knowledge(app, triage)]
            jobs += _maintainers(app, triage, platforms)
            jobs.append(Job("attending to waiting messages", inbox.attend_to_the_waiting, every=0.5))
            if app.settings.watched_chats:
                jobs.append(Job("judging overheard lines", watcher.ask_the_model, every=0.2))
                jobs.append(Job("answering unasked", watcher.unprompted.answer_due, every=0.5))
            try:
                async with serving(app, triage, platforms):
                    # During the start, the loop may wait for a locked database: it holds up no message yet.
                    app.database.spare_this_thread()
                    await serve(inbox.working(platforms), platforms, jobs, stop)
            finally:
                app.search.close()
                if app.settings.target_repo:
                    app.mirror.stop()


def _warn_of_what_is_off(app: App) -> None:
    for mistake in mistakes(app.home, app.settings):
        log.warning(mistake)
    if app.repo_path is None:
        log.warning("REPO_PATH is not set, so no code is searched or cited")
    if app.embedder is None:
        log.warning("EMBEDDING_MODEL is off, so Chaos answers by words")
    if not app.settings.can_file:
        log.warning("no GitHub token or App is set, so filing an issue is not offered")


def orchestrator_for(app: App, triage: Triage, watcher: Watching) -> Orchestrator:
    gates = Gates(app.settings, app.counters, app.messages, app.outbox, app.wording)
    workflows = app.conversations_on(triage), app.access, gates, app.choosing, app.maintainer_commands, watcher
    records = app.database, app.messages, app.counters, app.ledger, app.outbox, app.reports
    recalls = Recalls(*records, app.requests, app.shadow, app.wording)
    stores = app.database, app.messages, app.outbox
    limits = app.settings.concurrent_runs, app.settings.llm_timeout_seconds
    return Orchestrator(*workflows, recalls, *stores, app.wording, app.mask, app.search, *limits)


def _platforms(app: App, inbox: Inbox) -> list[Platform]:
    host = Host(app.settings, app.home, app.mask, inbox, app.database, app.outbox, app.ledger, app.views)
    return [resolve_name(each.adapter)(host) for name, each in PLATFORMS.items() if name in app.settings.platforms]


def _upkeep(app: App, triage: Triage) -> Iterator[Job]:
    yield Job("warming up", triage.warm_up)
    yield Job("archiving", app.archive.flush, every=0.5)
    yield Job("expiring keys", app.counters.expire, every=HOUR)
    yield Job("removing old records", Retention(app.settings, app.home, app.database).apply, every=HOUR)


def _requests(app: App, triage: Triage, summoning: Summoning) -> Iterator[Job]:
    wakeups, filing = app.wakeups, app.filing(triage)
    announcing = Announcing(app.database, app.ledger, app.outbox, app.wording)
    silent = app.silent_filing
    restored = CatchingUp(app.database, app.ledger, app.mirror if app.settings.target_repo else None, silent.look_for)
    yield Job("catching up after a restore", restored.catch_up, every=60)
    yield Job("filing", filing.file_confirmed, every=5, woken_by=wakeups.filing)
    yield Job("reconciling", restored.before(filing.reconcile), every=1)
    yield Job("joining", app.joining.join_confirmed, every=5, woken_by=wakeups.joining)
    yield Job("announcing", restored.before(announcing.announce), every=1)
    yield Job("summoning", summoning.send_confirmed, every=60, woken_by=wakeups.summoning)
    yield Job("expiring requests", app.requests.expire, every=HOUR)
    if app.settings.can_file:
        yield Job("reading labels", app.labels.refresh, every=HOUR)


def _maintainers(app: App, triage: Triage, platforms: Sequence[Platform]) -> Iterator[Job]:
    yield Job("grouping reports", Grouping(app.database, app.recent_reports).group, every=2)
    yield from alert_jobs(app, triage, platforms)


def _knowledge(app: App, triage: Triage) -> Iterator[Job]:
    sources, interval = triage.sources, app.settings.sync_interval_seconds
    yield Job("indexing", app.search.index_in_background, every=5)
    yield Job("learning from labels", app.label_classifier.refresh, every=5)
    yield Job("listing outside tools", triage.servers.refresh, every=interval)
    distilling = app.distilling(triage)
    yield Job("distilling", distilling.distil_quiet, every=min(30, app.settings.memory_quiet_seconds))
    if sources.repository:
        yield Job("following the repository", sources.repository.refresh, every=min(30, interval))
    if sources.repository and app.settings.repo_branch:
        yield Job("fetching the branch", sources.repository.fetch, every=interval)
    if app.settings.target_repo:
        yield Job("mirroring issues", partial(_sync, app), every=interval)
    else:
        Outages(app.database).forget("github")
    yield Job("refreshing imports", partial(refresh_due, app), every=600)
    if sources.palace.enabled:
        yield Job("mining memory", sources.palace.refresh, every=60)


def _sync(app: App) -> None:
    try:
        warning = app.mirror.sync().warning
    except GitHubError as error:
        Outages(app.database).fail("github", "read", error.cause, app.mask(str(error)))
        raise
    Outages(app.database).recover("github", "read")
    if warning:
        log.warning("the issue mirror is incomplete", extra={"reason": warning})
