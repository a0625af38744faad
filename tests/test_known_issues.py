from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from chaos.config.home import Home
from chaos.domain.evidence import STRONG, Issue
from chaos.knowledge.issues import KnownIssues
from chaos.knowledge.terms import terms
from chaos.store.database import Database
from chaos.store.issues import IssueTable

ISSUES = [
    Issue("1", "导出 PDF 时闪退", "点击导出按钮后程序直接退出。"),
    Issue("2", "Login fails behind a proxy", "ProxyTunnelError: tunnel refused in open_tunnel"),
    Issue("3", "Dark theme for the editor", "The editor is too bright at night."),
]


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture
def table(home):
    with closing(Database(home.database)) as database:
        table = IssueTable(database)
        table.put(ISSUES)
        yield table


def named(known, query):
    return [hit.issue.id for hit in known.search(query) if hit.strength >= STRONG]


@pytest.mark.parametrize(
    ("one", "other"),
    [("readFile", "read_file"), ("crashed", "Crashes"), ("saving", "save"), ("ＰＤＦ", "pdf"), ("retries", "retry")],
)
def test_spellings_of_one_word_give_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


def test_chinese_gives_characters_and_pairs_and_identifiers_their_parts():
    assert terms("改端口HTTPServer") == ["改", "端", "口", "改端", "端口", "httpserver", "http", "server"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("大佬，我一导出pdf就闪退了", ["1"]),
        ("can't login when I'm behind our proxy", ["2"]),
        ("报错 ProxyTunnelError: tunnel refused", ["2"]),
        ("怎么导入通讯录", []),
        ("the editor loses my text after a reboot", []),
        ("it fails", []),
        ('" OR * NEAR( -- \ud800 \0', []),
        ("", []),
    ],
)
def test_only_an_issue_that_accounts_for_the_message_is_strong(table, home, query, expected):
    assert named(KnownIssues(table, home), query) == expected


def test_an_error_is_found_in_the_middle_of_a_long_log(table, home):
    noise = "INFO heartbeat sent\n" * 4900
    hits = KnownIssues(table, home).search(f"{noise}ProxyTunnelError: tunnel refused\n{noise}")
    assert [hit.issue.id for hit in hits] == ["2"]


def test_an_empty_table_and_issues_without_words_find_nothing(home):
    with closing(Database(home.database)) as database:
        table = IssueTable(database)
        known = KnownIssues(table, home)
        assert known.search("proxy") == []
        table.put([Issue("1", "???")])
        assert known.search("proxy") == []


def test_changes_through_another_connection_are_noticed(table, home):
    known = KnownIssues(table, home)
    assert named(known, "dark theme") == ["3"]
    with closing(Database(home.database)) as other:
        IssueTable(other).put([Issue("3", "Spell checker"), Issue("4", "Dark theme")])
    assert named(known, "dark theme") == ["4"]
    assert named(known, "login proxy") == ["2"]


def test_a_fresh_start_reuses_the_saved_index(table, home):
    expected = KnownIssues(table, home).search("login proxy")
    [file] = home.indexes.iterdir()
    saved = file.stat().st_ino
    assert KnownIssues(table, home).search("login proxy") == expected
    assert file.stat().st_ino == saved


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-7], lambda data: data[:-64] + bytes(64)])
def test_a_damaged_index_is_rebuilt(table, home, damage):
    expected = KnownIssues(table, home).search("login proxy")
    [file] = home.indexes.iterdir()
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    assert KnownIssues(table, home).search("login proxy") == expected
    assert file.read_bytes() == whole


def test_the_index_of_a_replaced_database_is_not_believed(table, home):
    KnownIssues(table, home).search("anything")
    with closing(Database(home.state / "replacement.db")) as database:
        replacement = IssueTable(database)
        replacement.put([Issue("1", "Sync stalls"), Issue("2", "Blurry icons"), Issue("3", "Slow start")])
        known = KnownIssues(replacement, home)
        assert known.search("login proxy") == []
        assert named(known, "blurry icons") == ["2"]


def test_threads_find_what_they_have_just_added(table, home):
    known = KnownIssues(table, home)

    def add_and_find(number):
        table.put([Issue(str(number), f"Code {number}")])
        return known.search(f"code {number}", limit=1)[0].issue.id

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_find, range(100, 120))) == [str(number) for number in range(100, 120)]
