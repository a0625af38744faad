"""Put together the jobs that tell the maintainers, and their programs, what has happened."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial

from chaos.app.wiring import App
from chaos.domain.platforms import BRIDGED, PLATFORMS, capabilities
from chaos.platforms.protocol import Platform
from chaos.services.webhook import Receiver
from chaos.store.activity import ALERTING, DIGEST, WEBHOOKS, Activity
from chaos.store.bookmarks import Bookmarks
from chaos.store.deliveries import WEBHOOK, Deliveries
from chaos.store.outages import Outages, Part
from chaos.workflows.maintainers import alerting, digest, webhooks
from chaos.workflows.maintainers.detecting import Detector
from chaos.workflows.triage.judging import Triage
from chaos.workflows.upkeep.jobs import Job

log = logging.getLogger(__name__)


def alert_jobs(app: App, triage: Triage, platforms: Sequence[Platform]) -> Iterator[Job]:
    models = [model.label for model in triage.models]
    # These were true of the last process's connections, and of no others.
    Outages(app.database).forget("platform")
    Outages(app.database).forget("embedding")
    yield Job("noting outages", partial(note_outages, app, platforms), every=1)
    yield from _chat_jobs(app, platforms, models)
    yield from _webhook_jobs(app, models)


async def note_outages(app: App, platforms: Sequence[Platform]) -> None:
    """The platforms and the embedder know only how they are now. The record adds since when."""
    outages = Outages(app.database)
    faults: list[tuple[Part, str, str]]
    faults = [("platform", each.name, "" if each.hearing == "up" else each.hearing) for each in platforms]
    if app.embedder:
        faults.append(("embedding", app.embedder.model, app.embedder.fault))
    for part, name, fault in faults:
        if not fault:
            outages.recover(part, name)
        elif not ((known := outages.get(part, name)) and known.detail == fault):
            outages.fail(part, name, "down", fault)


def _chat_jobs(app: App, platforms: Sequence[Platform], models: Sequence[str]) -> Iterator[Job]:
    address, interval = app.settings.maintainers_chat, app.settings.digest_interval_seconds
    if not (address and interval):
        Bookmarks(app.database, DIGEST).clear()
    if not address:
        Bookmarks(app.database, ALERTING).clear()
        return
    platform = address.partition(":")[0]
    account = next((each.account for each in platforms if each.name == platform), "")
    if "qq" in app.settings.platforms and capabilities(platform) == BRIDGED:
        account = ""  # The group may be the bridge's. Only a message from it tells which bot is there.
    if (channel := capabilities(platform, account).channel) not in {PLATFORMS[each.name].channel for each in platforms}:
        needed = platform if platform in PLATFORMS else channel
        log.warning(f"MAINTAINERS_CHAT needs {needed} in PLATFORMS, so nothing reaches it")
    language = app.settings.maintainers_language
    chat = alerting.MaintainersChat(address, language, Activity(app.database), app.outbox, app.wording, account)
    yield Job("alerting", alerting.Alerting(app.database, chat, models).alert, every=1)
    if interval:
        yield Job("sending the digest", digest.Schedule(app.database, chat, interval).send_due, every=1)


def _webhook_jobs(app: App, models: Sequence[str]) -> Iterator[Job]:
    url, secret, progress = app.settings.webhook_url, app.settings.webhook_secret, Bookmarks(app.database, WEBHOOKS)
    if not (url and secret):
        progress.clear()
        Deliveries(app.database).give_up(WEBHOOK)
        return
    receiver = Receiver(url.get_secret_value(), secret.get_secret_value())
    events = webhooks.Events(app.database, Detector(app.database, progress, models), app.outbox, app.mask)
    app.outbox.release(WEBHOOK)
    yield Job("queueing webhooks", events.queue_new, every=1)
    yield Job("sending webhooks", partial(webhooks.send_due, app.outbox, receiver.post), every=0.5)
