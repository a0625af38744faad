import os

import pytest

from chaos.config.home import Home
from chaos.config.loading import load_settings, mistakes
from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from tests.support.service import Service


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)
    return Home(tmp_path)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("RCM_RUN_TIMEOUT_SECONDS=soon", "RCM_RUN_TIMEOUT_SECONDS"),
        ("RCM_MAX_STEPS=0", "RCM_MAX_STEPS"),
        ("LLM_BASE_URL=localhost:8080\nLLM_MODEL=m", "LLM_BASE_URL"),
        ("LLM_BASE_URL=http://127.0.0.1:1", "LLM_MODEL"),
        ("DEEPSEEK_API_KEY=Bearer private-value", "DEEPSEEK_API_KEY"),
        ("GH_TOKEN=private-value", "TARGET_REPO=owner/name must be set along with GITHUB_TOKEN or GH_TOKEN"),
        ("TARGET_REPO=synergy", "TARGET_REPO"),
        ("PLATFORMS=napcat", "PLATFORMS must name one or more of feishu, onebot, qq, telegram.$"),
        ("PLATFORMS=,", "PLATFORMS must name one or more"),
        ("MAINTAINERS_CHAT=qq:1；qq:2", "MAINTAINERS_CHAT"),
        ("LLM_EXTRA_BODY={“private-value”: false}", "LLM_EXTRA_BODY must be a JSON object"),
        ('LLM_EXTRA_BODY={"messages": []}', "may not have messages"),
        ("# note\n\nDEEPSEEK_API_KEY：private-value", "Line 3"),
        ('DEEPSEEK_API_KEY="private-value', "Line 1"),
    ],
)
def test_an_error_names_the_variable_and_not_its_value(home, text, named):
    home.env_file.write_text(text)
    with pytest.raises(ChaosError, match=named) as error:
        load_settings(home)
    assert "private-value" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_file_saved_on_windows_reads_the_same(home, encoding):
    text = 'REPO_PATH = "源代码/产品"\r\n# 模型的密钥\r\nexport DEEPSEEK_API_KEY=a$b{c} # 备注\r\nLLM_MODEL=\r\n'
    home.env_file.write_bytes(text.encode(encoding))
    settings = load_settings(home)
    assert (settings.repo_path, settings.llm_model) == ("源代码/产品", None)
    assert settings.secrets["DEEPSEEK_API_KEY"] == "a$b{c}"


def test_a_name_that_is_no_setting_changes_nothing(home):
    plain = load_settings(home)
    home.env_file.write_text("RCM_BIN=/opt/rcm\nGH_BIN=gh\n")
    assert load_settings(home) == plain


def test_the_environment_wins_and_loses_its_keys(home, monkeypatch):
    home.env_file.write_text("DEEPSEEK_API_KEY=from-file")
    monkeypatch.setenv("DEEPSEEK_API_KEY", "from-environment")
    assert load_settings(home).secrets["DEEPSEEK_API_KEY"] == "from-environment"
    assert "DEEPSEEK_API_KEY" not in os.environ


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ({"PRODUCT_NAME": "小笔记", "TARGET_REPO": "acme/notes"}, "小笔记"),
        ({"TARGET_REPO": "https://github.com/acme/notes.git", "REPO_PATH": "/srv/source"}, "notes"),
        ({"REPO_PATH": "/srv/notes/"}, "notes"),
        ({"REPO_PATH": "repo"}, ""),
        ({}, ""),
    ],
)
def test_the_product_is_named_after_its_repository_by_default(given, name):
    assert Settings.model_validate(given).product == name


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"UNPROMPTED_CHATS": "qq:1"}, "WATCHED_CHATS"),
        ({"WATCHED_CHATS": "qq:1", "ALLOWED_CHATS": "qq:2"}, "ALLOWED_CHATS"),
        ({"WATCHED_CHATS": "qq:1", "MAINTAINERS_CHAT": "qq:1"}, "MAINTAINERS_CHAT"),
    ],
)
def test_a_group_that_could_not_be_watched_is_refused(chaos, given, named):
    with pytest.raises(ValueError, match=f"has qq:1, .*{named}"):
        chaos.app(**given)


def test_a_webhook_address_is_kept_as_typed_and_counts_as_a_key():
    settings = Settings.model_validate({"WEBHOOK_URL": "https://example.com/hook/abc/", "WEBHOOK_SECRET": "signing"})
    assert settings.secrets["WEBHOOK_URL"] == "https://example.com/hook/abc/"


@pytest.mark.parametrize("separator", [",", "，", ";", "；", "、", " ; "])
def test_a_list_may_have_any_usual_separator(home, separator):
    home.env_file.write_text(f"ALLOWED_CHATS=qq：1{separator}feishu:oc_a{separator}\nPLATFORMS=OneBot{separator}feishu")
    settings = load_settings(home)
    assert (settings.allowed_chats, settings.platforms) == (("qq:1", "feishu:oc_a"), ("onebot", "feishu"))


@pytest.mark.parametrize("end", ["", "/", "/chat/completions", "/chat/completions/"])
def test_a_base_url_may_be_copied_with_its_route(end):
    url = "https://models.example/v1"
    given = {"LLM_BASE_URL": url + end, "LLM_FALLBACK_BASE_URL": url + end, "EMBEDDING_BASE_URL": f"{url}/embeddings"}
    settings = Settings.model_validate({**given, "LLM_MODEL": "a", "LLM_FALLBACK_MODEL": "b", "EMBEDDING_MODEL": "c"})
    assert {settings.llm_base_url, settings.llm_fallback_base_url, settings.embedding_base_url} == {url}


@pytest.mark.parametrize("quote", ["", "'"])
def test_an_extra_body_is_read_with_or_without_quotes(home, quote):
    home.env_file.write_text(f'LLM_EXTRA_BODY={quote}{{"thinking": {{"type": "disabled"}}}}{quote}')
    assert load_settings(home).llm_extra_body == {"thinking": {"type": "disabled"}}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("ALLOWED_CHAT=qq:123", "Did you mean ALLOWED_CHATS?"),
        ("allow_chats=qq:123", "Did you mean ALLOWED_CHATS?"),
        ("DEEPSEEK_APIKEY=private-value", "Did you mean DEEPSEEK_API_KEY?"),
        ("PLATFORM=onebot", "Did you mean PLATFORMS?"),
        ("PIP_INDEX_URL=private-value", "Set it in the environment"),
        ("ALLOWED_CHATS=onebot:123", "Write it as qq:123"),
        ("ALLOWED_CHATS=qq:1#用户群", "names nobody"),
        ("MAINTAINERS_CHAT=feishu:维护者群", "names nobody"),
    ],
)
def test_what_would_silently_do_nothing_is_named(home, monkeypatch, line, said):
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    home.env_file.write_text(line)
    [mistake] = mistakes(home, load_settings(home))
    assert said in mistake
    assert "private-value" not in mistake


def test_other_names_may_be_another_programs(home):
    home.env_file.write_text(
        "TZ=Asia/Shanghai\nJIRA_TOKEN=x\nDATABASE_URL=x\nHF_ENDPOINT=x\nALLOWED_CHATS=qq:1,feishu:oc_a,telegram:1#5"
    )
    assert list(mistakes(home, load_settings(home))) == []


def test_a_near_miss_is_named_by_doctor_and_at_start(chaos):
    chaos.home.env_file.write_text("ALLOWED_CHAT=qq:123")
    assert "Did you mean ALLOWED_CHATS?" in chaos.run("doctor").stdout
    with Service(chaos) as service:
        assert "Did you mean ALLOWED_CHATS?" in service.log
