"""A Docsify site: one web page, whose script fetches and shows a Markdown file for each route."""

import re

from chaos.knowledge.importers.web.addresses import resolved

_MENUS = {"loadSidebar": "_sidebar", "loadNavbar": "_navbar", "coverpage": "_coverpage"}
_SETTING = re.compile(r"""(?m)(?:^|[{,])\s*["']?(\w+)["']?\s*:\s*(?:["']([^"']*)["']|true|\[)""")


class Docsify:
    def __init__(self, url: str, script: str) -> None:
        self._settings = dict(_SETTING.findall(script))
        """A setting that is switched on has an empty value."""
        self._folders: set[str] = set()
        self._files = resolved(url, self._settings.get("basePath", ".").rstrip("/") + "/")
        self.top = resolved(url, ".") if self._settings.get("routerMode") == "history" else f"{url.partition('#')[0]}#/"
        """Each page's address is this and the page's route."""

    def file_of(self, url: str) -> str:
        route = url[len(self.top) :] or self._settings.get("homepage", "README").removesuffix(".md")
        return self._files + (f"{route}README.md" if route.endswith("/") else f"{route}.md")

    def new_menus(self, url: str) -> list[str]:
        """The addresses of the menus that the page's folder may have, once for each folder."""
        folder = self.top + re.sub("[^/]*$", "", url[len(self.top) :])
        names = [] if folder in self._folders else [name for name in _MENUS if name in self._settings]
        self._folders.add(folder)
        return [folder + (self._settings[name].removesuffix(".md") or _MENUS[name]) for name in names]

    def address(self, url: str, link: str) -> str:
        """Where a link on the page leads. Unless a setting says otherwise, its path counts from the top."""
        if re.match(r"[\w+.-]+:|//", link):
            return link
        here, path = "/" + url[len(self.top) :], re.split("[?#]", re.sub("^#/", "/", link))[0]
        route = resolved(here if "relativePath" in self._settings or not path else "/", path).lstrip("/")
        return self.top + re.sub(r"(?:(?<![^/])README)?(?:\.md)?$", "", route, count=1)
