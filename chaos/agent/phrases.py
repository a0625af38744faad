"""The set phrases by which the built-in reasoner guesses what a message means. No guess overrules a model."""

import re

_ME_TOO = re.compile(
    r"(?i)\bsame (?:here|problem|issue|thing|error|bug|for me)\b|\b(?:me|for me|here|this|it) (?:too|as well)\b|\+1\b"
    r"|\bditto\b|\bsame as above\b|\b(?:i|i'm|i’m|im|i am|we|we're) also\b|\bhappen(?:s|ing) (?:to|for) me\b"
    r"|[我俺]们?(?:这边?|这里|的)?也(?!想|不知|问)|同样的?(?:问题|情况)|同[问上求]|楼上\+?1?"
)
_WORKS = re.compile(
    r"(?i)(?<!not )(?<!n't )(?<!never )(?<!longer )(?<!stopped )\b(?:works|working|fine) (?:again|now|for me|too)\b"
    r"|\b(?:that|it|this) (?:worked|works|did it|fixed it)\b|\bback to normal\b"
    r"|\b(?:that|it|this) (?:helped|solved it)\b|^\W*(?:solved|fixed|works)(?: it| now)?(?:[,.!]|$)"
    r"|(?:^|(?<=[,.!] ))(?:it|this|that|(?:the )?(?:problem|issue))(?: is|['’]s)? (?:now )?"
    r"(?:solved|fixed|resolved|gone)(?: now)?(?=[,.!]|$)|已经?解决了?(?![了吗么没的])|没问题了"
    r"|现在(?:已经)?(?:可以|能)\w{1,8}了(?![吗么没])"
    r"|(?<![不没])(?:(?:好|正常|可以|能用|解决|搞定|好使|就行)了|管用)"
)
_AGAIN = re.compile(
    r"(?i)(?<!tried )(?<!try )(?<!trying )(?<!thanks )\bagain\b|(?:\b(?:came|come|is)|'s|’s) back\b|\bregress"
    r"|\bstill\b.{0,80}\b(?:updat|upgrad|latest)|\b(?:updated|upgraded|latest)\b.{0,80}\bstill\b"
    r"|又(?!好|能|可以|正常)|复发|(?:升级|更新|最新版).{0,20}(?:还是|仍然|依然|还在|还有)"
)
_RECURS = re.compile(
    r"(?i)\b(?:every|each) time\b|\b(?:for a while|until|comes back)\b|每次|一会|暂时|只[能有]|又(?!好|能|可以|正常)"
)
_STILL = re.compile(r"(?i)\b(?:still|same|too|also)\b|还是|仍然|依然|还在|还有|也|一样")
_FAILED = re.compile(
    r"(?i)(?:n['’]t|\bnot|\bdidnt|\bdoesnt) (?:work|help|fix|solv|chang)\w*|\bno (?:luck|change|difference|good)\b"
    r"|不行|没[啥什]?么?用|不管用|不好使|没有?(?:解决|效果|好|变化)|老样子|^\W*(?:no|nope|不是|不对|没有?|不能)\W*$"
)
_CAUSE = re.compile(
    r"(?i)原来|是|因为|.*(?:了|的问题|的原因)$|(?:it|that) was\b|turn(?:s|ed) out|I (?:had|just|forgot)\b|my \w+ was"
)
_YES = re.compile(
    r"(?i)\W*(?:yes|yep|yeah|it did|可以|行|能|对|是的?|有用|好使)(?:\W+(?:thanks|thank you|谢谢|多谢))?\W*"
)
_CODE = re.compile(
    r"(?i)\b(?:source|in the code|which (?:file|function|class|module)|implemented|(?<!not )defined)\b"
    r"|源码|源代码|代码(?:在|里|中|位置)|哪个(?:文件|函数|类|模块)|哪[里儿]?(?:实现|定义)"
)
_ASKS = re.compile(r"(?:[?？吗没]|\bany (?:news|updates?))\W*$")
# In lower case and inside an English sentence, "windows" may be the product's own.
_SYSTEM = re.compile(
    r"\b(?:(?-i:Windows)|(?:(?<=\bon )|(?<=\bunder )|(?<=[^ -~])|(?<=[^ -~] ))windows|windows(?= ?(?:\d|[^ -~]|$))"
    r"|win(?= ?(?:7|8|10|11)\b)|mac(?: ?os|book)?|os ?x|linux|ubuntu|debian|fedora|centos|wsl2?|android|ios|iphone|ipad"
    r"|docker)(?: ?\d+(?:\.\d+)*)?\b|安卓|鸿蒙|麒麟|统信|群晖",
    re.ASCII | re.IGNORECASE,
)
_NEVER_MIND = re.compile(
    r"(?i)\b(?:never ?mind|nvm|found it|figured it out|sorted|got it)\b|算了|不用了|没事了|找到了|会了|知道了"
)
_FOLLOWING_UP = re.compile(
    r"(?i)\b(?:news|updates?|progress|status|eta|word|yet|fix(?:ed)?|resolved|solved|released?|merged|shipped|one"
    r"|report(?:ed)?|filed|earlier|last|week|ticket|request|thing|bug|issue|problem|same|only|sorry|actually"
    r"|logs?(?! ?[io]n)|upgraded?|updated|latest|version|broken|back|see(?:ing)?|hit(?:ting)?|get(?:ting)?|happen\w*)\b"
    r"|\bbuild\b|[#v]?\d+"
    r"|进展|进度|消息|结果|修复?好?|解决|处理|发布|上线|反馈|提过?|之前|上次|上周|刚才|问题|情况|出现|这样|遇到|碰到|一样|同样|有|没"
    r"|升级到?|更新到?|最新版?|版本|不行|仍然|依然|系统|日志|如下"
)
_BARE_FAILURE = re.compile(
    rf"(?i)\s*(?:(?:but|and|it|that|is|it['’]s|still|did|does|do|但是?|还是|仍然|依然|也)\s*)*"
    rf"(?:{_FAILED.pattern.removeprefix('(?i)')}|broken|fails|crashes|the same|一样|这样)[啊呀了\s]*"
)
_TRIED = re.compile(
    r"(?i)\W*(?:I(?:['’]ve| have)? |我|已经|刚)*(?:tried|reinstalled|restarted|rebooted"
    r"|试[了过]|重装|重启|按你?说的|照着?做)"
)
_QUESTION_WORD = re.compile(r"(?i)^\W*(?:how|where|what|which|why)\b|怎么|怎样|如何|在哪|为什么|请问")
_CRASH = re.compile(r"(?i)crash|panic|segfault|traceback|(?<![a-z])oom(?![a-z])|崩|闪退")
_HOW_TO = re.compile(r"(?i)\bhow (?:do|can|should|to)\b|(?:怎么|怎样|如何|咋)(?!办|回事|整|会|能|可以|还|就)")
_THANKS = re.compile(r"(?i)\W*(?:thanks?|thx|cheers|谢谢|多谢|感谢|辛苦).{0,12}")
_AFTER_SUCCESS = re.compile(r"(?i)(?:\W|now|again|fine|great|perfectly|for me|thanks|[了啦的呢哈]|谢谢)*")
_WANTS_NEWS = re.compile(
    r"(?i)\bany (?:news|updates?|progress|word)\b|\b(?:eta|bump|ping)\b|\bwhen (?:will|is|can)\b|\bstill waiting\b"
    r"|\b(?:fixed|resolved|solved|released)(?: yet)? ?\?"
    r"|进展|进度(?!条)|有消息|(?:什么|啥)时候|还要多久|[怎咋]么?样了|催|(?:修好?|解决)了[吗没]"
)
_RECALLS = re.compile(
    r"(?i)\bI(?:['’]ve| have)? (?:reported|filed|opened)\b|\bmy (?:\w+ )?(?:report|request|issue|ticket)\b"
    r"|上次|上回|[提报]的|(?:提|报|反馈)过|反馈的|的(?:反馈|issue)|单子|工单"
)
_WILL_LOOK = re.compile(
    r"(?i)\b(?:i['’]ll|i will|let me|will) (?:check|look|try|send|get|test|find)\b|\b(?:hold on|one (?:sec|moment))\b"
    r"|稍等|等一?下|等等|(?:我|回头|晚点|明天)也?[去来再先]?(?:[找看试查](?:一?下|[找看试查])(?!了)|发给?你)"
)
# "报错 500" and "Version check fails" open a report of their own, so a field's name is no such opening.
_ADDS = re.compile(
    r"(?i)\W*(?:我?再?补充|更正|忘了说|(?:复现步骤|步骤|期望|预期)(?:结果)?[是:：]"
    r"|(?:i )?forgot to (?:say|mention|add)|(?:more details?|correction|steps(?: to reproduce)?|expected) ?:)"
)
_MAY_CONTINUE = re.compile(
    r"(?i)\W*(?:(?:sorry|actually|also|oh|btw)\W+)*"
    r"(?:(?:it|this|that|only|steps|repro|to reproduce|version|logs?|error)\b"
    r"|只有|只在|它|复现|步骤|版本|日志|报错|1[.)、])"
)
_NARROWS = re.compile(
    r"(?i)\W*(?:(?:sorry|actually|also|oh|btw)\W+)*(?:it|this) "
    r"(?:(?:only |also )?(?:happens|occurs)|only (?:crashes|fails)|(?:crashes|fails) only)\b"
    r"|\W*只[有在].*(?:才|出现|复现)"
)
_STEPS = re.compile(r"(?is)\W*1[.)、] ?\D.*2[.)、]")
_VERSION = re.compile(r"(?i)(?:\bv|\bversion:? ?v?|版本[号是为：: ]*v?|升级到 ?v?)(\d+(?:\.\d+){1,3}[\w-]*)", re.ASCII)
_DOES_NOT_KNOW = re.compile(
    r"(?i)\bI(?: do not| don['’]t| cannot| can['’]t| could not| couldn['’]t) (?:know|find|tell|say|answer)\b"
    r"|\bI(?: am|['’]m) not (?:sure|certain)\b|\bno (?:idea|information)\b"
    r"|我也?还?不太?(?:知道|清楚|确定)|无法(?:回答|确定)|(?:文档|资料|手册)[里中]?没有?(?:提到|找到|说明|写|相关)"
)


def says_never_mind(text: str) -> bool:
    return bool(_NEVER_MIND.search(text[:300]))


def says_it_does_not_know(text: str) -> bool:
    return bool(_DOES_NOT_KNOW.search(text))


def says_me_too(text: str) -> bool:
    return bool(_ME_TOO.search(text[:300]))


def is_only_me_too(text: str) -> bool:
    return says_me_too(text) and not re.search(r"\w", _ME_TOO.sub("", text[:300]))


def without_set_phrases(text: str) -> str:
    """What is left names the message's own subject, if it has one."""
    for phrase in (_ME_TOO, _WORKS, _FAILED, _FOLLOWING_UP):
        text = phrase.sub(" ", text)
    return text


def says_it_works(text: str) -> bool:
    return bool(_WORKS.search(text))


def clauses_of(text: str) -> list[str]:
    return [clause for clause in re.split(r"[,!，。！；;\n]|\.(?: |$)", text[:2000]) if clause.strip()]


def opens_with_success(text: str) -> bool:
    """Whether its first clause says that it works, and nothing else."""
    first = next(iter(clauses_of(text)), "")
    return says_it_works(first) and not re.sub(r"(?i)\b(?:it|ok)\b|已经|现在|这下|\W", "", _WORKS.sub("", first))


def is_thanks(text: str) -> bool:
    return bool(_THANKS.fullmatch(text))


def last_clause(text: str) -> str:
    return next((clause for clause in reversed(clauses_of(text)) if not is_thanks(clause)), "")


def ends_with_success(clause: str) -> bool:
    found = list(_WORKS.finditer(clause))
    return bool(found and _AFTER_SUCCESS.fullmatch(clause[found[-1].end() :]))


def gives_cause(clause: str) -> bool:
    return bool(_CAUSE.match(clause.strip()))


def is_only_yes(text: str) -> bool:
    return bool(_YES.fullmatch(text[:100]))


def says_it_failed(text: str) -> bool:
    return bool(_FAILED.search(text[:1000]))


def has_bare_failure(text: str) -> bool:
    """Whether one of its clauses says that the help failed, and nothing else."""
    return any(map(_BARE_FAILURE.fullmatch, clauses_of(text)))


def opens_with_failure(text: str) -> bool:
    """Whether it starts by saying that the help failed, or with what was tried in vain."""
    return has_bare_failure("".join(clauses_of(text)[:1])) or bool(_TRIED.match(text))


def asks_how_to(text: str) -> bool:
    """Whether its last clause asks how to do something."""
    return bool(_HOW_TO.search(re.split("[?？]", last_clause(text).rstrip("?？ "))[-1]))


def has_question_word(text: str) -> bool:
    return bool(_QUESTION_WORD.search(text))


def wants_news(text: str) -> bool:
    return bool(_WANTS_NEWS.search(text))


def recalls_a_report(text: str) -> bool:
    return bool(_RECALLS.search(text))


def will_look(text: str) -> bool:
    """As in "ok, I'll check tonight". The answer itself is still to come."""
    return bool(_WILL_LOOK.search(last_clause(text)))


def says_it_adds(text: str) -> bool:
    return bool(_ADDS.match(text))


def may_continue_a_report(text: str) -> bool:
    """Too weak a sign to add to a draft, but enough to keep a message private."""
    return says_it_adds(text) or bool(_MAY_CONTINUE.match(text))


def narrows_it_down(text: str) -> bool:
    """As in "it only happens at night"."""
    return bool(_NARROWS.match(text))


def lists_steps(text: str) -> bool:
    return bool(_STEPS.match(text))


def gives_version_or_system(text: str) -> bool:
    stated = (clause for clause in clauses_of(text) if not is_asking(clause))
    return any(re.search(r"\d\.\d", clause) or system_in(clause) for clause in stated)


def version_in(text: str) -> str:
    found = _VERSION.search(text)
    return found[1] if found else ""


def tells_of_a_crash(text: str) -> bool:
    return bool(_CRASH.search(text))


def asks_about_code(text: str) -> bool:
    return bool(_CODE.search(text[:1000]))


def says_it_is_back(text: str) -> bool:
    return bool(_AGAIN.search(text[:1000]))


def says_it_recurs(text: str) -> bool:
    """As in "a restart helps, and then it is back": the problem has a workaround, and is not solved."""
    return bool(_RECURS.search(text[:1000]))


def says_it_persists(text: str) -> bool:
    """Whether a follow-up says that the problem is there. A question does not, and nor does "it works again"."""
    clauses = re.split(r"(?<=[?？!！,，。\n])|(?<=\. )", text[:1000])
    stated = " ".join(clause for clause in clauses if clause[-1:] not in "?？")
    return (says_it_is_back(stated) or bool(_STILL.search(stated))) and not says_it_works(stated)


def is_asking(text: str) -> bool:
    return bool(_ASKS.search(text[-2000:]))


def system_in(text: str) -> str:
    """The first operating system that a text names, with its version, or nothing."""
    found = _SYSTEM.search(text)
    return found[0] if found else ""
