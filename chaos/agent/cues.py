"""What people say when they report, ask, wish, follow up or chat.

A cue is one meaning, with a weight and a pattern for each language. Patterns see lower-case text with half-width
punctuation, single spaces and no apostrophes. English ones match whole words. They are compiled on first use.
"""

HINT, FAIR, STRONG, DECISIVE = 1.0, 2.0, 3.0, 5.0

# Weight, English, Chinese.
Cue = tuple[float, str, str]

BUG: tuple[Cue, ...] = (
    # It dies or stalls.
    (STRONG, r"crash\w*|segfault\w*|segmentation fault|panic\w*|hangs?|hanging|freez\w+|frozen?|stuck|deadlock\w*"
     r"|unresponsive|not responding|(infinite|endless) loop|(blank|white|black) (screen|page)|aborts?|aborted",
     "崩|闪退|卡死|卡住|卡在|死机|假死|宕机|挂了|挂掉|炸了|白屏|黑屏|蓝屏|死循环|死锁|转圈|[没无未]响应|[没无]反应"),
    # It says that something went wrong.
    (FAIR, r"\w*errors?|\w*exceptions?|throws?|traceback|(returns?|gets?|got|getting|http|status) (a )?[45]\d\d",
     r"报错|出错|错误|异常|(报|返回|提示|显示|出现|一直) ?[45]\d\d"),
    (STRONG, r"fail(s|ed|ing|ure|ures)?|broken?|breaks|regression|timed out|times out", "失败|失效|失灵|坏了|超时了"),
    (FAIR, r"bugs?|buggy|glitch\w*", "故障|缺陷|有问题|出问题|毛病"),
    # It does not do its job.
    (STRONG, r"(not|doesnt|dont|didnt|isnt|wont|never|stopped|stops) (\w+ )?(work|load|start|open|show|respond|launch"
     r"|render|updat|sav|connect|appear|display|fir|trigger|compil|build|sync|appl|respect)\w*|no longer|anymore"
     r"|nothing happens|no effect|does nothing",
     "[不没未](生效|起作用|工作|显示|更新|刷新|同步)"
     "|[用打连登进装开跑起动发收看找搜点关删存载传出录播动接]不[了开上去到出动掉起进见]|无效|不可用|不能用|不好使"),
    (FAIR, r"cant|cannot|can not|couldnt|could not|unable|doesnt|does not|isnt|is not|are not|wont|not found",
     "无法|(?<!能)不能|没法|不行|不了(?!解)|不通|未能"),
    # The result is wrong.
    (STRONG, r"wrong\w*|incorrect\w*|unexpected\w*|inconsisten\w+|corrupt\w*|garbled|mismatch\w*|misaligned|flicker\w*"
     r"|disappear\w*|vanish\w*|leak\w*|not (\w+ )?(correctly|properly|as expected)|false positives?",
     "乱码|错位|错乱|不对|不正确|不正常|不一致|不准|不符|不匹配|不全|不完整|有误|丢失|丢了|消失|不见了|没了"
     "|泄[漏露]|闪烁|误[判报删]"),
    (HINT, r"missing|invalid|ignored?|ignores|lost|empty|duplicated?|twice|undefined|null|nan|overlap\w*|overflow\w*"
     r"|truncated|cut off|warnings?|denied|refused|timeout|disconnect\w*|problems?|issues?",
     "缺失|缺少|重置|为空|空白|重复|重叠|遮挡|溢出|截断|中断|断开|断连|掉线|超时|拒绝|冲突|不存在|(?<!没)问题"),
    (FAIR, r"slow\w*|lag|laggy|sluggish|takes forever|high (cpu|memory)|out of memory|oom",
     "(内存|显存|cpu).{0,6}([高满涨]|[吃占])|卡顿|[很太好特别巨超][卡慢]|变[卡慢]|占用.{0,3}高|飙|爆"),
    # Surprise, and things that happen unbidden.
    (FAIR, r"weird\w*|strange\w*|odd|by itself|on its own|for no reason|(is it|its not) just me|anyone else"
     r"|supposed to",
     "奇怪|诡异|莫名|居然|竟然|明明|怎么回事|咋回事|什么情况|啥情况|正常[吗么]|不停|反复|自己就"
     "|(怎么|咋)(又|没|不|老|总)"),
    # An account of what happened: I did this, but it did that.
    (HINT / 2, r"when|whenever|after|but|instead|even (though|if)|always|not|never",
     "的时候|时[, ]|之后|后[, ]|但|结果|还是|被|[也就都还]会|会[把出被]|出现|(?<!有)没|不会"),
    # The circumstances of a fault.
    (HINT, r"(after|since) (\w+ ){0,2}(updat|upgrad)\w+|suddenly|keeps|every time|randomly|sometimes|used to|causes?",
     "(更新|升级).{0,10}后|突然|一直|总是|老是|每次|偶尔|偶发|经常|频繁|导致|复现|却|仍然?"),
)  # fmt: skip

FEATURE: tuple[Cue, ...] = (
    # A wish.
    (DECISIVE, r"(would|d|itd|will) be (\w+ )?(nice|great|good|cool|helpful|useful|handy|awesome|better|convenient)"
     r"|would love|id love|i wish|nice to have|feature requests?|please (add|support|allow|make|provide|consider)"
     r"|(can|could|would) (you|we)( guys| please)? (add|support|make|have|get|allow|provide|implement|consider)"
     r"|any (plans?|chance)|plans? to (add|support)",
     "希望|(?<!什么)建议|要是.{0,30}就好|就更?好了|许愿|求(加|支持|个)|(有没有|是否有?|有无|有)(计划|考虑|打算)"
     "|什么时候能?支持"
     "|(能不能|能否|可否|可不可以|是否可以|是否能|可以|能|请|麻烦|考虑)(考虑|再|给.{0,10})?"
     "(加(?![载入群])|增加|添加|新增|支持|出个|出一|做个|做一|提供|适配|搞个)"),
    (FAIR, r"would like|id like|suggest\w*|propos\w+|enhancement|consider|should (be able|have|support|allow|offer)"
     r"|there should|how about|rfc|we (should|could|need)|needs? an? (\w+ )?way",
     "需求|期望|期待|提议|想要|最好|请求(增|添|支)|能不能|能否|可否|考虑一?下|[给来整出做弄搞]一?个.{0,20}[呗吧]"),
    # Something that is not there.
    (FAIR, r"no (way|option|setting) to|(doesnt|does not|not) (yet )?support\w*|lacks?",
     "没有?(地方|办法|入口)|没有.{0,10}(功能|选项|开关)|不支持|只能|太麻烦|不方便"),
    # Something to add, named as a task.
    (STRONG, r"^(add(s|ed|ing)?|allow|supports?|implement|provide|enable|expose|introduce|make|let|offer|include"
     r"|extend|improve|use|remove|drop|replace|rename|move|split|show|warn|upgrade|optimi[sz]e|better)"
     r"|support for|ability to|(option|setting|flag|api|button) (to|for)",
     "新增|增加|添加.{0,20}(功能|支持|选项)|加个|加一个|加上|加入"
     "|^(添加|支持|允许|提供|实现|引入|适配|集成|开放|兼容)(?!.{0,40}[吗么?])"),
    (HINT, r"add|adding|support|allow|features?|configurable|customi[sz]\w+|custom|optional|new",
     "支持|功能|自定义|可配置|可选|选项|开关|批量|一键|单独|分别|指定|更多|多个|^自动"),
    (FAIR, r"improve\w*|better|easier|simplify|refactor\w*|deprecate",
     "优化|改进|改善|增强|完善|重构|简化|改成|改为|方便"),
)  # fmt: skip

QUESTION: tuple[Cue, ...] = (
    # How, where, what.
    (DECISIVE, r"how (do|can|should|would|does|could|to)|where (is|are|do|can|does|to|should)|difference between"
     r"|(best|right|correct|recommended|proper) (way|practice)",
     "(怎么|咋)(?!回事|又|还|没|不|老|总|一直|突然|办|样了|了)|如何|怎样|在哪|哪里|哪儿|去哪|什么意思|啥意思|区别"),
    (STRONG, r"what (is|are|does|do|should)|whats|^which|how (many|much|long|often)|^(can|do|should|must) (i|we)"
     r"|^(does|is|are) \w+|is there|is it possible|anyone knows?|wondering",
     "是什么|是啥|什么是|哪个|哪些|多少|多久|多大|是否|有没有|是不是|支不支持|要不要|有什么|有啥"),
    (FAIR, r"questions?|help|confused|not sure|understand|clarif\w+|explain|tutorial|guidance|advice|new to"
     r"|beginner|newbie",
     "请问|请教|求助|求教|咨询|疑问|问一?下|想问|想知道|教程|不懂|不会用|新手|小白"),
    (HINT, r"why|i (want|need|am trying) to|im trying to|docs|documentation|examples?|usage",
     "为什么|为啥|为何|怎么办|文档|关于"),
)  # fmt: skip

FOLLOW_UP: tuple[Cue, ...] = (
    # Asking after progress.
    (DECISIVE, r"any (news|updates?|progress|eta|word)|(status|progress|eta) (of|on|for) (the|my|that|this|issue|#?\d+)"
     r"|(is|was|has) (\S+ ){1,5}(fixed|resolved|merged|released|solved)|(fixed|resolved) yet|following up|^bump|^ping"
     r"|when (will|is|can) (\S+ ){1,5}(fix|releas|merg|ship|land)\w*",
     "进展|有消息|进度(怎|如何|咋)|(怎么|咋)样了|(修|修复|解决|处理|合并|上线|改)好?了[吗没么嘛]|修好没"
     "|(什么时候|啥时候?|何时|多久)能?(修|解决|好|处理)"
     "|催一?[下催]|有人(在?看|处理|跟)|有结果"),
    # Pointing back at an earlier report.
    (DECISIVE, r"i (reported|filed|raised|submitted)|my (earlier|previous|last) (report|issue|request|ticket)",
     "(之前|上次|上回|昨天|前天|上周|前几天|刚才|早上)我?(提|反馈|报(?!错)|说|问)|我(提|反馈|报)过?的"
     "|(刚才|之前|上次|上面)的?那"),
    # Joining one.
    (DECISIVE, r"same (here|issue|problem|error|thing|for me)|me too"
     r"|(im|i am|i) also (seeing|having|getting|see|have|get)"
     r"|happen(s|ing) (to|for) me",
     "我也(是|一样|遇到|碰到|有这|这样|出现)|我这边?也|同样的?(问题|情况)|同问|俺也一样"),
    (FAIR, r"still (broken|not|fails|failing|happen\w*|crash\w*|the same|doesnt|cant)|works now|that (worked|fixed it)",
     "还是(不行|一样|这样|不能|没|报|会)|还没(修|好|解决)|(可以|好|解决)了$"),
)  # fmt: skip

# Follow-ups only when there is an earlier turn to follow.
CONTINUATION: tuple[Cue, ...] = (
    (DECISIVE, r"still|(i )?tried (that|it|this)|(didnt|did not) help|no luck|(that|it) (didnt|did not) work"
     r"|heres? (is |are )?(the|my|a)|forgot to|i meant?|as i said|attached|it (only|also) happens",
     "^还是|仍然|依然|依旧|试[过了]|也不行|没用|补充|忘了说|我是说|我的意思|(这是|附上).{0,4}(日志|截图)"
     "|(日志|截图)如下|刚才|上面"),
    (FAIR, r"^(yes|yeah|yep|no|nope|and|but|so|then|it|that)|again|version|v?\d+\.\d+|windows|macos|mac|linux"
     r"|ubuntu|android|ios",
     "还是|^(是的?|对的?|不是|没有|那|但|然后)|版本|系统是|用的是|安卓"),
)  # fmt: skip

# A change of subject, which cancels the cues above.
NEW_TOPIC: tuple[Cue, ...] = (
    (STRONG, r"(another|different|separate|new|second) (bug|issue|problem|question|thing|request)|unrelated"
     r"|by the way|btw",
     "另外|另一个|还有一?个|新的?问题|顺便|再[问提报]一?个"),
)  # fmt: skip

CHATTER: tuple[Cue, ...] = (
    (FAIR, r"hi|hello|hey|good (morning|afternoon|evening|night)|morning|bye|see you|happy (new year|friday|holidays)",
     "[你您]好|大家好|早上好|早安|^早|[中下]午好|晚上好|晚安|在[吗么嘛]|拜拜|再见|快乐"),
    (FAIR, r"thank(s| you)?( so much)?( for (the|your) help)?|thx|ty|cheers|ok|okay|got it"
     r"|lol|lmao|(ha){2,}|never ?mind",
     "谢|辛苦|收到|好的|明白|哈哈|嘿嘿|笑死|没事了"),
    (FAIR, r"awesome|amazing|(great|good|nice) (job|work|bot)|well done|love (it|this|you)|you rock",
     "厉害|牛[啊逼哇批]|[太真好]棒|不错|[真很]好用|点赞|666|yyds|给力"),
    (2 * DECISIVE, r"how are you|who are you|are you (a |an )?(bot|human|real|there|ai)|whats up|tell me a joke",
     "你是谁|你叫什么|你是(机器人|真人)|讲个笑话|吃了[吗没]|吃饭了|吃[啥什]"),
    (FAIR, r"lunch|dinner|coffee|beers?|weekend|weather|meetup|party|vacation",
     "天气|周末|下班|放假|摸鱼|吃饭|聚餐|奶茶|红包"),
)  # fmt: skip

# Words that say nothing of a product, and so may stand around small talk.
SMALL_WORDS = (
    r"\b(a|the|i|you|we|it|its|this|that|is|was|are|so|very|really|much|lot|for|to|and|all|everyone|guys|have|today)\b"
    "|大家|大佬|各位|今天|这个|[我你您们这那的了啊呀啦哈吧哦真很太好也都是]"
)

# The traditional characters that the cues need, each followed by its simplified form.
TRADITIONAL = (
    "錯错誤误敗败無无沒没問问題题請请麼么嗎吗為为樣样開开關关啟启動动連连線线閃闪潰溃當当機机異异報报顯显亂乱碼码"
    "遺遗丟丢議议夠够個个優优選选項项義义許许裡里區区別别進进復复還还謝谢時时會会應应載载錄录後后級级決决訊讯"
)

# What people put in brackets, or before a colon, at the start of a title.
TAGS = {
    "bug": r"\b(bug|crash|defect|regression|fix)\b|缺陷|故障|报错",
    "feature": r"\b(feat|feature|enhancement|proposal|suggestion|idea|rfc)\b|功能|建议|需求|优化",
    "question": r"\b(question|help|how|q)\b|^support$|提问|求助|咨询|疑问|请教",
}

# Headings of the usual issue forms. The reporter chose the form, which says more than its stock words do.
FORMS = {
    "bug": r"to reproduce|repro(duction)? steps|(expected|actual|current) (behaviou?r|results?)|describe the bug"
    r"|bug (report|description)|复现步骤|重现步骤|(预期|期望|实际)(行为|结果)",
    "feature": r"feature request|describe the (feature|solution)|alternatives|motivation|use case|proposed solution"
    r"|功能描述|需求描述|使用场景",
    "question": r"your question|^question\b",
}
