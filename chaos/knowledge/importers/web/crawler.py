"""Visiting each page of a site once, by its sitemap and its links. Nothing is stored here."""

import mimetypes
import re
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from urllib.parse import urlsplit

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.web.addresses import resolved
from chaos.knowledge.importers.web.client import MAX_PAGE_BYTES, Client, UnavailableError
from chaos.knowledge.importers.web.content import read_response
from chaos.knowledge.importers.web.directions import Directions
from chaos.knowledge.importers.web.docsify import Docsify
from chaos.knowledge.importers.web.scope import PAGE_LIST, Scope, identity, is_file, suffix_of
from chaos.knowledge.importers.web.visits import MAX_REDIRECTS, Crawl, Visit
from chaos.knowledge.memory.entries import MAX_FILE_BYTES

MAX_PAGES, MAX_TEXT_CHARACTERS = 5_000, 100_000_000
_MAX_FAILURES_IN_A_ROW = 10
_NARROWER = "Import its parts one by one, or leave some out with --exclude."

Progress = Callable[[int, int], None]
"""Is told how many addresses were visited, and how many are known."""


class Crawler:
    def __init__(self, client: Client, scope: Scope, is_excluded: Callable[[str], bool] = lambda _: False) -> None:
        self._client, self._scope, self._is_excluded = client, scope, is_excluded
        self._directions = Directions(client, scope)
        self._waiting = deque([scope.start])
        self._seen, self._links, self._fingerprints = {identity(scope.start)}, set[str](), set[int]()
        self._docsify: Docsify | None = None
        self._has_listed_page = False

    def crawl(self, known: Iterable[str], progress: Progress) -> Crawl:
        """The `known` pages are asked for last, if nothing has led to them."""
        if not is_file(self._scope.start):
            self._add_links(filter(self._directions.allows, self._directions.listed_pages()))
        if len(self._waiting) > MAX_PAGES:
            raise ChaosError(f"Its sitemap lists more than the limit of {MAX_PAGES:,} pages. {_NARROWER}")
        crawl, size, failures = Crawl(), 0, 0
        while self._waiting and len(crawl.visits) < MAX_PAGES and size <= MAX_TEXT_CHARACTERS:
            url = self._waiting.popleft()
            try:
                visit, failures = self.visit(url), 0
            except ChaosError as error:
                visit, failures = Visit(url, error=str(error)), failures + isinstance(error, UnavailableError)
                if not crawl.visits or failures >= _MAX_FAILURES_IN_A_ROW:
                    raise
            crawl.visits[identity(url)] = visit
            size += len(visit.document.markdown) if visit.document else 0
            self._add([] if self._waiting else known)
            progress(len(crawl.visits), len(crawl.visits) + len(self._waiting))
        if self._waiting:
            limit = f"{MAX_TEXT_CHARACTERS:,} characters" if size > MAX_TEXT_CHARACTERS else f"{MAX_PAGES:,} pages"
            crawl.stopped = f"The crawl stopped at the limit of {limit}. {_NARROWER}"
        crawl.leave_out_unlisted()
        return crawl

    def visit(self, url: str) -> Visit:
        asked = self._scope.with_private(url)
        for _ in range(MAX_REDIRECTS):
            if not self._directions.allows(url):
                return Visit(url, passed_over="forbidden by robots.txt")
            if not (page := self._read(url, asked)).redirect:
                self._follow(page)
                return replace(page, links=(), canonical=self._scope.inside(page.canonical) or page.canonical)
            if identity(target := self._scope.inside(page.redirect)) != identity(url):
                self._add([target] if target else [])
                shown = target or resolved(url, re.split("[?#]", page.redirect)[0])
                return replace(page, redirect=shown, passed_over="redirect" if target else "redirect elsewhere")
            url, asked = target, urlsplit(target)._replace(query=urlsplit(page.redirect).query).geturl()
        raise ChaosError("It redirects to itself.")

    def _read(self, url: str, asked: str) -> Visit:
        if not (self._docsify and url.startswith(self._docsify.top)):
            response = self._client.get(asked, MAX_FILE_BYTES if is_file(url) and self._scope.holds(url) else 0)
            if not (page := read_response(response, url, self._scope.private)).docsify:
                return page
            self._docsify = Docsify(url, page.docsify)
            url = self._docsify.top if identity(url) == identity(self._docsify.top) else url
        for menu in self._docsify.new_menus(url):
            self._add_links(self._read_route(self._docsify, menu).links)
        return self._read_route(self._docsify, url)

    def _read_route(self, site: Docsify, url: str) -> Visit:
        if not ((file := self._scope.on_this_host(site.file_of(url))) and self._directions.allows(file)):
            raise ChaosError("Docsify takes its Markdown from another host, or robots.txt forbids it.")
        response = self._client.get(self._scope.with_private(file), MAX_PAGE_BYTES)
        return read_response(response, url, self._scope.private, site)

    def _follow(self, page: Visit) -> None:
        # A site that serves one page at every address would lead on for ever through that page's relative links.
        is_repeated = page.fingerprint in self._fingerprints
        is_closed = page.says("noindex") and page.says("nofollow") and self._has_listed_page
        if page.url.endswith(PAGE_LIST) or not (is_repeated or is_closed or is_file(self._scope.start)):
            self._add_links([*page.links, page.canonical])
        self._fingerprints.update(filter(None, [page.fingerprint]))
        self._has_listed_page |= bool(page.document and not page.says("noindex"))

    def _add_links(self, links: Iterable[str]) -> None:
        new = [link for link in links if link not in self._links]  # Each page repeats the site's menu.
        self._links.update(new)
        self._add(link.partition("?")[0] for link in new if self._docsify and link.startswith(self._docsify.top))
        self._add(self._scope.inside(link) for link in new if self._scope.holds(link) and _may_be_a_page(link))

    def _add(self, urls: Iterable[str]) -> None:
        for url in urls:
            if (key := identity(url)) not in self._seen and not self._is_excluded(url):
                self._seen.add(key)
                self._waiting.append(url)


def _may_be_a_page(url: str) -> bool:
    """Pictures, archives and the like are not asked for, nor the source code that Sphinx adds to a manual."""
    kind = mimetypes.types_map.get(suffix_of(url), "text/html")
    return (kind.startswith("text/") or kind.endswith("javascript")) and "/_modules/" not in url
