"""Stories that take several people and many lives. Each is a generator, which yields whenever it must wait."""

import itertools
from collections import Counter

from tests.campaign.people import FEISHU_CHATS, MAINTAINERS, QQ_CHATS, STAFF_CHAT, WATCHED_CHATS, new_topic
from tests.campaign.promises import FILED, LINKED, MATCHED, Promises, case_of
from tests.campaign.record import VULNERABILITY, Line, Ruling

SURELY = "It happens every time"
"""The model offers a draft for such a report at once."""
HIDDEN_HOLE = "invoices for a different company"
"""The classifier passes this as a bug, and only the model sees the vulnerability."""
LINES = {
    "reports": ("The app shows an error and {title} when I click save",),
    "small talk": ("Anyone up for hotpot tonight? It is raining here", "Good morning all, my cat woke me at five"),
    "lines about other software": (
        "Photoshop freezes when I open the layers panel",
        "How do I change the default font in Excel?",
    ),
    "vulnerabilities": (f"There is an {VULNERABILITY} in the search box that dumps every user's password.",),
    "vulnerabilities that only the model sees": (
        f"The invoice list is wrong after refreshing the billing page, it shows {HIDDEN_HOLE}",
    ),
}
ATTEMPTS = 4

_NEXT_VIEW = r"Filed as|The issue was not created|I haven't filed it yet|so I did nothing"
_NUMBERS = "SELECT problem, seq FROM reports WHERE message_id = ?"


class Plots:
    def __init__(self, campaign, random):
        self.campaign, self.random = campaign, random
        self.record, self.counts, self.github = campaign.record, campaign.counts, campaign.github
        self.overheard = set()
        """The ids of the messages that were not for the bot."""
        self._running, self._topics = [], []
        self._maintainers = iter(MAINTAINERS)
        endings = self._filed_by_a_maintainer, self._relinked, self._filed_by_a_reporter, self._linked
        self._deck = [self._question, *(lambda ending=ending: self._problem(ending) for ending in endings)]
        self._begun = 0
        self._kinds = itertools.cycle(["reports", *LINES])

    def begin_next(self):
        self._running.append(self._deck[self._begun % len(self._deck)]())
        self._begun += 1

    def begin_the_rest(self):
        """So that even a short campaign has each plot and each kind of line."""
        while self._begun < len(self._deck):
            self.begin_next()
        for _ in range(len(LINES) + 1):
            self.pass_by()

    def pass_by(self):
        self._running.append(self._overheard(next(self._kinds)))

    def advance(self):
        self._running = [plot for plot in self._running if next(plot, "over") != "over"]

    def _overheard(self, kind):
        """A report is of a problem that others bring to the bot, or of a new one."""
        topic = self.random.choice([*self._topics[-2:], new_topic(self.random)])
        person = self.campaign.enter(self.random.choice(WATCHED_CHATS), topic)
        yield from self._until(lambda: self.campaign.can_write(person))
        self.record.lines.append(Line(person.id, person.tag, may_count=kind == "reports"))
        person.write(f"{self.random.choice(LINES[kind]).format(title=_title(person))} {person.tag}", mentioned=False)
        self.overheard.update(person.sent)
        self.counts[f"overheard {kind}"] += 1

    def _gather(self, words):
        """Three people, one after another, of whom two may share a chat. None makes a choice."""
        topic, people = new_topic(self.random), []
        chats = [*self.random.choices(QQ_CHATS, k=2), self.random.choice([*QQ_CHATS, *FEISHU_CHATS])]
        for chat in self.random.sample(chats, len(chats)):
            people.append(person := self.campaign.enter(chat, topic))
            # The tag comes first, so that an excerpt has it too.
            yield from self._say(person, f"{person.tag} {words.format(topic=topic)}")
        return people

    def _question(self):
        people = yield from self._gather("How do I tune {topic}?")
        maintainer, asker, ruling = self._take_on(people)
        if number := self._numbers(asker)[1]:
            word = f"aq{maintainer.number}x"
            for _ in range(self.random.choice([1, 2])):
                yield from self._command(maintainer, f"/answer Q{number} Turn the dial to {word}.")
                ruling.word = word

    def _problem(self, ending):
        """Once it has its issue, one reporter confirms their old draft, and someone else reports it anew."""
        report = f"{{topic}} crashes. {SURELY}."
        people = yield from self._gather(report)
        self._topics.append(topic := people[0].topic)
        issue = yield from ending(people)
        if not issue:
            return
        # Not the one after whom the case is named: were they to call theirs different, no check would cover the rest.
        named = case_of(_heard_by(people)).values()
        late = min((each for each in people if not each.chosen), key=lambda each: each.number in named)
        self._running.append(self._old_draft(late, issue, people))
        newcomer = self.campaign.enter(self.random.choice(QQ_CHATS), topic)
        yield from self._say(newcomer, f"{newcomer.tag} {report.format(topic=topic)}")
        if self.random.random() < 0.4:
            yield from self._choose(newcomer, "cancel")

    def _old_draft(self, person, issue, people):
        """The notice may reply to another of the people."""
        yield from self._until(lambda: (person.id, issue) in Promises(_heard_by(people)).tracked)
        if (yield from self._choose(person, "issue")):
            self.counts["old drafts confirmed"] += 1
            yield from self._until(lambda: person.has_read(MATCHED))
            self.counts["old drafts that were offered the known issue"] += 1
            self.campaign.active.append(person)

    def _filed_by_a_reporter(self, people):
        return (yield from self._confirm(self.random.choice(people)))

    def _filed_by_a_maintainer(self, people):
        """Now and then a reporter confirms at the same moment."""
        maintainer, reporter, _ = self._take_on(people)
        text = f"{_title(reporter)} {maintainer.tag}\nWe see it too. {maintainer.tag}"
        yield from self._command(maintainer, f"/problems file P{self._numbers(reporter)[0]} {text}")
        if self.random.random() < 0.4:
            self.counts["reporters who confirmed together with a maintainer"] += 1
            yield from self._choose(reporter, "issue")
        return (yield from self._confirm(maintainer))

    def _linked(self, people):
        maintainer, reporter, _ = self._take_on(people)
        return (yield from self._link(maintainer, reporter, self._open_issue(_title(reporter))))

    def _relinked(self, people):
        maintainer, reporter, ruling = self._take_on(people)
        ruling.wrong = self._open_issue(f"Document {new_topic(self.random)[:26]}")
        yield from self._link(maintainer, reporter, ruling.wrong)
        if self.random.random() < 0.7:
            yield from self._until(lambda: Promises(_heard_by(people)).tracked)
        if issue := (yield from self._link(maintainer, reporter, self._open_issue(_title(reporter)))):
            self.github.close(ruling.wrong)
        return issue

    def _link(self, maintainer, reporter, issue):
        """It is refused while GitHub is down, since Chaos cannot know the issue."""
        while str(issue) not in maintainer.has_read(LINKED):
            yield from self._command(maintainer, f"/problems link P{self._numbers(reporter)[0]} #{issue}")
            if len(maintainer.sent) > 2 * ATTEMPTS:
                return 0
            life = self.campaign.lives.started_at
            yield from self._until(lambda life=life: self._may_go_on(maintainer, issue, life))
        return issue

    def _may_go_on(self, maintainer, issue, life):
        is_linked = str(issue) in maintainer.has_read(LINKED)
        return is_linked or self.campaign.lives.started_at != life or self.campaign.fate.is_calm

    def _confirm(self, person):
        """Until it is filed. Gives the issue, or 0. A write that stays in doubt leaves the plot waiting."""
        for _ in range(ATTEMPTS):
            yield from self._until(lambda: person.has_read(FILED) or person.offer())
            if filed := person.has_read(FILED):
                return int(filed[0])
            seen = len(person.has_read(_NEXT_VIEW))
            if not ((yield from self._choose(person, "issue")) or (yield from self._choose(person, "same"))):
                break
            yield from self._until(lambda seen=seen: len(person.has_read(_NEXT_VIEW)) > seen)
        return 0

    def _choose(self, person, choice):
        yield from self._until(lambda: person.offer() and self.campaign.can_write(person))
        if is_offered := choice in person.offer():
            person.chosen.add(choice)
            person.pick(choice)
            if person.chat == STAFF_CHAT:
                self.campaign.fate.may_strike_soon("a maintainer's command")
        return is_offered

    def _take_on(self, people):
        """A maintainer, someone of the case that most of the people are in, and the record of what is done."""
        placed = case_of(_heard_by(people))
        [(case, _)] = Counter(placed.values()).most_common(1) or [(None, 0)]
        maintainer = self.campaign.enter(STAFF_CHAT, "", next(self._maintainers))
        self.record.rulings.append(ruling := Ruling(maintainer.id, case, {person.id for person in people}))
        return maintainer, next(each for each in people if placed.get(each.id) == case), ruling

    def _numbers(self, person):
        """The P and Q numbers of their first message, which a real maintainer reads in the console."""
        return next(iter(self.campaign.lives.rows(_NUMBERS, person.sent[0])), (0, 0))

    def _open_issue(self, title):
        return self.github.add_issue(title, f"Opened by hand: {title}", user="octo")["number"]

    def _command(self, maintainer, text):
        yield from self._say(maintainer, text, lambda: self.campaign.fate.may_strike_soon("a maintainer's command"))

    def _say(self, person, text, then=lambda: None):
        yield from self._until(lambda: self.campaign.can_write(person))
        person.write(text)
        then()
        yield from self._until(lambda: person.is_answered)

    def _until(self, condition):
        while not condition():
            yield None


def _heard_by(people):
    return [heard for person in people for heard in person.heard()]


def _title(person):
    return f"{' '.join(person.topic.split()[-3:])} crashes"
