"""What an author hid is not served."""

import pytest

from tests.support.documents import docx, paragraph, run, saved, style, workbook
from tests.support.imports import errors
from tests.support.installation import write
from tests.support.standins.site import FakeSite

PLANS = [["Plan", "Price", "Cost", "Margin"], ["Basic", 9, "canary", "canary"], ["Pro", 19, "canary", "canary"]]
SHOWN = [("Plan: Basic", "- Price: 9"), ("Plan: Pro", "- Price: 19")]


def book_with(hide, rows=PLANS):
    book = workbook(Plans=rows)
    hide(book["Plans"])
    return saved(book.save)


def hide_costs(sheet):
    sheet.column_dimensions.group("C", "D", hidden=True)


def narrow_costs(sheet):
    sheet.column_dimensions["C"].width = sheet.column_dimensions["D"].width = 0.01


@pytest.mark.parametrize("hide", [hide_costs, narrow_costs])
def test_hidden_columns_are_left_out(read, hide):
    outcome, found = read("plans.xlsx", book_with(hide))
    assert found == SHOWN
    assert "Sheet Plans: Hidden columns were left out: C, D." in outcome.notes


@pytest.mark.parametrize("looks", [{"hidden": True}, {"hidden": True, "outlineLevel": 1}, {"height": 0.1}], ids=str)
def test_hidden_rows_are_left_out(read, looks):
    def hide(sheet):
        sheet.row_dimensions[2].outlineLevel = 1
        for name, value in looks.items():
            setattr(sheet.row_dimensions[3], name, value)

    outcome, found = read("plans.xlsx", book_with(hide, [["Plan", "Price"], ["Basic", 9], ["canary", 1], ["Pro", 19]]))
    assert found == SHOWN
    assert "Sheet Plans: Hidden rows were left out: 3." in outcome.notes


def test_a_cell_that_its_format_hides_is_left_out(read):
    def hide(sheet):
        sheet["C2"].number_format = ";;;"

    outcome, found = read("plans.xlsx", book_with(hide, [PLANS[0][:3], PLANS[1][:3], PLANS[2][:2]]))
    assert found == SHOWN
    assert "Sheet Plans: Hidden cells were left out: C2." in outcome.notes


def test_a_merged_cell_is_read_only_where_it_shows(read):
    def hide(sheet):
        sheet.row_dimensions[2].hidden = sheet.column_dimensions["D"].hidden = True
        sheet.merge_cells("B2:B4")
        sheet.merge_cells("D2:D4")

    rows = [["Plan", "Term", "Price", "Note"], ["canary", "year", 1, "canary"], ["Basic", None, 9], ["Pro", None, 19]]
    assert read("plans.xlsx", book_with(hide, rows))[1] == [(plan, f"- Term: year\n{price}") for plan, price in SHOWN]


@pytest.mark.parametrize(
    "hidden",
    [
        paragraph(run("canary", vanish=1)),
        paragraph(run("canary", rStyle="Child")),
        paragraph("canary", pStyle="Child"),
        "<w:tbl><w:tr><w:trPr><w:hidden/></w:trPr><w:tc>" + paragraph("canary") + "</w:tc></w:tr></w:tbl>",
    ],
    ids=["run", "character style", "paragraph style", "row"],
)
def test_words_hidden_text_is_left_out(read, hidden):
    styles = style("Secret", "Secret", "<w:rPr><w:vanish/></w:rPr>") + style("Child", "Child", basedOn="Secret")
    mixed = paragraph(run("Use 8080.", vanish=0) + run("canary"), pStyle="Secret")
    outcome, found = read("a.docx", docx(hidden, mixed, styles=styles))
    assert (found, outcome.notes) == ([("", "Use 8080.")], ("Hidden text was left out.",))


def test_tracked_deletions_are_noted(read):
    deleted = "<w:del><w:r><w:delText>canary</w:delText></w:r></w:del>"
    outcome, found = read("a.docx", docx(paragraph(run("Use 8080.") + deleted)))
    assert (found, outcome.notes) == ([("", "Use 8080.")], ("Tracked deletions were left out.",))


HIDDEN = [
    "<div hidden>\n\ncanary\n\n</div>",
    '<p id="internal" class="database-note" style="color: red; DISPLAY : none">canary</p>',
    "<p><span style='visibility:hidden'>canary</span></p>",
    "<ul><li hidden>canary</li></ul>",
    '<div hidden id="notes">canary</div><a href="/release/notes"></a>',
    '<table class="table"><tr style="display:none"><td>canary</td><td>1</td></tr></table>',
]
FOLDED = [
    '<div role="tabpanel" hidden>Run purge.</div>',
    '<div class="tab-pane" style="display:none">Run purge.</div>',
    '<div hidden="until-found">Run purge.</div>',
    '<div title="use display: none to hide">Run purge.</div>',
    '<div aria-hidden="true" class="hidden md:block" title="a hidden gem">Run purge.</div>',
]
CONTROLLED = [
    '<button onclick="show(\'two\')">Server</button><p>Choose.</p><div id="two" hidden>Run purge.</div>',
    '<button>Server</button><div style="display:none">Run purge.</div>',
    '<h3>And on a server?</h3><div style="display:none">Run purge.</div>',
]


@pytest.mark.parametrize("name", ["page.html", "page.md"])
@pytest.mark.parametrize("hidden", HIDDEN)
def test_hidden_elements_are_left_out(read, name, hidden):
    outcome, found = read(name, f"<p>Use 8080.</p>\n\n{hidden}")
    assert (found, outcome.notes) == ([("", "Use 8080.")], ("Hidden elements were left out.",))


@pytest.mark.parametrize(
    ("name", "folded"), [*(("a.html", each) for each in FOLDED + CONTROLLED), *(("a.md", each) for each in FOLDED)]
)
def test_tabs_and_folded_answers_stay(read, name, folded):
    outcome, found = read(name, f"<p>Use 8080.</p>\n\n{folded}")
    assert ("Run purge." in str(found), outcome.notes) == (True, ())


def test_a_question_in_prose_reveals_nothing(read):
    _, found = read("a.html", '<p>How much?</p><p style="display:none">canary</p><p>It is 100.</p>')
    assert found == [("How much?", "It is 100.")]


@pytest.mark.parametrize("folded", FOLDED + CONTROLLED)
def test_a_site_keeps_its_tabs_and_not_what_it_hides(imports, folded):
    with FakeSite({"/": f"<main><h1>Cache</h1><p>Use 8080.</p>{''.join(HIDDEN)}{folded}</main>"}) as site:
        imports.site(site.url)
    [text] = imports.texts().values()
    assert "Run purge." in text and "canary" not in text


@pytest.mark.parametrize(
    "text",
    [
        "Use 8080.\n\n<!-- the canary is ours\n\n# canary\n-->",
        "Use 8080. <!-- the canary is ours -->",
        "Use 8080.\n\n{% comment %}\n\ncanary\n\n{% endcomment %}",
    ],
)
def test_comments_are_left_out(read, text):
    outcome, found = read("a.md", text)
    assert (found, outcome.notes) == ([("", "Use 8080.")], ("Comments were left out.",))


@pytest.mark.parametrize(
    ("name", "front"),
    [
        ("b.md", "---\ndraft: true\n---\n"),
        ("b.md", "+++\ndraft = true\n+++\n"),
        ("b.mdx", "---\nunlisted: true\n---\n"),
        ("b.md", "---\npublished: false\n---\n"),
        ("_drafts/b.md", ""),
    ],
)
def test_a_draft_is_left_out_and_its_entry_removed(imports, tmp_path, name, front):
    write(tmp_path / "docs", {"a.md": "---\ndraft: false\n---\nUse 8080.", name: f"{front}canary"})
    imports.as_before(tmp_path / "docs" / name, "canary")
    outcomes = imports.files(tmp_path / "docs")
    assert (imports.texts(), errors(outcomes)) == ({"docs/a.md": "Use 8080."}, [])
    assert "draft" in outcomes[1].notes[0]


def test_an_edit_does_not_keep_what_is_hidden(imports, tmp_path):
    file = tmp_path / "docs/plans.xlsx"
    write(file.parent, {file.name: book_with(lambda sheet: None)})
    imports.files(file.parent)
    imports.edit("Price: 9", "Price: 8")
    imports.edit("canary", "canary too")
    file.write_bytes(book_with(hide_costs))
    imports.files(file.parent)
    assert imports.texts()["docs/plans.xlsx"] == "## Plan: Basic\n- Price: 8\n\n## Plan: Pro\n- Price: 19"


@pytest.mark.parametrize("first", ["A", "B"], ids=["nothing", "no table"])
def test_an_entry_goes_when_hiding_leaves_nothing_to_read(imports, tmp_path, first):
    write(tmp_path, {"plans.xlsx": book_with(lambda sheet: None)})
    imports.files(tmp_path / "plans.xlsx")
    write(tmp_path, {"plans.xlsx": book_with(lambda sheet: sheet.column_dimensions.group(first, "D", hidden=True))})
    assert len(errors(imports.files(tmp_path / "plans.xlsx"))) == 1
    assert imports.texts() == {}


def test_a_fault_keeps_an_entry_that_holds_nothing_hidden(imports, tmp_path):
    write(tmp_path, {"plans.xlsx": book_with(hide_costs)})
    imports.files(tmp_path / "plans.xlsx")
    write(tmp_path, {"plans.xlsx": book_with(hide_costs, [["Q", "A", "Cost", "Margin"], [None, "Yes."]])})
    assert len(errors(imports.files(tmp_path / "plans.xlsx"))) == 1
    assert "Price: 9" in imports.texts()["plans.xlsx"]
