"""One QQ account's OneBot v11 implementation: its sockets, events and actions.

It has NapCat's habits, unless `Chats.client` names another. They differ in their history, status and mutes.
"""

import asyncio
import time
from collections import Counter
from contextlib import suppress

import aiohttp
from aiohttp import web

TOKEN = "onebot-token"
CLIENTS = NAPCAT, LLONEBOT, LAGRANGE = "NapCat", "LLOneBot", "Lagrange"
MUTED = {
    NAPCAT: {"status": "failed", "retcode": 1200, "message": 'EventChecker Failed: NTEvent EventRet:\n{"result": 1}'},
    LLONEBOT: {"status": "failed", "retcode": 1200, "message": "当前处于被禁言状态"},
    LAGRANGE: {"status": "failed", "retcode": 120, "data": None},
}
FAILURES = {
    "refused": {"status": "failed", "retcode": 1200, "message": "发送消息失败 (code=46): "},
    "refused by Lagrange": {"status": "ok", "retcode": 120, "data": {"message_id": 0}},
    "timeout": {"status": "failed", "retcode": 1200, "message": "Timeout: NTEvent sendMsg"},
    "broken in Lagrange": {"status": "failed", "retcode": 200, "data": None},
    "disconnected": {"status": "failed", "retcode": 1200, "message": "Disconnected"},
    "disconnected, lost": {"status": "failed", "retcode": 1200, "message": "Disconnected"},
    "unanswered": None,
    "held": None,
}
"""What `on_send` may return. The message reaches the chat, unless it is one of `NOT_POSTED`."""
BAD_CALL = {"status": "failed", "retcode": 1400, "data": None}
NOT_POSTED = "refused", "refused by Lagrange", "disconnected, lost", "held"


def _escaped(words):
    return str(words).replace("&", "&amp;").replace("[", "&#91;").replace("]", "&#93;")


def _cq_code(part):
    if part["type"] == "text":
        return _escaped(part["data"]["text"])
    values = "".join(f",{name}={_escaped(value).replace(',', '&#44;')}" for name, value in part["data"].items())
    return f"[CQ:{part['type']}{values}]"


def cq_string(message):
    return "".join(map(_cq_code, message))


class Account:
    """Events go to the newest socket. What is said while there is none is only in the history."""

    def __init__(self, chats, number, port):
        self.chats, self.number, self.port = chats, number, port
        self.socket = None
        self.token = TOKEN
        self.writes_cq_strings = False
        self.refusals = 0
        """How often the token was refused, by either side."""
        self.calls = []
        """The name of each action that was called."""
        self.ignored = []
        """The action and the group of each call that it left unanswered."""
        self.listed = Counter()
        """How many messages of each group's history it has given."""
        self.held = []
        """The sends whose outcome was `held`. A test may post them later."""
        self.awake = asyncio.Event()
        """While it is clear the client hangs: its sockets stay open, but it reads, writes and dials nothing."""
        self.awake.set()
        self._untold = []
        self._dialling = None

    async def tell(self, event):
        if not self.awake.is_set():
            self._untold.append(event)
        elif self.socket:
            await _write(self.socket, self._formatted(event))

    async def wake(self, is_restarted):
        """A client that is restarted forgets the calls and events that waited. Any other goes on with them."""
        untold, self._untold = self._untold, []
        socket = self.socket
        if is_restarted:
            self.socket = None
        self.awake.set()
        if not is_restarted:
            for event in untold:
                await self.tell(event)
        elif socket:
            await socket.close()

    async def dial(self):
        """Keep a reverse WebSocket open. An earlier one stays open, but is dead: the task that holds it is returned."""
        earlier, self._dialling, self.socket = self._dialling, asyncio.create_task(self._keep_dialling()), None
        return earlier

    async def hang_up(self):
        if self._dialling:
            self._dialling.cancel()
            await asyncio.gather(self._dialling, return_exceptions=True)
        elif self.socket:
            await self.socket.close()

    async def accept(self, request):
        """The forward WebSocket. A wrong token is refused only after the upgrade."""
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        if (request.query.get("access_token") or request.headers.get("Authorization", "")[7:]) == self.token:
            await self._serve(socket)
        else:
            self.refusals += 1
            await socket.send_json({"status": "failed", "retcode": 1403, "message": "token验证失败", "echo": None})
            await socket.close()
        return socket

    async def _keep_dialling(self):
        url = f"ws://127.0.0.1:{self.port}/ws"
        async with aiohttp.ClientSession(headers={"X-Self-ID": str(self.number), "X-Client-Role": "Universal"}) as http:
            while self._dialling is asyncio.current_task():
                try:
                    async with http.ws_connect(url, headers={"Authorization": f"Bearer {self.token}"}) as socket:
                        await self._serve(socket)
                except (aiohttp.ClientError, OSError) as error:
                    self.refusals += isinstance(error, aiohttp.WSServerHandshakeError)
                await asyncio.sleep(self.chats.redial_seconds)

    async def _serve(self, socket):
        await self.awake.wait()
        await _write(socket, self._meta("lifecycle", sub_type="connect"))
        self.socket = socket
        tasks = [asyncio.create_task(self._beat(socket))]
        try:
            async for frame in socket:
                await self.awake.wait()
                call = frame.json() if frame.type == aiohttp.WSMsgType.TEXT and socket is self.socket else None
                if call and (result := self._result(call["action"], call.get("params") or {})):
                    answer = {**result, "echo": call.get("echo")}
                    if seconds := self.chats.delays.get(call["action"]):
                        tasks.append(asyncio.create_task(_write(socket, answer, seconds)))
                    else:
                        await _write(socket, answer)
        finally:
            for task in tasks:
                task.cancel()
            if socket is self.socket:
                self.socket = None

    async def _beat(self, socket):
        seconds = self.chats.heartbeat_seconds
        while await asyncio.sleep(seconds, True) and socket is self.socket:
            await self.tell(self._meta("heartbeat", status=self._status(), interval=int(seconds * 1000)))

    def _meta(self, kind, **fields):
        event = {"post_type": "meta_event", "meta_event_type": kind, "self_id": self.number}
        return {**event, "time": int(time.time()), **fields}

    def _status(self):
        return {"online": self.chats.is_online or self.chats.client == LAGRANGE, "good": True}

    def _formatted(self, event):
        if self.writes_cq_strings and event and isinstance(event.get("message"), list):
            return {**event, "message": cq_string(event["message"])}
        return event

    def _result(self, action, params):
        self.calls.append(action)
        if {action, (action, params.get("group_id"))} & self.chats.unanswered:
            self.ignored.append((action, params.get("group_id")))
            return None
        if action in ("send_group_msg", "send_private_msg", "send_msg"):
            return self._send(params)
        try:
            return self._look_up(action, params)
        except (KeyError, ValueError):
            return BAD_CALL

    def _look_up(self, action, params):
        if action in self.chats.unsupported or action not in (lookups := self._lookups(params)):
            return {"status": "failed", "retcode": 1404, "data": None}
        data = lookups[action]()
        return {"status": "failed", "retcode": 1200, "data": None} if data is None else _ok(data)

    def _send(self, params):
        try:
            quotes = [part["data"]["id"] for part in params["message"] if part["type"] == "reply"]
            for number in (params.get("group_id") or params["user_id"], *quotes):
                int(number)
        except (KeyError, ValueError):
            return BAD_CALL
        if self.chats.is_muted(params.get("group_id"), self.number):
            self.chats.muted_sends.append(params)
            return MUTED[self.chats.client]
        if self.chats.client == NAPCAT and self.chats.forgotten_ids & set(map(int, quotes)):
            params = {**params, "message": [part for part in params["message"] if part["type"] != "reply"]}
        outcome = self.chats.on_send(params) if self.chats.on_send else "sent"
        if outcome == "held":
            self.held.append(params)
        if outcome in NOT_POSTED:
            return FAILURES[outcome]
        return FAILURES.get(outcome, _ok({"message_id": self.chats.post(self.number, params)}))

    def _lookups(self, params):
        chats = self.chats
        return {
            "get_status": self._status,
            "get_login_info": lambda: {"user_id": self.number, "nickname": "Chaos"},
            "get_group_member_info": lambda: None if chats.lookups_fail else self._member(params),
            "get_group_info": lambda: self._group(params["group_id"]),
            "get_msg": lambda: self._formatted(chats.history.get(int(params["message_id"]))),
            "get_forward_msg": lambda: chats.forwards.get(params["id"]),
            "get_group_file_url": lambda: {"url": f"{chats.url}/files/{params['file_id']}"},
            "get_group_list": lambda: [{"group_id": group} for group in self._groups()],
            "get_group_msg_history": lambda: self._page(self._history(int(params["group_id"])), params),
            "get_friend_msg_history": lambda: self._page(self._direct_history(int(params["user_id"])), params),
        }

    def _member(self, params):
        chats, user, group = self.chats, int(params["user_id"]), int(params["group_id"])
        role = "admin" if (group, user) in chats.admins else "member"
        member = {"user_id": user, "card": f"user{user}", "role": role, "is_robot": user in chats.robots}
        return member if chats.client == LAGRANGE else {**member, "shut_up_timestamp": chats.muted_until[group, user]}

    def _group(self, group):
        is_shut = self.chats.muted_until[group, 0] > time.time()
        return {"group_id": group} | ({"group_all_shut": -is_shut} if self.chats.client == NAPCAT else {})

    def _in_groups(self):
        events = list(self.chats.history.values())
        return [event for event in events if (event["self_id"], event["message_type"]) == (self.number, "group")]

    def _groups(self):
        return sorted({event["group_id"] for event in self._in_groups()})

    def _history(self, group):
        return [event for event in self._in_groups() if event["group_id"] == group]

    def _direct_history(self, user):
        events = [event for event in list(self.chats.history.values()) if event["message_type"] == "private"]
        return [event for event in events if user in (event["user_id"], event.get("target_id"))]

    def _page(self, events, params):
        """The bot's own messages are among them. With none, the call fails."""
        chats = self.chats
        pages = {NAPCAT: self._napcat_page, LLONEBOT: self._llonebot_page, LAGRANGE: self._lagrange_page}
        page = pages[chats.client](events[-chats.longest_history :], int(params.get("count", 20)), params)
        self.listed[params.get("group_id")] += len(page)
        page = list(map(self._formatted, page))
        return {"messages": page[::-1] if chats.lists_newest_first else page} if page else None

    def _napcat_page(self, events, count, params):
        """It pages forwards unless told otherwise, and each message that it lists takes a place in its table of ids."""
        ids, anchor = [event["message_id"] for event in events], params.get("message_seq")
        if anchor is None:
            page = events[-count:]
        elif params.get("reverseOrder"):
            page = events[: ids.index(anchor) + 1][-count:]
        else:
            page = events[ids.index(anchor) :][:count]
        for event in page:
            self.chats.remember(event["message_id"])
        emptied = [{**event, "message": []} if event["message_id"] in self.chats.recalled else event for event in page]
        return [{**event, "message_seq": event["message_id"]} for event in emptied]

    def _llonebot_page(self, events, count, params):
        """It goes by the place in the group, gives 30 at most, and leaves out what was recalled."""
        numbered = [{**event, "message_seq": place} for place, event in enumerate(events, 1)]
        kept = [
            event for event in numbered[: params.get("message_seq")] if event["message_id"] not in self.chats.recalled
        ]
        page = kept[-min(count, 30) :]
        return page[::-1] if params.get("reverseOrder") else page

    def _lagrange_page(self, events, count, params):
        """It fails if the page would start before the chat does, or has a message whose sender it cannot find."""
        ids, chats = [event["message_id"] for event in events], self.chats
        end = ids.index(params["message_id"]) + 1 if "message_id" in params else len(events)
        page = events[:end][-count:]
        is_broken = any(event["user_id"] in chats.departed or event["message_id"] in chats.recalled for event in page)
        return [] if is_broken or (count > end and "group_id" in params) else page


async def _write(socket, frame, seconds=0):
    if seconds:
        await asyncio.sleep(seconds)
    with suppress(ConnectionError):
        await socket.send_json(frame)


def _ok(data):
    return {"status": "ok", "retcode": 0, "data": data}
