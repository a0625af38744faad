"""A learned classifier misses some lines, so most tests here ask for a share. None of the lines is in its training."""

import json
from statistics import mean

import numpy as np
import pytest

from chaos.config.home import Home
from chaos.knowledge.intent.chat_classifier import CLASSES, WEIGHTS, classify
from chaos.knowledge.intent.weighing import likeliest_intent
from chaos.knowledge.search.engine import Search
from chaos.services.embedding.embedder import BUILT_IN
from tests.support.installation import ROOT

SAID = {
    "bug": [
        "hi, it crashes",
        "The preview doesn’t load since the update",
        "点保存就闪退",
        "你好，导出的表格全是乱码",
        "怎么又登不上了",
        "匯出時發生錯誤",
        "打开设置就crash了",
        "ＢＵＧ：日历少一天",
        "thanks, but the total is wrong",
    ],
    "feature": [
        "Would be nice to pin a chat",
        "could you add a dark theme?",
        "calendar: show week numbers",
        "能不能加个夜间模式",
        "希望失败的任务可以重试",
        "【建议】侧栏折叠",
        "Week numbers\n### Issue type\nFeature request",
    ],
    "question": [
        "How do I change the port?",
        "is there a portable build",
        "请问配置文件在哪",
        "支持离线使用吗",
        "怎么查看错误日志",
    ],
    "follow_up": [
        "any news on the export crash?",
        "same here",
        "#412?",
        "+1",
        "上次提的闪退修好了吗",
        "我也遇到了",
    ],
    "chatter": [
        "good morning all",
        "haha nice work",
        "who are you?",
        "在吗",
        "thanks for the help",
        "大家周末快乐",
        "辛苦了",
        "🎉",
        "[贴纸]",
        "",
    ],
}
VULNERABILITIES = [
    "SQL injection in the search box",
    "评论区有XSS",
    "I found a security hole",
    "You can bypass the login by editing the cookie",
    "GET /files/../../etc/passwd works",
    "If I change the id in the URL I can see other users’ invoices",
    "anyone with the link can download all files",
    "The admin page opens without logging in",
    "The app writes my API key to the log in plain text",
    "/debug exposes the database password",
    "a regular user can make themselves admin",
    "I can reset anyone's password",
    "我登录后看到的是另一个用户的订单",
    "报错信息把我的 api key 打印出来了",
    "我好像发现一个安全问题",
    "接口存在越权",
    "改一下id就能看到别人的聊天记录",
    "不用登录也能进管理后台",
    "随便输个密码都能登录",
    "日志里明文打印了API key",
    "How do I avoid this? The export has a path traversal.",
]
ORDINARY = [
    "My token expired and now I get permission denied",
    "Dependency injection fails and there is a memory leak",
    "How do I store my key safely?",
    "How can I avoid leaking my API key?",
    "found 0 vulnerabilities\nnpm ERR! build failed",
    "I can't see other users' messages in the shared room",
    "I wonder if anyone can help fix my notes",
    "the source of the resource is forced",
    "依赖注入报错，还有内存泄漏",
    "怎么保存密钥才能防止密钥泄露？",
    "看不到别人的消息",
    "希望密码框支持明文显示",
    "我的key泄露了怎么重置",
    "I accidentally leaked my api key, how do I rotate it?",
    "前提权限已经给了，token 还是无效",
]
REPORT = "The export fails. " + "The sheet has a column for each month and a row for each shop. " * 4


@pytest.fixture(params=["by words", "by meaning"])
def read(request, tmp_path, embedder):
    search = Search(Home(tmp_path), embedder if request.param == "by meaning" else None)
    return lambda text: classify(text, search.query(text).meaning)


def intent(classified, text, labels=None, has_turns=False, passage=0.0):
    return likeliest_intent(text, classified(text).intents, labels or {}, has_turns, passage)


def test_the_weights_were_trained_with_the_built_in_model():
    assert np.load(WEIGHTS)["model"] == BUILT_IN


def test_everyday_wording_is_understood(read):
    for wanted, texts in SAID.items():
        assert mean(intent(read, text) == wanted for text in texts) >= 0.8, wanted


def test_a_detail_is_a_follow_up_only_after_an_earlier_turn(read):
    for text in "version 2.1 on Windows", "安卓 14", "docker 部署的":
        assert intent(read, text, has_turns=True) == "follow_up"
    assert intent(read, "version 2.1 on Windows") != "follow_up"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("The printer dialog crashes on Windows", "bug"),
        ("另外希望支持导出 PDF", "feature"),
        ("那怎么设置代理", "question"),
        ("谢谢大佬", "chatter"),
    ],
)
def test_a_new_subject_is_not_a_follow_up(read, text, wanted):
    assert intent(read, text, has_turns=True) == wanted


def test_a_statement_without_a_telling_word_is_not_dismissed(read):
    for text in "the sidebar is purple today", "你好，侧栏图标变成紫色":
        assert intent(read, text) != "chatter"


def test_security_reports_are_told_from_ordinary_messages(read):
    assert mean(read(text).is_vulnerability for text in VULNERABILITIES) >= 0.8
    assert mean(read(text).is_vulnerability for text in ORDINARY) <= 0.14


def test_an_attack_that_is_named_after_a_long_log_is_noticed(read):
    log = "The export fails.\n" + "INFO wrote a row to the sheet\n" * 100
    assert not read(log).is_vulnerability
    assert read(f"{log}This is a path traversal.").is_vulnerability


async def test_messages_that_only_sound_like_security_are_answered(chaos):
    lines = (ROOT / "tests/data/cases/not_vulnerabilities.jsonl").read_text("utf-8").splitlines()
    for number, line in enumerate(map(json.loads, lines)):
        assert not (await chaos.ask(line["text"], f"chat{number}")).withheld, line


@pytest.mark.parametrize("unit", ["a", " ", "\n", "<!--", "```", "要是", "\ud800", "\u0301\u0316", "!"])
def test_the_longest_message_is_classified(unit):
    assert tuple(classify(unit * (200_000 // len(unit))).intents) == CLASSES


def test_a_trackers_labels_decide_a_long_report_but_not_a_short_message():
    by_text = dict.fromkeys(CLASSES, 0.0) | {"bug": 0.8, "question": 0.2}
    asking = {"bug": 0.2, "feature": 0.2, "question": 0.6}
    assert likeliest_intent(REPORT, by_text, asking, False, 0) == "question"
    assert likeliest_intent("The export fails.", by_text, asking, False, 0) == "bug"


@pytest.mark.parametrize("text", ["any news on the export crash?", "good morning all", "请问配置文件在哪"])
def test_a_tracker_cannot_overrule_an_intent_that_it_has_no_examples_of(text):
    assert intent(classify, text, {"bug": 1.0, "feature": 0.0}) == intent(classify, text)


def test_doubtful_trouble_that_the_manual_covers_is_a_question():
    doubtful, clear = ({"bug": share, "question": 1 - share} for share in (0.7, 0.9999))
    assert likeliest_intent("x", dict.fromkeys(CLASSES, 0.0) | doubtful, {}, False, 0.0) == "bug"
    assert likeliest_intent("x", dict.fromkeys(CLASSES, 0.0) | doubtful, {}, False, 0.4) == "question"
    assert likeliest_intent("x", dict.fromkeys(CLASSES, 0.0) | clear, {}, False, 0.4) == "bug"
