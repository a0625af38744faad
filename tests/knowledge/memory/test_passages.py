import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from chaos.knowledge.memory.entries import Entry
from chaos.knowledge.memory.excerpts import excerpt
from chaos.knowledge.memory.hits import hits_of
from chaos.knowledge.memory.passages import MAX_PASSAGE_CHARACTERS, USUAL_PASSAGE_CHARACTERS, passages

FILLER = "Some words fill this line. "
COMMANDS = [f"acme run --job {n} \\\n  --port 80 \\\n  --fast" for n in range(90)]
SETTINGS = (
    "| Name | Meaning |\n|---|---|\n| bindPort | The port to listen on |\n| token | The shared secret |\n"
    "| logLevel | 日志级别 |\n| maxDays | Days to keep |\n| user | |"
)


def pieces(text):
    return [passage.text for passage in passages(text)]


def test_long_code_is_cut_between_commands_and_each_piece_is_fenced():
    found = pieces("Run these:\n\n```sh\n" + "\n".join(COMMANDS) + "\n```")
    fences = [token for piece in found for token in MarkdownIt().parse(piece) if token.type == "fence"]
    assert len(fences) == len(found) > 3 and found[0].startswith("Run these:\n\n```sh")
    assert all(piece.endswith("--fast\n```") for piece in found)
    assert "".join(fence.content for fence in fences) == "\n".join(COMMANDS) + "\n"


def test_each_piece_of_a_table_has_its_header_and_no_padding():
    found = pieces(
        "| Code   | Cause |\n|:-------|------:|\n" + "".join(f"| E{n}     | a \\| b |\n" for n in range(200))
    )
    assert len(found) > 2 and all(piece.startswith("| Code | Cause |\n| --- | --- |\n") for piece in found)
    assert [row for piece in found for row in piece.split("\n")[2:]] == [f"| E{n} | a \\| b |" for n in range(200)]


@pytest.mark.parametrize("whole", ["[Step one. Then, two](https://a.example/b_(c))", "`acme say Hi. Bye, now`"])
@pytest.mark.parametrize("filler", ["word ", "A sentence. ", "没有标点"])
def test_a_link_or_a_command_is_never_cut(whole, filler):
    found = pieces(f"{filler * 3}{whole}" * 200)
    assert len(found) > 5 and sum(piece.count(whole) for piece in found) == 200


@pytest.mark.parametrize("sentences", range(20, 70, 7))
@pytest.mark.parametrize("block", ["```\n" + "acme go\n" * 140 + "```", "1. Stop\n2. Start"], ids=["code", "list"])
def test_a_sentence_stays_with_what_it_introduces(sentences, block):
    assert any(f"Do this:\n\n{block}" in piece for piece in pieces(f"{FILLER * sentences}Do this:\n\n{block}"))


def test_a_long_list_is_cut_between_its_numbered_steps():
    steps = [f"{n}. {FILLER * 3}Run:\n   ```\n   acme {n}\n   ```" for n in range(10, 40)]
    found = pieces("\n".join(steps))
    assert "\n".join(found) == "\n".join(steps)
    assert len(found) > 2 and all(re.match(r"\d+\. ", piece) for piece in found)


def test_passages_are_of_the_usual_size_with_no_tiny_leftover():
    lengths = [len(piece) for piece in pieces(f"{FILLER * 16}\n\n" * 6 + "The end of it all, and some more words.")]
    assert len(lengths) == 3 and all(800 < length < USUAL_PASSAGE_CHARACTERS + 50 for length in lengths)


PARTS = [
    "\n",
    "\n\n",
    "```\n",
    "- ",
    "  ",
    "|x|x|\n",
    "|-|-|\n",
    "|",
    "x" * 400,
    "x. " * 90,
    "x:\n",
    "\\\n",
    "[x](",
    "`",
]


@settings(max_examples=200, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(PARTS), st.sampled_from([1, 1, 1, 2, 5, 200])), max_size=14))
def test_any_text_keeps_within_the_limits_and_loses_nothing(parts):
    text = "".join(part * times for part, times in parts)
    found = pieces(text)
    assert all(piece.strip() and len(piece) <= MAX_PASSAGE_CHARACTERS for piece in found)
    assert "".join(found).count("x") >= text.count("x")
    for piece in found[:3]:
        assert len(quoted := excerpt(piece, "x", 300, 5)) <= 300 or quoted == excerpt(piece, "x", 0, 0)


def test_a_hit_has_the_address_of_its_section():
    text = "# Guide\na\n## `Set` [up](x.md)!\nb\n## Set up\nc\n\nWhy not?\nd\n## 端口\ne\n## Logs {#log}\nf\n# Next\ng"
    hits = hits_of(Entry("", text, "a.md", "", "trusted", url="https://a.example/p"), "a.md", str)
    anchors = ["", "#set-up", "#set-up-1", "#set-up-1", "#%E7%AB%AF%E5%8F%A3", "#log", "#next"]
    assert [hit.url for hit in hits] == [f"https://a.example/p{anchor}" for anchor in anchors]
    assert hits[5].title == "Guide > Logs"
    assert {hit.url for hit in hits_of(Entry("", text, "a.md", "", "trusted"), "a.md", str)} == {""}


def test_a_passage_that_fits_is_quoted_whole():
    text = "Run:\n\n```\na | b\n\n\nc\n```"
    assert excerpt(text, "anything", len(text), 7) == "Run:\n```\na | b\n\n\nc\n```"


@pytest.mark.parametrize(
    ("query", "quoted"),
    [
        ("I wonder what bindPort does on my old laptop", "Name: bindPort\nMeaning: The port to listen on"),
        ("日志级别怎么设置", "Name: logLevel\nMeaning: 日志级别"),
        ("token or maxDays?", "Name · Meaning\ntoken · The shared secret\nmaxDays · Days to keep"),
    ],
)
def test_of_a_table_the_rows_asked_about_are_quoted(query, quoted):
    assert excerpt(f"Settings:\n\n{SETTINGS}", query, 600, 8) == f"Settings:\n{quoted}"


def test_a_table_is_quoted_whole_when_no_row_stands_out():
    lines = excerpt(SETTINGS, "list every server option that I should keep in mind", 600, 8).split("\n")
    assert lines[:2] == ["Name · Meaning", "bindPort · The port to listen on"] and len(lines) == 6


def test_of_a_long_passage_the_blocks_that_fit_the_query_are_quoted():
    answer = "To clear the cache, run:\n```\nacme clear \\\n  --all\n```\nThat takes a minute."
    text = "\n\n".join([*[FILLER * 4] * 2, answer, *[FILLER * 4] * 2])
    assert excerpt(text, "clear cache", 160, 20) == excerpt(text, "clear cache", 600, 8) == f"…\n{answer}\n…"


def test_of_a_long_paragraph_whole_sentences_are_quoted():
    quoted = excerpt(f"{FILLER * 20}Clear the cache. {FILLER * 20}", "clear cache", 50, 5)
    assert quoted == f"…\nClear the cache. {FILLER.strip()}\n…"


@pytest.mark.parametrize(
    "whole",
    [
        f"```\nacme {'--flag ' * 60}\n```",
        "1. Stop it.\n2. Back it up:\n   ```\n   acme dump --flag\n   ```\n   Keep the file.\n3. Drop the database.",
        "- Stop it.\n- Run acme with the flag.\n- Start it.",
    ],
)
def test_steps_and_code_are_never_cut(whole):
    assert excerpt(f"{FILLER}\n\nDo this:\n\n{whole}", "acme flag", 40, 2) == f"…\nDo this:\n{whole}"
