"""A Hugging Face mirror that serves one model's files at the pinned revision."""

import hashlib

from chaos.services.embedding.embedder import REPOSITORY, REVISION
from tests.support.standins.server import StandIn


class FakeHub(StandIn):
    """`files` maps each name to its bytes. With `offers_xet`, it names a Xet service that does not work."""

    def __init__(self, files):
        self.files = files
        self.offers_xet = False
        self.requests = []

    def serve(self, exchange):
        self.requests.append((exchange.command, exchange.path, exchange.headers["Authorization"]))
        data = self.files.get(exchange.path.removeprefix(f"/{REPOSITORY}/resolve/{REVISION}/"))
        if data is None:
            return exchange.answer(404, b"")
        digest = hashlib.sha256(data).hexdigest()
        xet = {"X-Xet-Hash": digest, "X-Xet-Refresh-Route": f"{self.url}/xet-read-token"} if self.offers_xet else {}
        return exchange.answer(200, data, {"X-Repo-Commit": REVISION, "ETag": digest, **xet})
