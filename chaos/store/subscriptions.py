"""Who has reported which problem, and what they were last told about it."""

import time
from dataclasses import dataclass

from pydantic import TypeAdapter

from chaos.domain.outgoing import Origin
from chaos.domain.requests import Request
from chaos.domain.standing import PENDING, Standing
from chaos.domain.text import Language
from chaos.store.database import Database

RECENT_SECONDS = 3 * 24 * 3600

_ORIGIN = TypeAdapter(Origin)


@dataclass(frozen=True)
class Subscription:
    topic: str
    reporter: str
    origin: Origin
    language: Language
    told: str
    created_at: float


class Subscriptions:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, request: Request, standing: Standing) -> None:
        origin = request.origin
        self._db.execute(
            "INSERT OR REPLACE INTO subscriptions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 1)",
            *(standing.topic, origin.conversation, request.reporter, origin.chat.key),
            *(_ORIGIN.dump_json(origin).decode(), request.language, request.report.gist, standing.stage, time.time()),
        )

    def active(self, only_pending: bool = False) -> list[Subscription]:
        return self._select("active AND topic GLOB ? ORDER BY created_at", f"{PENDING}*" if only_pending else "*")

    def since(self, moment: float) -> list[Subscription]:
        """Those who have unsubscribed included."""
        return self._select("created_at > ? ORDER BY created_at DESC LIMIT 100", moment)

    def latest(self) -> float:
        return float(self._db.value("SELECT max(created_at) FROM subscriptions") or 0)

    def in_chat(self, chat: str, reporter: str | None = None) -> list[Subscription]:
        """Newest first."""
        where = "active AND chat = ? AND reporter = coalesce(?, reporter) ORDER BY created_at DESC LIMIT 50"
        return self._select(where, chat, reporter)

    def recent_gists(self) -> dict[str, list[str]]:
        """How people have lately put each problem, the latest problem first. For matching only: it is not public."""
        sql = "SELECT topic, gist FROM subscriptions WHERE created_at > ? ORDER BY created_at DESC LIMIT 100"
        gists: dict[str, list[str]] = {}
        for topic, gist in self._db.rows(sql, time.time() - RECENT_SECONDS):
            gists.setdefault(topic, []).append(gist)
        return gists

    def mark_told(self, topic: str, conversation: str, standing: Standing) -> None:
        sql = "UPDATE OR REPLACE subscriptions SET topic = ?, told = ? WHERE topic = ? AND conversation = ?"
        self._db.execute(sql, standing.topic, standing.stage, topic, conversation)

    def end(self, chat: str, reporter: str, topic: str | None = None) -> int:
        """Unsubscribe someone from one topic or from all. They still count among its reporters."""
        where = "active AND chat = ? AND reporter = ? AND topic = coalesce(?, topic)"
        return self._db.execute(f"UPDATE subscriptions SET active = 0 WHERE {where}", chat, reporter, topic)

    def clear(self) -> None:
        self._db.execute("DELETE FROM subscriptions")

    def _select(self, where: str, *values: object) -> list[Subscription]:
        sql = f"SELECT topic, reporter, origin, language, told, created_at FROM subscriptions WHERE {where}"
        return [Subscription(r[0], r[1], _ORIGIN.validate_json(r[2]), *r[3:]) for r in self._db.rows(sql, *values)]
