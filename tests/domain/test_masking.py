import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaos.domain.redaction.masking import Masker, without_private_keys
from chaos.domain.text import well_formed

mask = Masker(["configured-value", "ollama"])
RANDOM = "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("我的key是{}用不了", f"sk-{RANDOM}"),
        ("{}", f"ghp_{RANDOM}abcd"),
        ("id {} end", "AKIA" + "ABCD1234" * 2),
        ("Authorization: Bearer {}", "abcdefghijklmnop"),
        ("postgres://app:{}@db/x", "p@ss-word"),
        ('{{"app_secret": "{}"}}', RANDOM),
        ("DB_PASSWORD={}", "correcthorse"),
        ("密码：{} 登不上", "hunter22"),
        ("my password is {} ok", "hunter22"),
        ("GET /v1?access_token={}", RANDOM),
        ("{}", f"SG.{RANDOM[:22]}.{RANDOM[:11]}{RANDOM}"),
        ("Bearer%20{}", f"sk-{RANDOM}"),
        ("curl https://example.com -u admin:{}", "hunter22"),
        ("mysql -uroot -p{} shop", "hunter22"),
        ("Cookie: sid={}", "abcdefghijkl"),
        ("https://open.feishu.cn/open-apis/bot/v2/hook/{}", "abcdefgh-ijkl-mnop"),
        ("https://example.com/a?SIG={}", "abcdefghijklmnop"),
        ("tool --Token {}", "abc123"),
        ("sent with BEARER {}", "abcdefghijk1"),
        ("{}", "xoxb-abcdefghij"),
        ("session_id={}", RANDOM),
        *((f"{name}：{{}}", RANDOM) for name in ("口令", "密钥", "秘钥", "令牌")),
        ("DB_PASS={}", "hunter22"),
        ("<password>{}</password>", "hunter22"),
        ("token password: {}", "hunter22"),
        ("密码{}登不上", "hunter22"),
        ("password={}", "$uper123"),
        ('password="{}"', "correct horse battery"),
        ('{{"auth": "{}"}}', RANDOM),
        ("key: {}", RANDOM * 30),
        ("x {} y", "configured-value"),
        ("{}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", RANDOM),
        ("-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n(cut off)", RANDOM),
    ],
)
def test_a_credential_is_hidden(template, secret):
    masked = mask(template.format(secret))
    assert "[secret]" in masked
    assert secret[-6:] not in masked


@pytest.mark.parametrize(
    "text",
    [
        "password: incorrect",
        "token = self.token",
        "login(password=password)",
        "api_key = read_key2(path)",
        "max_tokens=100000",
        "password = sha256(text)",
        "password: String(128)",
        "key: userName2",
        'Sprintf("%s:%s@tcp(%s)/%s") user:password@tcp(db)/x npm:vue@3.4.1 app:v2@sha256:12ab',
        "private_key: Ed25519PrivateKey | None",
        "connect(key_password=key_password)",
        "PASSWORD=$DB_PASSWORD",
        "postgres://user:${PASSWORD}@db/x",
        "proxy_pass http://127.0.0.1:8080; first_pass = 100000",
        "fastcgi_pass 127.0.0.1:9000;",
        "key_file: /etc/app/tls2.pem",
        "password: SecretStr",
        "token_expires_at: 2026-01-02T03:04:05Z",
        "if token == expected_1234:",
        "mysql -h db -P3306 -p shop",
        "KeyError: 'user_1'",
        "commit 62c5068a9f3e4d7b8c1a2b3c4d5e6f708192a3b4",
        "the task-runner-with-a-long-name uses ollama at http://localhost:11434/v1",
        "密码错误，重置了也不行",
    ],
)
def test_ordinary_text_is_kept(text):
    assert mask(text) == text


@given(st.text(), st.sampled_from([" ", "\n", "是", '"', "=", "（"]), st.text())
def test_a_key_is_hidden_in_any_surroundings(before, gap, after):
    assert RANDOM not in mask(f"{before}{gap}sk-{RANDOM}{after}")


def test_source_keeps_its_line_numbers_when_a_private_key_is_disguised():
    source = f"a\u200b\n-----BEGIN \x1b[1mPRIVATE KEY-----\n{RANDOM}\n-----END PRIVATE KEY-----\nb"
    assert mask(without_private_keys(source)) == "a\u200b\n[secret]\n\n\nb"


NAMES = ["API_KEY", "appSecret", "access_token", "password", "SECRET_KEY_BASE", "sessionid", "密钥"]
LAYOUTS = [
    *["{}={}", "{}       = {}", "{}：`{}`", "**{}**: {}", "{}＝{}", "{}:\n  {}", '{} := "{}"', "'{}' => '{}'"],
    *["{}: str = '{}'", "os.environ['{}'] = '{}'", '{{\\"{}\\": \\"{}\\"}}'],
]


@given(st.sampled_from(NAMES), st.sampled_from(LAYOUTS), st.text("abcXYZ019_-+/", min_size=16, max_size=600))
def test_a_named_value_is_hidden_however_it_is_assigned(name, layout, tail):
    masked = mask(layout.format(name, f"q7{tail}"))
    assert masked == layout.format(name, "[secret]")
    assert mask(masked) == masked


@given(st.sampled_from(NAMES[:-1]), st.sampled_from(["{0} = self.{0}", "f({0}={0}.value)", "{0} = load_v2({0})"]))
def test_code_that_only_passes_a_key_along_is_kept(name, layout):
    assert mask(layout.format(name)) == layout.format(name)


@pytest.mark.parametrize("reset", ["\x1b(B\x1b[m", "\ufffd(B", "←(B←[m", "(B[m", "[m"])
def test_a_terminals_reset_hides_no_key(reset):
    assert "abcDEF" not in Masker()(well_formed(f"key {reset}sk-abcDEF1234567890abcdef12"))
