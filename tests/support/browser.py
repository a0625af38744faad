"""What an operator does in a browser."""

from playwright.sync_api import expect

from tests.support.service import Service

expect.set_options(timeout=30_000)


def sign_in(page, token=Service.console_token):
    page.locator("[name=token]").fill(token)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return page


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()
    expect(page.get_by_role("heading", name="Working…")).to_have_count(0)


def shows(page, *parts):
    for part in parts:
        expect(page.get_by_role("main")).to_contain_text(part)
