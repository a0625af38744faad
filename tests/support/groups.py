"""Chaos inside the test, spoken to from groups."""

import time
import uuid
from contextlib import asynccontextmanager

from chaos.domain.messages import Chat, Message
from chaos.workflows.tracker.announcing import Announcing


class Groups:
    """Chaos without its platforms. Each call runs the jobs once, and returns all that was said meanwhile."""

    def __init__(self, app, triage):
        self.app = app
        self.conversations = app.conversations_on(triage)
        self.filing = app.filing(triage)
        self.announcing = Announcing(app.database, app.ledger, app.outbox, app.wording)
        self.items = []

    async def send(self, text, who="ann", chat="a", platform="qq", **fields):
        message = Message(Chat(platform, "", "group", chat), uuid.uuid4().hex, who, who, text, time.time(), **fields)
        message = message.masked(self.app.mask)
        await self.conversations.respond(self.app.messages.add(message, "terminal"), message)

    async def say(self, *arguments, **fields):
        await self.send(*arguments, **fields)
        return await self.hear()

    async def sync(self):
        self.app.mirror.sync()
        return await self.hear()

    async def hear(self):
        await self.filing.file_confirmed()
        await self.app.joining.join_confirmed()
        await self.announcing.announce()
        self.items = [item for channel in ("qq", "feishu") for item in await self.app.outbox.lease(channel, 0)]
        for item in self.items:
            self.app.outbox.settle(item.id, "sent")
        return "\n".join(item.text for item in self.items)

    @property
    def subscribers(self):
        followers = self.app.followers
        return sorted((each.topic, each.reporter) for each in (*followers.of_issues(), *followers.of_requests()))


@asynccontextmanager
async def groups_of(chaos, **settings):
    app = chaos.app(**settings)
    async with app.triage(app.repo_path) as triage:
        groups = Groups(app, triage)
        await groups.sync()
        yield groups
