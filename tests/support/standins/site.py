"""A documentation site on loopback."""

from tests.support.standins.server import StandIn

LOGIN = "<title>Sign in</title><h1>Sign in</h1><p>Please sign in.</p><form><input type='password'></form>"


def page(title, text, *links):
    menu = "".join(f'<a href="{link}">{link}</a>' for link in links)
    return f"<title>{title} | Acme</title><nav>{menu}</nav><main><h1>{title}</h1><p>{text}</p></main><footer>© Acme"


def sitemap(*urls, kind="url"):
    root = "urlset" if kind == "url" else "sitemapindex"
    items = "".join(f"<{kind}><loc>{url}</loc></{kind}>" for url in urls)
    return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{root}>'


def redirect(location, status=301):
    return status, "", {"Location": location}


class FakeSite(StandIn):
    """`pages` maps a path, which may have a query, to HTML, or to a status, a body and headers.

    `answer`, if set, serves in their place.
    """

    def __init__(self, pages=None):
        self.pages = pages or {}
        self.answer = None
        self.requests = []

    def serve(self, exchange):
        self.requests.append(exchange.path)
        path = exchange.path.partition("?")[0]
        usual = self.pages.get(exchange.path, self.pages.get(path, (404, "<h1>Not found</h1>")))
        found = (self.answer and self.answer(exchange)) or usual
        exchange.answer(*(found if isinstance(found, tuple) else (200, found)))
