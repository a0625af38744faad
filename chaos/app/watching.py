"""The wiring for watched groups."""

import logging

from chaos.app.wiring import App
from chaos.store.quiet_people import QuietPeople
from chaos.workflows.inbox.unprompted import Unprompted
from chaos.workflows.inbox.watching import Watching
from chaos.workflows.triage.judging import Triage
from chaos.workflows.triage.overheard_reader import OverheardReader

log = logging.getLogger(__name__)


def watching(app: App, triage: Triage) -> Watching:
    if app.settings.unprompted_chats and not triage.models:
        log.warning("no model is set, so nothing is answered in UNPROMPTED_CHATS without a mention")
    reader, is_paused, quiet = OverheardReader(triage), app.maintainer_commands.is_paused, QuietPeople(app.database)
    stores = app.database, app.counters
    gates = is_paused, app.access.serves
    unprompted = Unprompted(app.settings, *stores, app.messages, app.outbox, quiet, app.wording, *gates)
    steps = reader, unprompted, app.conversations_on(triage)
    return Watching(app.settings, app.search, *steps, *stores, app.reports, app.ledger, app.mask, is_paused)
