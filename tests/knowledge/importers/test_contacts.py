"""A file with several people's contact details waits for the operator's consent. All details here are invented."""

import pytest

from tests.support.documents import docx, paragraph, pdf, saved, workbook
from tests.support.imports import errors
from tests.support.installation import ROOT, write
from tests.support.standins.site import FakeSite, page

CUSTOMERS = "姓名,城市,手机\n张三,杭州,13758204917\n李四,成都,18628390571\n"


def sheet(*rows, code="General"):
    book = workbook(People=rows)
    for cell in book["People"]["B"]:
        cell.number_format = code
    return saved(book.save)


LISTS = {
    "customers.csv": CUSTOMERS,
    "gbk.csv": CUSTOMERS.replace(",", ";").encode("gbk"),
    "round-numbers.csv": "name,plan,phone\nAnn,Pro,13800138000\nBo,Free,13900139000",
    "example-domain.csv": "name,plan,email\nAnn,Pro,ann@example.com\nBo,Free,bo@example.com",
    "qq.csv": "昵称,QQ\n小鱼,58213\n阿南,2837465910",
    "qq-with-a-gap.csv": "昵称,QQ\n小鱼,58213\n老周,无\n阿南,2837465910",
    "qq-first.tsv": "QQ号码（必填）\t昵称\t城市\n58213\t小鱼\t杭州\n7730412\t阿南\t成都",
    "wechat.csv": "客户,微信号,备注\n张三,sunnyday,续费\n李四,Li_si88,试用",
    "citizens.csv": "姓名,编号,部门\n张三,330106199003074518,销售\n李四,51010719851122063X,研发",
    "local-phones.csv": "Name,Team,Mobile number\nAnn,A,07700 900417\nBo,B,07700 900952",
    "in-answers.csv": "问题,答案\n谁管发票？,找张三 13758204917\n谁管合同？,找李四 18628390571",
    "mixed.csv": "姓名,联系方式,备注\n张三,13758204917,续费\n李四,lisi@qq.com,试用",
    "spaced.csv": "昵称;QQ;城市\n小鱼;58 213;杭州\n阿南;7.730.412;成都",
    "members.md": "- 张三（58213904）\n- 李四（77304129）",
    "numbers.xlsx": sheet(["姓名", "联系电话"], ["张三", 13758204917], ["李四", 18628390571]),
    "grouped.xlsx": sheet(["姓名", "QQ"], ["张三", 58213], ["李四", 2837465910], code="#,##0"),
    "table.md": "| 昵称 | 备注 | **QQ** |\n|---|---|---|\n| 小鱼 | | 58213 |\n| 阿南 | 管理 | 7730412 |",
    "table.html": "<table><tr><th>Name<th>WeChat<tr><td>Ann<td>ann_1990<tr><td>Bo<td>bo2bo2</table>",
    "columns.txt": "昵称  QQ\n小鱼  58213\n阿南  7730412",
    "one-column.txt": "QQ\n58213\n7730412",
    "lines.txt": "张三 13800138001\n李四 13800138002",
    "wide.txt": "张三：１３７５８２０４９１７\n李四：１８６２８３９０５７１",
    "prose.docx": docx(paragraph("售后请找张三（QQ：58213904），合同问题请找李四（QQ：7730412）。")),
    "list.pdf": saved(pdf(["Ann Lee ann.lee@mail.org", "Bo Chen bo.chen@post.org"]).write),
    "export.txt": (ROOT / "tests/data/cases/files/group-export.txt").read_bytes(),
    "name-first.txt": "小鱼(58213) 2026/3/1 9:02:11\n在吗\n\n阿南(7730412) 2026/3/1 9:03:40\n在",
    "pasted.md": "```\n2026-03-01 10:02:11 【管理员】小鱼(58213)\n在吗\n2026-03-01 10:03:40 阿南(7730412)\n在\n```",
    "no-year.txt": "小鱼 (58213904) 03-01 10:22:31\n在吗\n\n阿南 (7730412) 03-01 10:23:31\n在",
    "same-line.txt": "[2026-03-01 10:22:31] 小鱼(58213904): 在吗\n[2026-03-01 10:23:31] 阿南(7730412): 在",
    "accounts.csv": "昵称,账号,群名片\n小鱼,58213904,甲\n阿南,7730412,乙",
    "senders.csv": "时间,发送者ID,内容\n10:22,58213904,在吗\n10:23,7730412,在",
    "wechat.txt": "小鱼 (wxid_a81kd02mz7) 10:02\n在吗\n阿南 (wxid_p93hs61bq4) 10:03\n在",
}
MANUALS = {
    "support.md": "Write to support@acme.io or sales@acme.io, or call +1 415 867 2310.",
    "one-person.md": "联系张工：zhang@acme.cn，电话：137 5820 4917，QQ：58213904。\n\n急事请打 +86 13758204917。",
    "hotlines.md": "- 售前电话: 400-820-3917\n- 售后电话: 400-820-3918\n- QQ群：582139041\n- QQ群：773041265",
    "config.md": "```yaml\nto: alice@example.com\ncc: bob@acme.io\nqq: 582139041\nowner_qq: 773041265\n```",
    "config.txt": "from: user@example.com\nto: admin@example.com\ncc = alice@example.com\nbcc = bob@example.com",
    "samples.md": "Invite a colleague such as alice@example.com, and then remove bob@example.org.",
    "sample-phones.md": "填写手机号，如 13800138000。\n\n多个号码用逗号分开，如 13812345678,13900000000。",
    "codes.csv": "错误码,含义,QQ版本\n40001,过期,25300\n1000040002,无效,26702",
    "features.md": "| Feature | WeChat | QQ |\n|---|---|---|\n| Files | Supported | 100 |\n| Cards | Partial | 20 |",
    "log.txt": "2026-03-01 10:02:11 worker(48213) started at 1772359331000\n2026-03-01 10:02:12 worker(48214) ended",
    "syslog.txt": "2026-03-01 10:02:11 sshd(48213): started\n2026-03-01 10:02:12 sshd(48214): ended",
    "fax.md": "电话：010-62348917\n传真：010-62348918",
    "fields.md": "| Field | Sample |\n|---|---|\n| email | ann@example.com |\n| cc | bo@example.com |",
    "settings.txt": "smtp_user: notify@acme.io\nsmtp_from: alerts@acme.io",
    "commands.md": "Run `ssh deploy@one.acme.io` and `ssh ubuntu@two.acme.io`.",
    "platforms.md": "- 企业微信\n- dingtalk\n- matrix",
    "authors.rst": ".. moduleauthor:: Ann <ann@mail.org>\n.. sectionauthor:: Bo <bo@post.org>\n\nUse 8080.",
    "clone.md": "Clone git@github.com:acme/app.git, and install app@1.2.3 and logo@2x.png.",
}


@pytest.mark.parametrize("name", LISTS)
def test_a_list_of_people_waits(read, name):
    outcome, found = read(name, LISTS[name])
    assert (found, outcome.error) == ([], "")
    assert "contact details" in outcome.waiting


@pytest.mark.parametrize("name", MANUALS)
def test_a_manual_does_not_wait(read, name):
    outcome, found = read(name, MANUALS[name])
    assert found and not outcome.waiting


@pytest.fixture
def docs(imports, tmp_path):
    write(tmp_path / "docs", {"a.md": "Use 8080."})
    imports.files(tmp_path / "docs")
    return tmp_path / "docs"


def test_a_file_that_gains_details_keeps_its_earlier_entry(imports, docs):
    write(docs, {"a.md": CUSTOMERS})
    assert errors(outcomes := imports.refresh()) == []
    assert imports.texts() == {"docs/a.md": "Use 8080."}
    assert outcomes[0].waiting


def test_consent_is_remembered_for_the_files_that_needed_it(imports, docs):
    write(docs, {"staff.csv": CUSTOMERS})
    imports.files(docs, allow_contacts=True)
    write(docs, {"staff.csv": f"{CUSTOMERS}王五,西安,15902918374", "new.csv": CUSTOMERS, "a.md": CUSTOMERS})
    for outcomes in imports.refresh(), imports.files(docs):
        assert [each.path.name for each in outcomes if each.waiting] == ["a.md", "new.csv"]
    assert [name for name, text in imports.texts().items() if "13758204917" in text] == ["docs/staff.csv"]
    assert "15902918374" in imports.texts()["docs/staff.csv"]


def test_a_file_stops_waiting_when_it_is_allowed_mended_or_deleted(imports, docs):
    write(docs, dict.fromkeys(["b.csv", "c.csv", "d.csv", "e.csv"], CUSTOMERS))
    imports.refresh()
    imports.files(docs / "b.csv", allow_contacts=True)
    write(docs, {"c.csv": "Q,A\nPort?,8080"})
    imports.files(docs / "c.csv")
    (docs / "d.csv").unlink()
    assert imports.records.waiting() == [str(docs / "e.csv")]


@pytest.mark.parametrize("kind", ["as imported", "edited", "without a record"])
def test_a_list_that_an_older_release_imported_is_taken_down(imports, docs, kind):
    write(docs, {"customers.csv": CUSTOMERS})
    name = imports.as_before(docs / "customers.csv", CUSTOMERS)
    if kind == "edited":
        imports.edit("杭州", "宁波")
    elif kind == "without a record":
        imports.records.remove(name)
    imports.refresh()
    assert list(imports.texts()) == ["docs/a.md"]
    copies = [file.read_text() for file in imports.records.folder.glob("*/*") if file.parent.name != "documents"]
    copies = [copy for copy in copies if "杭州" in copy or "宁波" in copy]
    assert ["宁波" in copy for copy in copies] == {"as imported": [], "edited": [True]}.get(kind, [False])


def test_a_public_page_does_not_wait(imports):
    with FakeSite({"/": page("Team", CUSTOMERS)}) as site:
        imports.site(site.url)
    assert "13758204917" in imports.texts()[f"{site.url}/"]
