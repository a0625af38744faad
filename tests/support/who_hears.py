"""Who must hear of which issue, as plain objects. It follows the rules in words, and shares no code with Chaos."""

from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple


class Person(NamedTuple):
    """Someone in one chat. What they follow in another is another matter."""

    name: str
    chat: str


@dataclass(eq=False)
class Problem:
    age: int
    issue: int | None = None
    is_linked: bool = False
    """A maintainer gave it that issue, and not a reporter."""


@dataclass(eq=False)
class Report:
    person: Person
    problem: Problem
    hears: bool = True
    """False for someone overheard, and for a maintainer until they have filed."""
    unsubscribed: set = field(default_factory=set)
    """The issues that its person has left since they made or confirmed it. None stands for all."""
    echoes: "Report | None" = None
    awaits: "Report | None" = None
    """The report whose draft it has joined, until its person hears what became of that."""
    came_for_issue: bool = False
    """After a maintainer had linked its problem."""

    def may_hear(self, issue):
        return self.hears and not self.unsubscribed & {None, issue}


class Rules:
    def __init__(self):
        self.reports = []
        self._ages = count()

    def following(self):
        return {
            (each.person, each.problem.issue)
            for each in self.reports
            if each.problem.issue and each.may_hear(each.problem.issue)
        }

    def problems(self):
        return sorted({each.problem for each in self.reports}, key=lambda problem: problem.age)

    def of(self, problem):
        return [each for each in self.reports if each.problem is problem]

    def party(self, reports):
        """With those who go where they go."""
        party, neighbours = list(reports), self.of(reports[0].problem)
        for leader in party:
            party += [each for each in neighbours if leader in (each.echoes, each.awaits) and each not in party]
        return party

    def is_alone(self, *reports):
        return len(self.party(reports)) == len(self.of(reports[0].problem))

    def add(self, person, problem=None, **facts):
        self.reports.append(Report(person, problem or self._new(), **facts))
        return self.reports[-1]

    def add_under(self, person, issue):
        report = self.add(person, self._first_with(issue) or self._new(issue))
        report.came_for_issue = report.problem.is_linked
        return report

    def confirm(self, report):
        report.hears, report.unsubscribed = True, set()

    def unsubscribe(self, person, issue=None):
        for each in self.reports:
            if each.person == person:
                each.unsubscribed.add(issue)

    def cancel(self, report, asked):
        """It does not end what the person follows through another report."""
        if isinstance(asked, int):
            report.unsubscribed.add(asked)

    def file(self, report, issue, is_by_hand=False):
        """The whole problem gets the issue, unless it has another."""
        if report.problem.issue == issue:
            return
        if report.problem.issue:
            self.separate(report)
        if not is_by_hand and self.is_alone(report) and (known := self._first_with(issue)):
            self._move([report], known)
        else:
            self._give(report.problem, issue, is_by_hand)

    def join(self, report, issue):
        self.file(report, issue)
        report.came_for_issue = report.problem.is_linked

    def join_draft(self, report, theirs):
        if report.problem.issue or theirs.problem.issue:
            self._move([report], theirs.problem)
        else:
            self.merge([theirs.problem, report.problem], is_by_hand=False)
        report.awaits, report.came_for_issue = theirs, report.problem.is_linked

    def separate(self, report):
        if self.is_alone(report):
            self._give(report.problem, None)
        else:
            self.split([report])

    def split(self, reports):
        self._move(reports, self._new())

    def link(self, problem, issue):
        """With None it unlinks. If all came for the earlier issue, the maintainer can only mean them."""
        if issue != problem.issue:
            late = self._late(problem)
            if late and not self.is_alone(*late):
                self._move(late, self._new(problem.issue))
            self._give(problem, issue, is_by_hand=True)

    def undo(self, report, issue):
        if report.problem.issue == issue:
            self.link(report.problem, None) if report.problem.is_linked else self.separate(report)

    def merge(self, problems, is_by_hand=True):
        """A maintainer who merges two problems of one issue says that all their people belong together."""
        target = next((each for each in problems if each.issue), problems[0])
        late = self._late(target) if sum(bool(each.issue) for each in problems) == 1 else []
        if late and not self.is_alone(*late):
            self._move(late, self._new(target.issue))
        for each in self.reports:
            if each.problem in problems:
                each.problem = target
        self._give(target, target.issue, is_by_hand)
        return target

    def _late(self, problem):
        return [each for each in self.of(problem) if each.came_for_issue]

    def _new(self, issue=None):
        return Problem(next(self._ages), issue)

    def _first_with(self, issue):
        return next((each for each in self.problems() if each.issue == issue), None)

    def _give(self, problem, issue, is_by_hand=False):
        problem.issue, problem.is_linked = issue, bool(issue and is_by_hand)
        for each in self.of(problem):
            each.came_for_issue = False

    def _move(self, reports, problem):
        party = self.party(reports)
        for each in party:
            each.problem, each.came_for_issue = problem, False
            each.echoes = each.echoes if each.echoes in party else None
            each.awaits = each.awaits if each.awaits in party else None
