"""A mention on its way from a message to the title and the body of a draft."""

import pytest

from chaos.domain.text import mention_of
from tests.support.groups import groups_of


@pytest.mark.parametrize("text", ["{} the export crashes with a ValueError", "导出的时候程序崩溃了{} "])
@pytest.mark.parametrize("name", ["Annika van Globex", "请假中，Globex"])
async def test_no_part_of_a_mentioned_name_is_drafted(chaos, github, text, name):
    async with groups_of(chaos) as groups:
        await groups.say(text.format(mention_of(name)))
        [request] = groups.app.ledger.in_states(["offered"])
    assert "[user]" in request.draft.title
    assert "Globex" not in request.draft.title + request.draft.body
