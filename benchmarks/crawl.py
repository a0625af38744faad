"""Measure how the cost of a crawl grows with the site, on made-up pages: `python benchmarks/crawl.py`."""

import argparse
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.scale import Figures, words
from chaos.knowledge.importers.web import client
from tests.support.imports import Imports
from tests.support.standins.site import FakeSite, sitemap

MENU_LINKS = 50


def pages(url: str, count: int) -> dict[str, str]:
    """Each has a menu and five sections of 80 words, with a command and a link."""
    chance, paths = Random(count), [f"/docs/{number or ''}" for number in range(count)]
    made = {"/sitemap.xml": sitemap(*(url + path for path in paths))}
    for path in paths:
        menu = "".join(f'<a href="{link}">{words(chance, 2)}</a>' for link in chance.choices(paths, k=MENU_LINKS))
        sections = "".join(
            f'<h2 id="s{number}">{words(chance, 3)}</h2><p>{words(chance, 80)} '
            f'<a href="{chance.choice(paths)}">{words(chance, 2)}</a></p><pre>{words(chance, 6)}</pre>'
            for number in range(5)
        )
        made[path] = f"<nav>{menu}</nav><main><h1>{words(chance, 3)}</h1>{sections}</main>"
    return made


def measure(url: str, count: int) -> Figures:
    client.PAUSE_SECONDS = 0  # The wait between requests would hide all other costs.
    figures = {}
    with TemporaryDirectory() as folder:
        imports = Imports(Path(folder))
        for step, work in ("Import", lambda: imports.site(f"{url}/docs/")), ("Refresh", imports.refresh):
            cpu, clock = time.process_time(), time.monotonic()
            read = sum(bool(outcome.count) for outcome in work())
            figures |= {f"{step}: CPU (s)": time.process_time() - cpu, f"{step}: elapsed (s)": time.monotonic() - clock}
            if read != count:
                sys.exit(f"{step} read {read} of {count} pages.")
    # `getrusage` would count the parent's memory at the fork too.
    [peak] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return figures | {"Peak memory (MB)": int(peak) / 1024}


def run(count: int) -> Figures:
    """In a process of its own, so that the server's work is not counted."""
    with FakeSite() as site, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        site.pages = pages(site.url, count)
        return pool.submit(measure, site.url, count).result() | {"Requests, both steps": len(site.requests)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=200, help="of the smaller site")
    count = parser.parse_args().pages
    # Side by side, so that a machine whose speed drifts slows both alike.
    with ThreadPoolExecutor(1) as beside:
        pending, runs = beside.submit(run, 10 * count), [run(count) for _ in range(10)]
    small, large = {name: mean(each[name] for each in runs) for name in runs[0]}, pending.result()
    print(f"| | {count:,} pages | {10 * count:,} pages | Ratio |\n|---|---|---|---|")
    for name in small:
        print(f"| {name} | {small[name]:.4g} | {large[name]:.4g} | {large[name] / small[name]:.1f} |")


if __name__ == "__main__":
    main()
