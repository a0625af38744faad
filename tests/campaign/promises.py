"""Who has which problem and who must hear what, worked out from what the chats show."""

import re
from collections import Counter, defaultdict

from tests.campaign.record import ANSWER, CASE, STAFF, SURE_MATCH, TAG

FILED = re.compile(r"Filed as #(\d+)")
LINKED = re.compile(r"^P\d+ is #(\d+)")
TRACKED = re.compile(r"An issue is now tracking what you reported: #(\d+)")
MATCHED = re.compile(r"may already be known: #(\d+)")
_OPEN = " “.*” is open"
_JOINED = re.compile(r"You're now following this.*\n#(\d+)")
_FIRM = re.compile(f"{FILED.pattern}|{_JOINED.pattern}{_OPEN}")
_RELATED = re.compile(r"Related issue: #(\d+)")
_OFFERED = re.compile(f"{TRACKED.pattern}{_OPEN}|{_RELATED.pattern}{_OPEN}.*\nI'll tell you here")
_STATUS = re.compile(r"(?m)^#(\d+) “")
_CLOSURE = re.compile(rf"\A\s*(?:#(\d+)|{TRACKED.pattern}) “.*” was closed")


def followed(heard):
    """The issues that someone has filed or joined, and that these messages promise news of."""
    return {number for _, number in _found(_FIRM, heard)}


class Promises:
    """Each set holds pairs of a person and an issue."""

    def __init__(self, heard):
        notices = [each for each in heard if each.kind == "notice"]
        others = [each for each in heard if each.kind != "notice"]
        self.tracked, self.closures = Counter(_found(TRACKED, notices)), Counter(_found(_CLOSURE, notices))
        self.filed, self.firm = set(_found(FILED, heard)), set(_found(_FIRM, heard))
        self.matched = set(_found(MATCHED, heard))
        self.surely_matched = set(_found(SURE_MATCH, heard)) & set(_found(MATCHED.pattern + _OPEN, heard))
        self.made = self.firm | self.surely_matched | set(_found(_OFFERED, heard))
        self.joined = dict(_found(_JOINED, heard))
        self.shown = {*self.tracked, *self.filed, *self.matched, *self.joined.items(), *_found(_RELATED, heard)}
        self.shown |= set(_found(_STATUS, others))
        gave_up = {each.person for each in heard if any("Cancelled. No issue" in text for text in each.texts)}
        self.cancelled = {each for each in self.matched if each[0] in gave_up}

    def lapsed(self, record):
        """Someone who has not filed or joined an issue may turn it down or join another, or its link be corrected."""
        wrong = {(person, ruling.wrong) for ruling in record.rulings for person in ruling.people}
        wrong |= {(person, number) for person, number in self.made if self.joined.get(person, number) != number}
        return {
            each
            for each in self.made - self.firm
            for chosen in [record.chosen.get(each[0], ())]
            if each in wrong or "different" in chosen or ("cancel" in chosen and each in self.matched)
        }


def case_of(heard):
    """Where the model put each person's first message."""
    return dict(reversed(list(_found(CASE, heard))))


def cases(record):
    """The people whom the model has put together, less those who then said that theirs is different.

    A case goes where its first report goes, so one whose first reporter has left it is left out.
    """
    found = defaultdict(set)
    for person, case in case_of(record.heard).items():
        if "different" not in record.chosen.get(person, ()):
            found[case].add(person)
    return {case: people for case, people in found.items() if record.people.get(case) in people}


def rulings_on(record, case):
    return [ruling for ruling in record.rulings if ruling.case == case]


def outcome_of(record, ruling):
    """The issue that a maintainer was told that the problem has, or 0."""
    heard = [each for each in record.heard if each.person == ruling.maintainer]
    numbers = [number for pattern in (LINKED, FILED, _JOINED) for _, number in _found(pattern, heard)]
    return next((number for number in numbers if number != ruling.wrong), 0)


def filers(record):
    """Whose first message each issue was made from. An issue in doubt is among them."""
    tags = {number: TAG.search(body) for number, body in record.bodies.items()}
    return {number: record.people[int(tag[2])] for number, tag in tags.items() if tag and tag[0].endswith("x0")}


def answers_told(record):
    notices = [each for each in record.heard if each.kind == "notice" and each.person != STAFF]
    return Counter((who, word) for each in notices for word in ANSWER.findall(each.texts[0]) for who in each.audience)


def situations(record):
    """How often each thing that concerns problems and watched groups came about."""
    promises, grouped = Promises(record.heard), cases(record)
    asked = {ruling.case for ruling in record.rulings if ruling.word}
    shared = [people for case, people in grouped.items() if len(people) > 1 and case not in asked]
    settled = [(each, outcome_of(record, each)) for each in record.rulings if outcome_of(record, each)]
    told_answers = {word for _, word in answers_told(record)}
    unconfirmed, linked = set(promises.closures) - promises.firm, set(_found(LINKED, record.heard))
    return {
        "problems that the model grouped": len(shared),
        "problems that the model grouped across chats": sum(len(set(map(record.chats.get, one))) > 1 for one in shared),
        "grouped problems that a reporter filed": sum(bool(one & set(filers(record).values())) for one in shared),
        "problems that a maintainer filed": sum((each.maintainer, issue) in promises.filed for each, issue in settled),
        "problems that a maintainer linked": sum(
            (each.maintainer, issue) in linked for each, issue in settled if not each.wrong
        ),
        "problems that a maintainer relinked": sum(bool(each.wrong) for each, _ in settled),
        "people told that an issue tracks their report": promises.tracked.total(),
        "notices that several people shared": sum(len(each.mentions) > 1 for each in record.heard),
        "closures told after such a notice": len(unconfirmed & set(promises.tracked)),
        "closures told after a sure match alone": len(unconfirmed & promises.surely_matched),
        "closures after a cancelled match": len(set(record.declined)),
        "grouped questions answered": sum(
            each.word in told_answers and len(grouped.get(each.case, ())) > 1 for each in record.rulings
        ),
        "askers told an answer": answers_told(record).total(),
        "overheard reports counted": sum(line.person in record.counted for line in record.lines),
        "alerts": sum(each.person == STAFF for each in record.heard),
    }


def _found(pattern, heard):
    """Each person that these messages are for, with each number that the pattern finds. Alerts promise nothing."""
    for each in heard:
        for match in re.finditer(pattern, "\n".join(each.texts)) if each.person != STAFF else ():
            yield from ((person, int(match[match.lastindex])) for person in each.audience)
