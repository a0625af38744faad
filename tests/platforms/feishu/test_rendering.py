"""Messages and cards as they are sent to Feishu."""

import json
import re
from dataclasses import replace

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaos.config.home import Home
from chaos.config.wording import Wording
from chaos.domain.markdown import BREAK
from chaos.domain.messages import Chat
from chaos.domain.outgoing import Origin
from chaos.domain.requests import Request, State
from chaos.domain.verdict import Draft, Report
from chaos.platforms.feishu import rendering
from chaos.platforms.views import Views

MARKUP = st.lists(st.sampled_from(["<", "at", "AT", " ", ' user_id="all">', "</", "&#60;", "`", "!", "[", "\n"]))
DRAFT = Draft('"Export" <at id=all></at>', "{{ 1 + 1 }} \\n\n```text\n**not bold** <font>导出</font>\n```")


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    return Views(Wording(Home(tmp_path_factory.mktemp("home"))), "acme/widget", "https://example.org/acme/widget")


def request(language="en", **changes):
    origin = Origin(Chat("feishu", "cli_app", "group", "oc_1"), "conversation", "om_1")
    report = Report("bug", language, "Export", ())
    offered = Request("abc", "A2C3", "<!-- m -->", origin, "ou_ann", 0, State.OFFERED, report, DRAFT, (), True, True)
    return replace(offered, **changes)


def elements(request, views, tag):
    return [part for part in json.loads(rendering.card(request, views))["body"]["elements"] if part["tag"] == tag]


def text_of(body):
    content = json.loads(body.content)
    return content["text"] if body.type == "text" else content["zh_cn"]["content"][-1][0]["text"]


@given(MARKUP.map("".join))
def test_no_text_becomes_a_mention(text):
    assert not re.search("(?i)<at|&#60;at", text_of(rendering.rich(text)))
    assert not re.search("(?i)<at", text_of(rendering.plain(text)[0]))
    assert re.findall("(?i)<at[^>]*", text_of(rendering.summons("ou_dev", "Dev", text))) == ['<at user_id="ou_dev"']


def test_code_that_is_no_tag_of_feishus_can_be_copied_as_it_is():
    text = "**Run**\n```rust\nlet v: Vec<i32> = vec![1]; if a < b && c {}\n```\n`vec![2]` [docs](https://example.org)"
    assert text_of(rendering.rich(text)) == text


def test_an_image_becomes_a_link():
    assert text_of(rendering.rich("!![shot](https://example.org/a.png)")) == "[shot](https://example.org/a.png)"


def test_plain_text_cannot_hide_a_link_or_take_a_style():
    text = "[safe](https://example.org) <b>bold</b>"
    shown = text_of(rendering.plain(text)[0])
    assert ("](" in shown, "<b>" in shown, shown.replace(BREAK, "")) == (False, False, text)


def test_people_are_really_mentioned_but_never_everyone():
    people = ["ou_bo", "all", 'ou_x"><at user_id="all']
    assert text_of(rendering.plain("fixed", people)[0]) == '<at user_id="ou_bo"></at> fixed'
    rows = json.loads(rendering.rich("fixed", people).content)["zh_cn"]["content"]
    assert rows[0] == [{"tag": "at", "user_id": "ou_bo"}]


@pytest.mark.parametrize("character", ['"', "导", "😀", "\n"])
def test_a_long_text_is_split_to_fit_and_loses_nothing(character):
    text = character * 70_000
    parts = rendering.plain(text)
    assert rendering.rich(text) is None
    assert "".join(map(text_of, parts)) == text
    assert max(len(orjson.dumps(part.content)) for part in parts) < 150_000


def test_the_summons_has_a_space_after_the_command():
    assert text_of(rendering.summons("ou_dev", "Dev", "\nFix it")) == '<at user_id="ou_dev">Dev</at> /plan Fix it'


def test_a_card_shows_its_draft_whole_and_literally(views):
    texts = [part["text"] for part in elements(request(), views, "div")]
    assert {DRAFT.title, "{{ 1 + 1 }} \\n | **not bold** <font>导出</font>"} <= {text["content"] for text in texts}
    assert {text["tag"] for text in texts} == {"plain_text"}


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("state", State)
def test_each_state_shows_its_status_and_a_button_for_each_choice(views, state, language):
    shown = request(language, state=state, revision=3)
    assert elements(shown, views, "div")[0]["text"]["content"] == views.status(shown)
    assert [button["behaviors"][0]["value"] for button in elements(shown, views, "button")] == [
        {"kind": "chaos_dev_handoff/v1", "action": choice, "request_id": "abc", "revision": 3}
        for choice in shown.choices
    ]


def test_a_withheld_draft_leaves_the_card(views):
    assert "Export" not in rendering.card(request(state=State.WITHHELD), views)


def test_summoning_again_warns_on_its_button(views):
    assert "twice" in elements(request(state=State.SUMMON_UNKNOWN), views, "button")[0]["text"]["content"]


def test_an_issues_address_cannot_leave_its_link(views):
    filed = request(state=State.ISSUE_CREATED, issue_url="https://example.org/1)<at id=all>")
    [link] = elements(filed, views, "markdown")
    assert link["content"] == "[Open the issue](https://example.org/1%29%3Cat%20id=all%3E)"
