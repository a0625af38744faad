"""After an upgrade breaks the cart, the agent of one real `listen` names the change, on Feishu and on QQ."""

import re
import time

import pytest

from tests.support.feishu_world import World
from tests.support.in_process import InProcess
from tests.support.installation import git, write
from tests.support.service import eventually
from tests.support.standins.model import calls, finishes, message_of

pytestmark = pytest.mark.slow

CART = "app/(shop)/cart/page.tsx"
QUESTIONS = "Why is the cart total zero since I upgraded? Is it like #1?", "升级后购物车合计为什么是 0？和 #1 一样吗？"
ANSWERS = "{tag} changed {place} in {pull}, after #1.", "{tag} 的 {pull} 改了 {place}，在 #1 之后。"


def think(request):
    """All that it says of the change is taken from its tools."""
    results = "\n".join(message["content"] for message in request["messages"] if message["role"] == "tool")
    if not results:
        return calls(
            ("read_issue", {"number": 1}),
            ("search", {"query": "#1"}),
            ("find_symbol", {"name": "cartTotal"}),
            ("list_releases", {}),
            ("list_commits", {"path": CART}),
        )
    tag, pull = re.search(r"First in (\S+):\n.*(#\d+)", results).groups()
    place, language = re.search(r"Defined at (\S+)", results)[1], QUESTIONS.index(message_of(request))
    return finishes(reply=ANSWERS[language].format(tag=tag, pull=pull, place=place))


def test_the_agent_names_the_suspect_change(tmp_path):
    with World(tmp_path, InProcess, PRODUCT_NAME="Shoply") as world:
        repo = world.chaos.repo
        write(repo, {CART: "export function cartTotal(items) {\n  return 0;\n}\n"})
        git(repo, "add", "-A")
        git(repo, "commit", "-qm", "Cache the total (#736)", "--author=Ann Lee <ann@corp.example>")
        git(repo, "tag", "v2.1.0")
        world.github.add_issue("Prices are slow to load", "It takes a minute.")
        world.github.add_release("v2.1.0")
        world.model.default = think
        world.start()
        eventually(lambda: world.service.rows("SELECT 1 FROM releases"))

        for question, expected in zip(QUESTIONS, ANSWERS, strict=True):
            answer = expected.format(tag="v2.1.0", pull="#736", place=f"{CART}:1")
            assert answer in world.service.say(question)
            assert answer in world.feishu.answer(world.feishu.mention(question)).text

        seen = world.model.everything_seen
        for fact in ("is Shoply", time.strftime("%Y-%m-%d"), "latest release is v2.1.0", "It takes a minute."):
            assert fact in seen
        assert "Ann Lee" not in seen and "corp.example" not in seen
        world.assert_clean_log()
