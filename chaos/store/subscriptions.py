"""Who has reported which problem, and what they were last told about it."""

import time

from pydantic import TypeAdapter

from chaos.domain.context import Subscription
from chaos.domain.issue_status import PENDING, IssueStatus
from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin
from chaos.domain.requests import Request
from chaos.store.database import Database

RECENT_SECONDS = 3 * 24 * 3600

_ORIGIN = TypeAdapter(Origin)


class Subscriptions:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, request: Request, status: IssueStatus) -> None:
        follower = status.topic, request.reporter, request.origin, request.language, status.stage, time.time()
        self.put(Subscription(*follower), request.report.gist)

    def add_unconfirmed(self, message: Message, origin: Origin, status: IssueStatus) -> None:
        """The sender has not said that it is their problem, so their words are not kept for matching."""
        self.put(Subscription(status.topic, message.sender_id, origin, message.language, status.stage, time.time()), "")

    def put(self, new: Subscription, gist: str) -> None:
        if not new.origin.chat.capabilities.can_publish:
            return
        self._db.execute(
            "INSERT OR REPLACE INTO subscriptions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 1)",
            *(new.topic, new.origin.conversation, new.reporter, new.origin.chat.key),
            *(_ORIGIN.dump_json(new.origin).decode(), new.language, gist, new.told, new.created_at),
        )

    def people(self, topics: list[str]) -> set[str]:
        """Who has ever followed one of these, as `qq:123`."""
        found = self._select(f"topic IN ({', '.join('?' * len(topics))})", *topics)
        return {f"{each.origin.chat.platform}:{each.reporter}" for each in found}

    def active(self, only_pending: bool = False) -> list[Subscription]:
        return self._select("active AND topic GLOB ? ORDER BY created_at", f"{PENDING}*" if only_pending else "*")

    def topics(self) -> set[str]:
        """Those that someone follows."""
        return {row[0] for row in self._db.rows("SELECT DISTINCT topic FROM subscriptions WHERE active")}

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
        sql = "SELECT topic, gist FROM subscriptions WHERE created_at > ? AND gist != '' ORDER BY created_at DESC"
        gists: dict[str, list[str]] = {}
        for topic, gist in self._db.rows(f"{sql} LIMIT 100", time.time() - RECENT_SECONDS):
            gists.setdefault(topic, []).append(gist)
        return gists

    def mark_told(self, topic: str, conversation: str, status: IssueStatus) -> None:
        sql = "UPDATE OR REPLACE subscriptions SET topic = ?, told = ? WHERE topic = ? AND conversation = ?"
        self._db.execute(sql, status.topic, status.stage, topic, conversation)

    def end(self, chat: str, reporter: str, topic: str | None = None) -> int:
        """Unsubscribe someone from one topic or from all. They still count among its reporters."""
        where = "active AND chat = ? AND reporter = ? AND topic = coalesce(?, topic)"
        return self._db.execute(f"UPDATE subscriptions SET active = 0 WHERE {where}", chat, reporter, topic)

    def remove(self, chat: str, reporter: str, topic: str) -> None:
        """For one that was made by mistake. Unlike `end`, it leaves no trace for matching to find."""
        sql = "DELETE FROM subscriptions WHERE chat = ? AND reporter = ? AND topic = ?"
        self._db.execute(sql, chat, reporter, topic)

    def remove_unconfirmed(self, request: Request) -> None:
        """The one that came with a request's workaround, before its reporter was asked about the issue."""
        where = "topic = ? AND conversation = ? AND json_extract(origin, '$.message_id') = ? AND gist = ''"
        for topic in request.topics:
            origin = request.origin
            self._db.execute(f"DELETE FROM subscriptions WHERE {where}", topic, origin.conversation, origin.message_id)

    def put_back(self, chat: str, reporter: str, topic: str, pending: str) -> None:
        """From an issue to the request that was wrongly said to have become it."""
        sql = "UPDATE OR REPLACE subscriptions SET topic = ?, told = 'pending'"
        self._db.execute(f"{sql} WHERE chat = ? AND reporter = ? AND topic = ?", pending, chat, reporter, topic)

    def clear(self) -> None:
        self._db.execute("DELETE FROM subscriptions")

    def _select(self, where: str, *values: object) -> list[Subscription]:
        sql = f"SELECT topic, reporter, origin, language, told, created_at FROM subscriptions WHERE {where}"
        return [Subscription(r[0], r[1], _ORIGIN.validate_json(r[2]), *r[3:]) for r in self._db.rows(sql, *values)]
