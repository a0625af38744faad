"""What Chaos offers without a model, and how it words that."""

import json

import pytest

from chaos.agent.offers import offer
from chaos.config.home import Home
from chaos.config.wording import Wording
from chaos.domain.evidence import CodeHit, Comment, Evidence, Issue, IssueHit, MemoryHit
from chaos.platforms.terminal import typed
from chaos.workflows.triage.builtin_reply import found_in, marked, worded
from tests.support.installation import write

SITE = "https://docs.example"
STEPS = "To move:\n\n" + "\n".join(f"{n}. Do step number {n} of the move." for n in range(1, 9))


@pytest.fixture
def reply_to(tmp_path):
    """The offer, its words and the titles shown, as they come out of the sandbox's JSON."""
    wording = Wording(Home(tmp_path))

    def reply(kind, text="How do I move?", language="en", **found):
        evidence = Evidence(query=text, **found)
        offered = json.loads(json.dumps(offer(kind, json.loads(json.dumps(found_in(typed(text, "a"), evidence))))))
        return offered, *worded(wording, language, kind, offered, evidence)

    return reply


def page(name, strength, text="Copy the folder.", anchor="", heading=""):
    title = f"{name} > {heading}" if heading else name
    return MemoryHit(f"shared/{name}.md", title, text, f"{name}.md", "trusted", strength, f"{SITE}/{name}{anchor}")


def note(strength, text="Copy the folder.", title="Moving", trust="trusted"):
    return MemoryHit("shared/faq.md", title, text, "faq.csv", trust, strength)


def known(strength, number="7", **fields):
    return IssueHit(Issue(number, "Export crashes", url=f"https://git.example/issues/{number}", **fields), strength)


def test_a_passage_that_stands_clear_is_quoted_and_ends_with_its_page(reply_to):
    offered, reply, titles = reply_to("question", memory=(page("Move", 0.8), page("Remove", 0.3)))
    assert reply == f"“Move”\nCopy the folder.\n{SITE}/Move"
    assert (offered["stage"], offered["is_clear"], titles) == ("try", True, ("Move",))


def test_in_doubt_three_distinct_pages_are_linked_and_none_is_quoted(reply_to):
    hits = [page("A", 0.3, anchor="#x", heading="X"), page("A", 0.3, anchor="#y"), *(page(n, 0.2) for n in "BCD")]
    offered, reply, titles = reply_to("question", memory=hits)
    assert reply.splitlines()[1:] == [f"A > X {SITE}/A#x", f"B {SITE}/B", f"C {SITE}/C"]
    assert (offered["stage"], offered["is_clear"], titles) == ("try", False, ("A > X", "B", "C"))


def test_two_strong_pages_that_fit_alike_are_both_linked(reply_to):
    offered, reply, titles = reply_to("question", memory=(page("Remove", 0.8), page("Move", 0.78)))
    assert titles == ("Remove", "Move") and "Copy" not in reply and not offered["is_clear"]


def test_of_two_sections_of_one_page_that_fit_alike_neither_is_quoted_and_each_gets_its_turn(reply_to, monkeypatch):
    hits = [page("Admin", 0.8, anchor="#remove", heading="Remove"), page("Admin", 0.75, anchor="#move", heading="Move")]
    assert reply_to("question", memory=hits)[1] == f"This page fits best:\nAdmin > Remove {SITE}/Admin#remove"
    monkeypatch.setattr(Evidence, "was_tried", lambda _, title: title == "Admin > Remove")
    assert reply_to("question", memory=hits, subject=object())[2] == ("Admin > Move",)


@pytest.mark.parametrize("text", [STEPS, "Run:\n\n```\n" + "acme move\n" * 9 + "```"])
def test_steps_or_code_too_long_to_quote_are_linked_and_not_cut(reply_to, text):
    assert reply_to("question", memory=(page("Move", 0.9, text),))[1] == f"This page fits best:\nMove {SITE}/Move"


@pytest.mark.parametrize(("anchor", "kept"), [("#%E7%AB%AF%E5%8F%A3", True), ("#" + "%E7%AB%AF" * 8, False)])
def test_an_anchor_that_is_long_when_encoded_is_dropped(reply_to, anchor, kept):
    assert reply_to("question", memory=(page("A", 0.3, anchor=anchor),))[1].endswith(f"{SITE}/A{anchor * kept}")


def test_a_passage_with_no_address_is_quoted_as_a_guess(reply_to):
    offered, reply, _ = reply_to("question", memory=(note(0.3), note(0.2, "Delete it.", "Removing")))
    assert reply == "This is only a guess, the closest that I found: “Moving”\nCopy the folder.\n(from faq.csv)"
    assert not offered["is_clear"]


def test_of_two_guesses_that_fit_alike_the_brief_one_is_quoted(reply_to):
    assert reply_to("question", memory=(note(0.3, STEPS, "Long"), note(0.25)))[2] == ("Moving",)


@pytest.mark.parametrize("strength", [0.3, 0.9])
def test_steps_with_no_address_are_given_whole(reply_to, strength):
    assert STEPS.replace("\n\n", "\n") in reply_to("question", memory=(note(strength, STEPS), note(0.1, title="B")))[1]


def test_a_very_long_listing_is_given_as_an_answer_and_not_as_a_guess(reply_to):
    listing = "```\n" + "acme move\n" * 30 + "```"
    assert listing in reply_to("question", memory=(note(0.9, listing),))[1]
    offered, reply, _ = reply_to("question", memory=(note(0.3, listing),))
    assert offered["stage"] is None and reply.startswith("I don't know")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("kind", ["question", "bug", "feature"])
@pytest.mark.parametrize("issues", [(), (known(0.5),)])
def test_a_reply_from_a_published_manual_is_brief_and_leaves_room_for_an_issue(reply_to, language, kind, issues):
    for lines in range(1, 12):
        hits = [page("Move", 0.9, "\n\n".join(["Copy the folder to the other machine, and then start it."] * lines))]
        reply = marked(reply_to(kind, language=language, memory=hits, issues=issues)[1], "(no model)")
        assert f"{SITE}/Move" in reply and len(reply) <= 600 and len(reply.splitlines()) <= 8 - 2 * len(issues)


def test_a_title_that_is_only_the_opening_of_its_note_is_not_repeated(reply_to):
    assert reply_to("question", memory=(note(0.9, title="Copy the…"),))[1] == "Copy the folder.\n(from faq.csv)"


def test_what_a_user_once_said_is_marked_as_unverified(reply_to):
    reply = reply_to("question", memory=(note(0.9, trust="unverified"),))[1]
    assert reply == "A user once said this (unverified): “Moving”\nCopy the folder."


@pytest.mark.parametrize(("language", "words"), [("en", "I found no answer"), ("zh", "没找到")])
def test_a_question_with_nothing_to_offer_is_told_so(reply_to, language, words):
    offered, reply, titles = reply_to("question", language=language, memory=(page("A", 0.01),))
    assert words in reply and "\n" not in reply and offered["stage"] is None and not titles


@pytest.mark.parametrize("kind", ["bug", "feature"])
def test_a_report_with_nothing_to_try_gets_no_words_and_its_issue_is_left_to_the_host(reply_to, kind):
    offered, reply, titles = reply_to(kind, memory=(page("A", 0.3),), issues=(known(0.3), known(0.2, "8")))
    assert (reply, titles) == ("", ())
    assert [offered[key] for key in ("stage", "issue", "is_sure", "related")] == [None, "7", False, ["7", "8"]]


def test_trouble_that_may_be_a_setting_gets_pages_once(reply_to, monkeypatch):
    hits = [page(name, 0.2) for name in "ABCD"]
    offered, reply, titles = reply_to("bug", "I cannot reach it from outside", memory=hits)
    assert (offered["stage"], titles) == ("try", ("A", "B", "C")) and reply.startswith("I'm not sure")
    monkeypatch.setattr(Evidence, "was_tried", lambda _, title: title in titles)
    assert reply_to("bug", "I cannot reach it from outside", memory=hits)[1] == ""


@pytest.mark.parametrize(
    ("kind", "text", "found"),
    [
        ("bug", "It crashes on start", {}),
        ("bug", "一打开就闪退", {}),
        ("bug", "Export fails", {"code": [CodeHit("a.py", 1, strength=0.6, is_pinpointed=True)]}),
        ("bug", "Export fails", {"memory": [note(0.3)]}),
        ("feature", "Please add a dark theme", {}),
    ],
)
def test_a_weak_passage_holds_back_no_other_report(reply_to, kind, text, found):
    assert reply_to(kind, text, **{"memory": [page("A", 0.3)], **found})[1] == ""


def test_the_known_issue_is_set_also_when_a_passage_comes_first(reply_to):
    offered, reply, _ = reply_to("bug", memory=(page("Move", 0.9),), issues=(known(0.6),))
    assert reply.endswith(f"Copy the folder.\n{SITE}/Move\nDoes that solve it? Tell me if not.") and "#7" not in reply
    assert (offered["stage"], offered["issue"], offered["is_sure"]) == ("try", "7", True)


def test_a_question_is_given_an_issue_only_when_that_is_a_strong_hit(reply_to):
    assert [reply_to("question", issues=(known(strength),))[0]["issue"] for strength in (0.4, 0.6)] == ["", "7"]


def test_a_workaround_is_offered_on_the_condition_that_the_problem_is_the_same(reply_to):
    comment = Comment(1, "7", "Export as XLSX.", "https://git.example/issues/7#c1", True, True, 0, 0)
    offered, reply, titles = reply_to("bug", issues=(known(0.3, workaround=comment),))
    assert reply.startswith("If it is the same problem as #7, a maintainer") and "Export as XLSX." in reply
    assert (offered["stage"], offered["issue"], len(titles)) == ("try", "7", 1) and "git.example" not in reply


def test_a_users_workaround_is_unverified_and_a_released_fix_needs_none(reply_to):
    body = "Workaround: get [the patch](https://evil.example/x)"
    reply = reply_to("bug", issues=(known(0.6, body=body),))[1]
    assert "(unverified)" in reply and "get the patch" in reply and "evil" not in reply
    assert reply_to("bug", issues=(known(0.6, body=body, released_in="v2"),))[1] == ""


def test_what_was_tried_is_not_offered_again(reply_to, monkeypatch):
    hits = (page("A", 0.9), page("B", 0.6), page("A", 0.3, anchor="#more", heading="More"))
    issues, tried = (known(0.5, body="Workaround: restart it"),), []
    monkeypatch.setattr(Evidence, "was_tried", lambda _, title: title in tried)
    for _ in range(4):
        tried += reply_to("bug", memory=hits, issues=issues)[2]
    assert tried == ["#7 Export crashes", "A", "B"]
    assert reply_to("question", memory=hits)[2] == ("A",), "a new question may have the same answer"
    assert reply_to("question", memory=hits, subject=object())[2] == ()


def test_code_is_named_to_someone_who_asks_about_it_and_drafted_only_when_pinpointed(reply_to):
    code = (CodeHit("src/a.py", 3, strength=0.9), CodeHit("src/b.py", 5, strength=0.6, is_pinpointed=True))
    offered, reply, _ = reply_to("bug", "Export crashes", code=code)
    assert (offered["code"], reply) == (["src/b.py"], "")
    assert "`src/a.py:3`" in reply_to("question", "Which file exports?", code=code)[1]


@pytest.mark.parametrize(
    ("reply", "whole"), [("Is it?", "Is it? (m)"), ("是吗？", "是吗？(m)"), (SITE, f"{SITE}\n(m)"), ("", "(m)")]
)
def test_the_mark_shares_a_line_only_with_a_sentence(reply, whole):
    assert marked(reply, "(m)") == whole


def test_once_answers_from_a_published_manual_with_its_page(chaos, tmp_path):
    pages = {"port.md": "# Change the port\n\nSet `PORT` to change the port.", "theme.md": "# Themes\n\nPick a colour."}
    write(tmp_path / "manual", pages)
    assert chaos.run("import", tmp_path / "manual", "--url", SITE, "--generator", "mkdocs").returncode == 0
    reply = chaos.once("How do I change the port?")["reply"]
    assert reply == f"“Change the port”\nSet `PORT` to change the port.\n{SITE}/port/\n(no model)"


@pytest.mark.parametrize(
    ("detail", "is_drafted"),
    [
        ("", False),
        (' It says "cannot export an empty table".', True),
        ('\nTraceback (most recent call last):\n  File "src/export.py", line 7, in export_csv\nOSError', True),
    ],
)
def test_once_puts_code_in_a_draft_only_for_a_trace_or_an_exact_error(chaos, detail, is_drafted):
    result = chaos.once(f"Export to CSV crashes when the table has no rows.{detail}")
    assert result["code"][0]["path"] == "src/export.py"
    assert ("src/export.py:" in result["draft"]["body"]) == is_drafted
