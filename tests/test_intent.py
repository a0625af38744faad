import pytest

from chaos.agent.intent import INTENTS, classify, classify_with, scores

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


@pytest.mark.parametrize(("text", "intent"), [(text, intent) for intent, texts in SAID.items() for text in texts])
def test_everyday_wording_is_understood(text, intent):
    assert classify(text) == intent


@pytest.mark.parametrize(
    "text",
    ["version 2.1 on Windows", "it still crashes", "试过了，一样报错", "安卓 14", "谢谢，但还是不行", "ValueError: x"],
)
def test_a_detail_is_a_follow_up_only_after_an_earlier_turn(text):
    assert classify(text, earlier=True) == "follow_up"
    assert classify(text) != "follow_up"


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("The printer dialog crashes on Windows", "bug"),
        ("another problem: search still fails offline", "bug"),
        ("另外希望支持导出 PDF", "feature"),
        ("那怎么设置代理", "question"),
        ("谢谢大佬", "chatter"),
    ],
)
def test_a_new_subject_is_not_a_follow_up(text, intent):
    assert classify(text, earlier=True) == intent


@pytest.mark.parametrize(
    "text",
    [
        "the sidebar is purple today",
        "hi, the sidebar is purple today",
        "你好，侧栏图标变成紫色",
        "天气插件的图标是紫色",
        "Привет, окно пустое",
    ],
)
def test_a_message_without_a_cue_is_not_dismissed(text):
    assert classify(text) != "chatter"


def test_the_first_line_outweighs_the_rest():
    assert classify("Add a retry button\nUploads fail with an error, it hangs, and the count is wrong.") == "feature"


def test_a_greeting_does_not_take_the_place_of_the_first_line():
    assert scores("Hello!\nthe editor crashes")["bug"] == scores("the editor crashes")["bug"]


def test_a_pasted_log_is_a_sign_of_a_bug_and_its_words_are_not_read():
    found = scores("look\n```\nFATAL how do I, please add, any news?\n```")
    assert found["bug"] > 0
    assert found["feature"] == found["question"] == found["follow_up"] == 0


def test_a_forms_instructions_are_not_read():
    assert scores("Add tabs\n<!-- Does it crash? -->\n- [ ] It is broken") == scores("Add tabs")


@pytest.mark.parametrize(
    "unit", ["a", " ", "\n", "<!--", "```", "is ", "要是", "[", "@a ", "at a(", "\ud800", "\u0301\u0316", "!"]
)
def test_the_longest_message_is_scored(unit):
    assert tuple(scores(unit * (200_000 // len(unit)), earlier=True)) == INTENTS


REPORT = "The export fails. " + "The sheet has a column for each month and a row for each shop. " * 4
ASKING = {"bug": 0.2, "feature": 0.2, "question": 0.6}


def test_a_trackers_leaning_overrules_the_cues_in_a_report_but_not_in_a_short_message():
    assert classify(REPORT) == "bug"
    assert classify_with(ASKING, REPORT) == "question"
    assert classify_with(ASKING, "The export fails.") == "bug"


def test_a_leaning_decides_a_short_message_that_has_no_cue():
    assert classify_with({"bug": 0.6, "question": 0.4}, "the sidebar has been purple since this morning") == "bug"


@pytest.mark.parametrize(("text", "intent"), [(text, i) for i in INTENTS[2:] for text in SAID[i]])
def test_a_tracker_cannot_overrule_an_intent_that_it_has_no_examples_of(text, intent):
    assert classify_with({"bug": 1.0, "feature": 0.0}, text) == intent


def test_a_faint_leaning_does_not_settle_a_tie():
    text = "A crash. What is this"
    assert scores(text)["bug"] == scores(text)["question"]
    assert classify_with({"bug": 0.33, "feature": 0.33, "question": 0.34}, text) == classify(text)
