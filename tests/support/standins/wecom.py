"""WeCom for a smart bot: its long connection, and the webhook that posts in one fixed group."""

import json
import threading
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.support.standins.server import StandIn


class Webhook(StandIn):
    def __init__(self):
        self.posts = []

    def serve(self, exchange):
        self.posts.append(json.loads(exchange.body))
        exchange.answer(200, {"errcode": 0})


class WeCom:
    """`replies` are what came back over the connection, which keeps to the chat that asked."""

    def __init__(self, webhook):
        self.webhook, self.socket, self.replies = webhook, None, []

    def __enter__(self):
        self._server = serve(self._talk, "127.0.0.1", 0)
        self.port = self._server.socket.getsockname()[1]
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def ask(self, group, words):
        body = {"chattype": "group", "chatid": group, "from": {"userid": "ann"}, "msgtype": "text"}
        body["text"] = {"content": f"@Chaos {words}"}
        self.socket.send(json.dumps({"cmd": "aibot_msg_callback", "headers": {"req_id": group}, "body": body}))

    def _talk(self, socket):
        with suppress(ConnectionClosed):
            for frame in map(json.loads, socket):
                socket.send(json.dumps({"headers": frame["headers"], "errcode": 0}))
                self.socket = socket
                if frame["cmd"] == "aibot_respond_msg":
                    self.replies.append(frame)
        self.socket = None
