"""The MCP server's tools. A method's name and signature are the tool's, and `templates/prompts/` describes it."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from chaos.api.limits import Limits
from chaos.api.results import as_json
from chaos.config.wording import Wording
from chaos.domain.errors import ChaosError, Refusal
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS
from chaos.store.activity import Activity
from chaos.store.problems import ProblemTable
from chaos.store.reports import Reports, StoredReport
from chaos.workflows.inbox.consulting import CHAT, Consulting, Question
from chaos.workflows.triage.lookups import Lookups, ReadIssue, Search

CALLER = "mcp"
"""Over HTTP, all clients share one hourly budget."""
LISTED_REPORTS, SHOWN_REPORTS = 3, 50
PROGRESS_SECONDS = 5.0


class _Server(MCPServer[None]):
    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK parses a string as JSON where a tool wants something else, so a string may hide a long list."""
        if any(isinstance(value, str) and len(value) > MAX_MESSAGE_CHARACTERS for value in arguments.values()):
            raise ToolError(f"An argument may have {MAX_MESSAGE_CHARACTERS:,} characters at most.")
        return await super().call_tool(name, arguments, context)


def mcp_server(tools: Iterable[Callable[..., Any]], wording: Wording, product: str) -> MCPServer[None]:
    instructions = wording.render("prompts/mcp_server.md", product=product)
    descriptions = wording.json("prompts/mcp_server_tools.json")
    server = _Server("chaos", instructions=instructions, log_level=None, subscriptions=False)
    for tool in tools:
        server.add_tool(
            tool,
            description=descriptions[tool.__name__],
            annotations=ToolAnnotations(read_only_hint=True),
            structured_output=tool.__annotations__["return"] is not str,
        )
    return server


@dataclass(frozen=True)
class KnowledgeTools:
    """They see what every chat sees. The operator's own `chaos mcp` has no `limits`."""

    consulting: Consulting
    is_sandboxed: bool
    limits: Limits | None

    @property
    def tools(self) -> list[Callable[..., Any]]:
        return [self.search, self.read_issue, self.triage]

    async def search(
        self,
        query: Annotated[str, Field(min_length=1, max_length=2000)],
        source: Literal["all", "memory", "issues", "code"] = "all",
    ) -> str:
        given = Search(query=self.mask(query)[:2000], source=source)
        return await self._look_up(lambda lookups: lookups.search(given))

    async def read_issue(
        self, number: Annotated[int, Field(ge=0, lt=10**18)] | Annotated[str, Field(min_length=1, max_length=200)]
    ) -> str:
        return await self._look_up(lambda lookups: lookups.read_issue(ReadIssue(number=str(number))))

    async def triage(self, text: str, context: Context[None]) -> dict[str, Any]:
        async with _telling(Refusal), _with_progress(context):
            question = Question(text, CALLER)
            async with self.limits.admitted(question) if self.limits else nullcontext():
                verdict, _ = await self.consulting.answer(question)
        return as_json(verdict, self.is_sandboxed)

    def mask(self, text: str) -> str:
        return self.consulting.conversations.mask(text)

    async def _look_up(self, use: Callable[[Lookups], str]) -> str:
        """The same look-ups that Chaos's own model has."""
        triage = self.consulting.conversations.triage
        lookups = Lookups(triage.sources, triage.wording, CHAT.key)
        async with _telling(ChaosError), self.limits.admitted(None) if self.limits else nullcontext():
            return await asyncio.to_thread(lambda: triage.sources.masked(use(lookups)))


@dataclass(frozen=True)
class ProblemTools:
    """For maintainers only. They name no person or chat, and a withheld report is never counted as a problem."""

    knowledge: KnowledgeTools
    problems: ProblemTable
    reports: Reports
    activity: Activity

    @property
    def tools(self) -> list[Callable[..., Any]]:
        return [self.list_problems, self.read_problem]

    def list_problems(
        self, days: Annotated[int, Field(ge=1, le=3650)] = 30, limit: Annotated[int, Field(ge=1, le=100)] = 10
    ) -> dict[str, Any]:
        now = datetime.now(UTC).timestamp()
        digest = self.activity.digest(now - days * 24 * 3600, now + 1, limit)
        problems = [
            {**asdict(each), "reports": self._latest(self.reports.of_problem(each.number), LISTED_REPORTS)}
            for each in digest.problems
        ]
        gaps = [{"number": gap.number, "text": gap.text, "askers": gap.askers} for gap in digest.gaps]
        totals = {"problems_total": digest.problems_total, "gaps_total": digest.gaps_total}
        return {"problems": problems, "gaps": gaps, **totals}

    async def read_problem(self, number: Annotated[int, Field(ge=1, lt=10**18)]) -> dict[str, Any]:
        if not (reports := self.reports.of_problem(number)):
            raise ToolError(f"There is no problem {number}.")
        problem = self.activity.problem(number, len({each.person for each in reports}))
        words = self.problems.first_words(number) or problem.title
        evidence = await self.knowledge.search(words) if words else ""
        return {**asdict(problem), "reports": self._latest(reports, SHOWN_REPORTS), "evidence": evidence}

    def _latest(self, reports: list[StoredReport], most: int) -> list[dict[str, str]]:
        """Someone who said only "same here" is counted, and has no words to show."""
        return [
            {
                "intent": each.intent,
                "at": datetime.fromtimestamp(each.created_at, UTC).isoformat(timespec="minutes"),
                "text": self.knowledge.mask(each.text),
            }
            for each in [report for report in reports if report.text][-most:]
        ]


@asynccontextmanager
async def _with_progress(context: Context[None]) -> AsyncIterator[None]:
    """Clients give up on a silent call after a minute or less. The SDK sends nothing to one that has not asked."""

    async def report() -> None:
        for beat in itertools.count():
            await context.report_progress(beat * PROGRESS_SECONDS)
            await asyncio.sleep(PROGRESS_SECONDS)

    reporting = asyncio.create_task(report())
    try:
        yield
    finally:
        reporting.cancel()


@asynccontextmanager
async def _telling(kind: type[ChaosError]) -> AsyncIterator[None]:
    """The SDK tells a client the message of a `ToolError`, and of nothing else."""
    try:
        yield
    except kind as error:
        raise ToolError(str(error)) from None
