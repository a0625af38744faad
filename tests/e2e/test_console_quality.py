"""Marking a shadow chat's answers in a browser."""

from chaos.store.marks import Marks
from tests.support.browser import follow, press, shows, sign_in
from tests.support.service import eventually
from tests.support.standins.model import echo


def to_mark(service, model, page):
    model.default = echo
    service.chaos.run("chats", "shadow", "qq:100").check_returncode()
    for number in 1, 2, 3:
        service.post(f"How do I export table {number}?")
    eventually(lambda: len(service.rows("SELECT 1 FROM messages WHERE state = 'shadow'")) == 3)
    follow(sign_in(page), "Quality")
    follow(page, "qq:100")
    return Marks(service.chaos.app().database)


def test_one_key_marks_an_answer_and_one_click_lets_the_chat_in(service, model, visit):
    marks = to_mark(service, model, page := visit())
    page.keyboard.press("Alt+y")
    for key, following in ("y", 2), ("s", 3), ("N", 2), ("b", 3), ("y", 2):
        with page.expect_navigation():
            page.keyboard.press(key)
        shows(page, f"About: How do I export table {following}?")
    assert marks.all() == {1: True, 3: True}
    shows(page, "2 of 2", "1 to mark")

    press(page, "Let this chat in")
    assert service.say("How do I export table 4?").startswith("About:")
    assert len(service.collect()) == 1


def test_without_scripts_the_buttons_do_the_same(service, model, visit):
    marks = to_mark(service, model, page := visit(java_script_enabled=False))
    for name in "Wrong", "Right", "Right":
        press(page, name)
    shows(page, "Every answer is marked.")
    assert marks.all() == {1: False, 2: True, 3: True}
