import shutil

import pytest

from chaos.knowledge.skills import Skills
from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("text", "fits"),
    [
        ("The app crashes as soon as I open it since yesterday's update", True),
        ("升级完打开就白屏，重装也没用", True),
        ("How do I export a table to Excel?", False),
        ("希望能加个深色模式", False),
    ],
)
def test_the_example_fits_only_its_occasions(text, fits):
    assert bool(Skills(ROOT / "skills", str).fitting(text)) is fits


async def test_a_skill_joins_the_message_and_leaves_the_cached_prefix_alone(chaos, model):
    shutil.copytree(ROOT / "skills", chaos.home.skills)
    (chaos.home.skills / "broken").mkdir()
    (chaos.home.skills / "broken/SKILL.md").write_text("---\nname: [\n---\n")
    await chaos.ask("The app crashes when it opens", "a")
    await chaos.ask("How do I export a table?", "b")
    (system, with_skill), (same_system, without) = (request["messages"] for request in model.requests)
    assert system == same_system
    assert "make a copy first" in with_skill["content"]
    assert "make a copy first" not in without["content"]
