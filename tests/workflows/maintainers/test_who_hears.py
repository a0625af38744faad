"""Random reports, choices and maintainers' commands, against a simple model of who must hear what.

Only what people are sent and what GitHub gets is compared. The store is read for the numbers that commands take.
`WHO_HEARS_SEEDS=100-200` runs other seeds, and `WHO_HEARS_STEPS` sets their length. A failure prints its steps.
"""

import os
import random
import re
import time
from dataclasses import dataclass

import pytest

from chaos.domain.evidence import Placing
from chaos.workflows.tracker.announcing import Announcing
from tests.support.groups import groups_of
from tests.support.records import message
from tests.support.reports import REPORT
from tests.support.standins.model import finishes
from tests.support.who_hears import Person, Report, Rules

SEEDS = range(*map(int, os.environ.get("WHO_HEARS_SEEDS", "0-4").split("-")))
STEPS = int(os.environ.get("WHO_HEARS_STEPS", "120"))
SETTINGS = {
    "MAINTAINERS_CHAT": "qq:staff",
    "MAINTAINERS": "qq:boss",
    "MAINTAINERS_LANGUAGE": "en",
    "PERSON_DAILY_ISSUES": "1000",
}
OTHER = "The app crashes when I print a document"
BOSS = Person("boss", "staff")
PEOPLE = [Person(name, chat) for name in ("ann", "bo", "cy", "di", "ed") for chat in "ab"]
NEWS = {
    "tracked, open": r"An issue is now tracking what you reported: #(\d+) “.*” is open",
    "tracked, closed": r"An issue is now tracking what you reported: #(\d+) “.*” was closed",
    "closed": r"#(\d+) “.*” was closed",
    "reopened": r"#(\d+) “.*” has been reopened",
    "not filed": r"The report that you joined was not filed()",
}
WEIGHTS = {
    **{"report": 3, "report_the_same": 6, "report_a_known_issue": 3, "same_here": 5, "me_too": 2, "overhear": 1},
    **{"choose": 12, "unsubscribe": 3, "merge": 4, "split": 3, "link": 6, "unlink": 2, "file": 2},
    **{"resolve": 3, "undo": 3, "close_or_reopen": 6, "restart": 1},
}


def restart_announcer(groups):
    groups.announcing = Announcing(groups.app.database, groups.app.ledger, groups.app.outbox, groups.app.wording)


@dataclass(eq=False)
class Draft:
    """A request, as far as its chat has been shown it."""

    report: Report
    id: str
    code: str
    asked: "int | Draft | None"
    """The issue, or the draft in doubt, about which its reporter is asked."""
    is_described: bool = True
    state: str = "open"
    """Or "in doubt", "resolved", "filed", "joined" or "cancelled"."""
    issue: int | None = None


class Machine:
    """Each step acts on Chaos and on the rules. One that is impossible just now returns False."""

    def __init__(self, seed, groups, github, model):
        self.random, self.groups, self.app = random.Random(seed), groups, groups.app
        self.github, self.model, self.rules = github, model, Rules()
        self.by_hand = [github.add_issue(self.words())["number"] for _ in range(3)]
        self.is_open = dict.fromkeys(self.by_hand, True)
        self.drafts, self.numbers, self.latest, self.posts = {}, {}, {}, 0

    async def step(self):
        before = self.rules.following()
        self.news, self.expected, self.shown, self.count = [], [], set(), None
        [name] = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
        if await getattr(self, name)() is False:
            return await self.step()
        await self.hear()
        begun = self.rules.following() - before - self.shown
        self.expected += [(who, f"tracked, {'open' if self.is_open[n] else 'closed'}", n) for who, n in begun]
        self.end_waiting()
        assert sorted(self.news) == sorted(self.expected)
        assert self.count in (None, len({who.name for who, _, _ in self.news}))
        assert (self.github.posts, len(self.github.issues)) == (self.posts, len(self.is_open))
        return None

    def end_waiting(self):
        """Whoever joined a draft hears of an issue, or that the draft came to nothing."""
        ended = set()
        for each in self.rules.reports:
            if each.awaits and (each.person, each.problem.issue) in self.rules.following():
                each.awaits = None
            is_over = each.awaits and self.drafts[each.awaits].state not in ("open", "in doubt")
            if is_over and not each.problem.issue and each.may_hear(None):
                ended.add((each.person, each.awaits))
        for each in self.rules.reports:
            if (each.person, each.awaits) in ended:
                each.awaits = None
        self.expected += [(who, "not filed", 0) for who, _ in ended]

    # Speaking and listening

    async def say(self, person, text, also=None, **fields):
        """Gives the replies. They may go only to the speaker, and to the reporter whose draft is meant."""
        print(f"{person.name} in {person.chat}: {text}")
        await self.groups.send(text, *person, **fields)
        return await self.hear(person, also)

    async def hear(self, *speakers):
        await self.groups.hear()
        self.replies = []
        for item in self.groups.items:
            print(f"    to {item.to.chat.id} {item.mentions}: {item.text[:150]!r}")
            found = [(kind, match) for kind, pattern in NEWS.items() if (match := re.match(pattern, item.text))]
            if found and item.kind == "notice":
                [(kind, match)] = found
                self.news += [(Person(name, item.to.chat.id), kind, int(match[1] or 0)) for name in item.mentions]
            else:
                assert item.to.chat.id in [each.chat for each in speakers if each]
                self.replies.append(item)
        return "\n".join(item.text for item in self.replies)

    async def tell_model(self, person, text, finish, **fields):
        self.model.will(finish)
        said = await self.say(person, text, **fields)
        assert not self.model.script
        return said

    async def describe(self, person, **arguments):
        """A new bug. The search may take nonsense for a follow-up, and offer the person their own draft in doubt."""
        if any(each.report.person == person and each.state == "in doubt" for each in self.drafts.values()):
            await self.say(person, "/new")
        facts = {"title": self.words(), "security": False, "amends": False, "me_too": False, "stage": "file"}
        return await self.tell_model(person, self.words(), finishes("bug", "Sorry.", **facts, **arguments))

    def words(self):
        """They mean nothing, so that only the script says which reports are the same."""
        return " ".join("".join(self.random.choices("bcdfgklmnprstvz", k=7)) for _ in range(4))

    def pick(self, among):
        among = list(among)
        return self.random.choice(among) if among else None

    def made(self, report, asked=None, **facts):
        """Note the number of the report that was just made, and its draft if one was shown."""
        self.numbers[report] = self.app.database.value("SELECT max(id) FROM reports")
        for request_id in {item.request_id for item in self.replies} - {"", *(d.id for d in self.drafts.values())}:
            self.drafts[report] = Draft(report, request_id, self.app.ledger.get(request_id).code, asked, **facts)
        return report

    def name(self, problem):
        return f"P{self.app.reports.get(self.numbers[self.rules.of(problem)[0]]).problem}"

    def counted(self, problem):
        return [each for each in self.rules.of(problem) if each.person != BOSS]

    def problems(self):
        return [each for each in self.rules.problems() if self.counted(each)]

    def drafts_in(self, problem, *states):
        return [each for each in self.drafts.values() if each.report.problem is problem and each.state in states]

    def filing(self, problem):
        return next((each for each in self.drafts_in(problem, "open", "in doubt") if each.report.person == BOSS), None)

    def see(self, person, issue, said):
        """Someone who was shown an issue as their own is not told of it again."""
        assert re.search(rf"#{issue}\b", said)
        self.shown.add((person, issue))

    # What people do

    async def report(self):
        await self.describe(person := self.pick(PEOPLE))
        self.latest[person.chat] = self.made(self.rules.add(person))

    async def report_the_same(self):
        if not (problem := self.pick([each for each in self.problems() if not each.issue][-4:])):
            return False
        person, name = self.pick(PEOPLE), self.name(problem)
        await self.describe(person, same_as=name)
        was_shown = f"\n{name} (report)" in self.model.requests[-1]["messages"][1]["content"]
        print(f"    the same as {name}: {was_shown}")
        self.latest[person.chat] = self.made(self.rules.add(person, problem if was_shown else None))
        return None

    async def report_a_known_issue(self):
        person, issue = self.pick(PEOPLE), self.pick(self.is_open)
        self.see(person, issue, await self.describe(person, duplicate_of=str(issue)))
        self.latest[person.chat] = self.made(self.rules.add_under(person, issue), issue)

    async def same_here(self):
        theirs = self.pick(each for each in self.latest.values() if each and not self.drafts[each].issue)
        if not theirs:
            return False
        person = self.pick(each for each in PEOPLE if each.chat == theirs.person.chat and each != theirs.person)
        draft, finish = self.drafts[theirs], finishes("follow_up", "Noted.", me_too=True, security=False)
        assert "Noted: you have" in await self.tell_model(person, "same here", finish, quote=f"Draft {draft.code}.")
        awaits = theirs if draft.state in ("open", "in doubt") else None
        self.made(self.rules.add(person, theirs.problem, echoes=theirs, awaits=awaits))
        if sum(each.echoes is theirs for each in self.rules.reports) > 1:
            self.latest[person.chat] = None
        return None

    async def me_too(self):
        person, issue = self.pick(PEOPLE), self.pick(self.is_open)
        if any(each.report.person == person and each.asked == issue for each in self.drafts.values()):
            return False
        finish = finishes("follow_up", "Noted.", me_too=True, security=False)
        self.see(person, issue, await self.tell_model(person, f"#{issue} same here", finish))
        self.made(self.rules.add_under(person, issue), issue, is_described=False)
        self.latest[person.chat] = None
        return None

    async def overhear(self):
        person, problem = self.pick(PEOPLE), self.pick([None, *self.problems()[-4:]])
        print(f"{person.name} is overheard in {person.chat}: {problem and self.name(problem)}")
        placing = Placing(self.words(), problem and self.numbers[self.counted(problem)[0]])
        self.app.reports.overhear(message(self.words(), *person), "bug", placing)
        self.replies = []
        self.made(self.rules.add(person, problem, hears=False))

    async def unsubscribe(self):
        person, issue = self.pick(sorted(self.rules.following())) or (None, None)
        if not person or self.random.random() < 0.4:
            person, issue = self.pick([*PEOPLE, BOSS]), None
        await self.say(person, f"/unsubscribe #{issue}" if issue else "/unsubscribe")
        self.rules.unsubscribe(person, issue)

    async def choose(self):
        if not (draft := self.pick([each for each in self.drafts.values() if each.state == "open"][-6:])):
            return False
        choices = [self.same, self.same, self.different] if draft.asked else [self.issue] * 4
        return await self.pick([*choices, self.cancel])(draft, draft.report)

    async def issue(self, draft, report):
        twin = report.problem.issue or next(iter(self.drafts_in(report.problem, "in doubt")), None)
        is_lost = not twin and self.random.random() < 0.4
        self.github.will(*["lost_502"] * is_lost)
        said = await self.say(report.person, f"/issue {draft.code}")
        report.unsubscribed.clear()
        if twin:
            assert (f"known: #{twin} " if report.problem.issue else "is being filed") in said
            draft.asked = twin
            return
        self.posts += 1
        self.rules.confirm(report)
        if is_lost:
            assert "GitHub didn't confirm" in said
            draft.state = "in doubt"
        else:
            draft.state, draft.issue = "filed", len(self.is_open) + 1
            self.is_open[draft.issue] = True
            self.see(report.person, draft.issue, said)
            self.rules.file(report, draft.issue)

    async def same(self, draft, report):
        said = await self.say(report.person, f"/same {draft.code}")
        assert "now following" in said
        self.rules.confirm(report)
        draft.state = "joined"
        if isinstance(draft.asked, Draft):
            if draft.asked.report in self.rules.reports:
                self.rules.join_draft(report, draft.asked.report)
        else:
            draft.issue = draft.asked
            self.see(report.person, draft.issue, said)
            self.rules.join(report, draft.issue)

    async def different(self, draft, report):
        await self.say(report.person, f"/different {draft.code}")
        asked, draft.asked = draft.asked, None
        if not draft.is_described:
            draft.state = "cancelled"
            self.rules.reports.remove(report)
        elif asked.report.problem is report.problem if isinstance(asked, Draft) else asked == report.problem.issue:
            self.rules.separate(report)

    async def cancel(self, draft, report):
        assert "Cancelled" in await self.say(report.person, f"/cancel {draft.code}")
        self.drop(draft)

    def drop(self, draft):
        draft.state = "cancelled"
        if draft.report.person == BOSS:
            self.rules.reports.remove(draft.report)
        else:
            self.rules.cancel(draft.report, draft.asked)

    # What maintainers do

    async def command(self, text, is_refused, success):
        said = await self.say(BOSS, f"/problems {text}")
        assert bool(re.search(success, said)) != bool(is_refused)
        told = re.search(r"Reporters told[^:]*: (\d+)", said)
        self.count = int(told[1]) if told else 0
        return not is_refused

    async def merge(self):
        if len(self.problems()) < 3:
            return False
        problems = self.random.sample(self.problems(), self.pick([2, 2, 3]))
        is_refused = len({each.issue for each in problems} - {None}) > 1 or any(map(self.filing, problems))
        if await self.command(f"merge {' '.join(map(self.name, problems))}", is_refused, "Merged into"):
            self.rules.merge(problems)
        return None

    async def split(self):
        if not (problem := self.pick(each for each in self.problems() if self.counted(each)[1:])):
            return False
        chosen = self.random.sample(self.counted(problem), self.pick([1, 1, 2]))
        is_refused = set(self.counted(problem)) <= set(self.rules.party(chosen)) or self.filing(problem)
        names = " ".join(f"R{self.numbers[each]}" for each in chosen)
        if await self.command(f"split {self.name(problem)} {names}", is_refused, "Those reports are now"):
            self.rules.split(chosen)
        return None

    def a_problem(self):
        """A large one is likelier."""
        return self.pick(each.problem for each in self.rules.reports if each.person != BOSS)

    async def link(self):
        if not (problem := self.a_problem()):
            return False
        issue, filing = self.pick(self.pick([self.by_hand, self.is_open])), self.filing(problem)
        is_refused = filing and filing.state == "in doubt"
        if await self.command(f"link {self.name(problem)} #{issue}", is_refused, f"is #{issue} "):
            if filing:
                self.drop(filing)
            self.rules.link(problem, issue)
        return None

    async def unlink(self):
        if not ((problem := self.a_problem()) and problem.issue):
            return False
        if await self.command(f"unlink {self.name(problem)}", self.filing(problem), "has no issue now"):
            self.rules.link(problem, None)
        return None

    async def file(self):
        if not (problem := self.pick(self.problems())):
            return False
        is_refused, earlier = problem.issue or self.drafts_in(problem, "in doubt"), self.filing(problem)
        if await self.command(f"file {self.name(problem)} {self.words()}", is_refused, "Once you confirm"):
            if earlier:
                self.drop(earlier)
            self.made(self.rules.add(BOSS, problem, hears=False))
        return None

    async def resolve(self):
        if not (draft := self.pick(each for each in self.drafts.values() if each.state == "in doubt")):
            return False
        report, issue = draft.report, self.pick(self.by_hand)
        self.see(report.person, issue, await self.say(BOSS, f"/resolve {draft.id} #{issue}", also=report.person))
        draft.state, draft.issue, followed = "resolved", issue, self.rules.following()
        self.rules.file(report, issue, is_by_hand=True)
        if (report.person, issue) in self.rules.following() - followed and not self.is_open[issue]:
            self.expected.append((report.person, "closed", issue))  # The link alone does not say so.
        return None

    async def undo(self):
        if not (draft := self.pick(each for each in self.drafts.values() if each.state == "resolved")):
            return False
        print(f"the link of {draft.id} is undone")
        self.app.requests.unlink(self.app.ledger.get(draft.id), "qq:boss")
        assert "was the wrong one" in await self.hear(draft.report.person)
        self.rules.undo(draft.report, draft.issue)
        draft.state, draft.issue = "in doubt", None
        return None

    async def close_or_reopen(self, issue=None):
        issue = issue or self.pick(self.is_open)
        self.is_open[issue] = is_open = not self.is_open[issue]
        print(f"#{issue} is {'reopened' if is_open else 'closed'}")
        (self.github.reopen if is_open else self.github.close)(issue)
        self.app.mirror.sync()
        kind = "reopened" if is_open else "closed"
        self.expected += [(who, kind, issue) for who, followed in self.rules.following() if followed == issue]

    async def restart(self):
        print("the announcer restarts")
        restart_announcer(self.groups)

    async def finish(self):
        """A change to every issue shows who follows what in the end."""
        self.news, self.expected = [], []
        for issue in self.is_open:
            await self.close_or_reopen(issue)
        await self.hear()
        assert sorted(self.news) == sorted(self.expected)


@pytest.mark.parametrize("seed", SEEDS)
async def test_each_person_hears_what_the_rules_say(chaos, words_only, github, model, seed):
    async with groups_of(chaos, **SETTINGS) as groups:
        machine = Machine(seed, groups, github, model)
        await groups.sync()
        for _ in range(STEPS):
            await machine.step()
        await machine.finish()


@pytest.fixture
async def groups(chaos, words_only, github):
    """Ann has reported P1, and there are two issues."""
    github.add_issue("A typo")
    github.add_issue("Spooler fault")
    async with groups_of(chaos, **SETTINGS) as groups:
        await groups.say(REPORT)
        yield groups


async def told(groups, *commands):
    """Who gets news after the last of a maintainer's commands, or with none, after a look at GitHub."""
    for command in commands:
        await groups.say(command, *BOSS)
    if not commands:
        await groups.sync()
    return sorted(name for item in groups.items if item.issue_id for name in item.mentions)


async def in_doubt(groups, github):
    github.will("lost_502")
    await groups.say("/issue")
    return groups.items[-1].request_id


async def test_same_here_moves_with_its_report_though_it_came_after_the_link(groups):
    await told(groups, "/problems link P1 #1")
    await groups.say("same here", "bo")
    assert await told(groups, "/problems link P1 #2") == ["ann", "bo"]


async def test_someone_who_came_for_an_issue_keeps_it_through_a_merge_and_a_relink(groups, github):
    await groups.say(OTHER, "bo", "b")
    await told(groups, "/problems link P1 #1")
    await groups.say("#1 same here", "cy", "c")
    assert await told(groups, "/problems merge P1 P2", "/problems link P1 #2") == ["ann", "bo"]
    github.close(1)
    assert await told(groups) == ["cy"]


async def test_someone_who_came_for_an_issue_keeps_it_when_two_wrong_links_are_corrected(groups):
    await groups.say(OTHER, "bo", "b")
    await told(groups, "/problems link P1 #1")
    await groups.say("#1 same here", "cy", "c")
    await told(groups, "/problems link P2 #1", "/problems link P1 #2")
    assert await told(groups, "/problems link P2 #2") == ["bo"]


async def test_unsubscribing_while_a_filing_is_in_doubt_holds_when_it_is_resolved(groups, github):
    request = await in_doubt(groups, github)
    await groups.say("/unsubscribe")
    await told(groups, f"/resolve {request} #1")
    github.close(1)
    assert await told(groups) == []


async def test_a_confirmation_ends_an_unsubscription_though_its_filing_is_in_doubt(groups, github):
    await groups.say("/unsubscribe")
    await in_doubt(groups, github)
    assert await told(groups, "/problems link P1 #1") == ["ann"]


async def test_unsubscribing_while_a_confirmed_draft_waits_holds_when_it_is_filed(groups, github):
    await groups.send("/issue")
    assert "Filed as #3" in await groups.say("/unsubscribe")
    github.close(3)
    assert await told(groups) == []


async def say_with_the_clock_set_back(groups, text, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda true_time=time.time: true_time() - 3600)
        await groups.say(text)


async def test_an_unsubscription_holds_though_the_clock_was_set_back(groups, github, monkeypatch):
    await told(groups, "/problems link P1 #1")
    await say_with_the_clock_set_back(groups, "/unsubscribe #1", monkeypatch)
    github.close(1)
    assert await told(groups) == []


async def test_a_confirmation_ends_an_unsubscription_though_the_clock_was_set_back(groups, github, monkeypatch):
    await groups.say("/unsubscribe")
    await say_with_the_clock_set_back(groups, "/issue", monkeypatch)
    github.close(3)
    assert await told(groups) == ["ann"]


async def test_someone_who_cancels_at_a_guessed_issue_hears_nothing_when_their_problem_gets_it(groups, github):
    await groups.say(OTHER, "bo", "b")
    github.add_issue(OTHER)
    assert "may already be known: #3" in await groups.say("/issue", "bo", "b")
    await groups.say("/cancel", "bo", "b")
    assert await told(groups, "/problems link P2 #3") == []


async def test_resolving_a_filing_does_not_repeat_a_closing(groups, github):
    request = await in_doubt(groups, github)
    await told(groups, "/problems link P1 #1")
    github.close(1)
    assert await told(groups) == ["ann"]
    restart_announcer(groups)
    assert await told(groups, f"/resolve {request} #1") == []


async def test_unsubscribing_from_all_covers_a_report_whose_issue_was_left_before(groups):
    await told(groups, "/problems link P1 #1")
    await groups.say("/unsubscribe #1")
    await groups.say("/unsubscribe")
    assert await told(groups, "/problems link P1 #2") == []


async def test_nobody_hears_that_a_draft_was_not_filed_while_its_reporter_is_asked_about_another(groups, github):
    await groups.say(OTHER, "bo", "b")
    await groups.say("same here", "cy", "b")
    await told(groups, "/problems merge P1 P2")
    await in_doubt(groups, github)
    said = await groups.say("/issue", "bo", "b")
    assert ("is being filed" in said, "not filed after all" in said) == (True, False)


async def test_a_problem_that_its_last_reporter_has_left_cannot_be_filed(groups):
    await told(groups, "/problems file P1 Session cookie is dropped")
    groups.app.reports.remove(groups.app.reports.of_problem(1))
    assert "There is no problem P1" in await groups.say("/problems file P1 Another title", *BOSS)
