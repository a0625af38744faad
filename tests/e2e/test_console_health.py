"""An operator watches the tiles in headless Chromium while the platform and the model fail."""

import time

import pytest
from playwright.sync_api import expect

from tests.support import api
from tests.support.browser import sign_in
from tests.support.outages import Impatient, die_while_polling, fail_sends, never_confirming
from tests.support.standins.model import fails


@pytest.fixture
def service(chaos, model):
    with Impatient(chaos, API_TOKEN=api.TOKEN) as running:
        yield running


def shows(page, tone, name, words, status):
    page.reload()
    expect(page.locator(f".tiles > .{tone}", has_text=name)).to_contain_text(words)
    assert page.request.get("/healthz").status == status


def test_replies_that_are_never_confirmed_turn_the_tile_red(visit, service):
    page = sign_in(visit())
    with never_confirming(service):
        shows(page, "bad", "QQ", "Replies are taken, but not confirmed", 503)
        page.goto("/?lang=zh")
        shows(page, "bad", "QQ", "回复已被取走，但一直没有确认", 503)


def test_sends_that_all_fail_turn_the_tile_red(visit, service):
    page = sign_in(visit())
    service.post("hello")
    fail_sends(service, 3)
    service.call("GET", "/v1/outbox?wait=0")
    shows(page, "bad", "QQ", "Sends are failing", 503)


def test_a_platform_that_dies_soon_after_the_start_turns_its_tile_red(visit, service):
    page = sign_in(visit())
    shows(page, "warn", "QQ", "Awaiting a connection", 200)
    die_while_polling(service)
    time.sleep(3)  # A look at the console would be the first to see it connected.
    shows(page, "bad", "QQ", "Not connected", 503)


def test_a_model_that_fails_an_api_call_turns_its_tile_red(visit, service, model):
    page = sign_in(visit())
    api.ask(service, "How do I export?")
    shows(page, "good", "Model · first", "Last call answered", 200)
    model.will(fails(402))
    api.ask(service, "How do I import?")
    shows(page, "bad", "Model · first", "The account has no credit left.", 200)
