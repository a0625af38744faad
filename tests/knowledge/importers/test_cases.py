"""Files and sites as people bring them, from the import to what the asker reads."""

import json
import re

import pytest

from chaos.knowledge.importers.documents import import_documents
from chaos.knowledge.importers.entries import ImportedEntries
from chaos.knowledge.importers.sites import import_site
from tests.support.imports import errors
from tests.support.installation import ROOT
from tests.support.standins.site import FakeSite

FOLDER = ROOT / "tests/data/cases"
CASES = [json.loads(line) for line in (FOLDER / "files.jsonl").read_text("utf-8").splitlines()]
SITES = [json.loads(line) for line in (FOLDER / "sites.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("by_meaning", [True, False], ids=["by meaning", "by words"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
async def test_the_reply_holds_what_the_file_says(chaos, request, case, by_meaning):
    if not by_meaning:
        request.getfixturevalue("words_only")
    outcomes = list(import_documents([FOLDER / "files" / case["file"]], chaos.app().memory))
    assert [outcome.error for outcome in outcomes if outcome.error] == []
    reply = (await chaos.ask(case["ask"])).reply
    if waiting := outcomes[0].waiting:
        assert re.search(case["or_import_says"], waiting)
    else:
        assert [pattern for pattern in case["reply_matches"] if not re.search(pattern, reply)] == [], reply
    assert [text for text in case["reply_lacks"] if text in reply] == [], reply


def served(page, address):
    if isinstance(page, str):
        return page.replace("{SITE}", address)
    return 200, page["body"].encode(page["encoding"]), {"Content-Type": page["type"]}


@pytest.mark.parametrize("case", SITES, ids=lambda case: case["name"])
async def test_the_reply_holds_what_the_site_says(chaos, monkeypatch, case):
    monkeypatch.setattr("chaos.knowledge.importers.web.client.PAUSE_SECONDS", 0)
    with FakeSite() as site:
        site.pages = {path: served(page, site.url) for path, page in case["pages"].items()}
        assert errors(import_site(site.url + case["import"], ImportedEntries(chaos.app().memory), print)) == []
    reply = (await chaos.ask(case["ask"])).reply
    assert [pattern for pattern in case["reply_matches"] if not re.search(pattern, reply)] == [], reply
    assert [text for text in case["reply_lacks"] if text in reply] == [], reply
