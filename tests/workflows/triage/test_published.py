"""A password that is already public is a sample, and reaches the person. Any other stays masked."""

import pytest

from chaos.knowledge.memory.curation import Curation
from chaos.workflows.inbox.consulting import Consulting, Question
from tests.support.api import TOKEN, client_of, conversation, mcp_over_http
from tests.support.groups import groups_of
from tests.support.imports import Imports
from tests.support.in_process import InProcess
from tests.support.installation import write
from tests.support.standins.model import calls, finishes
from tests.support.standins.site import FakeSite, page

URL = "https://docs.example/"
KEY = "ghp_" + "a1B2" * 9
ASKED = "How do I sign in to the dashboard?"
SIGN_IN = "Sign in to the dashboard as admin, with password: admin123"
COMMENT = "Workaround: sign in to the dashboard with password: admin123"


def imported(chaos, text, **options):
    write(chaos.repo.parent / "docs", {"manual.md": f"# Sign in to the dashboard\n\n{text}\n"})
    imports = Imports(chaos.home.root)
    imports.files(chaos.repo.parent / "docs", **options)
    return imports


@pytest.mark.parametrize(
    ("text", "url", "is_shown"),
    [
        (SIGN_IN, URL, True),
        (SIGN_IN, None, False),
        (SIGN_IN, "http://10.0.0.5:8090/docs/", False),
        (SIGN_IN, "https://wiki.corp.acme.com/", False),
        ("Sign in to the dashboard. Default password: admin123", None, True),
        ("The dashboard's initial admin password is `admin123`.", None, True),
        ("Sign in to the dashboard. 默认密码：admin123", None, True),
        ("Never sign in to the dashboard with the default password. Ours is password: admin123", None, False),
        ("Sign in to the dashboard with user: default, password: admin123", None, False),
    ],
)
async def test_a_manuals_sample_is_answered_and_its_key_is_not(chaos, text, url, is_shown):
    imported(chaos, f"{text}\n\nDefault password: {KEY}", url=url)
    async with chaos.talking() as conversations:
        verdict, _ = await Consulting(conversations).answer(Question(ASKED))
    assert ("admin123" in verdict.reply, "dashboard" in verdict.reply) == (is_shown, True)
    assert (b"admin123" in chaos.stored_bytes(), KEY.encode() in chaos.stored_bytes()) == (is_shown, False)


@pytest.mark.parametrize("login", ["", "me:Open-sesame9@"])
async def test_a_site_is_public_unless_it_is_opened_with_a_login(chaos, login):
    with FakeSite({"/docs/": page("Sign in", SIGN_IN)}) as site:
        Imports(chaos.home.root).site(f"{site.url}/docs/".replace("//", f"//{login}"))
    assert SIGN_IN.replace("admin123", "[secret]" if login else "admin123") in (await chaos.ask(ASKED)).reply


async def test_the_api_and_the_mcp_server_give_a_sample(chaos):
    imported(chaos, SIGN_IN, url=URL)
    with InProcess(chaos, API_TOKEN=TOKEN) as service:
        completion = client_of(service).chat.completions.create(model="chaos", messages=conversation(ASKED))
        assert SIGN_IN in completion.choices[0].message.content
        async with mcp_over_http(service) as client:
            for tool, given in ("search", {"query": ASKED}), ("triage", {"text": ASKED}):
                assert SIGN_IN in (await client.call_tool(tool, given)).content[0].text


@pytest.mark.parametrize("text", [SIGN_IN, "| Field | Value |\n|---|---|\n| Dashboard password | admin123 |"])
async def test_it_passes_to_the_model_through_its_tools_and_into_its_reply(chaos, model, text):
    name = imported(chaos, text, url=URL).file_with("admin123").name
    looks = [("search", {"query": "dashboard"}), ("grep", {"pattern": "admin"})]
    reply = "Use password: `admin123`, and not password: admin1234 or password: dmin123."
    model.will(calls(*looks, ("read_file", {"path": f"memory/shared/{name}"})), finishes(reply=reply))
    said = (await chaos.ask(ASKED)).reply
    assert said == f"Use password: `admin123`, and not password: [secret] or password: [secret].\n{URL}manual"
    assert all("admin123" in each for each in (model.requests[0]["messages"][1]["content"], *model.tool_results()))


async def test_the_same_password_stays_masked_in_a_message_the_source_a_note_and_an_issue(chaos, github, model):
    imported(chaos, SIGN_IN, url=URL)
    write(chaos.repo, {"deploy.yml": "quokka:\n  password: admin123\n"})
    chaos.commit()
    write(chaos.home.memory, {"shared/note.md": "The quokka server has\npassword: admin123\n"})
    looks = [("read_file", {"path": path}) for path in ("repo/deploy.yml", "memory/shared/note.md")]
    looks += [("grep", {"pattern": "password", "path": "memory/shared/note.md"})]
    model.will(calls(*looks), finishes("bug", title="Sign-in fails", summary="It fails with password: admin123"))
    async with groups_of(chaos) as groups:
        await groups.say("Sign in to the dashboard fails on the quokka server, my password: admin123")
        await groups.say("/issue")
    assert ["password: [secret]" in result for result in model.tool_results()] == [True] * 3
    assert "admin123" not in model.everything_seen.replace(SIGN_IN, "").replace("It fails with password: admin123", "")
    assert "admin123" not in github.issues[0]["body"]


def test_a_maintainer_can_correct_a_sample(chaos):
    imported(chaos, SIGN_IN, url=URL)
    curation = Curation(chaos.app().memory)
    opened = curation.open(curation.entries()[0].id)
    assert "admin456" in curation.edit(opened.item.id, None, opened.text.replace("admin123", "admin456")).entry.text


@pytest.mark.parametrize("is_private", [False, True])
async def test_the_issues_and_comments_of_a_tracker_are_public_if_it_is(chaos, github, model, is_private):
    github.private = is_private
    github.add_issue("Sign in to the dashboard fails", f"It fails with password: demo2024 and {KEY}")
    github.add_comment(1, COMMENT, association="OWNER")
    model.will(calls(("read_issue", {"number": "1"})), finishes(reply="Try password: admin123"))
    async with groups_of(chaos) as groups:
        by_model = await groups.say(ASKED)
    by_rule = await chaos.ask("Sign in to the dashboard fails", LLM_MODEL="", LLM_BASE_URL="", LLM_API_KEY="")
    [result] = model.tool_results()
    shown = ["admin123" in by_model, "admin123" in by_rule.reply, "admin123" in result, "demo2024" in result]
    assert (shown, KEY in model.everything_seen) == ([not is_private] * 4, False)
