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
    "short option": "redis-cli -h db -a VALUE ping",
}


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


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("password: CorrectHorseBattery", "password: [secret]"),
        ("password = sunshine", "password = [secret]"),
        (f"https://example.com/bot123456789:AA{'h7Kq' * 9}/getMe", "https://example.com/bot[secret]/getMe"),
        ("用的是 q7XkQ2mZp9LwR4tYvB8nHs3JdF6gCaE1u 这个", "用的是 [secret] 这个"),
    ],
)
def test_a_secret_is_known_by_its_line_its_shape_or_its_randomness(text, masked):
    assert mask(text) == masked


def test_a_random_id_in_an_address_is_kept():
    text = "https://example.com/d/{0}?id={0}".format("q7XkQ2mZp9LwR4tYvB8nHs3JdF6gCaE1u")
    assert mask(text) == text


def test_a_long_file_is_masked_before_it_is_cut():
    filler, line = "a routine line\n", "inventedKeyLine+inventedKeyLine/inventedKeyLine\n"
    key = f"-----BEGIN PRIVATE KEY-----\n{line * 40}-----END PRIVATE KEY-----\n"
    tail = filler * ((MAX_MESSAGE_CHARACTERS // 3 - len(key) // 2) // len(filler))
    content = read_attachment("app.log", (filler * MAX_MESSAGE_CHARACTERS + key + tail).encode()).content
    assert "[secret]" in content and "inventedKeyLine" not in mask(content)
