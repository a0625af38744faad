"""The part of a site that an address stands for."""

import posixpath
import re
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit, urlunsplit

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.readers import SUFFIXES
from chaos.knowledge.importers.web.addresses import public

_WEB_PAGE = (".html", ".htm", ".php", ".aspx", ".jsp")


class Scope:
    """All that is below the address, or beside it if it names a web page's file. Another file stands alone."""

    def __init__(self, typed: str) -> None:
        self.start = public(typed)
        self._start = urlsplit(self.start)
        path = self._start.path
        self.folder = posixpath.dirname(path).rstrip("/") if suffix_of(path) in _WEB_PAGE else path.rstrip("/")
        self.is_file = is_file(self.start)
        self._below = identity(self.on_host(f"{self.folder}/"))

    def on_host(self, path: str) -> str:
        return urlunsplit((self._start.scheme, self._start.netloc, path, "", ""))

    def on_this_host(self, address: str) -> str:
        """The address as it may be stored, or nothing if it is elsewhere. HTTPS is never left for HTTP."""
        try:
            parts = urlsplit(public(address))
        except ChaosError:
            return ""
        scheme = "https" if self._start.scheme == "https" else parts.scheme
        return urlunsplit(parts._replace(scheme=scheme)) if parts.netloc == self._start.netloc else ""

    def inside(self, address: str) -> str:
        """As `on_this_host`, for what is in the scope."""
        url = self.on_this_host(address)
        return url if url and f"{identity(url)}/".startswith(f"{self._below}/") else ""


def identity(url: str) -> str:
    """The same for `/guide`, `/guide/` and `/guide/index.html`, and however a character is escaped."""
    parts = urlsplit(url)
    path = posixpath.normpath("/" + unquote(parts.path).replace("\\", "/").lstrip("/"))
    return parts.netloc + re.sub(r"/(?:index\.html?)?$", "", path)


def suffix_of(url: str) -> str:
    return PurePosixPath(urlsplit(url).path.rpartition("/")[2]).suffix.lower()


def is_file(url: str) -> bool:
    """Whether it names a document that is no web page."""
    return suffix_of(url) in SUFFIXES and suffix_of(url) not in _WEB_PAGE
