"""What a site tells crawlers: its robots.txt and its sitemaps."""

import zlib
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath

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
        if (delay := self._robots.crawl_delay(AGENT) or 0) > LONGEST_WAIT_SECONDS:
            raise ChaosError(f"Its robots.txt asks for over {LONGEST_WAIT_SECONDS} seconds between pages.")
        client.pause = max(client.pause, delay)

    def allows(self, url: str) -> bool:
        return self._robots.can_fetch(url, AGENT)

    def listed_pages(self) -> list[str]:
        """From the sitemaps that robots.txt names, or else from the nearest `sitemap.xml` at or above the address."""
        folders = PurePosixPath(f"{self._scope.folder}/sitemap.xml").parents
        usual = ([self._scope.on_host(str(folder / "sitemap.xml"))] for folder in folders)
        return next(filter(None, map(self._pages_in, (list(self._robots.sitemaps), *usual))), [])

    def _pages_in(self, sitemaps: list[str]) -> list[str]:
        """A sitemap that cannot be read is left out, since links lead to its pages too. An index adds to the list."""
        pages = list[str]()
        for url in filter(None, map(self._scope.on_this_host, islice(sitemaps, _MAX_SITEMAPS))):
            with suppress(ChaosError, zlib.error, etree.XMLSyntaxError):
                data = self._fetch(url) if self.allows(url) else b""
                data = zlib.decompressobj(wbits=31).decompress(data, _MAX_BYTES) if data[:2] == b"\x1f\x8b" else data
                root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False, no_network=True))
                sitemaps += sorted({each.text or "" for each in root.iterfind("{*}sitemap/{*}loc")} - set(sitemaps))
                pages += filter(None, (self._scope.inside(each.text or "") for each in root.iterfind("{*}url/{*}loc")))
        return pages

    def _fetch(self, url: str) -> bytes:
        for _ in range(_MAX_REDIRECTS):
            response = self._client.get(url, _MAX_BYTES)
            if not (url := self._scope.on_this_host(response.location)):
                return response.body
        return b""
