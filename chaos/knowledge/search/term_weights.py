"""Which words say what a text is about.

A large corpus shows this by itself, through how rare a word is. A corpus of three entries cannot.
"""

import math
import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache

from chaos.knowledge.search.terms import terms

_ENGLISH_FILLER = """
    a about after again all also am an and any anybody anyone are as at be because been before being but by can could
    did do does for from guys had has have hello help here hey hi how i if in into is it its just know me my of ok on or
    our please pls possible should so some someone tell than thank thanks that the their them then there these they this
    those to us very want was way we were what when where whether which while who why will with would you your
    d ll m re s t ve"""
_CHINESE_FILLER = re.compile(
    "[请想][问教]一?下?|问一?下|一下|一个|麻烦|谢谢|多谢|你好|您好|大佬们?好?|各位|大家好?|有人|有没有"
    "|有谁|知道|告诉|帮忙|帮我|求助|怎么样|怎么办|怎么回事|怎么|怎样|如何|咋办|咋整|咋回事|为什么|为啥"
    "|什么|哪里|哪儿|哪个|哪些|多少|是不是|能不能|可不可以|是否|能否|可以|应该|需要|想要|这个|那个|这样"
    "|这里|时候|我们|你们|然后|但是|还是|就是|而且|或者|因为|所以|如果|已经|现在|到底|办法"
    "|[的了吗呢啊吧呀哈嘛哦啦哇呗么我你您它咋啥哪是在把被就都也还又很太和与这那]"
)
_GENERIC = """
    add always another app application bug cannot change configure default different doesn don error fail failure find
    fix get go issue make need never new no not now other problem run see set show still support time today try unable
    use user using won work wrong yesterday
    修改 更改 换 设置 配置 使用 支持 问题 错误 报错 失败 无法 不 没有 能 会 要 想 该 出现 提示 显示 功能
    软件 程序 默认 添加 一直 总是 老 时 后 中 里 上 个 给 到 去 来 弄 搞 做 说 看 才 好 得 着 成 为 别 刚
    其他 今天 昨天 请"""
_GENERIC_WEIGHT = 0.25
_TITLE_WEIGHT = 1.5
# People say what matters first and paste their logs last. After this many terms a new one counts for 70%.
_OPENING_TERMS = 30


def topic_terms(text: str) -> list[str]:
    """The terms of a text without greetings, question words and grammar."""
    filler = _listed(_ENGLISH_FILLER)
    return [term for term in terms(text, _CHINESE_FILLER) if term not in filler]


def key_words(text: str) -> set[str]:
    """Its words and Chinese characters, without generic ones such as "change"."""
    return {term for term in topic_terms(text) if term.isascii() or len(term) == 1} - _listed(_GENERIC)


def prominence(title: list[str], body: list[str]) -> dict[str, float]:
    """How much a text stresses each of its terms. The title's terms come first."""
    weights = dict.fromkeys(title, _TITLE_WEIGHT)
    for place, (term, count) in enumerate(Counter(body).items()):
        weights[term] = weights.get(term, 0.0) + math.log1p(count) / math.sqrt(1 + place / _OPENING_TERMS)
    return weights


@lru_cache(maxsize=65536)
def substance(term: str) -> float:
    """How much a term says, in English words. "Change the port" and "change the password" have little in common."""
    generic = _listed(_GENERIC)
    if term.isascii() or unicodedata.east_asian_width(term[0]) != "W":
        return _GENERIC_WEIGHT if term in generic else 1.0
    # A Chinese word is about two characters, their pair, and a pair with the next word.
    weight = 0.2 * sum(_GENERIC_WEIGHT if character in generic else 1.0 for character in term)
    # A pair that holds a particle is more often two words' meeting place than a word.
    return weight * _GENERIC_WEIGHT if _CHINESE_FILLER.search(term) and len(term) == 2 else weight


def share_found(text: str, other: str) -> float:
    """How much of what a text says is also said by another, from 0 to 1."""
    said, known = set(topic_terms(text)), set(topic_terms(other[:20_000]))
    return sum(map(substance, said & known)) / sum(map(substance, said)) if said else 0.0


def likeness(text: str, other: str) -> float:
    """How much of the shorter of two short reports the other repeats, from 0 to 1."""
    one, two = term_set(text), term_set(other)
    shared = sum(map(substance, one & two))
    return shared / min(sum(map(substance, one)), sum(map(substance, two))) if shared > 0.75 else 0.0


def word_cosine(text: str, other: str) -> float:
    """As `likeness`, but both texts must repeat each other: a short one is not like every long one that holds it."""
    sizes = sorted(sum(map(substance, term_set(each))) for each in (text, other))
    return likeness(text, other) * math.sqrt(sizes[0] / sizes[1]) if sizes[0] else 0.0


@lru_cache(maxsize=4096)
def term_set(text: str) -> frozenset[str]:
    return frozenset(topic_terms(text))


@cache
def _listed(words: str) -> frozenset[str]:
    return frozenset(terms(words))
