"""Segments as NapCat, LLOneBot and Lagrange give them, with what is to be read of each. Every value is invented."""

import json

from tests.support.standins.chats import segment


def ark(app, **meta):
    return segment("json", data=json.dumps({"app": app, "prompt": "[分享]", "meta": meta}))


def xml(attributes, item):
    head = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>"
    return segment("xml", data=f"{head}<msg {attributes}><item>{item}</item></msg>")


LINK = "https://forum.example/1?a=1&b=2"
SHARED = f"同步失败\n证书已过期\n{LINK}"
PAGE = {"title": "同步失败", "desc": "证书已过期"}
SHARER = {"host": {"uin": 2837465910, "nick": "王小明"}}
XML_PAGE = "<title>同步失败</title><summary>证书已过期</summary>"

CARDS = {
    "page": (ark("com.tencent.tuwen.lua", news={**PAGE, "jumpUrl": LINK}), SHARED),
    "mini program": (
        ark("com.tencent.miniapp_01", detail_1={**PAGE, **SHARER, "url": "m.q.qq.com/a/s/1", "qqdocurl": LINK}),
        SHARED,
    ),
    "mini program with no page": (
        ark("com.tencent.miniapp_01", detail_1={"title": "同步失败", "desc": None, "url": "m.q.qq.com/a/s/1"}),
        "同步失败\nm.q.qq.com/a/s/1",
    ),
    "xml": (xml(f'serviceID="1" url="{LINK.replace("&", "&amp;")}"', XML_PAGE), SHARED),
    "share": (segment("share", url=LINK, title="同步失败", content="证书已过期"), SHARED),
}

_GIF = "base64://R0lGODlhAQABAAAAACw="
GESTURES = {
    "NapCat's shop sticker": segment("image", file=_GIF, summary="[比心]", emoji_id="ab12", emoji_package_id=231),
    "NapCat's saved sticker": segment("image", file=_GIF, summary="[动画表情]", sub_type=1),
    "a saved sticker of the others": segment("image", file=_GIF, subType=1),
    "a saved sticker in a CQ string": segment("image", file=_GIF, subType="1"),
    "mface": segment("mface", url=_GIF, summary="[比心]", emoji_id="ab12"),
    "face": segment("face", id="14"),
    "shake": {"type": "shake"},
}

_PERSON = {"nickname": "王小明", "contact": "账号：2837465910", "jumpUrl": "mqqapi://card/show_pslcard?uin=2837465910"}
UNREAD = {
    "voice": (segment("record", file="a.amr"), "voice"),
    "video": (segment("video", file="a.mp4", url="http://127.0.0.1:1/a.mp4"), "video"),
    **{
        name: (part, "unsupported")
        for name, part in {
            "flashtransfer": segment("flashtransfer", fileSetId="s1"),
            "flash_file": segment("flash_file", title="logs", file_set_id="s1"),
            "onlinefile": segment("onlinefile", fileName="app.log", fileSize="5000", isDir=False),
            "a future type": segment("hologram", text="王小明"),
            "contact": segment("contact", type="qq", id="2837465910"),
            "contact card": ark("com.tencent.contact.lua", contact=_PERSON),
            "contact card with a page": ark("com.tencent.cardshare", contact={"title": "王小明", "jumpUrl": LINK}),
            "xml contact": xml(f'serviceID="14" url="{LINK[:21]}"', "<title>王小明</title>"),
            "map": ark("com.tencent.map", **{"Location.Search": {"name": "王小明的家", "address": "人民路 1 号"}}),
            "location": segment("location", lat="1", lon="2", title="王小明的家", content="人民路 1 号"),
            "broken json": segment("json", data='{"meta": '),
            "json of another shape": segment("json", data='{"meta": {"news": []}}'),
            "deep json": segment("json", data="[" * 20_000),
            "broken xml": segment("xml", data="<msg"),
            "xml with entities": segment("xml", data=f'<!DOCTYPE m [<!ENTITY a "b">]><msg url="{LINK[:21]}"/>'),
            "no object": 7,
            "null": None,
            "no type": {"data": {"text": "a"}},
            "a type that is no text": {"type": ["text"], "data": {}},
            "data that is no object": {"type": "text", "data": "a"},
        }.items()
    },
}
