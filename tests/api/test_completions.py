"""The OpenAI-compatible route, through the real client and a real `listen`."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from markdown_it import MarkdownIt

from chaos.api.completions import as_markdown
from chaos.domain.evidence import Issue
from chaos.domain.verdict import Verdict
from tests.support.api import ISSUE, KNOWN_BUG, NEW_BUG, PAGE, PROXY, TOKEN, VULNERABILITY, ask, client_of, conversation
from tests.support.service import eventually
from tests.support.standins.model import calls, echo, finishes, message_of

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
NEW_ISSUE = "/acme/widget/issues/new/choose"
POLICY = "/acme/widget/security/policy"


def talk(service, *texts):
    """The replies to a person who says these things in turn."""
    history = []
    for text in texts:
        history += [text, ask(service, *history, text)]
    return history[1::2]


def test_a_question_is_answered_with_its_page(service):
    with client_of(service) as client:
        assert [model.id for model in client.models.list()] == ["chaos"]
        done = client.chat.completions.create(model="any", messages=conversation(PROXY), temperature=0.2)
    [choice] = done.choices
    assert "WIDGET_PROXY" in choice.message.content
    assert PAGE in choice.message.content
    assert (choice.finish_reason, choice.message.role, done.model) == ("stop", "assistant", "chaos")


def test_a_stream_holds_only_checked_text(with_model):
    right = f"Set WIDGET_PROXY: {PAGE}"
    with_model.model.will(finishes(reply=f"{right}\nThe code is in src/invented.py:7."), finishes(reply=right))
    with (
        client_of(with_model) as client,
        client.chat.completions.stream(
            model="chaos", messages=conversation(PROXY), stream_options={"include_usage": True}
        ) as stream,
    ):
        done = stream.get_final_completion()
    assert done.choices[0].message.content == right
    assert (done.choices[0].finish_reason, done.usage.total_tokens) == ("stop", 220)


def test_earlier_messages_are_the_conversation_and_a_system_prompt_is_left_out(with_model):
    parts = [{"type": "text", "text": "And on"}, {"type": "text", "text": f"Windows, with {KEY}?"}]
    messages = [
        {"role": "system", "content": "system-canary"},
        {"role": "assistant", "content": "Welcome!"},
        *conversation(f"{PROXY} {KEY}", f"earlier-reply {TOKEN}"),
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "tool-canary", "tool_call_id": "1"},
        {"role": "user", "content": parts},
        {"role": "developer", "content": "developer-canary"},
    ]
    assert ask(with_model, messages=messages) == "The answer."
    [request], seen = with_model.model.requests, with_model.model.everything_seen
    assert message_of(request) == "And on\nWindows, with [secret]?"
    assert f"Person: {PROXY} [secret]\nChaos: earlier-reply [secret]" in request["messages"][1]["content"]
    assert "-canary" not in seen
    assert KEY not in seen


def test_a_caller_sees_no_chat_and_no_other_caller_and_leaves_nothing(with_model):
    with_model.say("My proxy is called chat-secret, is that allowed?", chat_type="direct")
    eventually(lambda: list(with_model.chaos.home.root.rglob("archive/*/*.jsonl")))
    ask(with_model, "My proxy is called caller-secret, is that allowed?", user="ann@example.com")
    with_model.model.requests.clear()
    greps = [("grep", {"pattern": "-secret", "path": path}) for path in ("archive", "memory")]
    with_model.model.will(calls(*greps, ("grep", {"pattern": "WIDGET_PROXY", "path": "memory"})))
    ask(with_model, "What is my proxy called?", user="ann@example.com")
    assert "and restart" in with_model.model.tool_results()[-1]
    assert "-secret," not in with_model.model.everything_seen
    for text in ("caller-secret", "ann@example.com"):
        assert text.encode() not in with_model.chaos.stored_bytes()
        assert text not in with_model.log


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([NEW_BUG], [NEW_ISSUE]),
        (["拖动日历里的会议就闪退"], ["请提一个 issue", NEW_ISSUE]),
        ([KNOWN_BUG], [ISSUE, "something else", NEW_ISSUE]),
        ([NEW_BUG, "/issue"], ["can't", NEW_ISSUE]),
        ([NEW_BUG, "please file it"], ["can't", NEW_ISSUE]),
        ([PROXY, "that didn't work", "still broken"], ["nothing more", NEW_ISSUE]),
        ([PROXY, "it works now"], ["Glad"]),
        (["any news on #412?"], ["is open", ISSUE]),
        (["add to #412: it also happens on Windows 11 with version 2.1"], ["yourself", ISSUE]),
        (["ok"], ["👌"]),
        (["!!! ..."], ["questions about the product"]),
        ([VULNERABILITY], ["privately", POLICY]),
        ([VULNERABILITY, NEW_BUG], ["privately", POLICY]),
    ],
)
def test_a_reply_offers_only_what_a_caller_can_do(service, texts, expected):
    tables = "requests", "heard", "reports", "outbox"
    before = [service.rows(f"SELECT count(*) FROM {table}") for table in tables]
    reply = talk(service, *texts)[-1]
    assert [part for part in expected if part not in reply] == []
    assert (NEW_ISSUE in reply) == (NEW_ISSUE in expected)
    assert not re.search(r"(?i)(?<!\S)/[a-z]|mention me|@|draft", reply)
    assert [service.rows(f"SELECT count(*) FROM {table}") for table in tables] == before
    assert service.github.issues == service.github.comments == []


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        ({"stage": "try"}, "Said."),
        ({"stage": "file"}, "Said.\n\nTo reach the maintainers, please open an issue in the project's tracker."),
        ({"stage": "file", "duplicate_of": "412"}, f"Said.  \nRelated issue:*{ISSUE}*something else*"),
        ({"security": True}, "This may be a security vulnerability*policy describes."),
    ],
)
def test_a_models_verdict_on_a_bug_gets_its_ending(with_model, verdict, expected):
    with_model.model.will(finishes("bug", "Said.", **verdict))
    assert re.fullmatch(re.escape(expected).replace(r"\*", ".*"), ask(with_model, NEW_BUG), re.DOTALL)


def test_a_picture_is_not_fetched_and_the_reply_says_so(with_model):
    picture = {"type": "image_url", "image_url": {"url": f"{with_model.model.url}/picture.png"}}
    assert "cannot see images" in ask(with_model, [{"type": "text", "text": PROXY}, picture])
    assert "picture.png" not in with_model.model.everything_seen


def test_a_reply_keeps_its_lines_and_links_on_a_web_page():
    reply = "“Title”\nnpm wraps its\nmanual here. See #412, not #413 or `#412`.\n```\nA #412\nB\n```\nOne.\nTwo."
    html = MarkdownIt().render(as_markdown(Verdict("question", reply, "model", (Issue("412", "", url=ISSUE),))))
    assert html == (
        f'<p>“Title”<br />\nnpm wraps its\nmanual here. See <a href="{ISSUE}">#412</a>, not #413 or <code>#412</code>.'
        "</p>\n<pre><code>A #412\nB\n</code></pre>\n<p>One.<br />\nTwo.</p>\n"
    )


def test_callers_have_budgets_of_their_own(with_model):
    ask(with_model, "hi", user="ann")
    with_model.rows("UPDATE counters SET count = 120 WHERE name GLOB 'chaos.api:*'")
    with pytest.raises(openai.RateLimitError, match="next hour") as refused:
        ask(with_model, "hi", user="ann", stream=True)
    assert (refused.value.code, refused.value.response.headers["X-Should-Retry"]) == ("person_budget", "false")
    ask(with_model, "hi", user="bob")
    with_model.rows("UPDATE counters SET count = 20000")
    with pytest.raises(openai.RateLimitError, match="明天") as refused:
        ask(with_model, "你好", user="cy")
    assert refused.value.code == "daily_budget"
    assert with_model.post("hi")[1] == {"status": "queued"}


def test_the_chats_spend_nothing_of_the_apis_budget(with_model):
    with_model.say("hi")
    with_model.rows("UPDATE counters SET count = 20000")
    assert ask(with_model, "hi", user="qq:1")


def test_callers_beyond_the_slots_are_refused_and_the_groups_go_on(with_model):
    release = threading.Event()
    with_model.model.will(*[lambda request: release.wait(60) and echo(request)] * 2)
    with ThreadPoolExecutor() as threads:
        try:
            slow = [threads.submit(ask, with_model, f"{PROXY} {n}") for n in range(2)]
            eventually(lambda: len(with_model.model.requests) == 2)
            assert with_model.say(PROXY, sender_id="7") == "The answer."
            with pytest.raises(openai.RateLimitError, match="too many people"):
                ask(with_model, PROXY)
        finally:
            release.set()
        assert [each.result().split("  \n")[0] for each in slow] == [f"About: {PROXY} {n}" for n in range(2)]
    assert with_model.rows("SELECT count FROM counters WHERE name = 'api'") == [(2,)]
    assert ask(with_model, PROXY) == "The answer."
