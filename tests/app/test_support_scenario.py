"""One afternoon in a group, with a running service: on each platform, with a model and without."""

import uuid

import pytest

from chaos.knowledge.memory.entries import Entry
from tests.support.feishu_world import World
from tests.support.in_process import InProcess
from tests.support.service import eventually
from tests.support.standins.model import finishes, message_of

pytestmark = pytest.mark.slow

BLANK, CRASH, WISH = "预览窗口白屏，一点预览就崩溃了", "导出表格时程序崩溃", "希望能增加一个深色模式"
FIX = "关闭硬件加速，再重新打开预览窗口。"
THOUGHTS = {
    BLANK: finishes("bug", f"{FIX}好了吗？", title=BLANK, stage="try"),
    "闪退了": finishes("bug", "是做什么的时候闪退的？", title="闪退", stage="ask"),
    "还是不行": finishes("follow_up", "那我整理成反馈。", stage="file"),
    "好了，重启就行了": finishes("follow_up", "太好了。", stage="solved"),
    f"{CRASH}，另外{WISH}": finishes(
        "bug", "好。", title=CRASH, second={"intent": "feature", "title": WISH, "words": WISH}
    ),
}


def think(request):
    return THOUGHTS.get(message_of(request)) or finishes("follow_up", "收到。")


class Group:
    """`say` gives all that the group is sent for one message. No one writes in a thread."""

    def __init__(self, world, platform):
        self.world, self.platform, self.chat = world, platform, f"oc_{uuid.uuid4().hex}"

    def say(self, text, who="ann"):
        before, service = len(self.heard()), self.world.service
        if self.platform == "feishu":
            self.world.feishu.answer(self.world.feishu.mention(text, sender=f"ou_{who}", chat=self.chat))
        else:
            service.say(text, sender_id=who, chat_id=self.chat)
        unsent = "SELECT 1 FROM outbox WHERE state IN ('waiting', 'leased')"
        eventually(lambda: service.collect(0) is not None and not service.rows(unsent))
        return self.heard()[before:]

    def heard(self):
        if self.platform == "feishu":
            return [message.text for message in self.world.feishu.sent(self.chat)]
        return [item["text"] for item in self.world.service.collect(0) if item["chat_id"] == self.chat]

    def hears(self, part):
        eventually(lambda: any(part in text for text in self.heard()))


@pytest.fixture(scope="module", params=["with a model", "without"])
def world(request, tmp_path_factory):
    settings = {} if request.param == "with a model" else {"LLM_MODEL": "", "LLM_BASE_URL": "", "LLM_API_KEY": ""}
    with World(tmp_path_factory.mktemp("world"), InProcess, SYNC_INTERVAL_SECONDS="1", **settings) as running:
        running.model.default = think
        running.chaos.app().memory.put("faq", Entry("预览窗口白屏", FIX, "faq.md", "", "trusted"))
        yield running.start()


@pytest.fixture(params=["feishu", "qq"])
def group(request, world):
    with world.case():
        yield Group(world, request.param)


def test_help_then_the_draft_then_a_second_reporter_and_a_regression(world, group):
    [help_] = group.say(BLANK)
    assert FIX in help_
    [echo] = group.say("同上", "bo")
    assert "你也遇到了" in echo
    # On Feishu the answer and the card go to two threads, in either order.
    assert sorted(BLANK in text for text in group.say("还是不行")) == [False, True]
    group.say("/issue")
    group.hears("已有 issue 跟进")
    number = world.github.issues[-1]["number"]
    world.github.close(number)
    world.github.add_release(f"v{len(world.github.releases) + 2}.0.0", f"Fixes #{number}")
    group.hears("请升级")
    assert "回归：" in group.say("升级了，还是不行", "bo")[-1]


def test_a_fix_ends_the_request(world, group):
    group.say(BLANK)
    [glad] = group.say("好了，重启就行了")
    [reply] = glad.splitlines()  # They never saw a draft, so none is mentioned.
    assert (reply == "太好了。") if world.has_model else ("解决了" in reply)
    assert world.service.rows("SELECT state FROM requests ORDER BY rowid DESC LIMIT 1") == [("cancelled",)]


def test_a_thin_report_is_asked_about_and_issue_shows_its_preview(world, group):
    [question] = group.say("闪退了")
    assert question.count("？") == 1
    assert "闪退了" in "".join(group.say("/issue"))
    assert world.github.issues == []


def test_two_problems_get_two_previews(world, group):
    *replies, first, second = group.say(f"{CRASH}，另外{WISH}")
    assert replies == (["好。"] if world.has_model else [])
    assert (CRASH in first, WISH in second) == (True, True)
