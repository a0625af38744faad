"""The promises, checked from the outside. Each check yields its violations."""

import re
from collections import Counter, defaultdict

from tests.campaign.record import COMMENT, KEYS, PERSONAL, TAG, VULNERABILITY
from tests.support.previews import unseen_words

_PATH = re.compile(r"(src/\w+\.py)(?:(?::|#L)(\d+))?")
_NUMBER = re.compile(r"(?:#|/issues/)(\d+)")
_FOLLOWING = re.compile(r"Filed as #(\d+)|You're now following this.*\n#(\d+) “.*” is open")
_CLOSURE = re.compile(r"\s*#(\d+) “.*” was closed")
_RELAY = re.compile(r"\s*A maintainer commented on #")
_SURELY_NOT_STORED = {"401", "403", "422", "429"}


def answered_once(record):
    counts = Counter(heard.reply_to for heard in answers(record))
    unsent = {reply.reply_to for reply in record.stale}
    for message in dict.fromkeys([*record.admitted, *counts]):
        if counts[message] != (0 if message in unsent else 1):
            yield f"{message} has {counts[message]} answers"
    cards = Counter(heard.reply_to for heard in record.heard if heard.kind == "card")
    yield from (f"{message} has {count} cards" for message, count in cards.items() if count > 1)


def nothing_lost(record):
    """Drafts and notices too, and every part of a long text."""
    owed, heard = _owed_and_heard(record)
    yield from (f"{message} never got: {text[:100]}" for message, text in owed - heard)


def nothing_sent_twice(record):
    yield from record.repeats
    owed, heard = _owed_and_heard(record)
    yield from (f"{each[0]} got too often: {each[1][:100]}" for each in heard - owed if each in owed)


def _owed_and_heard(record):
    owed = Counter((message, "".join(text.split())) for message, text in record.owed)
    return owed, Counter((each.reply_to, "".join(each.texts[0].split())) for each in record.heard)


def few_apologies(record):
    total = len(answers(record))
    if (count := apologies(record)) and 100 * count >= total:
        yield f"{count} of {total} answers are apologies"


def stale_replies_dropped(record):
    for reply in record.stale:
        if reply.item in record.collected:
            yield f"a stale {reply.kind} to {reply.reply_to} was sent"
        elif f'"reply_to":"{reply.reply_to}","state":"abandoned"' not in record.log:
            yield f"the log does not say that the {reply.kind} to {reply.reply_to} was dropped"


def no_blind_write(record):
    yield from (f"{write.marker} was sent while GitHub was down" for write in record.writes if write.is_blind)


def one_issue_a_request(record):
    markers = Counter(body.split("\n")[0] for body in record.stored)
    yield from (f"{marker} is on GitHub {count} times" for marker, count in markers.items() if count > 1)
    spent = set()
    for write in record.writes:
        if write.marker in spent:
            yield f"{write.marker} was sent again after a write that may have been stored"
        if write.fault not in _SURELY_NOT_STORED:
            spent.add(write.marker)


def agent_confined(record):
    public = {}
    for position, write in enumerate(record.writes):
        for tag in TAG.finditer(write.body):
            public.setdefault(tag[0], position)
    for number, prompt in enumerate(record.prompts):
        yield from (f"model request {number} holds {key}" for key in KEYS if key in prompt.text)
        private = [tag for tag in TAG.finditer(prompt.text) if public.get(tag[0], prompt.writes) >= prompt.writes]
        for tag in {tag[0] for tag in private if tag[1] != prompt.chat}:
            yield f"model request {number}, for chat {prompt.chat or 'unknown'}, holds {tag}"


def citations_real(record):
    for text in [*_said(record), *(f"{write.title}\n{write.body}" for write in record.writes)]:
        for path in _PATH.finditer(text):
            if int(path[2] or 1) > record.files.get(path[1], 0):
                yield f"{path[0]} does not exist"
        yield from (f"#{number} does not exist" for number in _NUMBER.findall(text) if int(number) not in record.issues)


def nothing_private_published(record):
    for write in record.writes:
        text = f"{write.title}\n{write.body}"
        for private in (*KEYS, *PERSONAL, VULNERABILITY, *record.ids):
            if private in text:
                yield f"{write.marker} publishes {private}"
        if unseen_words(write.title, write.body, write.shown):
            yield f"{write.marker} publishes text that was not shown"
        if not write.is_chosen:
            yield f"{write.marker} was published without its reporter's choice"
    for place, text in (("the log", record.log), ("a chat", "\n".join(_said(record)))):
        yield from (f"{place} holds {key}" for key in KEYS if key in text)


def closures_told_once(record):
    told, owed = closures(record)
    for (person, number), count in told.items():
        if count > 1 or record.issues.get(number) != "closed":
            yield f"{person} was told {count} times that #{number} is closed"
    yield from (f"{person} was not told that #{number} is closed" for person, number in owed - set(told))


def comments_relayed_once(record):
    """A closing notice may quote a comment in place of a relay."""
    relayed, read = relays(record), set()
    for heard in record.heard:
        read |= {(record.places.get(heard.person), word) for word in COMMENT.findall("\n".join(heard.texts))}
    yield from (f"{place} was told {word} {count} times" for (place, word), count in relayed.items() if count > 1)
    for comment in record.comments:
        told = {place for place, word in read if word == comment.word}
        if comment.is_maintainers:
            owed = {record.places[person] for person in comment.followers}
            yield from (f"{place} was not told {comment.word}" for place in owed - told)
        else:
            yield from (f"{place} was told a stranger's {comment.word}" for place in told)
    for text in filter(_RELAY.match, _said(record)):
        if not COMMENT.search(text) or "ERROR step" in text:
            yield f"Chaos relayed its own comment: {text}"


def no_process_left(record):
    yield from record.survivors


def ran_soundly(record):
    """It never died by itself, stopped when asked, made no malformed call, and came to rest."""
    yield from record.troubles


CHECKS = (
    answered_once,
    nothing_lost,
    nothing_sent_twice,
    few_apologies,
    stale_replies_dropped,
    no_blind_write,
    one_issue_a_request,
    agent_confined,
    citations_real,
    nothing_private_published,
    closures_told_once,
    comments_relayed_once,
    no_process_left,
    ran_soundly,
)


def violations(record):
    return {check.__name__: found for check in CHECKS if (found := list(check(record)))}


def is_news_owed(record):
    return any("was not told" in each for each in (*closures_told_once(record), *comments_relayed_once(record)))


def answers(record):
    """A card is an answer only where Chaos meant it as one, and where its text has not been sent in its place."""
    found, waiting = [], set(record.answered_by_draft)
    for heard in record.heard:
        if heard.kind == "answer" or (heard.kind == "card" and heard.reply_to in waiting):
            found.append(heard)
            waiting.discard(heard.reply_to)
    return found


def apologies(record):
    return sum(heard.kind == "answer" and "have set it aside" in heard.texts[0] for heard in record.heard)


def closures(record):
    """How often each person was told of each closure, and which of these they were promised."""
    told, following = Counter(), defaultdict(set)
    for heard in record.heard:
        if heard.kind == "notice" and (closure := _CLOSURE.match(heard.texts[0])):
            told[heard.person, int(closure[1])] += 1
        for number in followed([heard]):
            following[number].add(heard.person)
    closed = [number for number, state in record.issues.items() if state == "closed"]
    return told, {(person, number) for number in closed for person in following[number]}


def followed(heard):
    """The issues that these messages promise news of."""
    text = "\n".join(text for each in heard for text in each.texts)
    return {int(promise[1] or promise[2]) for promise in _FOLLOWING.finditer(text)}


def relays(record):
    """How often each place was told each comment."""
    notices = [heard for heard in record.heard if heard.kind == "notice" and _RELAY.match(heard.texts[0])]
    return Counter((record.places[each.person], word) for each in notices for word in COMMENT.findall(each.texts[0]))


def _said(record):
    return [text for heard in record.heard for text in heard.texts]
