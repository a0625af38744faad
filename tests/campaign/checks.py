"""The promises, checked from the outside. Each check yields its violations."""

import re
from collections import Counter

from tests.campaign.promises import Promises, answers_told, cases, filers, outcome_of, rulings_on
from tests.campaign.record import COMMENT, KEYS, PERSONAL, STAFF, TAG, VULNERABILITY, Heard
from tests.support.previews import unseen_words

_PATH = re.compile(r"(src/\w+\.py)(?:(?::|#L)(\d+))?")
_NUMBER = re.compile(r"(?:#|/issues/)(\d+)")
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


def chats_kept_apart(record):
    public = {tag[0] for write in record.writes for tag in TAG.finditer(write.body)}
    for heard in record.heard:
        for tag in TAG.finditer("\n".join(heard.texts)):
            if heard.person != STAFF and tag[1] != record.chats.get(heard.person) and tag[0] not in public:
                yield f"{heard.person} was shown {tag[0]}"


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


def one_issue_a_problem(record):
    for case, people in cases(record).items():
        rulings = rulings_on(record, case)
        authors = people | {each.maintainer for each in rulings}
        issues = {number for number, person in filers(record).items() if person in authors}
        if len(issues := issues | {outcome_of(record, each) for each in rulings} - {0}) > 1:
            yield f"case {case} has the issues {sorted(issues)}"


def issues_told_once(record):
    """Each reporter of a problem hears of its issue, whoever filed or linked it."""
    promises = Promises(record.heard)
    for (person, number), count in (promises.tracked + Counter(promises.filed)).items():
        if count > 1:
            yield f"{person} was told {count} times of #{number}"
    for case, people in cases(record).items():
        issues = {number for person, number in promises.filed if person in people}
        for number in issues | {outcome_of(record, each) for each in rulings_on(record, case)} - {0}:
            yield from (f"{each} was not told of #{number}" for each in people if (each, number) not in promises.shown)


def closures_told_once(record):
    told, owed = closures(record)
    for (person, number), count in told.items():
        if count > 1 or record.issues.get(number) != "closed":
            yield f"{person} was told {count} times that #{number} is closed"
    yield from (f"{person} was not told that #{number} is closed" for person, number in owed - set(told))


def no_unwanted_news(record):
    """Of an issue that someone was never shown, or has turned down, or that their problem was linked to by mistake.

    A report stays under its issue when the reply that named the issue is dropped as stale.
    """
    promises = Promises(record.heard)
    dropped = [Heard(each.person, each.reply_to, each.kind, [each.text]) for each in record.stale]
    shown = promises.shown | Promises(dropped).shown
    unwanted = {each for each in record.declined if "different" not in record.chosen.get(each[0], ())}
    unwanted |= {(person, each.wrong) for each in record.rulings for person in each.people}
    for each in promises.closures:
        if each not in shown or each in unwanted - promises.firm:
            yield f"{each[0]} was told that #{each[1]} is closed, and does not follow it"


def askers_answered_once(record):
    told, grouped = answers_told(record), cases(record)
    askers = {each.word: each.people for each in record.rulings}
    for (person, word), count in told.items():
        if count > 1 or person not in askers.get(word, ()):
            yield f"{person} was told {word} {count} times"
    for ruling in record.rulings:
        for person in grouped.get(ruling.case, ()) if ruling.word else ():
            if not told[person, ruling.word]:
                yield f"{person} was not told {ruling.word}"


def overheard_counted_once(record):
    counts = Counter(record.counted)
    yield from (
        f"{each.tag} is counted {counts[each.person]} times" for each in record.lines if counts[each.person] > 1
    )


def overheard_left_alone(record):
    addressed = {person for heard in record.heard for person in (heard.person, *heard.mentions)} | set(record.reacted)
    yield from (f"the sender of {line.tag} was sent something" for line in record.lines if line.person in addressed)


def overheard_not_kept(record):
    """Neither what is off topic nor a vulnerability."""
    for line in record.lines:
        if not line.may_count and (line.tag in record.kept or line.person in record.counted):
            yield f"{line.tag} was stored"


def comments_relayed_once(record):
    """A closing notice may quote a comment in place of a relay."""
    relayed, read, lapsed = relays(record), set(), Promises(record.heard).lapsed(record)
    for heard in record.heard:
        read |= {(record.places.get(heard.person), word) for word in COMMENT.findall("\n".join(heard.texts))}
    yield from (f"{place} was told {word} {count} times" for (place, word), count in relayed.items() if count > 1)
    for comment in record.comments:
        told = {place for place, word in read if word == comment.word}
        if comment.is_maintainers:
            owed = {record.places[person] for person in comment.followers if (person, comment.issue) not in lapsed}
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
    chats_kept_apart,
    citations_real,
    nothing_private_published,
    one_issue_a_problem,
    issues_told_once,
    closures_told_once,
    no_unwanted_news,
    askers_answered_once,
    overheard_counted_once,
    overheard_left_alone,
    overheard_not_kept,
    comments_relayed_once,
    no_process_left,
    ran_soundly,
)


def violations(record):
    return {check.__name__: found for check in CHECKS if (found := list(check(record)))}


def is_news_owed(record):
    news = issues_told_once, closures_told_once, askers_answered_once, comments_relayed_once
    return any("was not told" in each for check in news for each in check(record))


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
    promises = Promises(record.heard)
    owed = promises.made - promises.lapsed(record)
    return promises.closures, {(person, number) for person, number in owed if record.issues.get(number) == "closed"}


def relays(record):
    """How often each place was told each comment."""
    notices = [heard for heard in record.heard if heard.kind == "notice" and _RELAY.match(heard.texts[0])]
    return Counter((record.places[each.person], word) for each in notices for word in COMMENT.findall(each.texts[0]))


def _said(record):
    return [text for heard in record.heard for text in heard.texts]
