"""Files as people bring them, from the import to what the asker reads."""

import json
import re

import pytest

from chaos.knowledge.importers.documents import import_documents
from tests.support.installation import ROOT

FOLDER = ROOT / "tests/data/cases"
CASES = [json.loads(line) for line in (FOLDER / "files.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("by_meaning", [True, False], ids=["by meaning", "by words"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
async def test_the_reply_holds_what_the_file_says(chaos, request, case, by_meaning):
    if not by_meaning:
        request.getfixturevalue("words_only")
    outcomes = list(import_documents([FOLDER / "files" / case["file"]], chaos.app().memory))
    assert [outcome.error for outcome in outcomes if outcome.error] == []
    reply = (await chaos.ask(case["ask"])).reply
    assert [pattern for pattern in case["reply_matches"] if not re.search(pattern, reply)] == [], reply
    assert [text for text in case["reply_lacks"] if text in reply] == [], reply
