"""An official QQ bot: the real AstrBot, its `qq_official` adapter and botpy, the plugin and a real `listen`."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from astrbot_plugin_chaos.wording import notice
from tests.support.astrbot import OfficialAstrBot
from tests.support.installation import Installation
from tests.support.onebot import hold_model, question, settled
from tests.support.previews import unseen_words
from tests.support.service import Service, eventually
from tests.support.standins.github import FakeGitHub
from tests.support.standins.model import FakeModel, echo, finishes
from tests.support.standins.qq_official import OfficialQQ

pytestmark = pytest.mark.timeout(600)
STEPS = [f"Open table {number} in crawler.py and {'scroll down and ' * 9}export it" for number in range(10)]
REPORT = "The app crashes when I export an empty table. " + ". ".join(STEPS)


@pytest.fixture(scope="module")
def _official(tmp_path_factory):
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes, "AstrBot would call the internet from here. Run scripts/test --e2e."
    chaos = Installation(tmp_path_factory.mktemp("chaos"))
    with FakeModel() as model, FakeGitHub() as github, OfficialQQ() as qq:
        chaos.settings.update(model.settings | github.settings)
        with Service(chaos) as service:
            astrbot = OfficialAstrBot(tmp_path_factory.mktemp("astrbot"), qq)
            assert chaos.run("plugin", "install", astrbot.folder, **service.settings).returncode == 0
            try:
                astrbot.start()
                yield SimpleNamespace(model=model, github=github, qq=qq, service=service, astrbot=astrbot)
            finally:
                astrbot.kill()


@pytest.fixture
def live(_official):
    _official.model.default = echo
    _official.service.wait_until_idle()
    yield _official
    print(_official.astrbot.log[-6000:], _official.service.log[-3000:], sep="\n")


def report(live, group, **fields):
    live.model.will(finishes("bug", "That is a bug.", title=f"Export crashes in {group}", steps=STEPS))
    return live.qq.ask(group, f"user-{group}", REPORT, **fields)


def test_a_long_draft_that_names_a_file_is_shown_whole_and_filed(live):
    qq, asked = live.qq, report(live, "A")
    assert settled(live.service, "A", 2) == ["sent"] * 2
    draft = qq.seen["A"][1:]
    assert sum(len(send["content"]) for send in draft) > 1500
    assert max(len(send["content"]) for send in draft) <= 1500
    assert {send["msg_id"] for send in draft} == {asked}
    assert [bool(send["message_reference"]) for send in draft] == [True] + [False] * (len(draft) - 1)
    shown = qq.texts("A")
    qq.ask("A", "user-A", "/issue")
    eventually(lambda: any("Filed as #1" in text for text in qq.texts("A")))
    [issue] = live.github.issues
    assert "crawler.py" in issue["body"]
    assert unseen_words(issue["title"], "\n".join(STEPS), shown) == []
    assert "[:]//" in qq.texts("A")[-1]
    assert qq.texts("A")[-1].endswith(notice("link_broken", "en"))


def test_past_five_replies_the_rest_goes_unprompted(live):
    live.qq.open_chats.add("B")
    asked = report(live, "B", replies_left=2)
    assert settled(live.service, "B", 2) == ["sent"] * 2
    prompts = [send["msg_id"] for send in live.qq.seen["B"]]
    assert (prompts[:2], set(prompts[2:])) == ([asked, asked], {None})


def test_where_that_is_forbidden_the_rest_waits_for_the_same_person_and_nothing_unseen_is_filed(live):
    qq, posts, asked = live.qq, live.github.posts, report(live, "C", replies_left=2)
    eventually(lambda: "qq_official:C ended as refused" in live.astrbot.log)
    other = qq.ask("C", "someone-else", question(1))
    eventually(lambda: any(send["msg_id"] == other for send in qq.seen["C"]))
    early = qq.ask("C", "user-C", "/issue")
    assert set(settled(live.service, "C", 4)) == {"sent"}
    assert [send["msg_id"] for send in qq.seen["C"]][:4] == [asked, asked, other, early]
    assert live.github.posts == posts
    qq.ask("C", "user-C", "/issue")
    eventually(lambda: live.github.posts == posts + 1)


@pytest.mark.parametrize("fault", ["error", "timeout"])
def test_a_send_in_doubt_is_unknown_and_is_not_repeated(live, fault):
    live.qq.open_chats.add(fault)
    live.qq.faults[fault] = fault
    live.qq.ask(fault, fault, question(1))
    assert settled(live.service, fault, 1) == ["unknown"]
    assert live.qq.texts(fault) == [f"About: {question(1)}"]


@pytest.mark.parametrize(
    ("kind", "chat", "path"), [("user", "D", "/v2/users"), ("channel", "71", "/channels"), ("dm", "72", "/dms")]
)
def test_private_chats_and_guilds_are_answered_at_their_own_address(live, kind, chat, path):
    asked = live.qq.ask(chat, chat, question(1), kind)
    assert settled(live.service, chat, 1) == ["sent"]
    assert [(send["path"], send["msg_id"]) for send in live.qq.seen[chat]] == [(f"{path}/{chat}/messages", asked)]


def test_a_failed_download_is_logged_without_its_address(live):
    picture = {"content_type": "image/png", "url": f"{live.qq.url}/gone?rkey=signature"}
    live.qq.ask("E", "user-E", question(1), attachments=[picture])
    settled(live.service, "E", 1)
    assert live.astrbot.log.count("could not be downloaded") == 1
    assert "signature" not in live.astrbot.log


def test_a_mention_is_answered_as_a_reply_after_a_restart(live):
    release, held = hold_model(live.model)
    asked = live.qq.ask("F", "user-F", question(1))
    eventually(lambda: held)
    live.astrbot.kill()
    live.astrbot.start()
    release.set()
    eventually(lambda: f"About: {question(1)}" in live.qq.texts("F"), 120)
    assert set(settled(live.service, "F", 1)) == {"sent"}
    assert {send["msg_id"] for send in live.qq.seen["F"]} == {asked}
