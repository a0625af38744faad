"""A request's own message is short, and still shows all that would be published."""

import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.config.home import Home
from chaos.config.wording import Wording
from chaos.domain.evidence import CodeHit
from chaos.domain.issue_status import IssueStatus
from chaos.domain.messages import Chat
from chaos.domain.outgoing import Origin
from chaos.domain.requests import Request, State
from chaos.domain.verdict import Report
from chaos.platforms.feishu import rendering
from chaos.platforms.views import Views
from chaos.workflows.requests.drafting import Drafter
from tests.support.groups import groups_of
from tests.support.issue_forms import BUG_FORM, with_forms
from tests.support.previews import unseen_words

URL = "https://example.org/acme/app"
LINE = "Exporting an empty table crashes the app"
BARE = Report("bug", "en", LINE, (LINE,))
FULL = replace(
    BARE,
    title="Export crashes",
    summary="An empty table cannot be exported.\n\nThe app closes at once, and nothing is written to the disk.",
    steps=tuple(f"Do the thing with the number {number}" for number in range(10)),
    expected="An empty file, with only the names of the columns in it",
    version="1.2.3",
    system="Windows 11",
    code=tuple(CodeHit(f"app/(shop)/[id]/page{number}.tsx", 6, "export_csv") for number in range(5)),
    commit="62c5068",
    related=("12", "13"),
)


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    return Views(Wording(Home(tmp_path_factory.mktemp("home"))), "acme/app", URL)


@pytest.fixture(scope="module", params=["form", "no form"])
def offer(request, views, tmp_path_factory):
    root = with_forms(tmp_path_factory.mktemp("repo"), bug_yml=BUG_FORM) if request.param == "form" else None
    drafter = Drafter(views.wording, repository_url=URL, snapshot=lambda: root)
    origin = Origin(Chat("qq", "", "group", "100"), "conversation", "1")

    def offered(report, **changes):
        draft = drafter.draft(report)
        new = Request("a", "A2C3", "", origin, "1", 0, State.OFFERED, report, draft, ("steps",), True, True)
        return replace(new, **changes)

    return offered


def card_text(request, views):
    card = json.loads(rendering.card(request, views))
    texts = [part["text"]["content"] for part in card["body"]["elements"] if "text" in part]
    return "\n".join([card["header"]["title"]["content"], *texts])


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("report", [BARE, FULL])
def test_a_one_line_report_takes_twelve_plain_lines_at_most(views, offer, report, language):
    request = offer(replace(report, language=language), reason="unreachable")
    for shown in views.as_text(request, with_code=True), card_text(request, views):
        assert len(shown.splitlines()) <= 12
        assert not re.search(r"###|`|\*\*|\[ \]|No response|https:|I searched|Python version", shown)
        assert unseen_words(request.draft.title, request.draft.body, [shown], BUG_FORM) == []
        assert shown.count(LINE) == 1


def test_a_comment_and_a_bare_match_are_short(views, offer):
    match = IssueStatus("7", "open", "Export fails")
    assert len(views.as_text(offer(BARE, match=match)).splitlines()) == 3
    comment = Drafter(views.wording).draft(FULL).body
    shown = views.as_text(offer(FULL, match=match, comment=comment, reason="filed_meanwhile"))
    assert len(shown.splitlines()) <= 12
    assert unseen_words("", comment, [shown]) == []


def test_an_amendment_shows_what_changed_and_the_choices(views, offer):
    amended = offer(replace(FULL, version="2.0", title="Export fails"), revision=2)
    heading, changes, choices = views.as_text(amended, seen=offer(FULL)).splitlines()
    assert heading == "Draft A2C3, revision 2. What changed:"
    assert re.fullmatch(r"Title: (\[Bug\]: )?Export fails \| (App v|V)ersion: 2\.0", changes)
    assert "/issue" in choices
    assert "Removed: Related issues." in views.as_text(offer(replace(FULL, related=()), revision=2), seen=offer(FULL))


def test_a_draft_is_whole_after_a_comment_was_shown_in_its_place(views, offer):
    seen = offer(FULL, match=IssueStatus("7", "open"), comment=offer(FULL).draft.body)
    assert views.as_text(offer(FULL), seen=seen) == views.as_text(offer(FULL))


LOOKALIKES = ["### a", "**b**", "- [ ] c", "_No response_", "_d_", "```", "```text", "- [`e`](f)", "[g](h)", "", "i"]
lookalikes = st.lists(st.sampled_from(LOOKALIKES), max_size=6).map("\n".join)


@settings(max_examples=40)
@given(lookalikes, lookalikes)
def test_text_that_looks_like_the_forms_markup_is_still_shown(views, offer, summary, quote):
    words = summary.replace("**b**", "b").replace("`e`", "e")
    for report, text in (replace(BARE, summary=summary), words), (replace(BARE, words=(quote,)), quote):
        shown = views.as_text(offer(report)).replace("\u200b", "")
        assert all(line in shown for line in text.splitlines())


def test_a_preview_drops_the_marks_of_prose_and_shows_a_quote_as_it_is(views, offer):
    report = replace(BARE, summary="It fails in **`export_csv`** with **kwargs.", words=("x = **a** + `b` ** 2",))
    shown = views.as_text(offer(report))
    assert "It fails in export_csv with **kwargs." in shown and report.words[0] in shown
    assert "“Export fails”" in views.as_text(offer(BARE, match=IssueStatus("7", "open", "**Export** fails")))


@pytest.mark.parametrize(("delivery", "is_whole"), [("sent", False), ("unknown", True), ("abandoned", True)])
async def test_changes_stand_alone_only_after_a_revision_that_arrived(chaos, github, delivery, is_whole):
    async with groups_of(chaos) as groups:
        await groups.send("export_csv crashes with ValueError: cannot export an empty table")
        for item in await groups.app.outbox.lease("qq", 0):
            groups.app.outbox.settle(item.id, delivery)
        shown = await groups.say("Version 2.1.0")
        assert ("2.1.0" in shown, "ValueError" in shown) == (True, is_whole)
