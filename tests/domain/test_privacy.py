import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaos.domain.redaction.privacy import without_contact_details, without_private_details
from chaos.domain.redaction.removals import without
from chaos.domain.text import mention_of

HEX = "7d8a6e6df7621556ce0d21922b676706"


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("邮箱li.hua+x@163.com谢谢", "邮箱[email]谢谢"),
        ("12345678＠qq．com", "[email]"),
        ("打１３８１２３４５６７８，好吗", "打[phone]，好吗"),
        ("+86 138-1234-5678.", "[phone]."),
        ("1.13812345678", "1.[phone]"),
        ("010-62345678或(0755) 8234 5678", "[phone]或[phone]"),
        ("+44 20 7946 0958, +1 (415) 555-2671, 415-555-2671", "[phone], [phone], [phone]"),
        ("+44 20 7946 0958 (415) 555-2671", "[phone] [phone]"),
        ("电话 13800138000 13900139000 137 0013 7000", "电话 [phone] [phone] [phone]"),
        ("电话：62345678", "电话：[phone]"),
        ("身份证11010519491231002X。", "身份证[id]。"),
        ('File "/home/li/app.py", line 3', 'File "/home/[user]/app.py", line 3'),
        ("在/Users/li.hua/Library下", "在/Users/[user]/Library下"),
        ("cd /home/li and run bin/app", "cd /home/[user] and run bin/app"),
        ("file:///home/li/a PATH=/bin:/home/li/bin", "file:///home/[user]/a PATH=/bin:/home/[user]/bin"),
        (r"C:\Users\张三\AppData", r"C:\Users\[user]\AppData"),
        (r"c:\\users\\Li Hua\\a.txt", r"c:\\users\\[user]\\a.txt"),
        ("/mnt/c/Users/li/a", "/mnt/c/Users/[user]/a"),
        (r"\\wsl$\Ubuntu\home\li\a", r"\\wsl$\Ubuntu\home\[user]\a"),
        (f"用户ou_{HEX}在oc_{HEX}", "用户[id]在[id]"),
        ("我的QQ号是12345678，微信：li_hua88", "我的QQ号是[id]，微信：[id]"),
        ("WeChat ID: lihuali or wxid_ab12cd34", "WeChat ID: [id] or [id]"),
        ("{'user_id': 2837465, 'group_id': '7362518'}", "{'user_id': [id], 'group_id': '[id]'}"),
        ("Message 12 from 2837465@[群:7362518] hi", "Message 12 from [id][user] hi"),
        ("收到群 Fans(7362518) 内 Bob(2837465) 的消息", "收到群 Fans([id]) 内 Bob([id]) 的消息"),
        ("[qq] Bob Lee/2837465: hi, 张三(28374659) admin_id=28374", "[qq] Bob Lee/[id]: hi, 张三([id]) admin_id=[id]"),
        ("Message 12 from 2837465910@[群:7362518] hi", "Message 12 from [id][user] hi"),
        ("收到群 Fans(736251849) 内 Bob(2837465910) 的消息", "收到群 Fans([id]) 内 Bob([id]) 的消息"),
        ("[qq] Bob Lee/2837465910: hi qq:GroupMessage:2837465_7362518", "[qq] Bob Lee/[id]: hi qq:GroupMessage:[id]"),
        ("加我微信 lihua88 聊，或者微信 lihua99", "加我微信 [id] 聊，或者微信 [id]"),
        ("@小 明(12345) 看看", "[user] 看看"),
        ("@2837465910 打印时崩溃", "[user] 打印时崩溃"),
        ("问一下@张三，请假中 这个bug@Li\xa0Hua 也有", "问一下[user] 这个bug[user] 也有"),
        ("[图片]@[ops]Tom 和@{Tom} 和＠小明", "[图片][user] 和[user] 和[user]"),
        ("thanks @bob, and cc @li.hua", "thanks [user], and cc [user]"),
        ("@bob\nit crashes\n@Bob(ops) \nclass is gone", "[user]\nit crashes\n[user] \nclass is gone"),
        ("@bob\n@alice\nsteps:", "[user]\n[user]\nsteps:"),
        ("ask @'Tom' about it", "ask [user] about it"),
        ("谢谢@小明，已经好了", "谢谢[user]，已经好了"),
        ("li@build-7:~/app$ ssh root@203.0.113.9", "[user]:~/app$ ssh [user]"),
        ("[root@VM-0-2-centos app]# ls", "[[user] app]# ls"),
        ("https://q1.qlogo.cn/g?nk=2837465910&s=1 o2837465910", "https://q1.qlogo.cn/g?nk=[id]&s=1 o[id]"),
        ("账号２８３７４６５９１０，28374\u200b65910", "账号[id]，[id]"),
        ("←[32m2837465910←[0m [35m13812345678[0m", "←[32m[id]←[0m [35m[phone][0m"),
        ("连192.168.1.20:6185和10.0.0.5/24、172.31.2.9.", "连[host]:6185和[host]/24、[host]."),
        ("ws://[fd12:3456::1]:80 fe80::1c2d:3eff%eth0 100.64.3.7", "ws://[[host]]:80 [host]%eth0 [host]"),
        ("nas.local, db.prod.svc.cluster.local:5432", "[host], [host]:5432"),
        ("https://git.corp.acme.com/a http://jenkins/job", "https://[host]/a http://[host]/job"),
        ("redis://app:[secret]@cache-7:6379/0", "redis://app:[secret]@[host]:6379/0"),
    ],
)
def test_a_private_detail_is_removed(text, public):
    assert without_private_details(text) == public
    assert without_private_details(public) == public


@pytest.mark.parametrize(
    "text",
    [
        "pkg@1.2.3 @scope/pkg@1.2.3-beta.rc icon@2x.png git@github.com:a/b.git Object@1b6d3586",
        "2026-01-02 13:45:12.123 +0800 1735132800123 20260102134512 2026-01-02T13:45:12+08:00",
        "10.0.19045.3803 127.0.0.1:18080 0.13812345678 1.0.0+20130313144700",
        "62c5a13812345678f3e4d7b8 550e8400-e29b-41d4-a716-446655440000 0x00007ff612345678",
        "sleep(10000000) 错误码(40000001) [INFO] 12/30000 done POST /home/feed",
        "failed to alloc 17179869184 bytes",
        "src/pages/home/index.tsx:12 https://example.com/home/a GET /users/12",
        "on_message_received_callback_v2 QQ 9.9.15 wx.request 微信Windows版 WeChat crashes",
        "https://github.com/a/b/issues/12#issuecomment-2837465910 https://git.example/a/b/pulls/3#note_283746591",
        "https://github.com/a/b/actions/runs/12837465910/job/32837465910",
        "exit code 3221225477 after 283746591 ns at 12:00:01.283746591, in a283746591f and 0x283746591",
        "http://localhost:6185 http://[::1]:80 0.0.0.0 255.255.255.0 8.8.8.8 http://host.docker.internal:3000",
        "version 10.2.0.1 v10.2.0.1 curand==10.3.2.106 172.32.0.1 Chrome/120.0.0.0",
        "threading.local() .env.local settings.local.json at jdk.internal.reflect.Method okhttp3.internal.http.Call",
        '用 @filter.command("hi") 注册, `@dataclass` {@link A}',
        "@app.get(PATH)\n@cache\nasync def f():\n@Override\npublic void f() {",
        r"npm i @types/node vue@3 vite@latest a@^1.2 x/tool@dev actions/checkout@v4 node_modules\@vue\core '@/main'",
        "@@ -1,2 +1,3 @@ \"$@\" a @ b 'root'@'localhost' getty@tty1.service run@https://example.com/a.js",
        "postgres://app:[secret]@db.example.com:5432/x chrome://flags https://example.com/a",
    ],
)
def test_what_a_developer_needs_is_kept(text):
    assert without_private_details(text) == text


def test_text_that_is_already_public_loses_only_contact_details():
    workaround = "@bob set the limit to 2147483647 on 192.168.1.1, or "
    assert without_contact_details(f"{workaround}mail li@example.com") == f"{workaround}mail [email]"


@given(st.sampled_from(["", "问", "bug ", "\n", "("]), st.text("aZ9张三😀_-.，（）[]\xa0", max_size=20))
def test_a_mention_goes_whole_as_a_platform_writes_it(before, rest):
    assert without_private_details(f"{before}@李{rest}四 crashes") == f"{before}[user] crashes"


def test_given_ids_go_as_whole_tokens_and_short_ones_stay():
    text = "群76543里 v1.1 line 1, 765432 10.0.76543 a+b=c"
    assert without_private_details(text, ["76543", "1", "", "a+b=c"]) == "群[id]里 v1.1 line 1, 765432 10.0.76543 [id]"


words = st.text("联系我吧，。（） \nxyz", max_size=10)


@given(words, st.from_regex(r"(\+86 ?)?1[3-9][0-9][ -]?[0-9]{4}[ -]?[0-9]{4}", fullmatch=True), st.booleans(), words)
def test_a_mobile_number_goes_and_its_surroundings_stay(before, number, wide, after):
    typed = number.translate(str.maketrans("0123456789", "０１２３４５６７８９")) if wide else number
    assert without_private_details(before + typed + after) == f"{before}[phone]{after}"


@pytest.mark.parametrize("name", ["wangfang/ops", "lilei+13", "Tom()", "a\\b", "Li Hua", "tom`", "张三，请假中"])
def test_a_name_that_looks_like_code_is_still_a_mention(name):
    assert without_private_details(f"ask {mention_of(name)} about it") == "ask [user] about it"


def test_a_removed_word_goes_from_an_identifier_and_stays_inside_another_word():
    text = "globex2026.csv on GlobexProd, myGlobex and globexes"
    assert without(text, ["Globex"]) == "[…]2026.csv on […]Prod, my[…] and globexes"
