"""A one-line report fills the repository's form, through a running service."""

import pytest

from tests.support.feishu_world import World
from tests.support.in_process import InProcess
from tests.support.issue_forms import BOT_FORM, LOG, sections, with_forms
from tests.support.previews import unseen_words
from tests.support.service import eventually
from tests.support.standins.model import finishes

pytestmark = pytest.mark.slow

REPORT = "机器人发图片的时候直接崩溃了，一直报错"
REPLY = "docker 部署的，适配器是 OneBot v11"


def assert_short_and_asks_by_name(preview):
    assert len(preview.splitlines()) <= 12
    assert not any(markup in preview for markup in ("###", "```", "No response", "[ ]", "]("))
    [question] = [line for line in preview.splitlines() if "？" in line]
    assert all(name in question for name in ("部署方式", "消息平台适配器", "报错日志"))
    assert "联系方式" not in question


def assert_filled(issue, shown):
    body = issue["body"].split("\n", 1)[1]
    filled = sections(body)
    assert (filled["部署方式"], filled["消息平台适配器"]) == ("Docker", "OneBot v11")
    assert filled["📋 报错日志（请勿截图）"] == f"```text\n{LOG}\n```"
    assert REPORT in filled["异常情况"]
    assert (issue["type"], "[x]" in body) == ({"name": "Bug"}, False)
    assert unseen_words(issue["title"], body, shown, BOT_FORM) == []


def test_on_qq_without_a_model(chaos, github):
    with_forms(chaos.repo, bug_yml=BOT_FORM)
    chaos.commit()
    with InProcess(chaos) as service:
        shown = [service.offer(text) for text in (REPORT, REPLY, LOG)]
        service.say("/issue")
        service.hears("已提交为")
    assert_short_and_asks_by_name(shown[0])
    assert shown[1].splitlines()[1:-1] == ["部署方式：Docker | 消息平台适配器：OneBot v11"]
    assert not any(REPORT in text or "？" in text for text in shown[1:])
    assert_filled(github.issues[0], shown)


def test_on_feishu_with_a_model(tmp_path):
    with World(tmp_path, InProcess) as world:
        with_forms(world.chaos.repo, bug_yml=BOT_FORM)
        world.chaos.commit()
        feishu = world.start().feishu
        fields = [{"question": "部署方式", "text": "Docker", "quote": "容器里跑的"}]
        world.model.will(
            finishes("bug", "像是个 bug。", title="发送图片时崩溃", summary="机器人发送图片时崩溃。"),
            finishes("follow_up", "记下了。", amends=True, fields=fields),
        )
        report, card = world.offer(REPORT)
        assert_short_and_asks_by_name(card.text)
        feishu.mention(f"容器里跑的，适配器是 OneBot v11\n{LOG}", thread=report)
        feishu.hears(report, "第 2 版")
        world.settle()
        [card] = [message for message in feishu.around(report) if message.buttons]
        shown = card.text
        feishu.click(card, "create_issue")
        assert_filled(eventually(lambda: world.github.issues)[0], [shown])
