"""Secrets in the structures that people paste. Every one is invented."""

import json
import random
import string
import uuid
from pathlib import Path

import pytest

from chaos.domain.attachments import read_attachment
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS
from chaos.domain.redaction.masking import Masker
from chaos.domain.redaction.privacy import without_private_details

mask = Masker()
CASES = (Path(__file__).parents[1] / "data/cases/masking.jsonl").read_text().splitlines()
PASSWORD_NAMES = ["password", "DB_PASSWORD", "smtp_pass", "spring.datasource.password", "adminPwd", "PASSWORD_2"]
KEY_NAMES = ["api_key", "OPENAI_API_KEY_2", "clientSecret", "X-Auth-Token", "SECRET_KEY_PROD", "key", "credentials"]
STRUCTURES = {
    "json": '{"host": "db", "NAME": "VALUE", "port": 5432}',
    "json in a log": r"body={\"NAME\":\"VALUE\",\"port\":5432}",
    "json list": '"NAME": [\n  "VALUE",\n  "VALUE"\n]',
    "json pair": '{"name": "NAME", "value": "VALUE"}',
    "python": "connect(NAME='VALUE', port=5432)",
    "yaml": "db:\n  NAME: VALUE\n  port: 5432",
    "yaml from windows": "db:\r\n  NAME: VALUE # ours\r\n  port: 5432",
    "yaml list": "NAME:\n  - VALUE\n  - VALUE\nport: 5432",
    "yaml block": "NAME: >-\n  VALUE\nport: 5432",
    "yaml pair": "- name: NAME\n  value: VALUE",
    "ini": "[db]\nNAME = VALUE\nport = 5432",
    "env": "export NAME=VALUE\nPORT=5432",
    "xml": "<NAME>VALUE</NAME>",
    "xml pair": '<add key="NAME" value="VALUE" />',
    "header": "curl -H 'NAME: VALUE' localhost",
    "cookie": '{"Cookie": "sid=VALUE", "Accept": "*/*"}',
    "query": "GET https://example.com/a?NAME=VALUE&page=2 200",
    "address": "redis://app:VALUE@db:6379/0",
    "connection string": "Server=db;NAME=VALUE;Port=5432",
    "option": "tool --NAME VALUE --verbose",
    "address with no scheme": "open app:VALUE@tcp(db:3306)/shop failed",
    "proxy": "--proxy app:VALUE@proxy.example:8080",
    "short option": "redis-cli -h db -a VALUE ping",
}
ESCAPES = ["\x1b", "←", "␛", "^[", r"\x1b", r"\u001b", r"\\u001B", r"\033", "#033", "\ufffd", ""]
NOISE = [f"{escape}[{code}m" for escape in ESCAPES for code in ("0", "1;32", "38;5;208")]
NOISE += "\u200b\u200d\xad\ufeff"
WIDE = {ord(each): ord(each) + 0xFEE0 for each in string.ascii_letters + string.digits + "=:-_"}


def a_key(chance):
    alphabet = chance.choice([string.ascii_letters + string.digits, "0123456789abcdef", None])
    length = chance.randint(24, 64)
    return "".join(chance.choices(alphabet, k=length)) if alphabet else str(uuid.UUID(int=chance.getrandbits(128)))


def a_password(chance):
    words = chance.sample(["Maple", "river", "Zhang", "tiger", "Lamp", "quokka"], 2)
    return chance.choice(["", ".", "@", "-", "_", "!", "*"]).join(words) + str(chance.randint(1, 2030))


@pytest.mark.parametrize("case", list(map(json.loads, CASES)), ids=range(len(CASES)))
def test_the_public_text_hides_secrets_and_keeps_the_rest(case):
    public = without_private_details(mask(case["text"]))
    assert public == case["text"] if case.get("keep") else case["hide"] not in public


@pytest.mark.parametrize("structure", STRUCTURES)
def test_a_planted_secret_goes_and_nothing_else(structure):
    chance = random.Random(structure)
    for names, invent in [(KEY_NAMES, a_key), (PASSWORD_NAMES, a_password)] * 100:
        layout = STRUCTURES[structure].replace("NAME", chance.choice(names))
        layout = chance.choice(["", "我的配置：\n", "İ see this\n"]) + layout + chance.choice(["", "\n", "\n连不上"])
        expected = layout.replace("sid=VALUE", "VALUE").replace("VALUE", "[secret]")
        assert mask(layout.replace("VALUE", invent(chance))) == expected
        assert mask(expected) == expected


@pytest.mark.parametrize("structure", STRUCTURES)
def test_colour_codes_and_invisible_or_wide_characters_hide_no_secret(structure):
    chance = random.Random(structure)
    for names, invent in [(KEY_NAMES, a_key), (PASSWORD_NAMES, a_password)] * 100:
        name, value, noise = chance.choice(names), invent(chance), chance.choice(NOISE)
        layout = STRUCTURES[structure].replace("NAME", f"{noise}{chance.choice([name, name.translate(WIDE)])}{noise}")
        split = value[:3] + noise + chance.choice([value[3:], value[3:].translate(WIDE)])
        expected = layout.replace("sid=VALUE", "VALUE").replace("VALUE", f"{noise}[secret]{noise}")
        layout = layout.replace("sid=VALUE", f"{noise}sid=BARE{noise}").replace("VALUE", f"{noise}BARE{noise}")
        assert mask(layout.replace("BARE", split)) == expected


@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize("hide", [mask, mask.key_shapes], ids=["all", "shapes"])
def test_a_known_shape_goes_whatever_stands_in_it_or_before_it(hide, noise):
    assert hide(f"key\n{noise}sk-a1b2c3{noise}d4e5f6a7b8c9{noise}\n") == f"key\n{noise}[secret]{noise}\n"
    assert hide("with\u200bsk-a1b2c3d4e5f6a7b8c9") == "with\u200b[secret]"


def test_a_session_key_goes_however_short_it_is():
    chance = random.Random(0)
    for _ in range(200):
        assert mask(f"skey=@{''.join(chance.choices(string.ascii_letters, k=9))}; a=1") == "skey=[secret]; a=1"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("password: CorrectHorseBattery", "password: [secret]"),
        ("password: Summer2024(x)", "password: [secret]"),
        ("login(password=Summer(2024)) or 密码：hunter22[a]，对吗", "login(password=[secret]) or 密码：[secret]，对吗"),
        ("sid=Xk3pQ9aZb&session_key=TqavLimXw", "sid=[secret]&session_key=[secret]"),
        ("DSN=root:pw@tcp(db:3306)/x", "DSN=root:[secret]@tcp(db:3306)/x"),
        ("POST /Qm7xKp2LwZ9rTb4VnYc8Hd/title 400", "POST /[secret]/title 400"),
        ("https://push.example/SCT1234TQm7xKp2LwZ9rTb4Vn.send", "https://push.example/[secret].send"),
        ("https://rpc.example/v3/9f8e7d6c5b4a39281706f5e4d3c2b1a0", "https://rpc.example/v3/[secret]"),
        ("password = sunshine", "password = [secret]"),
        (f"https://example.com/bot123456789:AA{'h7Kq' * 9}/getMe", "https://example.com/bot[secret]/getMe"),
        ("用的是 q7XkQ2mZp9LwR4tYvB8nHs3JdF6gCaE1u 这个", "用的是 [secret] 这个"),
    ],
)
def test_a_secret_is_known_by_its_line_its_shape_or_its_randomness(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "address",
    [
        "https://example.com/d/{0}?id={0}",
        "https://acme.feishu.cn/wiki/{0}",
        "https://open.feishu.cn/document/{0}/{0}/reference",
        "https://docs.example.com/{0}",
        "[OAuth client](https://docs.example.com/oauth2/client2024guide0123)",
        "https://mp.weixin.qq.com/s/{0}",
        "https://github.com/a/b/tree/main/{0}",
        "https://cdn.example.com/{0}.png",
        "https://code.example.com/a/b/commit/62c5068a9f3e4d7b8c1a2b3c4d5e6f708192a3b4",
        "https://example.com/AbstractSingletonProxyFactoryBean",
    ],
)
def test_an_ordinary_link_is_kept(address):
    link = address.format("q7XkQ2mZp9LwR4tYvB8nHs3JdF6gCaE1u")
    assert mask(link) == link


def test_a_long_file_is_masked_before_it_is_cut():
    filler, line = "a routine line\n", "inventedKeyLine+inventedKeyLine/inventedKeyLine\n"
    key = f"-----BEGIN PRIVATE KEY-----\n{line * 40}-----END PRIVATE KEY-----\n"
    tail = filler * ((MAX_MESSAGE_CHARACTERS // 3 - len(key) // 2) // len(filler))
    content = read_attachment("app.log", (filler * MAX_MESSAGE_CHARACTERS + key + tail).encode()).content
    assert "[secret]" in content and "inventedKeyLine" not in mask(content)
