import pytest

from chaos.agent.fixes import confirms
from chaos.agent.phrases import says_it_persists, says_it_works, system_in
from chaos.domain.verdict import Report
from chaos.workflows.requests.forms.missing import missing_facts


@pytest.mark.parametrize("text", ["that worked", "it works again", "back to normal", "又能用了", "正常了", "也解决了"])
def test_learning_and_follow_ups_agree_that_it_works(text):
    assert says_it_works(text)
    assert confirms(text)
    assert not says_it_persists(text)


@pytest.mark.parametrize("text", ["not working again", "还是不管用", "又不能用了"])
def test_a_denial_is_not_a_success(text):
    assert not says_it_works(text)
    assert says_it_persists(text)


@pytest.mark.parametrize(
    ("text", "system"),
    [
        ("It crashes on windows", "windows"),
        ("Windows 11: it crashes", "Windows 11"),
        ("在windows上崩溃", "windows"),
        ("win10 闪退", "win10"),
        ("鸿蒙上闪退", "鸿蒙"),
        ("It crashes on my iPhone", "iPhone"),
        ("It crashes when two windows are open", ""),
    ],
)
def test_the_system_is_asked_for_only_when_none_is_found(text, system):
    assert system_in(text) == system
    assert ("system" in missing_facts(Report("bug", "en", "", (text,)))) == (not system)
