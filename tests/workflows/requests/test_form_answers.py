"""What people say finds its field in the repository's own form."""

import pytest

from chaos.domain.messages import Attachment
from chaos.domain.verdict import Report
from chaos.knowledge.tracker.forms import form_for
from chaos.workflows.requests.drafting import Drafter
from chaos.workflows.requests.forms.answers import answers_in, is_reply
from tests.support.groups import groups_of
from tests.support.installation import ROOT
from tests.support.issue_forms import BOT_FORM, CLIENT_FORM, CROWDED_FORM, ENGLISH_FORM, LOG, sections, with_forms
from tests.support.standins.model import finishes

REPORT = "机器人发图片的时候直接崩溃了，一直报错"
ADAPTER, LOGS, EMPTY = "消息平台适配器", "📋 报错日志（请勿截图）", "_No response_"
FORMS = {"bot": BOT_FORM, "client": CLIENT_FORM, "crowded": CROWDED_FORM, "english": ENGLISH_FORM}


def read(folder, name, text):
    """The answers in a reply to a preview that asked for all but the description, and whether it is such a reply."""
    form = form_for(with_forms(folder, bug_yml=FORMS[name]), "bug", "zh")
    required = [question for field in form.fields if field.is_required for question in field.questions]
    asked = [question for question in required if question.topic not in ("", "description", "contact")]
    answers = answers_in(text, form, asked)
    return {each.question: each.text for each in answers}, is_reply(text, answers, asked)


@pytest.mark.parametrize(
    ("form", "text", "answers"),
    [
        ("bot", "部署方式：docker", {"部署方式": "Docker"}),
        ("bot", "docker 部署的，适配器是 OneBot v11", {"部署方式": "Docker", ADAPTER: "OneBot v11"}),
        ("bot", "部署方式: docker-compose\n适配器: aiocqhttp", {"部署方式": "Docker Compose", ADAPTER: "aiocqhttp"}),
        ("bot", "不是 docker，是源码跑的", {"部署方式": "源码部署"}),
        ("bot", "宝塔，Ubuntu 22.04，4.2.1", {"部署方式": "宝塔面板", "操作系统": "Linux", "软件版本": "4.2.1"}),
        ("bot", "docker，OneBot v11", {"部署方式": "Docker", ADAPTER: "OneBot v11"}),
        ("bot", "部署方式：其他", {"部署方式": "其他"}),
        ("bot", "部署方式：k8s", {}),
        ("bot", "没有日志", {}),
        ("bot", f"日志如下：\n{LOG}\n麻烦看下", {"报错日志": LOG}),
        ("client", "QQNT 版本 9.9.16，napcat 4.8.1", {"QQNT 版本": "9.9.16", "NapCat 版本": "4.8.1"}),
        ("client", "QQ 9.9.16", {"QQNT 版本": "9.9.16"}),
        ("client", "版本是 4.8.1", {"NapCat 版本": "4.8.1"}),
        (
            "client",
            "如何复现：1. 发图 2. 等一会，期望：正常发出",
            {"如何复现": "1. 发图 2. 等一会", "期望的结果": "正常发出"},
        ),
        ("client", f"OneBot 客户端运行日志：{LOG}", {"OneBot 客户端运行日志": LOG}),
        ("crowded", "v3.5.1 docker 部署的", {"Starbot 版本": "v3.5.1", "部署方式": "docker"}),
        ("crowded", "提供商用的 DeepSeek", {"使用的提供商": "DeepSeek"}),
        (
            "english",
            "From source, the adapter is Telegram",
            {"How did you install it": "From source", "Adapter": "Telegram"},
        ),
        ("english", "Browsers: firefox, version 2.1", {"Browsers": "Firefox", "Which version are you using": "2.1"}),
    ],
)
def test_a_reply_answers_the_questions_that_it_means(tmp_path, form, text, answers):
    assert read(tmp_path, form, text) == (answers, True)


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("bot", "适配器是不是坏了"),
        ("bot", "还是不行"),
        ("bot", "登录页白屏，我不是 docker"),
        ("bot", "其他人也遇到了"),
        ("bot", "export_csv，一调用就崩溃"),
        ("bot", "系统托盘图标不见了"),
        ("bot", "Chrome 版本 120.0.1 打不开页面"),
        ("bot", "docker 和源码部署哪个好"),
        ("english", "still broken"),
        ("english", "The settings page is blank, I'm not using Docker"),
    ],
)
def test_other_talk_answers_nothing(tmp_path, form, text):
    assert read(tmp_path, form, text) == ({}, False)


@pytest.mark.parametrize("text", ["docker 里登录页面白屏", "docker 怎么部署？", "点击导出后就闪退"])
def test_a_new_subject_is_no_reply_though_it_names_an_answer(tmp_path, text):
    assert not read(tmp_path, "client" if "导出" in text else "bot", text)[1]


def test_a_log_that_was_not_asked_for_is_a_reply_only_without_a_new_story(tmp_path):
    assert read(tmp_path / "a", "client", LOG) == ({"NapCat 运行日志": LOG}, True)
    assert not read(tmp_path / "b", "client", f"登录也失败了\n{LOG}")[1]


def drafted(chaos, product="", **files):
    with_forms(chaos.repo, **files)
    drafter = Drafter(chaos.app().wording, snapshot=lambda: chaos.repo, product=product)
    return drafter.draft(Report("bug", "zh", "崩溃", (REPORT,), version="4.8.1"))


@pytest.mark.parametrize(
    "heading", ["问题描述与日志截图", "情况说明", "你遇到了什么", "Describe the plugin bug", "Bug"]
)
def test_the_main_text_finds_its_field_under_any_heading(chaos, heading):
    template = (ROOT / "tests/data/cases/files/issue-template.md").read_text("utf-8")
    filled = sections(drafted(chaos, bug_md=template.replace("问题描述与日志截图", heading)).body)
    assert REPORT in filled[heading]
    assert (filled["提交前确认"], filled["复现步骤"]) == ("- [ ] 我搜索过旧 issue", EMPTY)


@pytest.mark.parametrize(
    ("labels", "product", "about", "own"),
    [
        (["QQNT 版本", "NapCat 版本"], "", "", "NapCat 版本"),
        (["Koishi 版本", "Lagrange 版本"], "Lagrange.Core", "", "Lagrange 版本"),
        (["Koishi 版本", "Lagrange 版本"], "", "Koishi 出错了", "Koishi 版本"),
        (["Neovim version", "Version"], "", "Neovim", "Version"),
        (["Python 版本", "协议端版本", "麦麦版本"], "MaiBot", "", "麦麦版本"),
        (["Koishi 版本", "Lagrange 版本"], "", "", "版本"),
    ],
)
def test_the_products_version_goes_under_no_other_programs_name(chaos, labels, product, about, own):
    fields = "".join(f"  - {{type: input, attributes: {{label: {label}}}}}\n" for label in labels)
    body = drafted(chaos, product, bug_yml=f"name: Bug\ndescription: {about}\nbody:\n{fields}").body
    assert [heading for heading, text in sections(body).items() if text == "4.8.1"] == [own]


async def filed(chaos, github, form, *messages):
    with_forms(chaos.repo, bug_yml=form)
    chaos.commit()
    async with groups_of(chaos) as groups:
        for message in (*messages, "/issue"):
            await (groups.say(message) if isinstance(message, str) else groups.say("", attachments=(message,)))
    [issue] = github.issues
    return sections(issue["body"])


async def test_a_correction_replaces_an_answer_and_another_programs_version_does_not(chaos, github):
    replies = "QQNT 版本 9.9.15", "NapCat 版本 4.8.1", "说错了，QQNT 版本 9.9.16"
    filled = await filed(chaos, github, CLIENT_FORM, REPORT, *replies)
    assert (filled["QQNT 版本"], filled["NapCat 版本"]) == ("9.9.16", "4.8.1")
    assert "9.9.15" not in str(filled)


async def test_a_long_attached_log_fills_its_field_and_leaves_room_for_the_report(chaos, github):
    filled = await filed(chaos, github, BOT_FORM, REPORT, Attachment("bot.log", "text", f"{LOG}\n" * 900))
    assert (REPORT in filled["异常情况"], "Traceback" in filled["异常情况"]) == (True, False)
    assert LOG in filled[LOGS]


async def test_a_detail_that_only_its_label_gives_away_is_hidden_in_an_answer_too(chaos, github):
    form = BOT_FORM.replace("启用的插件", "机器人 QQ")
    filled = await filed(chaos, github, form, REPORT, "机器人 QQ：87654321，部署方式：docker")
    assert (filled["部署方式"], "87654321" in str(filled)) == ("Docker", False)


async def test_a_models_exact_copy_of_an_answer_is_kept_whatever_signs_it_holds(chaos, github, model):
    model.will(finishes("bug", fields=[{"question": "启用的插件", "text": 'meme="on"'}]))
    assert (await filed(chaos, github, BOT_FORM, f'{REPORT}，开了meme="on"'))["启用的插件"] == 'meme="on"'


async def test_a_model_sees_the_form_and_fills_it_only_with_what_was_said(chaos, github, model):
    fields = [
        {"question": "部署方式", "text": "docker", "quote": "跑在容器里"},
        {"question": ADAPTER, "text": "飞书"},
        {"question": "启用的插件", "text": "meme"},
        {"question": "操作系统", "text": "Linux", "quote": "服务器是 Linux"},
        {"question": "软件版本", "text": "4.2"},
        {"question": "提交前检查", "text": "容器"},
        "not an answer",
    ]
    invented = {"部署方式": "Kubernetes", "操作系统": "Windows"}
    model.will(finishes("bug", title="发图崩溃", fields=fields), finishes("follow_up", amends=True, fields=invented))
    filled = await filed(chaos, github, BOT_FORM, f"{REPORT}，跑在容器里，接飞书，4.2.1 也试过", "Kubernetes 上也一样")
    assert [filled[name] for name in ("部署方式", ADAPTER)] == ["Docker", "飞书"]
    assert [filled[name] for name in ("启用的插件", "操作系统", "软件版本")] == [EMPTY] * 3
    assert filled["提交前检查"] == "- [ ] 我已经搜索过现有的 issue"
    first, second = (request["messages"][1]["content"] for request in model.requests)
    assert "- 部署方式 [options: Docker | Docker Compose |" in first
    assert "软件版本 | 操作系统 | 报错日志" in second


async def test_a_type_that_github_refuses_does_not_block_the_issue(chaos, github):
    github.will(422)
    await filed(chaos, github, BOT_FORM, REPORT)
    assert (github.posts, github.issues[0]["type"]) == (2, None)
