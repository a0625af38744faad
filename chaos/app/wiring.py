"""The wiring: each of Chaos's objects is built when it is first asked for, and given what it needs."""

import logging
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from chaos.config.home import PACKAGE, Home
from chaos.config.loading import load_settings
from chaos.config.logs import start_logging
from chaos.config.settings import Settings
from chaos.config.tokens import bridge_token
from chaos.config.wording import Wording
from chaos.domain.errors import ChaosError
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.archive import Archive
from chaos.knowledge.code.repository import Repository
from chaos.knowledge.intent.label_classifier import LabelClassifier
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.mending import mend
from chaos.knowledge.palace import Palace
from chaos.knowledge.product import Product
from chaos.knowledge.search.engine import Search
from chaos.knowledge.skills import Skills
from chaos.knowledge.tracker.issues import KnownIssues
from chaos.knowledge.tracker.labels import Labels
from chaos.knowledge.tracker.mirror import Mirror
from chaos.knowledge.tracker.reports import RecentReports
from chaos.knowledge.tracker.visibility import is_public
from chaos.platforms.views import Views
from chaos.sandbox.pool import Sandboxes
from chaos.sandbox.preflight import Launcher, preflight
from chaos.services.embedding.embedder import Embedder, configured_embedder
from chaos.services.github.client import GitHub
from chaos.services.mcp_servers import McpServers
from chaos.services.model import configured_models
from chaos.services.recognition.recogniser import Recogniser, is_installed
from chaos.store.activity import WRONG, Activity
from chaos.store.approvals import Approvals
from chaos.store.bookmarks import Bookmarks
from chaos.store.counters import Counters
from chaos.store.database import Database
from chaos.store.followers import Followers
from chaos.store.fresh_starts import FreshStarts
from chaos.store.issues import IssueTable
from chaos.store.ledger import Ledger
from chaos.store.messages import MessageTable
from chaos.store.outages import Outages
from chaos.store.outbox import Outbox
from chaos.store.problems import ProblemTable
from chaos.store.quiet_people import QuietPeople
from chaos.store.releases import ReleaseTable
from chaos.store.reports import Reports
from chaos.store.runs import Runs
from chaos.store.shadow import ShadowTable
from chaos.store.token_usage import TokenUsage
from chaos.workflows.inbox.access import ChatAccess
from chaos.workflows.inbox.commands import Commands
from chaos.workflows.inbox.context import ContextReader
from chaos.workflows.inbox.conversation import Conversations
from chaos.workflows.inbox.counting import Counting
from chaos.workflows.inbox.maintainer_commands import MaintainerCommands
from chaos.workflows.inbox.problem_commands import ProblemCommands
from chaos.workflows.inbox.shadow import Shadow
from chaos.workflows.inbox.vulnerabilities import RecentVulnerabilities
from chaos.workflows.learning.consolidating import Consolidating
from chaos.workflows.learning.distilling import Distilling
from chaos.workflows.maintainers.problems import Problems
from chaos.workflows.maintainers.questions import Questions
from chaos.workflows.requests.building import RequestBuilder
from chaos.workflows.requests.choosing import Choosing
from chaos.workflows.requests.drafting import Drafter
from chaos.workflows.requests.filing import Filing
from chaos.workflows.requests.joining import Joining
from chaos.workflows.requests.lifecycle import Requests, SilentRequests
from chaos.workflows.requests.matching import Matching
from chaos.workflows.requests.problem_filing import ProblemFiling
from chaos.workflows.requests.wakeups import Wakeups
from chaos.workflows.requests.withheld import WithheldReports
from chaos.workflows.triage.evidence import Sources
from chaos.workflows.triage.judging import Triage
from chaos.workflows.triage.pictures import PictureReader

log = logging.getLogger(__name__)


class App:
    def __init__(self, home: Home, settings: Settings, is_listening: bool = False) -> None:
        self.is_listening = is_listening
        self.home = home
        self.settings = settings
        self.mask = Masker(settings.secrets.values())

    @classmethod
    def load(cls, service: bool = False, is_listening: bool = False) -> "App":
        home = Home.locate()
        app = cls(home, load_settings(home), is_listening)
        start_logging(app.settings.log_level or ("info" if service else "warning"), app.mask, structured=service)
        return app

    @classmethod
    def load_existing(cls) -> "App":
        """For commands that inspect or repair: on the wrong home, an empty result would mislead."""
        app = cls.load()
        if not app.home.database.exists():
            raise ChaosError(f"There is no Chaos database in {app.home.root}. Is CHAOS_HOME right?")
        return app

    @cached_property
    def launcher(self) -> Launcher:
        return preflight(self.settings, self.home)

    @cached_property
    def database(self) -> Database:
        self.home.prepare()
        return Database(self.home.database)

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.home)

    @cached_property
    def issues(self) -> IssueTable:
        return IssueTable(self.database)

    @cached_property
    def messages(self) -> MessageTable:
        return MessageTable(self.database)

    @cached_property
    def access(self) -> ChatAccess:
        return ChatAccess(self.settings, Approvals(self.database))

    @cached_property
    def outbox(self) -> Outbox:
        return Outbox(self.database, self.access.may_send)

    @cached_property
    def counters(self) -> Counters:
        return Counters(self.database)

    @cached_property
    def bridge_token(self) -> str:
        return bridge_token(self.home, self.settings, self.mask)

    @cached_property
    def archive(self) -> Archive:
        return Archive(self.home, self.messages)

    @cached_property
    def memory(self) -> Memory:
        self.home.prepare()
        memory = Memory(self.home, self.mask, self.search)
        self.mend(memory)
        return memory

    def mend(self, memory: Memory) -> None:
        mend(memory, self.settings.memory_sharing, lambda: Activity(self.database).answered_texts())

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.database)

    @cached_property
    def embedder(self) -> Embedder | None:
        """A second thread shortens a message's wait for its vector. The service leaves any further cores alone."""
        threads = min(2 if self.is_listening else 4, os.cpu_count() or 1)
        return configured_embedder(self.settings, self.home, self.mask, threads=threads)

    @cached_property
    def search(self) -> Search:
        return Search(self.home, self.embedder, waits=not self.is_listening)

    @cached_property
    def known_issues(self) -> KnownIssues:
        return KnownIssues(self.issues, self.home, self.search)

    @cached_property
    def label_classifier(self) -> LabelClassifier:
        return LabelClassifier(self.issues, self.home)

    @cached_property
    def github(self) -> GitHub:
        return GitHub(self.settings, self.home)

    @cached_property
    def mirror(self) -> Mirror:
        return Mirror(self.github, self.database, self.issues, self.mask, self.settings.target_repo or "")

    @cached_property
    def labels(self) -> Labels:
        return Labels(lambda: self.github.labels())

    @cached_property
    def views(self) -> Views:
        return Views(self.wording, self.settings.target_repo or "", self.settings.repository_url)

    @cached_property
    def followers(self) -> Followers:
        return Followers(self.database)

    @cached_property
    def reports(self) -> Reports:
        return Reports(self.database)

    @cached_property
    def recent_reports(self) -> RecentReports:
        return RecentReports(self.database, self.ledger, self.search)

    @cached_property
    def requests(self) -> Requests:
        return Requests(self.database, self.ledger, self.outbox, self.views)

    @cached_property
    def wakeups(self) -> Wakeups:
        return Wakeups()

    def request_builder(self, triage: Triage | None = None) -> RequestBuilder:
        """Drafts follow the issue forms of the product's source, if `triage` has opened it."""
        product = triage.sources.repository if triage and self.repo_path else None
        url = self.settings.repository_url
        drafter = Drafter(
            self.wording,
            self.mask,
            url,
            lambda: product.snapshot if product else None,
            self.labels,
            self.settings.product,
        )
        return RequestBuilder(self.settings, drafter, self.ledger, self.issues, self.recent_reports)

    @cached_property
    def choosing(self) -> Choosing:
        stores, limit = (self.database, self.ledger, self.outbox), self.settings.person_daily_issues
        return Choosing(self.requests, self.wakeups, *stores, self.views, self.wording, limit)

    @property
    def _writer(self) -> GitHub | None:
        return self.github if self.settings.can_file else None

    @cached_property
    def joining(self) -> Joining:
        stores = self.database, self.ledger, self.issues
        return Joining(self.requests, self._writer, *stores, self.home.github_lock, self.mirror.refresh_issue)

    def filing(self, triage: Triage | None = None) -> Filing:
        """Without `triage` it cannot look for a new match, and is only for settling what is in doubt."""
        stores, pause = (
            (self.database, self.ledger, self.issues),
            self.settings.sync_interval_seconds,
        )
        rematch = self._matching(triage).rematch if triage else None
        return Filing(self.requests, self._writer, *stores, self.mask, self.home.github_lock, pause, rematch)

    @cached_property
    def silent_filing(self) -> Filing:
        return replace(self.filing(), requests=SilentRequests(self.database, self.ledger, self.outbox, self.views))

    def _matching(self, triage: Triage) -> Matching:
        search, ask_model = triage.sources.same_problem, triage.read_by_model if triage.models else None
        stores = self.ledger, self.reports, ProblemTable(self.database), self.recent_reports, self.mirror
        return Matching(self.request_builder(triage), *stores, search, ask_model, self.problem_filing.twin)

    def distilling(self, triage: Triage) -> Distilling:
        return Distilling(
            self.settings, triage.proposer, self.database, self.ledger, self.memory, self.search, self.wording
        )

    def consolidating(self, triage: Triage) -> Consolidating:
        return Consolidating(triage.proposer, self.memory, self.wording)

    @cached_property
    def repo_path(self) -> Path | None:
        """The product's source, if there is one."""
        path = self.home.root / Path(self.settings.repo_path or "repo").expanduser()
        if path.is_dir():
            return path
        if self.settings.repo_path:
            raise ChaosError(f"REPO_PATH is {path}, which {'is not a folder' if path.exists() else 'does not exist'}.")
        return None

    def _open_repository(self, source: Path) -> Repository:
        return Repository(source, self.home, self.mask, self.settings.repo_branch if source == self.repo_path else None)

    @asynccontextmanager
    async def triage(self, source: Path | None) -> AsyncIterator[Triage]:
        """Run preflight, bring the snapshot of `source` up to date, and hold the sandboxes and model clients."""
        launcher = self.launcher
        async with AsyncExitStack() as stack:
            repository = self._open_repository(source) if source else None
            if repository:
                stack.callback(repository.close)
                log.info("reading the repository")
                repository.refresh()
            models = configured_models(self.settings)
            for model in models:
                stack.push_async_callback(model.close)
            sandboxes = Sandboxes(launcher)
            stack.push_async_callback(sandboxes.close)
            servers = McpServers(self.settings, self.home, self.mask)
            stack.push_async_callback(servers.close)
            palace = Palace(self.settings, self.home, self.mask)
            stack.callback(palace.close)
            tracker, skills = (
                (self.issues, self.known_issues, self.recent_reports),
                Skills(self.home.skills, self.mask, self.search),
            )
            releases = ReleaseTable(self.database)
            product = Product(self.settings.product, self.settings.repository_url, releases, repository)
            sources = Sources(
                self.search,
                *tracker,
                self.memory,
                self.archive,
                repository,
                skills,
                self.label_classifier,
                palace,
                product,
                partial(is_public, self.database),
            )
            records = TokenUsage(self.database), Outages(self.database)
            yield Triage(self.settings, sources, sandboxes, models, servers, self.wording, self.mask, *records)

    @asynccontextmanager
    async def conversations(self, stand_in: Path | None = PACKAGE) -> AsyncIterator[Conversations]:
        """Triage for the terminal. With no product's source, Chaos's own stands in, so that a first run has code."""
        if self.embedder:
            self.embedder.start()  # It loads while the repository is read.
        async with self.triage(self.repo_path or stand_in) as triage:
            if stand_in and self.repo_path is None:
                log.warning("REPO_PATH is not set, so Chaos's own source code stands in for the product's.")
            if triage.models:
                triage.sources.palace.refresh()
                await triage.servers.refresh()
            yield self.conversations_on(triage)

    @cached_property
    def problems(self) -> Problems:
        return Problems(self.database, self.requests.cancel)

    @cached_property
    def problem_filing(self) -> ProblemFiling:
        stores = self.ledger, self.problems, ProblemTable(self.database), self.reports, self.issues
        return ProblemFiling(self.request_builder(), self.requests, *stores, self.wording)

    @cached_property
    def withheld(self) -> WithheldReports:
        stores = self.database, self.ledger, self.reports
        return WithheldReports(self.request_builder(), self.requests, *stores)

    def look_up_issue(self, number: int) -> None:
        if self.settings.target_repo:
            self.mirror.refresh_issue(number)

    @cached_property
    def maintainer_commands(self) -> MaintainerCommands:
        curation, pauses = Curation(self.memory), Bookmarks(self.database, "paused:")
        stores = self.reports, Runs(self.database), self.messages, self.outbox
        questions = Questions(*stores, self.wording, curation, self.memory.journal, self.settings)
        activity = Activity(self.database)
        problems = ProblemCommands(
            self.settings, self.problems, self.problem_filing, activity, self.wording, self.look_up_issue
        )
        workflows = self.filing(), self.withheld, curation, questions, problems
        chats = self.access.approvals, pauses
        return MaintainerCommands(self.settings, self.requests, self.ledger, activity, *workflows, *chats)

    @cached_property
    def commands(self) -> Commands:
        stores = (
            self.messages,
            self.issues,
            self.followers,
            self.reports,
            Runs(self.database),
            FreshStarts(self.database),
        )
        marks = Bookmarks(self.database, WRONG), QuietPeople(self.database)
        return Commands(self.maintainer_commands, *stores, *marks, self.views, self.wording)

    @cached_property
    def contexts(self) -> ContextReader:
        stores = self.messages, self.ledger, self.outbox, self.followers, FreshStarts(self.database)
        return ContextReader(self.settings, *stores, ProblemTable(self.database))

    @cached_property
    def pictures(self) -> PictureReader:
        return PictureReader(Recogniser() if is_installed() else None, self.mask, self.settings.llm_images)

    @cached_property
    def shadow(self) -> Shadow:
        return Shadow(self.access, self.messages, ShadowTable(self.database), RecentVulnerabilities())

    def conversations_on(self, triage: Triage) -> Conversations:
        steps = self.contexts, self.commands, self.choosing, triage, self.request_builder(triage), self.requests
        stores = self.database, self.messages, self.outbox, self.archive
        counting = Counting(self.database)
        return Conversations(*steps, self.views, *stores, self.mask, self.pictures, counting, self.shadow)
