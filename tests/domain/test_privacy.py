import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaos.domain.redaction.privacy import without_private_details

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
        ("Message 12 from 2837465@[群:7362518] hi", "Message 12 from [id]@[群:[id]] hi"),
        ("收到群 Fans(7362518) 内 Bob(2837465) 的消息", "收到群 Fans([id]) 内 Bob([id]) 的消息"),
        ("[qq] Bob Lee/2837465: hi qq:GroupMessage:2837465_7362518", "[qq] Bob Lee/[id]: hi qq:GroupMessage:[id]"),
        ("加我微信 lihua88 聊，或者微信 lihua99", "加我微信 [id] 聊，或者微信 [id]"),
        ("@小 明(12345) 看看", "@[user] 看看"),
    ],
)
def test_a_private_detail_is_removed(text, public):
    assert without_private_details(text) == public
    assert without_private_details(public) == public


@pytest.mark.parametrize(
    "text",
    [
        "pkg@1.2.3 @scope/pkg@1.2.3-beta.rc icon@2x.png git@github.com:a/b.git Object@1b6d3586",
        "2026-01-02 13:45:12.123 +0800 1735132800 1735132800123 20260102134512 2026-01-02T13:45:12+08:00",
        "10.0.19045.3803 127.0.0.1:18080 0.13812345678 1.0.0+20130313144700",
        "62c5a13812345678f3e4d7b8 550e8400-e29b-41d4-a716-446655440000 0x00007ff612345678",
        "sleep(10000000) 错误码(40000001) [INFO] 12/30000 done POST /home/feed",
        "failed to alloc 17179869184 bytes",
        "src/pages/home/index.tsx:12 https://example.com/home/a GET /users/12",
        "on_message_received_callback_v2 QQ 9.9.15 wx.request 微信Windows版 WeChat crashes",
    ],
)
def test_what_a_developer_needs_is_kept(text):
    assert without_private_details(text) == text


def test_given_ids_go_as_whole_tokens_and_short_ones_stay():
    text = "群76543里 v1.1 line 1, 765432 10.0.76543 a+b=c"
    assert without_private_details(text, ["76543", "1", "", "a+b=c"]) == "群[id]里 v1.1 line 1, 765432 10.0.76543 [id]"


words = st.text("联系我吧，。（） \nxyz", max_size=10)


@given(words, st.from_regex(r"(\+86 ?)?1[3-9][0-9][ -]?[0-9]{4}[ -]?[0-9]{4}", fullmatch=True), st.booleans(), words)
def test_a_mobile_number_goes_and_its_surroundings_stay(before, number, wide, after):
    typed = number.translate(str.maketrans("0123456789", "０１２３４５６７８９")) if wide else number
    assert without_private_details(before + typed + after) == f"{before}[phone]{after}"
