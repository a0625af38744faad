"""The shipped wording is complete."""

import tomllib

import pytest

from chaos.domain.requests import Event, State
from chaos.store.ledger import ATTEMPT, START
from tests.conftest import ROOT

TEMPLATES = ROOT / "templates"


def keys(folder, language):
    return set(tomllib.loads((TEMPLATES / folder / f"{language}.toml").read_text(encoding="utf-8")))


@pytest.mark.parametrize("folder", sorted({file.parent.name for file in TEMPLATES.glob("*/*.toml")}))
def test_both_languages_have_every_key(folder):
    assert keys(folder, "en") == keys(folder, "zh")


def test_the_console_has_words_for_every_state_and_event():
    needed = {f"state_{state}" for state in State} | {f"event_{event}" for event in (*Event, START, ATTEMPT)}
    assert needed - keys("console", "en") == set()
