"""The Bot API, written from its documentation and the source of tdlib/telegram-bot-api.

`will(method, *faults)` makes the next calls of a method fail. A fault is one of `FAULTS`, or:

- "answer lost": the call takes effect, and the connection is closed without an answer.
- "call lost": the connection is closed, and the call has no effect.
- "done 502": the call takes effect, and a proxy answers 502.
- a function, which is called first and returns a fault or None.
"""

import itertools
import json
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote

from tests.support.standins.server import StandIn
from tests.support.standins.telegram.messages import BOT, Message, units, user, with_found_entities

TOKEN = f"{BOT}:telegram-token-canary"
"""It lacks a real token's shape, so that only the care for a known key can keep it out of the log."""
LONGEST_POLL_SECONDS = 0.5
"""Whatever the client asks for, so that no test waits for a poll to end."""
MOST_ENTITIES = 100
"""Telegram drops any further ones without a word."""


class RefusedError(Exception):
    def __init__(self, code, description, is_mistake=False, **parameters):
        self.code, self.description, self.is_mistake, self.parameters = code, description, is_mistake, parameters


def _mistake(description):
    return RefusedError(400, f"Bad Request: {description}", is_mistake=True)


_SECOND_POLLER = "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running"
_WEBHOOK = (
    "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first"
)
_NOT_MODIFIED = (
    "Bad Request: message is not modified: specified new message content and reply markup are exactly the same as a "
    "current content and reply markup of the message"
)
FAULTS = {
    401: (401, "Unauthorized", {}),
    403: (403, "Forbidden: bot was kicked from the supergroup chat", {}),
    409: (409, _SECOND_POLLER, {}),
    429: (429, "Too Many Requests: retry after 1", {"retry_after": 1}),
    500: (500, "Internal Server Error", {}),
    "muted": (400, "Bad Request: not enough rights to send text messages to the chat", {}),
    "topic closed": (400, "Bad Request: TOPIC_CLOSED", {}),
}
_PAGES = {502: "<h1>502 Bad Gateway</h1>", "relay refuses": "<h1>403 Forbidden</h1>"}
"""What a proxy answers, which is not JSON. The call has no effect."""


@dataclass
class Call:
    method: str
    given: dict
    at: float
    refusal: RefusedError | None = None


class Api(StandIn):
    def __init__(self):
        self.calls, self.messages, self.files, self.toasts = [], {}, {}, {}
        self.updates = []
        """Those that have not been confirmed."""
        self.next_update = 500
        self.upgraded = {}
        self.webhook, self.has_privacy_mode = "", False
        self.failing = {}
        """A fault for every call of a method."""
        self._faults = defaultdict(deque)
        self._ids = defaultdict(lambda: itertools.count(1))
        self._lock = threading.Condition()
        self._poller = None

    def will(self, method, *faults):
        assert hasattr(self, f"_{method}")
        self._faults[method].extend(faults)

    def heal(self):
        self._faults.clear()
        self.failing.clear()

    def called(self, method):
        return [call for call in self.calls if call.method == method]

    @property
    def mistakes(self):
        """The calls that were refused as malformed, which a correct client never makes."""
        return [
            (each.method, each.refusal.description) for each in self.calls if each.refusal and each.refusal.is_mistake
        ]

    def serve(self, exchange):
        if len(exchange.body) < int(exchange.headers.get("Content-Length", 0)):
            return None
        if unquote(exchange.path).startswith(prefix := f"/file/bot{TOKEN}/documents/"):
            return exchange.answer(200, self.files[unquote(exchange.path).removeprefix(prefix)])
        token, _, method = exchange.path.removeprefix("/bot").partition("/")
        self.calls.append(call := Call(method, _parameters(exchange.body), time.monotonic()))
        fault = self._faults[method].popleft() if self._faults[method] else self.failing.get(method)
        fault = 401 if token != TOKEN else fault() if callable(fault) else fault
        if fault in _PAGES:
            return exchange.answer(502 if fault == 502 else 403, _PAGES[fault])
        answer = None if fault == "call lost" else self._answer(call, fault)
        if fault in ("call lost", "answer lost"):
            exchange.close_connection = True
            return None
        return exchange.answer(*((502, _PAGES[502]) if fault == "done 502" else answer))

    def _answer(self, call, fault):
        try:
            if fault in FAULTS:
                code, description, parameters = FAULTS[fault]
                raise RefusedError(code, description, **parameters)
            if not hasattr(self, f"_{call.method}"):
                raise RefusedError(404, "Not Found: method not found", is_mistake=True)
            with self._lock:
                return 200, {"ok": True, "result": getattr(self, f"_{call.method}")(**call.given)}
        except TypeError as error:
            call.refusal = _mistake(str(error))
        except RefusedError as error:
            call.refusal = error
        body = {"ok": False, "error_code": call.refusal.code, "description": call.refusal.description}
        return call.refusal.code, body | ({"parameters": call.refusal.parameters} if call.refusal.parameters else {})

    def _add(self, chat, sender, text, entities=(), **fields):
        with self._lock:
            message = Message(
                chat, next(self._ids[chat]), sender, [text], with_found_entities(text, entities), **fields
            )
            self.messages[chat, message.id] = message
        return message

    def _getMe(self):
        return user(BOT) | {"can_join_groups": True, "can_read_all_group_messages": not self.has_privacy_mode}

    def _getWebhookInfo(self):
        return {"url": self.webhook, "has_custom_certificate": False, "pending_update_count": len(self.updates)}

    def _getUpdates(self, offset=0, limit=100, timeout=0, allowed_updates=()):
        if self.webhook:
            raise RefusedError(409, _WEBHOOK)
        self.updates[:] = [each for each in self.updates if each["update_id"] >= offset]
        if timeout and not self.updates:
            self._poller = poller = object()
            self._lock.notify_all()
            self._lock.wait_for(lambda: self.updates or self._poller is not poller, LONGEST_POLL_SECONDS)
            if self._poller is not poller:
                raise RefusedError(409, _SECOND_POLLER)
        return [each for each in self.updates if each["update_id"] >= offset][:limit]

    def _sendMessage(self, chat_id, text, message_thread_id=0, reply_parameters=None, **rest):
        chat = self._writable(chat_id)
        topic = self._topic(chat, message_thread_id)
        if answering := reply_parameters and self._find(chat, reply_parameters["message_id"]):
            topic = topic or answering.topic
        elif reply_parameters and not reply_parameters.get("allow_sending_without_reply"):
            raise RefusedError(400, "Bad Request: message to be replied not found")
        text, entities, keyboard, has_link_preview = _content(text, **rest)
        fields = {"keyboard": keyboard, "is_card": bool(keyboard), "has_link_preview": has_link_preview}
        return self._add(chat, BOT, text, entities, answering=answering or None, topic=topic, **fields).as_json()

    def _editMessageText(self, chat_id, message_id, text, **rest):
        if not (message := self._find(int(chat_id), message_id)):
            raise RefusedError(400, "Bad Request: message to edit not found")
        if message.sender != BOT or message.chat in self.upgraded:
            raise RefusedError(400, "Bad Request: message can't be edited")
        text, entities, keyboard, message.has_link_preview = _content(text, **rest)
        if (text, keyboard) == (message.text, message.keyboard):
            raise RefusedError(400, _NOT_MODIFIED)
        message.entities, message.keyboard = with_found_entities(text, entities), keyboard
        message.views.append(text)
        return message.as_json()

    def _answerCallbackQuery(self, callback_query_id, text="", show_alert=False):
        if units(text) > 200:
            raise _mistake("MESSAGE_TOO_LONG")
        if self.toasts.get(callback_query_id, "") is not None:
            raise RefusedError(400, "Bad Request: query is too old and response timeout expired or query ID is invalid")
        self.toasts[callback_query_id] = text
        return True

    def _sendChatAction(self, chat_id, action, message_thread_id=0):
        self._topic(self._writable(chat_id), message_thread_id)
        return action == "typing"

    def _getChatMember(self, chat_id, user_id):
        self._writable(chat_id)
        return {"status": "member", "user": user(int(user_id))}

    def _getFile(self, file_id):
        if file_id not in self.files:
            raise RefusedError(400, "Bad Request: wrong file_id or the file is temporarily unavailable")
        if len(self.files[file_id]) > 20 << 20:
            raise RefusedError(400, "Bad Request: file is too big")
        ids = {"file_id": file_id, "file_unique_id": file_id[:8]}
        return {**ids, "file_size": len(self.files[file_id]), "file_path": f"documents/{file_id}"}

    def _writable(self, chat_id):
        if new := self.upgraded.get(int(chat_id)):
            raise RefusedError(400, "Bad Request: group chat was upgraded to a supergroup chat", migrate_to_chat_id=new)
        return int(chat_id)

    def _topic(self, chat, number):
        topic = self._find(chat, number)
        if number and not (topic and "forum_topic_created" in topic.extra):
            raise RefusedError(400, "Bad Request: message thread not found")
        return topic

    def _find(self, chat, number):
        message = self.messages.get((chat, int(number)))
        return message if message and not message.deleted else None


def _parameters(form):
    """Each field of the form is JSON, unless it is a text."""
    texts = "text", "action", "file_id", "callback_query_id"
    return {name: value if name in texts else json.loads(value) for name, value in parse_qsl(form.decode(), True)}


def on_the_wire(body):
    """The library's objects, as it sends them."""
    return json.loads(json.dumps(body, default=lambda each: each.to_dict()))


def _content(text, entities=(), reply_markup=None, link_preview_options=None):
    """It takes no `parse_mode`, so that using one is a mistake."""
    if not text.strip():
        raise _mistake("message text is empty")
    if units(text) > 4096:
        raise _mistake("message is too long")
    boundaries = set(itertools.accumulate(map(units, text), initial=0))
    for each in entities:
        if each["length"] <= 0 or not {each["offset"], each["offset"] + each["length"]} <= boundaries:
            raise _mistake("can't parse entities: an entity ends after the text, or inside a character")
        if each["type"] == "text_mention" and int(each["user"]["id"]) <= 0:
            raise _mistake("user not found")
    keyboard = (reply_markup or {}).get("inline_keyboard", [])
    if not all(0 < len(each["callback_data"].encode()) <= 64 and each["text"] for row in keyboard for each in row):
        raise _mistake("BUTTON_DATA_INVALID")
    has_link_preview = "://" in text and not (link_preview_options or {}).get("is_disabled")
    return text, entities[:MOST_ENTITIES], keyboard, has_link_preview
