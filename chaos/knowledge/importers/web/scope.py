"""The part of a site that an address stands for."""

import posixpath
import re
from urllib.parse import unquote, unquote_plus, urlsplit, urlunsplit

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.readers import SUFFIXES
from chaos.knowledge.importers.web.addresses import PAGE_FIELD, private_fields, public, resolved

PAGE_LIST = "/llms.txt"
_WEB_PAGE = (".html", ".htm", ".php", ".asp", ".aspx", ".jsp")


class Scope:
    """All that is below the address, or beside it if it names a page or an `llms.txt`. Another file stands alone."""

    def __init__(self, typed: str) -> None:
        self._start = urlsplit(public(typed))
        self.private = private_fields(typed)
        self.start = self.on_this_host(typed)
        self.is_list = self.start.endswith(PAGE_LIST)
        self.is_file = is_file(self.start) and not self.is_list
        path = self._start.path
        self.folder = (posixpath.dirname(path) if self.is_list or suffix_of(path) in _WEB_PAGE else path).rstrip("/")

    def on_host(self, path: str) -> str:
        return urlunsplit((self._start.scheme, self._start.netloc, path, "", ""))

    def with_private(self, url: str) -> str:
        """The address as it is asked for. A field that chooses the page wins over a typed one of the same name."""
        fields = {field.partition("=")[0]: field for field in (*self.private, *urlsplit(url).query.split("&")) if field}
        return urlsplit(url)._replace(query="&".join(fields.values())).geturl()

    def on_this_host(self, address: str) -> str:
        """The address as it may be stored, or nothing if it is elsewhere. HTTPS is never left for HTTP."""
        try:
            parts = urlsplit(public(address))
        except ChaosError:
            return ""
        fields = urlsplit(resolved("", address, self.private)).query.split("&")
        query = "&".join(sorted({field for field in fields if PAGE_FIELD.fullmatch(field)}))
        scheme = "https" if self._start.scheme == "https" else parts.scheme
        return urlunsplit(parts._replace(scheme=scheme, query=query)) if parts.netloc == self._start.netloc else ""

    def inside(self, address: str) -> str:
        """As `on_this_host`, for what is in the scope."""
        url, below = self.on_this_host(address), identity(self.on_host(f"{self.folder}/"))
        return url if url and f"{identity(url.partition('?')[0])}/".startswith(f"{below}/") else ""

    def holds(self, address: str) -> bool:
        """A crawl of web pages leaves files out, since each may be an import of its own."""
        return bool(self.inside(address)) and (self.is_list or is_file(address) == self.is_file)


def identity(url: str) -> str:
    """The same for `/guide`, `/guide/`, `/guide/index.html` and `/#/guide`, and however a character is escaped."""
    parts = urlsplit(url)
    path = posixpath.normpath("/" + unquote(parts.path).replace("\\", "/").lstrip("/"))
    route = unquote(parts.fragment).rstrip("/") if parts.fragment.startswith("/") else ""
    query = parts.query and f"?{unquote_plus(parts.query, errors='backslashreplace')}"
    return parts.netloc + re.sub(r"/(?:index\.html?)?$", "", path) + route + query


def suffix_of(url: str) -> str:
    return posixpath.splitext(urlsplit(url).path)[1].lower()


def is_file(url: str) -> bool:
    """Whether it names a document that is no web page."""
    return suffix_of(url) in SUFFIXES and suffix_of(url) not in _WEB_PAGE
