"""What Chaos and AstrBot talk to in place of real chats: QQ over OneBot v11, and Satori as a second platform."""

import asyncio
import itertools
import threading
import time
from collections import Counter

import aiohttp
from aiohttp import web

from tests.support.service import eventually, free_port
from tests.support.standins.onebot import NAPCAT, TOKEN, Account

BOT = 10000
EVERYONE = 0
NAPCAT_IDS = 5000


def at(user):
    return {"type": "at", "data": {"qq": str(user)}}


def text(words):
    return {"type": "text", "data": {"text": words}}


def segment(kind, **data):
    return {"type": kind, "data": data}


def words_of(send):
    return "".join(part["data"]["text"] for part in send["message"] if part["type"] == "text")


def quoted_by(send):
    return next((int(part["data"]["id"]) for part in send["message"] if part["type"] == "reply"), None)


class Chats:
    """Runs on its own thread. `sends` is everything that the group saw; `on_send` may give a send another result."""

    def __init__(self, is_forward=False, heartbeat_seconds=30, redial_seconds=0.2):
        self.is_forward, self.heartbeat_seconds, self.redial_seconds = is_forward, heartbeat_seconds, redial_seconds
        self.onebot_port, self.port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.account = Account(self, BOT, self.onebot_port)
        self.second = None
        """The same account's connection to a second Chaos."""
        self.accounts = {BOT: self.account}
        self.sends, self.satori_sends = [], []
        self.history, self.forwards, self.files = {}, {}, {}
        self.robots, self.recalled, self.departed = set(), set(), set()
        self.admins, self.muted_until = set(), Counter()
        """By group and user."""
        self.muted_sends = []
        self.forgotten_ids, self._known_ids = set(), {}
        self.satori = None
        self.behave()
        self._ids = itertools.count(-3)
        self._loop = asyncio.new_event_loop()

    def behave(self):
        """End every fault and oddity."""
        self.client = NAPCAT
        self.on_send = None
        self.is_online = True
        self.lookups_fail = self.lists_newest_first = self.account.writes_cq_strings = False
        self.delays = {}
        self.longest_history = 1000
        self.unanswered, self.unsupported = set(), set()
        """Names of actions. An unanswered one may also be a name and a group."""

    @property
    def socket(self):
        return self.account.socket

    @property
    def settings(self):
        """For a `listen` that speaks OneBot itself."""
        forward = {"ONEBOT_URL": f"ws://127.0.0.1:{self.port}/"}
        address = forward if self.is_forward else {"ONEBOT_PORT": str(self.onebot_port)}
        return {"PLATFORMS": "onebot", "ONEBOT_TOKEN": TOKEN, "ONEBOT_PAUSE_SECONDS": "0", **address}

    def __enter__(self):
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._do(self._open())
        return self

    def __exit__(self, *_):
        self._do(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def sign_in(self, number):
        """Connect one more account. What it is to hear is said with `self_id=number`."""
        self.accounts[number] = account = Account(self, number, self.onebot_port)
        self._do(account.dial())
        eventually(lambda: account.socket)
        return account

    def serve_second(self):
        """Connect the account to one more Chaos as well, and return the settings for that one."""
        self.second = Account(self, BOT, free_port())
        if self.is_forward:
            return self.settings
        self._do(self.second.dial())
        return {**self.settings, "ONEBOT_PORT": str(self.second.port)}

    def hang_up(self, number=BOT):
        """A reverse WebSocket stays closed until `dial`."""
        self._do(self.accounts[number].hang_up())

    def freeze(self):
        self._loop.call_soon_threadsafe(self.account.awake.clear)

    def wake(self, is_restarted=False):
        self._do(self.account.wake(is_restarted))

    def dial(self):
        """Open a new socket, and leave any old one open but dead. Returns a function that closes the old one."""
        old = self._do(self.account.dial())
        eventually(lambda: self.socket)
        return lambda: self._do(_ended(old))

    def say(self, group, user, *message, **fields):
        event = self._event(group, user, message, **{"message_id": next(self._ids) * 2 + 1, **fields})
        self.deliver(event)
        return event["message_id"]

    def ask(self, group, user, words, *more, **fields):
        return self.say(group, user, at(fields.get("self_id", BOT)), text(f" {words}"), *more, **fields)

    def deliver(self, event):
        self._do(self.accounts[event["self_id"]].tell(event))
        if self.second:
            self._do(self.second.tell(event))

    def notify(self, notice_type, **fields):
        event = {"post_type": "notice", "notice_type": notice_type, "time": int(time.time()), "self_id": BOT}
        self.deliver({**event, **fields})

    def mute(self, group, user, seconds, is_told=True):
        """Zero seconds lift a mute. The notice of a mute of everyone does not say how long it lasts."""
        self.muted_until[group, user] = int(time.time()) + seconds if seconds else 0
        if is_told:
            kind, duration = "ban" if seconds else "lift_ban", -1 if seconds and user == EVERYONE else seconds
            self.notify("group_ban", sub_type=kind, group_id=group, user_id=user, operator_id=1, duration=duration)

    def is_muted(self, group, user):
        who = [user] if (group, user) in self.admins else [user, EVERYONE]
        return any(self.muted_until[group, each] > time.time() for each in who)

    def recall(self, message_id):
        self.recalled.add(message_id)
        where = {name: value for name, value in self.history[message_id].items() if name in ("group_id", "user_id")}
        self.notify("group_recall" if "group_id" in where else "friend_recall", message_id=message_id, **where)

    def remember(self, message_id):
        """NapCat drops the id that it has known for longest, and after that leaves out a quote of it."""
        self.forgotten_ids.discard(message_id)
        self._known_ids[message_id] = True
        if len(self._known_ids) > NAPCAT_IDS:
            del self._known_ids[oldest := next(iter(self._known_ids))]
            self.forgotten_ids.add(oldest)

    def chatter(self, group, count, age=0):
        """Put small talk in a group's history, and tell no socket of it."""
        for number in range(count):
            fields = {"message_id": next(self._ids) * 2 + 1, "time": int(time.time()) - age}
            self._event(group, 2, [text(f"Chatter {number}")], **fields)

    def send_frame(self, frame):
        self._do(self.socket.send_bytes(frame) if isinstance(frame, bytes) else self.socket.send_str(frame))

    def post(self, account, send):
        """Show what an account sent in its chat, and return the new message's id."""
        self.sends.append({**send, "account": account, "at": time.monotonic()})
        own = {"message_id": next(self._ids) * 2, "self_id": account, "post_type": "message_sent"}
        own |= {} if send.get("group_id") else {"target_id": send["user_id"]}
        return self._event(send.get("group_id"), account, send["message"], **own)["message_id"]

    def say_on_satori(self, message_id, content, **fields):
        body = {
            "type": "message-created",
            "timestamp": int(time.time() * 1000),
            "login": {"user": {"id": "bot"}},
            "guild": {"id": "guild"},
            "channel": {"id": "room"},
            "user": {"id": "ann", "name": "Ann"},
            "message": {"id": message_id, "content": content, **fields},
        }
        self._do(self.satori.send_json({"op": 0, "body": body}))

    def seen_in(self, group):
        return [send for send in self.sends if send.get("group_id") == group]

    def replies_to(self, message_id):
        return [words_of(send) for send in self.sends if quoted_by(send) == message_id]

    def answer_to(self, message_id, seconds=60):
        return eventually(lambda: self.replies_to(message_id), seconds)[0]

    def _event(self, group, user, message, **fields):
        event = {
            "post_type": "message",
            "message_type": "group" if group else "private",
            "sub_type": "normal" if group else "friend",
            "time": int(time.time()),
            "self_id": BOT,
            "user_id": user,
            "sender": {"user_id": user, "nickname": f"user{user}"},
            "message": list(message),
            **({"group_id": group} if group else {}),
            **fields,
        }
        self.history[event["message_id"]] = event
        self.remember(event["message_id"])
        return event

    def _do(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    async def _open(self):
        app = web.Application()
        app.router.add_get("/", self._accept)
        app.router.add_get("/files/{name}", self._file)
        app.router.add_get("/satori/events", self._satori_events)
        app.router.add_post("/satori/message.create", self._satori_send)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        if not self.is_forward:
            await self.account.dial()

    async def _close(self):
        for account in filter(None, (*self.accounts.values(), self.second)):
            await account.hang_up()
        await self._runner.cleanup()

    async def _accept(self, request):
        return await (self.second if self.second and self.socket else self.account).accept(request)

    async def _file(self, request):
        data = self.files.get(request.match_info["name"])
        return web.Response(body=data, status=200 if data else 404)

    async def _satori_events(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for frame in socket:
            if frame.type == aiohttp.WSMsgType.TEXT and frame.json()["op"] == 3:
                await socket.send_json({"op": 4, "body": {"logins": [{"platform": "test", "user": {"id": "bot"}}]}})
                self.satori = socket
        self.satori = None
        return socket

    async def _satori_send(self, request):
        self.satori_sends.append(await request.json())
        return web.json_response([{"id": "sent"}])


async def _ended(task):
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
