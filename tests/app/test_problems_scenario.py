"""Reports that nobody confirms become one problem, which a maintainer files. With `listen` and the embedding model."""

import json
from functools import partial

import pytest

from chaos.knowledge.memory.entries import Entry
from tests.support.in_process import InProcess
from tests.support.service import eventually

pytestmark = pytest.mark.slow

SETTINGS = {"MAINTAINERS_CHAT": "qq:900", "MAINTAINERS": "qq:7", "MAINTAINERS_LANGUAGE": "en"}
STAFF = {"chat_id": "900", "sender_id": "7"}
REPORTS = [
    "Login is broken, I get a blank page after entering my password",
    "登录不了，输完密码就白屏",
    "sign-in shows an empty white screen after I type my password",
    "密码输对了点登录，页面一片空白进不去",
]
UNRELATED = "The app crashes when I print a document"


def test_four_reports_in_two_languages_one_unaddressed_are_one_problem_that_is_filed_once(chaos, github):
    # An overheard report counts only if it is close to the manual.
    app = chaos.app()
    app.memory.put("login", Entry("登录", "在登录页面输入密码，点登录就能进去。", "login.md", "", "trusted"))
    app.search.index_all()
    with InProcess(chaos, WATCHED_CHATS="qq:104", **SETTINGS) as service:
        for number, text in enumerate([*REPORTS, UNRELATED], 1):
            send = partial(service.post, mentioned=False) if number == 4 else service.say
            send(text, chat_id=f"10{number}", sender_id=str(number))
        eventually(lambda: service.rows("SELECT count(*) FROM reports WHERE unseen_since IS NULL") == [(5,)])
        problems = json.loads(chaos.run("digest", "--json").stdout)["problems"]
        assert [(each["title"], each["reporters"]) for each in problems] == [(REPORTS[0], 4), (UNRELATED, 1)]
        assert "(4 reporters)" in service.say("/digest", **STAFF)

        assert "4 people" in service.offer("/problems file P1 Session cookie is dropped\nSeen since 3.2.", **STAFF)
        service.say("/issue", **STAFF)
        service.hears("issues/1")
        service.restart()
        eventually(lambda: sum("#1" in item["text"] for item in service.collect() if item["mentions"]) >= 3)
        service.say("/problems", **STAFF)
        assert [item["mentions"] for item in service.items if item["mentions"]] == [["1"], ["2"], ["3"]]
        assert not any(item["chat_id"] == "104" for item in service.items)
        assert [issue["title"] for issue in github.issues] == ["Session cookie is dropped"]
        assert "a job failed" not in service.log
