"""Every setting, its default and its meaning."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, SecretStr, model_validator

from chaos.domain.messages import Chat, Message
from chaos.domain.platforms import PLATFORMS, PlatformSettings
from chaos.domain.setting_values import (
    EVERY_CHAT,
    Address,
    Addresses,
    AddressesOrAll,
    ChatUrl,
    Count,
    Days,
    EmbeddingModel,
    EmbeddingsUrl,
    ExtraBody,
    Key,
    Names,
    Paths,
    Port,
    Repository,
    Seconds,
    SecretUrl,
    Token,
    Url,
)


def _known_platforms(names: tuple[str, ...]) -> tuple[str, ...]:
    if not names or not set(names) <= set(PLATFORMS):
        raise ValueError(f"must name one or more of {', '.join(PLATFORMS)}")
    return names


class Settings(PlatformSettings):
    model_config = ConfigDict(frozen=True, alias_generator=str.upper)

    product_name: str | None = Field(
        None, description="What Chaos calls the product. Unset, the name of `TARGET_REPO`, or of `REPO_PATH`'s folder."
    )
    repo_path: str | None = Field(
        None,
        description="The product's source: a git checkout or a plain folder, relative to home. "
        "Unset, it is `repo/` in home if that exists.",
    )
    repo_branch: str | None = Field(
        None, description="A branch to fetch from the checkout's `origin` and read in place of its working tree."
    )
    crawler_contact: str | None = Field(
        None,
        description="An e-mail or web address at which the owner of an imported site can reach you. It is sent in "
        "the crawler's user agent. Unset, the address of `TARGET_REPO`.",
    )

    deepseek_api_key: Key | None = Field(None, description="Alone, selects DeepSeek and `deepseek-flash`.")
    llm_base_url: ChatUrl | None = Field(None, description="Any OpenAI-compatible server, usually ending in `/v1`.")
    llm_api_key: Key | None = Field(None, description="Its key, if it needs one.")
    llm_model: str | None = Field(None, description="The model's name.")
    llm_extra_body: ExtraBody | None = Field(
        None, description='A JSON object that is merged into each request, such as `{"enable_thinking": false}`.'
    )
    llm_fallback_base_url: ChatUrl | None = Field(
        None, description="A second server, tried when the first fails. Unset, the first server and its key."
    )
    llm_fallback_api_key: Key | None = Field(None, description="The second server's key.")
    llm_fallback_model: str | None = Field(None, description="The second model's name.")
    llm_fallback_extra_body: ExtraBody | None = Field(None, description="The same for the second model.")
    llm_images: bool | None = Field(
        None,
        description="Unset, the model gets a screenshot once recognition has painted over its keys. "
        "`1` also sends those that were not read, as they are. `0` sends none.",
    )
    llm_evidence_tokens: int = Field(
        8000,
        ge=500,
        le=100_000,
        description="The evidence that comes with one message. The manual's contents list may add half as much.",
    )
    llm_timeout_seconds: Seconds = Field(120, description="The deadline for one model call, retries included.")

    embedding_model: EmbeddingModel | None = Field(
        None,
        description="The model that lets search compare meanings. Unset, the built-in one, which `init` fetches. "
        "Else a folder that holds it, relative to home; a model's name at `EMBEDDING_BASE_URL`; or `off`.",
    )
    embedding_base_url: EmbeddingsUrl | None = Field(
        None, description="An OpenAI-compatible embeddings server to use instead, usually ending in `/v1`."
    )
    embedding_api_key: Key | None = Field(None, description="Its key, if it needs one.")

    memory_sharing: Annotated[Literal["groups", "approved"], BeforeValidator(str.lower)] = Field(
        "approved",
        description="`approved`: what a group taught serves other chats only once a maintainer approves it. "
        "`groups`: a model's restatement serves them at once, as unverified.",
    )
    memory_quiet_seconds: Seconds = Field(900, description="How long a conversation is quiet before it is distilled.")
    mempalace_enabled: Annotated[Literal["auto"] | bool, BeforeValidator(str.lower)] = Field(
        "auto", description="Also search shared memory with MemPalace: `1`, `0`, or `auto` for when it is installed."
    )
    mempalace_bin: str = Field("mempalace", description="Its program.")
    mempalace_palace_path: str | None = Field(None, description="Its data. Unset, a folder under `state/index/`.")
    anysearch_api_key: Key | None = Field(None, description="Turns on web search. The key alone, without `Bearer`.")
    anysearch_mcp_url: Url = Field("https://api.anysearch.com/mcp", description="AnySearch's MCP endpoint.")

    rcm_run_timeout_seconds: Seconds = Field(260, description="How long the models may work on one message.")
    rcm_max_steps: Count = Field(8, description="Model calls for one message.")
    rcm_max_tokens: Count = Field(150_000, description="Tokens for one message, summed over its model calls.")
    rcm_sandbox_bin: str | None = Field(None, description="Bubblewrap's absolute path. Unset, `bwrap` on PATH.")
    rcm_runtime_roots: Paths = Field(
        (), description="Reviewed folders to mount read-only beside what the interpreter needs, split like PATH."
    )
    rcm_runtime_path: Paths = Field((), description="PATH inside the sandbox. Each entry must lie in a runtime root.")
    allow_unsandboxed_rcm: bool = Field(False, description="Run the agent without Bubblewrap. For development only.")

    platforms: Annotated[Names, AfterValidator(_known_platforms)] = Field(
        ("feishu",),
        description=f"Where `listen` listens, separated by commas: `{'`, `'.join(PLATFORMS)}`. `onebot` is QQ "
        "directly, and `qq` is the bridge for AstrBot.",
    )

    console_host: str = Field("127.0.0.1", description="The address of the operator's web page.")
    console_port: Port = Field(18081, description="Its port.")
    console_token: Token | None = Field(
        None, description="Its token. Unset, one is generated and kept in `state/console_token`."
    )
    api_token: Token | None = Field(
        None, description="Turns on `/v1/chat/completions`, `/v1/models` and `/mcp` on the console's port."
    )
    webhook_url: SecretUrl | None = Field(None, description="Where signed events are posted.")
    webhook_secret: Key | None = Field(None, description="The key that signs them.")

    allowed_chats: AddressesOrAll = Field(
        (),
        description="Chats that need no approval, such as `qq:123,feishu:oc_abc`. `*` is every chat, direct ones too. "
        "Unset, a chat waits for `chaos chats allow`.",
    )
    watched_chats: Addresses = Field(
        (), description="Groups whose other messages are read too, silently, for reports. Tell their members first."
    )
    unprompted_chats: Addresses = Field((), description="Watched groups in which Chaos may also answer unasked.")
    unprompted_wait_seconds: Seconds = Field(60, description="How long people have to reply before it does.")
    unprompted_hourly_answers: Count = Field(3, description="Unasked answers in one group in a clock hour.")
    unprompted_daily_tokens: Count = Field(200_000, description="Tokens for watched groups' lines in a day (UTC).")
    maintainers: Addresses = Field((), description="The maintainers, by id, such as `feishu:ou_abc,qq:123`.")
    maintainers_chat: Address | None = Field(
        None, description="A group for the maintainers, such as `qq:123`. What is said there stays there."
    )
    maintainers_language: Annotated[Literal["zh", "en"], BeforeValidator(str.lower)] = Field(
        "zh", description="The language of alerts and digests in that group: `zh` or `en`."
    )
    digest_interval_seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = Field(
        86400, description="How often that group gets a digest. `0` turns it off."
    )
    message_max_age_seconds: Seconds = Field(600, description="A message that arrives later than this is not answered.")
    person_hourly_messages: Count = Field(120, description="Messages from one person in a clock hour.")
    person_daily_issues: Count = Field(10, description="Issues and additions that one person may send in 24 hours.")
    summoners: Addresses = Field(
        (), description="Who may summon the development bot, beside maintainers. Unset, anyone."
    )
    daily_messages: Count = Field(20_000, description="Messages from all chats in a day (UTC).")
    api_daily_messages: Count = Field(5_000, description="Questions through the API in a day (UTC), counted apart.")
    concurrent_runs: Count = Field(16, description="Messages worked on at once. One chat gets three quarters at most.")

    target_repo: Repository | None = Field(None, description="The product's GitHub repository, as `owner/name`.")
    github_token: Key | None = Field(None, description="A token that may read and write the repository's issues.")
    gh_token: Key | None = Field(None, description="Used when `GITHUB_TOKEN` is unset.")
    github_app_id: str | None = Field(None, description="A GitHub App to write as, in place of a token.")
    github_app_private_key_path: str | None = Field(None, description="Its private key's file, relative to home.")
    github_api_url: Url = Field("https://api.github.com", description="For GitHub Enterprise, ends in `/api/v3`.")
    github_timeout_seconds: Count = Field(15, description="How long to wait for GitHub's answer.")
    sync_interval_seconds: Seconds = Field(300, description="How often `listen` looks at GitHub.")

    archive_retention_days: Days = Field(1095, description="How long the archive is kept. `0` is for ever.")
    run_retention_days: Days = Field(
        365, description="How long run records, their messages and sent replies are kept. `0` is for ever."
    )

    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] | None = Field(
        None, description="`debug`, `info`, `warning` or `error`. Unset, `info` for `listen`, else `warning`."
    )

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.github_key and not self.target_repo:
            raise ValueError("TARGET_REPO=owner/name must be set along with GITHUB_TOKEN or GH_TOKEN")
        if bool(self.github_app_id) != bool(self.github_app_private_key_path):
            raise ValueError("GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY_PATH must be set together")
        if self.github_app_id and not self.target_repo:
            raise ValueError("TARGET_REPO must be set along with GITHUB_APP_ID")
        has_server = self.llm_base_url or self.deepseek_api_key
        if (self.llm_api_key or self.llm_model) and not has_server:
            raise ValueError("LLM_BASE_URL must be set along with LLM_API_KEY or LLM_MODEL")
        if self.llm_base_url and not (self.llm_model or self.deepseek_api_key):
            raise ValueError("LLM_MODEL must be set along with LLM_BASE_URL")
        if (self.llm_fallback_base_url or self.llm_fallback_api_key) and not self.llm_fallback_model:
            raise ValueError("LLM_FALLBACK_MODEL must be set along with LLM_FALLBACK_BASE_URL or LLM_FALLBACK_API_KEY")
        if self.llm_fallback_model and not (has_server or self.llm_fallback_base_url):
            raise ValueError("LLM_FALLBACK_BASE_URL must be set along with LLM_FALLBACK_MODEL")
        if self.embedding_api_key and not self.embedding_base_url:
            raise ValueError("EMBEDDING_BASE_URL must be set along with EMBEDDING_API_KEY")
        if self.embedding_base_url and not self.embedding_model:
            raise ValueError("EMBEDDING_MODEL must name the server's model when EMBEDDING_BASE_URL is set")
        if bool(self.webhook_url) != bool(self.webhook_secret):
            raise ValueError("WEBHOOK_URL and WEBHOOK_SECRET must be set together")
        if self.api_token and self.api_token in (self.console_token, self.qq_bridge_token, self.onebot_token):
            raise ValueError("API_TOKEN must differ from the other tokens, or it would open more than the API")
        return self

    @model_validator(mode="after")
    def _check_watching(self) -> Self:
        for address in self.unprompted_chats:
            if address not in self.watched_chats:
                raise ValueError(f"UNPROMPTED_CHATS has {address}, which must be in WATCHED_CHATS too")
        for address in self.watched_chats:
            if address == self.maintainers_chat:
                raise ValueError(f"WATCHED_CHATS has {address}, but what is said in MAINTAINERS_CHAT must stay there")
            if self.allowed_chats and not {address, EVERY_CHAT} & set(self.allowed_chats):
                raise ValueError(f"WATCHED_CHATS has {address}, which must be in ALLOWED_CHATS too")
        return self

    def watches(self, chat: Chat) -> bool:
        return chat.type == "group" and chat.address in self.watched_chats

    def may_summon(self, message: Message) -> bool:
        """Whether a message's sender is offered the development bot."""
        is_allowed = not self.summoners or message.sender in (*self.summoners, *self.maintainers)
        is_possible = message.chat.capabilities.can_summon and message.chat.type == "group"
        return bool(self.synergy_bot_open_id) and is_possible and is_allowed

    def offers_filing(self, chat: Chat) -> bool:
        """A trial shows its drafts also before GitHub is set up, since it never files one."""
        return self.can_file or not chat.capabilities.can_publish

    def is_private(self, chat: Chat) -> bool:
        """Whether what is said in a chat must stay there."""
        return chat.type != "group" or not chat.capabilities.is_reachable or chat.address == self.maintainers_chat

    @property
    def product(self) -> str:
        """The product's name, or nothing. The default folder's name, `repo`, names no product."""
        repository = Path(self.target_repo or self.repo_path or "repo").name
        return self.product_name or ("" if repository in ("repo", "..") else repository)

    @property
    def github_key(self) -> SecretStr | None:
        return self.github_token or self.gh_token

    @property
    def can_file(self) -> bool:
        return bool(self.github_key or self.github_app_id)

    @property
    def repository_url(self) -> str:
        """The target repository's web address, or nothing."""
        site = re.sub(r"/api/v\d$", "", self.github_api_url.replace("://api.", "://", 1))
        return f"{site}/{self.target_repo}" if self.target_repo else ""

    @property
    def secrets(self) -> dict[str, str]:
        """Each configured key, by its variable's name."""
        return {name.upper(): value.get_secret_value() for name, value in self if isinstance(value, SecretStr)}
