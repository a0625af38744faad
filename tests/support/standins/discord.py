"""Discord's gateway and REST API, as far as Pycord needs them to join one server, hear it and post in it."""

import itertools
import json
import threading
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.support.standins.server import StandIn

BOT, GUILD, OWN_ROLE, SHARED_ROLE = "900", "800", "701", "702"
CHANNELS = ("601", "602", "603", "604")
_SINCE = "2026-01-01T00:00:00+00:00"


def user(number):
    return {"id": str(number), "username": f"user{number}", "discriminator": "0", "avatar": None}


def _role(number, name, **fields):
    colours = {"primary_color": 0, "secondary_color": None, "tertiary_color": None}
    return {"id": number, "name": name, "permissions": "0", "color": 0, "colors": colours, **fields}


_SERVER = {
    "id": GUILD,
    "name": "Acme",
    "member_count": 1,
    "roles": [_role(GUILD, "@everyone"), _role(OWN_ROLE, "Chaos", tags={"bot_id": BOT}), _role(SHARED_ROLE, "Staff")],
    "members": [{"user": user(BOT), "roles": [OWN_ROLE, SHARED_ROLE], "joined_at": _SINCE, "flags": 0}],
    "channels": [{"id": each, "type": 0, "name": f"room{each}", "position": 0} for each in CHANNELS],
}


class Discord(StandIn):
    """`posts` are the bot's messages, each with its channel. `files` are served by name."""

    def __init__(self):
        self.socket, self.posts, self.files = None, [], {}
        self._ids = itertools.count(1000)

    def __enter__(self):
        super().__enter__()
        self.port = self._server.server_port
        self._gateway = serve(self._talk, "127.0.0.1", 0)
        threading.Thread(target=self._gateway.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *failure):
        self._gateway.shutdown()
        super().__exit__(*failure)

    def say(self, channel, author, content, mentions=(), **fields):
        message = self._message(channel, author, content) | {"mentions": [user(each) for each in mentions], **fields}
        self._dispatch(self.socket, "MESSAGE_CREATE", message)
        return message

    def replies_to(self, message):
        quoting = (post for post in self.posts if "message_reference" in post)
        return [post for post in quoting if str(post["message_reference"]["message_id"]) == message["id"]]

    def serve(self, exchange):
        match exchange.path.strip("/").split("/"):
            case ["users", "@me"]:
                exchange.answer(200, user(BOT))
            case ["gateway"]:
                exchange.answer(200, {"url": f"ws://127.0.0.1:{self._gateway.socket.getsockname()[1]}/"})
            case ["channels", channel, "messages"]:
                self.posts.append(post := json.loads(exchange.body) | {"channel": channel})
                exchange.answer(200, self._message(channel, BOT, post["content"]))
            case ["files", name]:
                exchange.answer(200, self.files[name])
            case ["soundboard-default-sounds"]:
                exchange.answer(200, [])
            case _:
                exchange.answer(404, {"message": "Unknown", "code": 0})

    def _message(self, channel, author, content):
        where = {"id": str(next(self._ids)), "channel_id": channel, "guild_id": GUILD}
        flags = dict.fromkeys(("tts", "pinned", "mention_everyone"), False)
        lists = {name: [] for name in ("mentions", "mention_roles", "attachments", "embeds")}
        times = {"timestamp": _SINCE, "edited_timestamp": None}
        return {**where, **flags, **lists, **times, "type": 0, "author": user(author), "content": content}

    def _dispatch(self, socket, name, data):
        socket.send(json.dumps({"op": 0, "t": name, "s": next(self._ids), "d": data}))

    def _talk(self, socket):
        with suppress(ConnectionClosed):
            socket.send(json.dumps({"op": 10, "d": {"heartbeat_interval": 40_000}}))
            for frame in map(json.loads, socket):
                if frame["op"] == 1:
                    socket.send(json.dumps({"op": 11}))
                elif frame["op"] == 2:
                    session = {"session_id": "one", "resume_gateway_url": "ws://127.0.0.1:1"}
                    guilds = [{"id": GUILD, "unavailable": True}]
                    self._dispatch(socket, "READY", {"user": user(BOT), "guilds": guilds, **session})
                    self._dispatch(socket, "GUILD_CREATE", _SERVER)
                    self.socket = socket
        self.socket = None
