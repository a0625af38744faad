import json
from contextlib import closing

import pytest

from chaos.config.home import Home
from chaos.domain.evidence import STRONG
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.code.outline import passages
from chaos.knowledge.code.repository import Repository
from tests.support.installation import write

EXPORTER = """\
import csv


class Exporter:
    def write_rows(self, rows):
        for row in rows:
            self.writer.writerow(row)

    def check_quota(self, size):
        if size > self.quota:
            raise OSError(f"workspace {self.name} has no room left for attachments")
"""
STRINGS = {"sync": {"title": "同步", "failed": "云端连接已断开，请重新登录"}, "print": {"trayEmpty": "打印机缺纸"}}
PRODUCT = {
    "app/export.py": EXPORTER,
    "app/main.py": "def main():\n    start()\n    Exporter().write_rows([])\n",
    "app/utils.py": "def pad(text):\n    return text\n",
    "tests/test_export.py": EXPORTER,
    "vendor/copy/exporter.py": EXPORTER,
    "docs/export.md": "The workspace has no room left for attachments when check_quota says so.\n",
    "server/com/acme/Billing.java": "class Billing {\n  void charge(int cents) {\n    card.debit(cents);\n  }\n}\n",
    "server/queue/worker.go": "package queue\n\nfunc (w *Worker) Drain() {\n\tw.jobs[0].Run()\n}\n",
    "web/locales/zh-CN.json": json.dumps(STRINGS, ensure_ascii=False, indent=2),
    "web/Cloud.tsx": "export function Cloud() {\n  connect()\n  toast(t('sync.failed'))\n}\n",
    "web/Paper.tsx": "export function Paper() {\n  const t = useTranslations('print')\n  toast(t('trayEmpty'))\n}\n",
    "res/values-zh/strings.xml": '<resources>\n  <string name="scan_denied">相机权限被拒绝</string>\n</resources>\n',
    "android/Scan.kt": "fun scan() {\n    show(R.string.scan_denied)\n}\n",
    "po/zh_CN.po": 'msgid "Open"\nmsgstr "打开"\n\nmsgid "Battery is low"\nmsgstr "电池电量不足"\n',
    "native/power.c": 'void poll(void)\n{\n    warn(_("Battery is low"));\n}\n',
    "empty.py": "",
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    root = tmp_path_factory.mktemp("code")
    write(root / "product", PRODUCT)
    with closing(Repository(root / "product", Home(root / "home"), Masker())) as repository:
        yield repository


PYTHON_TRACE = """它崩了
Traceback (most recent call last):
  File "C:\\Program Files\\Acme\\app\\main.py", line 3, in main
  File "C:\\Program Files\\Acme\\app\\export.py", line 7, in write_rows
  File "C:\\Python\\Lib\\email\\utils.py", line 2, in quote
ValueError: bad"""


@pytest.mark.parametrize(
    ("query", "path", "line", "symbol"),
    [
        (PYTHON_TRACE, "app/export.py", 7, "Exporter.write_rows"),
        ("NPE\n\tat com.acme.Billing.charge(Billing.java:3)", "server/com/acme/Billing.java", 3, "Billing.charge"),
        ("panic: index out of range\n\t/build/queue/worker.go:4 +0x1d", "server/queue/worker.go", 4, "Drain"),
        ("报错：workspace Ops has no room left for attachments", "app/export.py", 11, "Exporter.check_quota"),
        ("check_quota是不是算错了", "app/export.py", 9, "Exporter.check_quota"),
        ("一打开就提示云端连接已断开 咋办", "web/Cloud.tsx", 3, "Cloud"),
        ("它说“打印机缺纸”", "web/Paper.tsx", 3, "Paper"),
        ("扫码时弹出相机权限被拒绝", "android/Scan.kt", 2, "scan"),
        ("一直提示电池电量不足", "native/power.c", 3, "poll"),
    ],
)
def test_a_report_leads_to_its_line(repository, query, path, line, symbol):
    hit = repository.search(query)[0]
    assert (hit.path, hit.line, hit.symbol) == (path, line, symbol)
    assert hit.strength >= STRONG
    assert f"{line}: {PRODUCT[path].splitlines()[line - 1]}" in hit.excerpt.splitlines()


def test_another_librarys_frame_is_not_worth_naming(repository):
    (hit,) = [hit for hit in repository.search(PYTHON_TRACE) if hit.path == "app/utils.py"]
    assert hit.strength < STRONG


def test_a_line_beyond_the_file_is_not_cited(repository):
    hit = repository.search('File "/opt/app/export.py", line 900, in check_quota')[0]
    assert (hit.path, hit.line) == ("app/export.py", 9)


def test_tests_docs_and_borrowed_code_follow_source(repository):
    paths = [hit.path for hit in repository.search("no room left for attachments")]
    assert paths[0] == "app/export.py"
    assert sorted(paths[1:]) == ["docs/export.md", "tests/test_export.py", "vendor/copy/exporter.py"]
    assert len(repository.search("no room left for attachments", limit=2)) == 2


@pytest.mark.parametrize("query", ["anyone got a room for the meetup on saturday?", "今天打车去机场好贵", "start"])
def test_chance_matches_are_weak(repository, query):
    hits = repository.search(query)
    assert hits and all(hit.strength < STRONG for hit in hits)


@pytest.mark.parametrize(
    "query", ["", " \n", '"*(^ NEAR/ -:', "\ud800\0", "zzzz", "z." * 100_000, "字" * 200_000], ids=len
)
def test_text_that_matches_nothing_finds_nothing(repository, query):
    assert repository.search(query) == []


def test_an_error_is_found_in_the_middle_of_a_long_log(repository):
    noise = "".join(f"12:00:{n} INFO heartbeat {n} ok\n" for n in range(3000))
    hits = repository.search(f"{noise}ERROR workspace Ops has no room left for attachments\n{noise}")
    assert (hits[0].path, hits[0].line) == ("app/export.py", 11)
    assert hits[0].strength >= STRONG


def test_an_empty_repository_finds_nothing(tmp_path):
    (tmp_path / "product").mkdir()
    with closing(Repository(tmp_path / "product", Home(tmp_path / "home"), Masker())) as repository:
        assert (repository.search("anything"), repository.file_count) == ([], 0)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("async def save(self):", "save"),
        ("export default async function save() {", "save"),
        ("export const save = async (file: File) => {", "save"),
        ("pub(crate) fn save<T>(item: T) -> Result<()> {", "save"),
        ("type Store struct {", "Store"),
        ("public static List<String> save(File file) throws IOException {", "save"),
        ("private async save(file: File): Promise<void> {", "save"),
        ("void Store::save(int fd)", "save"),
        ("def self.save", "save"),
        ("if (ready) {", ""),
        ("else if (ready) {", ""),
        ("return save(file)", ""),
        ("save(file)", ""),
        ("class of errors that we ignore", ""),
    ],
)
def test_definitions_are_recognised_across_languages(line, name):
    assert passages(line)[0].defines == name
