"""The parts of Chaos, each built when it is first asked for."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property
from pathlib import Path

from chaos.config.home import PACKAGE, Home
from chaos.config.logs import start_logging
from chaos.config.settings import Settings, load_settings
from chaos.config.tokens import generated_token
from chaos.config.wording import Wording
from chaos.domain.errors import ChaosError
from chaos.domain.masking import Masker
from chaos.domain.messages import Message
from chaos.domain.verdict import Draft, Verdict
from chaos.knowledge.archive import Archive
from chaos.knowledge.code.repository import Repository
from chaos.knowledge.issues import KnownIssues
from chaos.knowledge.labels import Labels
from chaos.knowledge.leanings import Leanings
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.mirror import Mirror
from chaos.knowledge.palace import Palace
from chaos.knowledge.skills import Skills
from chaos.platforms.views import Views
from chaos.sandbox.pool import Sandboxes
from chaos.sandbox.preflight import Launcher, preflight
from chaos.services.github.client import GitHub
from chaos.services.mcp_servers import McpServers
from chaos.services.model import configured_models
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database
from chaos.store.issues import IssueTable
from chaos.store.ledger import Ledger
from chaos.store.messages import MessageTable
from chaos.store.outbox import Outbox
from chaos.store.subscriptions import Subscriptions
from chaos.store.tally import Tally
from chaos.workflows.choosing import Choosing
from chaos.workflows.commands import Commands
from chaos.workflows.conversation import Conversations
from chaos.workflows.drafting import Drafter
from chaos.workflows.evidence import Sources
from chaos.workflows.filing import Filing
from chaos.workflows.following import Following
from chaos.workflows.joining import Joining
from chaos.workflows.maintainer_commands import MaintainerCommands
from chaos.workflows.matching import Matching
from chaos.workflows.questions import Questions
from chaos.workflows.reporting import Reporting
from chaos.workflows.requests import Requests
from chaos.workflows.triage import Triage

log = logging.getLogger(__name__)


class App:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.home = home
        self.settings = settings
        self.mask = Masker(settings.secrets.values())
        self._repository: Repository | None = None

    @classmethod
    def load(cls, service: bool = False) -> "App":
        home = Home.locate()
        app = cls(home, load_settings(home))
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
    def outbox(self) -> Outbox:
        return Outbox(self.database)

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.database)

    @cached_property
    def bridge_token(self) -> str:
        if self.settings.qq_bridge_token:
            return self.settings.qq_bridge_token.get_secret_value()
        token = generated_token(self.home, "qq_bridge_token")
        self.mask.learn(token)
        return token

    @cached_property
    def archive(self) -> Archive:
        return Archive(self.home, self.messages)

    @cached_property
    def memory(self) -> Memory:
        self.home.prepare()
        return Memory(self.home, self.mask)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.database)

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
    def drafter(self) -> Drafter:
        def snapshot() -> Path | None:
            return self._repository.snapshot if self._repository and self.repo_path else None

        return Drafter(self.wording, self.mask, self.settings.repository_url, snapshot, self.labels)

    @cached_property
    def requests(self) -> Requests:
        parts = self.database, self.ledger, self.outbox, self.subscriptions, self.issues, self.drafter, self.views
        return Requests(*parts, self.settings.can_file, self._can_summon)

    def _can_summon(self, message: Message) -> bool:
        settings, chat = self.settings, message.chat
        is_allowed = not settings.summoners or message.sender in (*settings.summoners, *settings.maintainers)
        return bool(settings.synergy_bot_open_id) and (chat.platform, chat.type) == ("feishu", "group") and is_allowed

    @cached_property
    def subscriptions(self) -> Subscriptions:
        return Subscriptions(self.database)

    @cached_property
    def joining(self) -> Joining:
        writer = self.github if self.settings.can_file else None
        return Joining(self.requests, writer, self.issues, self.home.state / "github.lock", self.mirror.refresh_issue)

    def filing(self, triage: Triage | None = None) -> Filing:
        """Without `triage` it cannot look for a new match, and is only for settling what is in doubt."""
        matching = Matching(triage, self.requests, self._catch_up) if triage else None
        joining, pause = self.joining, self.settings.sync_interval_seconds
        return Filing(
            self.requests, joining.github, self.issues, joining.lock, pause, matching.new_match if matching else None
        )

    def _catch_up(self) -> None:
        if self.mirror.has_caught_up:  # A first sync may take minutes.
            self.mirror.sync()

    def draft_of(self, verdict: Verdict) -> Draft | None:
        return self.drafter.draft(verdict.report) if verdict.report and verdict.is_new else None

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
        known = KnownIssues(self.issues, self.home)
        async with AsyncExitStack() as stack:
            repository = self._repository = self._open_repository(source) if source else None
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
            skills, leanings = Skills(self.home.skills, self.mask), Leanings(self.issues, self.home)
            palace = Palace(self.settings, self.home, self.mask)
            stack.callback(palace.close)
            sources = Sources(
                self.issues, known, self.memory, self.archive, repository, skills, leanings, palace, self.subscriptions
            )
            yield Triage(self.settings, sources, sandboxes, models, servers, self.wording, self.mask)

    @asynccontextmanager
    async def conversations(self) -> AsyncIterator[Conversations]:
        """Triage for the terminal. With no product's source, Chaos's own stands in, so that a first run has code."""
        async with self.triage(self.repo_path or PACKAGE) as triage:
            if self.repo_path is None:
                log.warning("REPO_PATH is not set, so Chaos's own source code stands in for the product's.")
            if triage.models:
                triage.sources.palace.refresh()
                await triage.servers.refresh()
            yield self.conversations_on(triage)

    @cached_property
    def commands(self) -> Commands:
        settings, curation, pauses = self.settings, Curation(self.memory), Bookmarks(self.database, "paused:")
        questions = Questions(self.database, self.outbox, self.wording, curation, settings)
        maintainers = MaintainerCommands(settings, self.requests, self.filing(), curation, questions, pauses)
        return Commands(self.requests, self.messages, maintainers)

    def conversations_on(self, triage: Triage) -> Conversations:
        following = Following(self.requests, self.issues)
        parts = (
            self.requests,
            Reporting(self.requests, following),
            Choosing(self.requests, self.settings.person_daily_issues),
            self.commands,
        )
        return Conversations(triage, *parts, self.database, self.messages, self.archive, self.mask)
