"""What a site tells crawlers: its robots.txt and its sitemaps."""

import posixpath
import zlib
from collections import deque
from contextlib import suppress

from lxml import etree
from protego import Protego

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.web.client import AGENT, LONGEST_WAIT_SECONDS, Client
from chaos.knowledge.importers.web.scope import Scope

_MAX_BYTES = 50 * 1024 * 1024  # The sitemap protocol's own limit.
_MAX_SITEMAPS, _MAX_REDIRECTS = 100, 5


class Directions:
    def __init__(self, client: Client, scope: Scope) -> None:
        """As RFC 9309 says, a missing robots.txt allows everything, and one that fails allows nothing."""
        self._client, self._scope = client, scope
        self._robots = Protego.parse(self._fetch(scope.on_host("/robots.txt")).decode("utf-8-sig", "replace"))
        delay = self._robots.crawl_delay(AGENT) or 0
        if delay > LONGEST_WAIT_SECONDS:
            raise ChaosError(f"Its robots.txt asks for over {LONGEST_WAIT_SECONDS} seconds between pages.")
        client.pause = max(client.pause, delay)

    def allows(self, url: str) -> bool:
        return self._robots.can_fetch(url, AGENT)

    def listed_pages(self) -> list[str]:
        """From the sitemaps that robots.txt names, or else from the nearest `sitemap.xml` at or above the address."""
        pages, folder = self._pages_in(list(self._robots.sitemaps)), f"{self._scope.folder}/"
        while not pages and folder:
            pages = self._pages_in([self._scope.on_host(f"{folder}sitemap.xml")])
            folder = folder.rstrip("/") and posixpath.dirname(folder.rstrip("/")).rstrip("/") + "/"
        return pages

    def _pages_in(self, sitemaps: list[str]) -> list[str]:
        """A sitemap that cannot be read is left out, since links lead to its pages too."""
        waiting, read, pages = deque(sitemaps), set[str](), list[str]()
        while waiting and len(read) < _MAX_SITEMAPS:
            url = self._scope.on_this_host(waiting.popleft())
            if not url or url in read or not self.allows(url):
                continue
            read.add(url)
            with suppress(ChaosError, zlib.error, etree.XMLSyntaxError):
                root = _parsed(self._fetch(url))
                waiting += (each.text or "" for each in root.iterfind("{*}sitemap/{*}loc"))
                pages += filter(None, (self._scope.inside(each.text or "") for each in root.iterfind("{*}url/{*}loc")))
        return pages

    def _fetch(self, url: str) -> bytes:
        for _ in range(_MAX_REDIRECTS):
            response = self._client.get(url, _MAX_BYTES)
            if not (url := self._scope.on_this_host(response.location)):
                return response.body
        return b""


def _parsed(data: bytes) -> etree._Element:
    if data.startswith(b"\x1f\x8b"):
        data = zlib.decompressobj(wbits=31).decompress(data, _MAX_BYTES)
    return etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False, no_network=True))
