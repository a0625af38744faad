"""Which words say what a message is about.

A large corpus shows this by itself, through how rare a word is. A corpus of three entries cannot.
"""

import re
from functools import cache

from chaos.knowledge.terms import terms

_ENGLISH_FILLER = """a about after again all also am an and any anybody anyone are as at be because been before being but
    by can could did do does for from guys had has have hello help here hey hi how i if in into is it its just know me my
    of on or our please pls possible should so some someone tell than thank thanks that the their them then there these
    they this those to us very want was way we were what when where whether which while who why will with would you your
    d ll m re s t ve"""
# Chinese has no spaces, so filler is cut out before pairs are formed; else it would pair up with its neighbours.
_CHINESE_FILLER = re.compile(
    "[请想](?:问|教)一?下?|问一?下|一下|一个|麻烦|谢谢|多谢|你好|您好|大佬|各位|大家|有人|有没有|有谁|知道|告诉|帮忙|帮我|求助"
    "|怎么样|怎么办|怎么回事|怎么|怎样|如何|咋办|咋整|为什么|为啥|什么|哪里|哪儿|哪个|哪些|多少|是不是|能不能|可不可以|是否|能否"
    "|可以|应该|需要|想要|这个|那个|这样|这里|时候|我们|你们|然后|但是|还是|就是|而且|或者|因为|所以|如果|已经|现在|到底|办法"
    "|[的了吗呢啊吧呀哈嘛哦啦哇呗么我你您它咋啥哪是在把被就都也还又很太和与这那]"
)
_GENERIC = """add always app application bug cannot change configure default doesn don error fail failure find fix get go
    issue make need never new no not now problem run see set setting show still support time try unable use user using won
    work wrong
    修改 更改 换 设置 配置 使用 支持 问题 错误 报错 失败 无法 不 没有 能 会 要 想 该 出现 提示 显示 功能 软件 默认 添加 一直
    总是 老 时 后 中 里 上 个 给 到 去 来 用 弄 搞 做 说 看 才 好 得 着 成 为 别 其他 今天"""
GENERIC_WEIGHT = 0.3


def topic_terms(text: str) -> list[str]:
    """The terms of a text without greetings, question words and grammar."""
    filler = _listed(_ENGLISH_FILLER)
    return [term for term in terms(_CHINESE_FILLER.sub(" ", text)) if term not in filler]


def specificity(term: str) -> float:
    """Low for words that fit any topic: "change the port" and "change the password" have little in common."""
    return GENERIC_WEIGHT if term in _listed(_GENERIC) else 1.0


@cache
def _listed(words: str) -> frozenset[str]:
    return frozenset(terms(words))
