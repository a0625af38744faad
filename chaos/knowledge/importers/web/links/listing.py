"""The addresses that a published site gives for its own pages, in its sitemap or else in its links."""

from contextlib import closing, suppress
from threading import Event, Thread

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.web.client import Client
from chaos.knowledge.importers.web.content import read_response
from chaos.knowledge.importers.web.directions import Directions
from chaos.knowledge.importers.web.scope import Scope, is_file

FIRST_ANSWER_SECONDS, LISTING_SECONDS = 3, 20
_PAGES_READ = 30
"""A site's menu names most of its pages, so only the first few are read."""


def listed_pages(url: str, contact: str) -> list[str]:
    """The client is patient, as a crawl needs. It works in a thread here, so that an import need not wait for it."""
    pages, has_answered = list[str](), Event()
    with closing(Client(url, contact)) as client:
        reader = Thread(target=_read, args=(client, Scope(url), pages, has_answered), daemon=True)
        reader.start()
        reader.join(FIRST_ANSWER_SECONDS)
        reader.join(LISTING_SECONDS if has_answered.is_set() else 0)
        return pages.copy()


def _read(client: Client, scope: Scope, pages: list[str], has_answered: Event) -> None:
    # A client that was closed raises RuntimeError, which ends a reader that is no longer waited for.
    with suppress(ChaosError, RuntimeError):
        directions = Directions(client, scope)
        has_answered.set()
        pages += directions.listed_pages()
        waiting = [] if pages else [scope.start]
        for number, url in enumerate(waiting):
            if number < _PAGES_READ and directions.allows(url):
                page = read_response(client.get(url), url, ())
                links = dict.fromkeys(map(scope.inside, (page.redirect, *page.links)))
                found = [link for link in links if link and not is_file(link) and link not in pages]
                pages += found
                waiting += (link for link in found if link != scope.start)
